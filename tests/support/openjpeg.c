/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/peers.h"

#include <openjpeg.h>

struct reader {
    const guint8 *data;
    gsize size, at;
};

static OPJ_SIZE_T read_bytes(void *to, OPJ_SIZE_T size, void *data) {
    struct reader *reader = data;
    size = MIN(size, reader->size - reader->at);
    memcpy(to, reader->data + reader->at, size);
    reader->at += size;
    return size ? size : (OPJ_SIZE_T)-1;
}

static OPJ_BOOL seek_to(OPJ_OFF_T at, void *data) {
    struct reader *reader = data;
    reader->at = MIN((gsize)at, reader->size);
    return reader->at == (gsize)at;
}

static OPJ_OFF_T skip_bytes(OPJ_OFF_T size, void *data) {
    return seek_to((OPJ_OFF_T)((struct reader *)data)->at + size, data) ? size : -1;
}

static void complain(const char *message, void *complaints) {
    g_printerr("OpenJPEG: %s", message);
    /* It skips a JPH file's H.273 colour box, as it should, and reads the next. */
    *(int *)complaints += !strstr(message, "COLR BOX meth value");
}

/* A warning counts as a refusal. */
static opj_image_t *run_decoder(GBytes *stream, guint reduce, guint layers) {
    struct reader reader = {g_bytes_get_data(stream, NULL), g_bytes_get_size(stream), 0};
    opj_stream_t *input = opj_stream_default_create(OPJ_TRUE);
    opj_stream_set_user_data(input, &reader, NULL);
    opj_stream_set_user_data_length(input, reader.size);
    opj_stream_set_read_function(input, read_bytes);
    opj_stream_set_skip_function(input, skip_bytes);
    opj_stream_set_seek_function(input, seek_to);

    int complaints = 0;
    opj_dparameters_t parameters;
    opj_set_default_decoder_parameters(&parameters);
    parameters.cp_reduce = reduce;
    parameters.cp_layer = layers;
    opj_codec_t *codec =
        opj_create_decompress(reader.data[0] == 0xFF ? OPJ_CODEC_J2K : OPJ_CODEC_JP2);
    opj_set_error_handler(codec, complain, &complaints);
    opj_set_warning_handler(codec, complain, &complaints);
    opj_image_t *decoded = NULL;
    if (!opj_setup_decoder(codec, &parameters) || !opj_read_header(input, codec, &decoded) ||
        !opj_decode(codec, input, decoded) || !opj_end_decompress(codec, input) || complaints)
        g_clear_pointer(&decoded, opj_image_destroy);
    opj_destroy_codec(codec);
    opj_stream_destroy(input);
    return decoded;
}

gboolean openjpeg_decodes(GBytes *stream) {
    opj_image_t *decoded = run_decoder(stream, 0, 0);
    const gboolean succeeded = decoded != NULL;
    opj_image_destroy(decoded);
    return succeeded;
}

Image *openjpeg_decode_layers(GBytes *stream, guint reduce, guint layers) {
    opj_image_t *decoded = run_decoder(stream, reduce, layers);
    if (!decoded)
        return NULL;
    Image *image = g_new0(Image, 1);
    for (const opj_image_comp_t *in = decoded->comps; in < decoded->comps + decoded->numcomps;
         in++) {
        const struct image_component *out =
            image_add(image, (int)in->w, (int)in->h, (int)in->prec, in->dx > 1, in->dy > 1);
        memcpy(out->samples, in->data, sizeof *in->data * in->w * in->h);
    }
    opj_image_destroy(decoded);
    return image;
}

Image *openjpeg_decode_stacked(GBytes *stream, struct stack *stack) {
    opj_image_t *decoded = run_decoder(stream, 0, 0);
    if (!decoded)
        return NULL;
    const opj_image_comp_t *in = decoded->comps;
    const size_t area = (size_t)in->w * in->h;
    *stack = (struct stack){(int)decoded->numcomps, in->sgnd != 0};
    Image *image = g_new0(Image, 1);
    gint32 *out =
        image_add(image, (int)in->w, (int)in->h * stack->components, (int)in->prec, 0, 0)->samples;
    for (int c = 0; c < stack->components; c++) {
        g_assert_true(in[c].w == in->w && in[c].h == in->h);
        g_assert_true(in[c].prec == in->prec && in[c].sgnd == in->sgnd);
        memcpy(out + c * area, in[c].data, area * sizeof *out);
    }
    opj_image_destroy(decoded);
    return image;
}

Image *openjpeg_decode_reduced(GBytes *stream, guint reduce) {
    return openjpeg_decode_layers(stream, reduce, 0);
}

Image *openjpeg_decode(GBytes *stream) {
    return openjpeg_decode_reduced(stream, 0);
}

double psnr_of(GBytes *stream, const Image *image) {
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    return image_psnr(decoded, image);
}

static OPJ_SIZE_T append_bytes(void *from, OPJ_SIZE_T size, void *bytes) {
    g_byte_array_append(bytes, from, (guint)size);
    return size;
}

static opj_image_t *opj_image_of(const Image *image) {
    opj_image_cmptparm_t shapes[4];
    for (int c = 0; c < image->components; c++) {
        const struct image_component *in = &image->at[c];
        shapes[c] = (opj_image_cmptparm_t){.dx = 1 << in->sub_x,
                                           .dy = 1 << in->sub_y,
                                           .w = in->width,
                                           .h = in->height,
                                           .prec = in->depth};
    }
    opj_image_t *copy = opj_image_create(image->components, shapes, OPJ_CLRSPC_UNSPECIFIED);
    for (int c = 0; c < image->components; c++) {
        const struct image_component *in = &image->at[c];
        copy->x1 = MAX(copy->x1, ((in->width - 1U) << in->sub_x) + 1);
        copy->y1 = MAX(copy->y1, ((in->height - 1U) << in->sub_y) + 1);
        memcpy(copy->comps[c].data, in->samples, sizeof(gint32) * in->width * in->height);
    }
    return copy;
}

/* It frees the input. */
static GBytes *encode_with(opj_image_t *input, opj_cparameters_t *parameters) {
    GByteArray *bytes = g_byte_array_new();
    opj_stream_t *output = opj_stream_default_create(OPJ_FALSE);
    opj_stream_set_user_data(output, bytes, NULL);
    opj_stream_set_write_function(output, append_bytes);
    opj_codec_t *codec = opj_create_compress(OPJ_CODEC_J2K);
    int complaints = 0;
    opj_set_error_handler(codec, complain, &complaints);
    const gboolean written = opj_setup_encoder(codec, parameters, input) &&
                             opj_start_compress(codec, input, output) &&
                             opj_encode(codec, output) && opj_end_compress(codec, output);
    opj_destroy_codec(codec);
    opj_stream_destroy(output);
    opj_image_destroy(input);
    g_autoptr(GBytes) stream = g_byte_array_free_to_bytes(bytes);
    return written ? g_steal_pointer(&stream) : NULL;
}

GBytes *openjpeg_encode(const Image *image, gsize size) {
    opj_image_t *input = opj_image_of(image);
    opj_cparameters_t parameters;
    opj_set_default_encoder_parameters(&parameters);
    parameters.irreversible = size > 0;
    parameters.cp_disto_alloc = parameters.tcp_numlayers = 1;
    parameters.tcp_mct = 0;
    /* Its ratio takes every component to be as large as the first. */
    if (size)
        parameters.tcp_rates[0] = (float)((double)input->x1 * input->y1 * image->components *
                                          image->at[0].depth / 8 / (double)size);
    return encode_with(input, &parameters);
}

GBytes *openjpeg_encode_layers(const Image *image, gboolean reversible, int progression,
                               int block_style) {
    opj_cparameters_t parameters;
    opj_set_default_encoder_parameters(&parameters);
    parameters.irreversible = !reversible;
    parameters.prog_order = progression;
    parameters.mode = block_style;
    parameters.numresolution = 4;
    parameters.cblockw_init = parameters.cblockh_init = 16;
    parameters.tcp_mct = 0;
    parameters.cp_disto_alloc = 1;
    parameters.tcp_numlayers = 4;
    for (int layer = 0; layer < parameters.tcp_numlayers; layer++)
        parameters.tcp_rates[layer] = (float)(32 >> layer);
    return encode_with(opj_image_of(image), &parameters);
}

static void set_packet_options(opj_cparameters_t *parameters, const struct peer_options *options,
                               int components) {
    enum { PRECINCTS = 1, SOP = 2, EPH = 4 };
    parameters->csty = (options->precinct_side ? PRECINCTS : 0) | (options->sop ? SOP : 0) |
                       (options->eph ? EPH : 0);
    parameters->res_spec = options->precinct_side > 0;
    parameters->prcw_init[0] = parameters->prch_init[0] = options->precinct_side;
    parameters->prog_order = options->progression;
    parameters->tp_on = (char)(options->tile_parts != 0);
    parameters->tp_flag = options->tile_parts;
    parameters->cp_disto_alloc = 1;
    parameters->tcp_numlayers = options->layers;
    for (int layer = 0; layer < options->layers; layer++)
        parameters->tcp_rates[layer] = (float)layer_ratio(options, layer);
    parameters->numpocs = options->changes_progression ? 2 : 0;
    for (guint i = 0; i < parameters->numpocs; i++)
        parameters->POC[i] = (opj_poc_t){.tile = 1,
                                         .resno0 = i,
                                         .resno1 = i ? options->levels + 1 : 1,
                                         .compno1 = components,
                                         .layno1 = options->layers,
                                         .prg1 = (options->progression + 1 + i) % 5};
}

GBytes *openjpeg_encode_as(const Image *image, const struct peer_options *options) {
    opj_image_t *input = opj_image_of(image);
    input->x0 = options->left;
    input->y0 = options->top;
    input->x1 = options->left + image->at[0].width;
    input->y1 = options->top + image->at[0].height;
    for (int c = 0; c < image->components; c++)
        input->comps[c].sgnd = options->is_signed;
    opj_cparameters_t parameters;
    opj_set_default_encoder_parameters(&parameters);
    parameters.tile_size_on = OPJ_TRUE;
    parameters.cp_tx0 = options->tile_left;
    parameters.cp_ty0 = options->tile_top;
    parameters.cp_tdx = options->tile_width;
    parameters.cp_tdy = options->tile_height;
    parameters.irreversible = !options->reversible;
    parameters.tcp_mct = (char)options->colour_transform;
    parameters.numresolution = options->levels + 1;
    parameters.cblockw_init = options->block_width;
    parameters.cblockh_init = options->block_height;
    parameters.mode = options->block_style;
    parameters.roi_compno = options->roi_shift ? 0 : -1;
    parameters.roi_shift = options->roi_shift;
    set_packet_options(&parameters, options, image->components);
    return encode_with(input, &parameters);
}
