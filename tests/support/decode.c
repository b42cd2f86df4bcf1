/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/decode.h"

htj2k_decoder *decoder_open(htj2k_device *device, const char *options) {
    g_autoptr(htj2k_options) parsed = options_from(options);
    htj2k_error error;
    htj2k_decoder *decoder = htj2k_decoder_open(device, parsed, &error);
    ASSERT_OK(decoder, error);
    return decoder;
}

static bool try_probe(GBytes *stream, guint reduce, htj2k_component_info *components,
                      htj2k_header *header, htj2k_error *error) {
    *header = (htj2k_header)HTJ2K_HEADER_INIT;
    header->reduce = reduce;
    header->component = components;
    header->component_room = 4;
    gsize size;
    const void *data = g_bytes_get_data(stream, &size);
    return htj2k_probe(data ? data : "", size, header, error);
}

htj2k_header probe(GBytes *stream, guint reduce, htj2k_component_info *components) {
    htj2k_header header;
    htj2k_error error;
    ASSERT_OK(try_probe(stream, reduce, components, &header, &error), error);
    return header;
}

htj2k_picture picture_for(GBytes *stream, Picture *into) {
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(stream, &picture.size);
    picture.format = into->info.finfo->name;
    picture.width = into->info.width;
    picture.height = into->info.height;
    for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES(into); p++) {
        picture.planes[p] = into->data[p];
        picture.strides[p] = into->info.stride[p];
    }
    return picture;
}

htj2k_job *submit_pictures(htj2k_decoder *decoder, const htj2k_picture *pictures, gsize count) {
    htj2k_error error;
    htj2k_job *job = htj2k_decoder_submit(decoder, pictures, count, &error);
    ASSERT_OK(job, error);
    return job;
}

htj2k_status try_decoding(htj2k_decoder *decoder, const htj2k_picture *picture,
                          htj2k_report *report, htj2k_error *error) {
    htj2k_job *job = submit_pictures(decoder, picture, 1);
    htj2k_report unwanted = HTJ2K_REPORT_INIT;
    htj2k_error own = {HTJ2K_OK, ""};
    const bool sound = htj2k_job_report(job, 0, report ? report : &unwanted, &own);
    htj2k_job_release(job);
    g_assert_cmpint(sound, ==, own.status == HTJ2K_OK);
    if (error)
        *error = own;
    return own.status;
}

Picture *room_for(GBytes *stream, const char *format, guint reduce) {
    const htj2k_header header = probe(stream, reduce, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(header.width);
    return picture_new(format ? format : header.format, (int)header.width, (int)header.height,
                       CONTENT_NOISE, random);
}

Picture *decode(htj2k_decoder *decoder, GBytes *stream, const char *format, guint reduce) {
    Picture *into = room_for(stream, format, reduce);
    htj2k_picture picture = picture_for(stream, into);
    picture.reduce = reduce;
    htj2k_error error;
    ASSERT_OK(try_decoding(decoder, &picture, NULL, &error) == HTJ2K_OK, error);
    return into;
}

Image *decode_layers(htj2k_decoder *decoder, GBytes *stream, guint reduce, guint layers,
                     htj2k_status *status) {
    htj2k_component_info infos[4];
    htj2k_component_plane planes[4];
    htj2k_header header;
    htj2k_error error = {HTJ2K_OK, ""};
    g_autoptr(Image) image = g_new0(Image, 1);
    if (try_probe(stream, reduce, infos, &header, &error)) {
        g_assert_cmpuint(header.components, <=, 4);
        for (guint c = 0; c < header.components; c++) {
            const htj2k_component_info info = infos[c];
            const struct image_component *added =
                image_add(image, (int)info.width, (int)info.height, (int)info.depth,
                          (int)g_bit_storage(info.dx) - 1, (int)g_bit_storage(info.dy) - 1);
            planes[c] = (htj2k_component_plane){added->samples, info.width * sizeof(gint32)};
            for (gsize i = 0; i < (gsize)info.width * info.height; i++)
                added->samples[i] = G_MININT32;
        }
        htj2k_picture picture = HTJ2K_PICTURE_INIT;
        picture.data = g_bytes_get_data(stream, &picture.size);
        picture.reduce = reduce;
        picture.layers = layers;
        picture.component_planes = planes;
        picture.component_plane_count = header.components;
        try_decoding(decoder, &picture, NULL, &error);
    }
    ASSERT_OK(status || error.status == HTJ2K_OK, error);
    if (status)
        *status = error.status;
    const gboolean written = error.status == HTJ2K_OK || error.status == HTJ2K_ERROR_DAMAGED;
    return written ? g_steal_pointer(&image) : NULL;
}

Image *decode_components(htj2k_decoder *decoder, GBytes *stream, guint reduce,
                         htj2k_status *status) {
    return decode_layers(decoder, stream, reduce, 0, status);
}

#define JUNK 0xA5

Sample *sample_new(const char *format, int width, int height, const char *options) {
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu threads=1");
    g_autoptr(GRand) random = g_rand_new_with_seed(width + height);
    Sample *sample = g_new(Sample, 1);
    sample->source = picture_new(format, width, height, CONTENT_SMOOTH, random);
    sample->stream = encode(cpu, sample->source, options);
    sample->room = picture_new_blank(&sample->source->info);
    memset(sample->room->data[0], JUNK, sample->room->info.size);
    return sample;
}

htj2k_picture sample_picture(const Sample *sample) {
    return picture_for(sample->stream, sample->room);
}

void sample_assert_exact(const Sample *sample) {
    g_autoptr(Image) decoded = image_of(sample->room);
    g_autoptr(Image) source = image_of(sample->source);
    assert_near(decoded, source, 0);
    memset(sample->room->data[0], JUNK, sample->room->info.size);
}

void sample_assert_untouched(const Sample *sample) {
    const guint8 *bytes = sample->room->data[0];
    for (gsize i = 0; i < sample->room->info.size; i++)
        g_assert_cmphex(bytes[i], ==, JUNK);
}

void sample_free(Sample *sample) {
    picture_free(sample->source);
    picture_free(sample->room);
    g_bytes_unref(sample->stream);
    g_free(sample);
}
