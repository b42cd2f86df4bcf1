/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/links/samples.h"

#include <openjpeg.h>

void append_bytes(GByteArray *to, GBytes *bytes) {
    g_byte_array_append(to, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
}

GBytes *sample_ht(const char *format, int width, int height, guint32 seed, const char *options) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(Picture) picture = picture_new(format, width, height, CONTENT_SMOOTH, random);
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu threads=1");
    return encode(cpu, picture, options);
}

static OPJ_SIZE_T take_output(void *from, OPJ_SIZE_T size, void *bytes) {
    return g_byte_array_append(bytes, from, (guint)size) ? size : 0;
}

static opj_image_t *classic_image(guint origin) {
    enum { WIDTH = 90, HEIGHT = 70, DEPTH = 8 };
    opj_image_cmptparm_t shapes[3];
    for (guint c = 0; c < 3; c++) {
        const guint dx = c ? 2 : 1, x0 = (origin + dx - 1) / dx;
        shapes[c] = (opj_image_cmptparm_t){
            dx, 1, (origin + WIDTH + dx - 1) / dx - x0, HEIGHT, x0, origin, .prec = DEPTH};
    }
    opj_image_t *image = opj_image_create(3, shapes, OPJ_CLRSPC_SYCC);
    image->x0 = image->y0 = origin;
    image->x1 = origin + WIDTH;
    image->y1 = origin + HEIGHT;
    /* Flat at the top, so that some blocks are left out. */
    for (guint c = 0; c < 3; c++) {
        for (guint i = 0, count = shapes[c].w * HEIGHT; i < count; i++)
            image->comps[c].data[i] = i < count * 2 / 3 ? 128 : (int)(i * i / 7 % 256);
    }
    return image;
}

GBytes *sample_classic(struct classic options) {
    opj_cparameters_t parameters;
    opj_set_default_encoder_parameters(&parameters);
    parameters.numresolution = 4;
    parameters.cblockw_init = parameters.cblockh_init = 16;
    parameters.mode = options.block_style;
    parameters.prog_order = options.order;
    parameters.tcp_mct = 0;
    parameters.cp_disto_alloc = 1;
    parameters.tcp_numlayers = MAX(options.layers, 1);
    for (int layer = 0; layer < parameters.tcp_numlayers; layer++)
        parameters.tcp_rates[layer] = 20.f * (float)(parameters.tcp_numlayers - 1 - layer);
    parameters.tile_size_on = options.tile_side > 0;
    parameters.cp_tdx = parameters.cp_tdy = options.tile_side;
    parameters.csty = (options.markers ? 6 : 0) | options.precincts;
    parameters.res_spec = options.precincts;
    parameters.prcw_init[0] = parameters.prch_init[0] = 64;

    opj_image_t *image = classic_image(options.origin);
    opj_codec_t *codec = opj_create_compress(OPJ_CODEC_J2K);
    opj_stream_t *output = opj_stream_default_create(OPJ_FALSE);
    GByteArray *bytes = g_byte_array_new();
    opj_stream_set_write_function(output, take_output);
    opj_stream_set_user_data(output, bytes, NULL);
    g_assert_true(opj_setup_encoder(codec, &parameters, image));
    g_assert_true(opj_start_compress(codec, image, output));
    g_assert_true(opj_encode(codec, output) && opj_end_compress(codec, output));
    opj_stream_destroy(output);
    opj_image_destroy(image);
    opj_destroy_codec(codec);
    return g_byte_array_free_to_bytes(bytes);
}

gsize find_segment(GBytes *stream, guint marker) {
    const guint8 *data = g_bytes_get_data(stream, NULL);
    gsize at = 2;
    while (read_16(data + at) != marker)
        at += 2 + read_16(data + at + 2);
    return at;
}

GBytes *patched(GBytes *stream, gsize at, guint32 value, int size) {
    guint8 *data = g_memdup2(g_bytes_get_data(stream, NULL), g_bytes_get_size(stream));
    while (size--)
        data[at++] = (guint8)(value >> 8 * size);
    return g_bytes_new_take(data, g_bytes_get_size(stream));
}

GBytes *unmeasured(GBytes *stream) {
    g_autoptr(GBytes) taken = stream;
    const guint8 *data = g_bytes_get_data(taken, NULL);
    gsize last = find_segment(taken, 0xFF90);
    while (read_16(data + last + read_32(data + last + 6)) == 0xFF90)
        last += read_32(data + last + 6);
    return patched(taken, last + 6, 0, 4);
}

GBytes *boxed(GBytes *stream) {
    g_autoptr(GBytes) taken = stream;
    const guint32 length = GUINT32_TO_BE((guint32)g_bytes_get_size(taken) + 8);
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), (const guint8 *)&length, 4);
    append_bytes(g_byte_array_append(bytes, (const guint8 *)"jp2c", 4), taken);
    return g_byte_array_free_to_bytes(bytes);
}

/* A comment that holds a whole code-stream, with its EOC. */
static GBytes *with_thumbnail(GBytes *stream) {
    g_autoptr(GBytes) taken = stream, thumbnail = sample_ht("GRAY8", 4, 4, 0, "");
    const guint8 *data = g_bytes_get_data(taken, NULL);
    const guint at = find_segment(taken, 0xFF90), length = g_bytes_get_size(thumbnail) + 4;
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), data, at);
    g_byte_array_append(bytes, (const guint8[]){0xFF, 0x64, length >> 8, length & 255, 0, 0}, 6);
    append_bytes(bytes, thumbnail);
    g_byte_array_append(bytes, data + at, g_bytes_get_size(taken) - at);
    return g_byte_array_free_to_bytes(bytes);
}

GPtrArray *samples_new(void) {
    GBytes *const streams[] = {
        sample_ht("I422_10LE", 46, 34, 1, ""),
        sample_ht("RGB", 40, 30, 2, "tile-width=16 tile-height=16 tile-parts=resolutions tlm=true"),
        sample_ht("I420", 64, 48, 3, "progression-order=pcrl precincts=16x16 sop=true eph=true"),
        sample_ht("GRAY8", 64, 64, 4, "bits-per-pixel=8 rate-control=cbr"),
        sample_ht("RGBA", 20, 20, 5, "tile-parts=resolutions progression-order=rpcl plt=true"),
        unmeasured(sample_ht("Y444", 33, 21, 6, "sop=true")),
        with_thumbnail(sample_ht("GRAY8", 30, 30, 7, "quality=50")),
        sample_classic((struct classic){0}),
        sample_classic((struct classic){.block_style = 1, .order = 3, .precincts = TRUE}),
        sample_classic((struct classic){.layers = 3, .markers = TRUE, .origin = 5}),
        unmeasured(sample_classic((struct classic){.tile_side = 48})),
    };
    GPtrArray *samples = bytes_array_new();
    for (gsize i = 0; i < G_N_ELEMENTS(streams); i++)
        g_ptr_array_add(samples, streams[i]);
    return samples;
}

GPtrArray *packets_of(Harness *payloader, GBytes *stream) {
    g_assert_cmpint(harness_push_buffer(payloader, gst_buffer_new_wrapped_bytes(stream)), ==,
                    GST_FLOW_OK);
    return harness_pull_all(payloader);
}

GBytes *payloads_of(const GPtrArray *packets) {
    GByteArray *joined = g_byte_array_new();
    for (guint i = 0; i < packets->len; i++)
        g_byte_array_append(joined, data_at(packets, i) + HEADERS_SIZE,
                            g_bytes_get_size(packets->pdata[i]) - HEADERS_SIZE);
    return g_byte_array_free_to_bytes(joined);
}
