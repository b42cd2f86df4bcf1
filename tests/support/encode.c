/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/encode.h"

#include "tests/support/peers.h"

htj2k_options *options_from(const char *text) {
    htj2k_error error;
    htj2k_options *options = htj2k_options_new(&error);
    g_auto(GStrv) pairs = g_strsplit(text, " ", 0);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        if (parts[0])
            ASSERT_OK(htj2k_options_set(options, parts[0], parts[1], &error), error);
    }
    return options;
}

htj2k_device *device_open(const char *options) {
    htj2k_error error;
    g_autoptr(htj2k_options) parsed = options_from(options);
    htj2k_device *device = htj2k_device_open(parsed, NULL, &error);
    ASSERT_OK(device, error);
    return device;
}

htj2k_device *test_device(void) {
    g_autofree char *backend = g_strconcat("backend=", test_backend(), NULL);
    return device_open(backend);
}

htj2k_encoder *encoder_open(htj2k_device *device, const char *format, int width, int height,
                            const char *options) {
    htj2k_error error;
    g_autoptr(htj2k_options) parsed = options_from(options);
    htj2k_encoder *encoder = htj2k_encoder_open(device, format, width, height, parsed, &error);
    ASSERT_OK(encoder, error);
    return encoder;
}

htj2k_frame frame_of(const Picture *picture) {
    htj2k_frame frame = HTJ2K_FRAME_INIT;
    for (guint p = 0; p < picture->info.finfo->n_planes; p++) {
        frame.planes[p] = picture->data[p];
        frame.strides[p] = picture->info.stride[p];
    }
    return frame;
}

htj2k_job *submit(htj2k_encoder *encoder, const htj2k_frame *frames, gsize count) {
    htj2k_error error;
    htj2k_job *job = htj2k_encoder_submit(encoder, frames, count, &error);
    ASSERT_OK(job, error);
    return job;
}

guint64 statistic(const htj2k_device *device, const char *name) {
    guint64 value;
    g_assert_true(htj2k_device_statistic(device, name, &value));
    return value;
}

void assert_tallies(const htj2k_device *device, const char *operation, guint64 on_gpu,
                    guint64 on_cpu) {
    static const char *const endings[] = {"-attempts", "-gpu-dispatches", "-cpu-runs"};
    const guint64 expected[] = {on_gpu + on_cpu, on_gpu, on_cpu};
    for (int i = 0; i < 3; i++) {
        g_autofree char *name = g_strconcat(operation, endings[i], NULL);
        if (statistic(device, name) != expected[i])
            g_error("%s is %" G_GUINT64_FORMAT ", not %" G_GUINT64_FORMAT, name,
                    statistic(device, name), expected[i]);
    }
}

gsize run_frame(htj2k_encoder *encoder, const htj2k_frame *frame) {
    htj2k_error error;
    size_t size;
    htj2k_job *job = submit(encoder, frame, 1);
    ASSERT_OK(htj2k_job_result(job, 0, &size, &error), error);
    htj2k_job_release(job);
    return size;
}

GBytes *encode_frame(htj2k_encoder *encoder, htj2k_frame frame) {
    frame.output_capacity = htj2k_encoder_max_size(encoder);
    frame.output = g_malloc(frame.output_capacity);
    const gsize size = run_frame(encoder, &frame);
    return g_bytes_new_take(g_realloc(frame.output, size), size);
}

GBytes *encode(htj2k_device *device, const Picture *picture, const char *options) {
    g_autofree char *one_at_a_time = g_strconcat("async-depth=1 ", options, NULL);
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, picture->info.finfo->name, picture->info.width, picture->info.height,
                     one_at_a_time);
    return encode_frame(encoder, frame_of(picture));
}

void assert_exact(GBytes *stream, const Image *expected) {
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    g_assert_cmpint(image_difference(decoded, expected), ==, 0);
}

void assert_decodes_to(GBytes *stream, const Image *source) {
    const guint8 *cod = (const guint8 *)g_bytes_get_data(stream, NULL) + 2;
    while (read_16(cod) != 0xFF52)
        cod += 2 + read_16(cod + 2);
    const gboolean reversible = cod[13];
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    Image expected = *source;
    if (source->components == 4 && decoded->components == 3)
        expected.components = 3;
    g_assert_cmpint(image_difference(decoded, &expected), <=, reversible ? 0 : G_MAXUINT16);
}

void assert_decoders_agree(GBytes *stream) {
    g_autoptr(Image) expected = openjpeg_decode(stream);
    g_assert_nonnull(expected);
    const int rounding = expected->at[0].depth > 12 ? 4 : 1;
#ifdef HAVE_OPENJPH
    if (read_16((const guint8 *)g_bytes_get_data(stream, NULL) + 6) & 0x4000) { /* HT */
        g_autoptr(Image) by_openjph = openjph_decode(stream);
        g_assert_nonnull(by_openjph);
        g_assert_cmpint(image_difference(by_openjph, expected), <=, rounding);
    }
#else
    test_lacks("OpenJPH 0.31");
#endif
    if (!ffmpeg_program()) {
        test_lacks("FFmpeg 9, named by HTJ2K_FFMPEG");
        return;
    }
    g_autoptr(Image) by_ffmpeg = ffmpeg_decode(ffmpeg_program(), stream, expected);
    g_assert_nonnull(by_ffmpeg);
    g_assert_cmpint(image_difference(by_ffmpeg, expected), <=, rounding);
}

void assert_same_bytes(GBytes *a, GBytes *b) {
    g_assert_cmpmem(g_bytes_get_data(a, NULL), g_bytes_get_size(a), g_bytes_get_data(b, NULL),
                    g_bytes_get_size(b));
}
