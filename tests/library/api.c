/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public API's promises: options, limits, errors and jobs. */
#include "tests/support/encode.h"

#define BROADCAST "block-coder=classic profile=broadcast frame-rate=25 bitrate=500 "

static htj2k_device *device;

static void test_bad_options(void) {
    static const char *const cases[][3] = {
        {"qualty", "50", "no option \"qualty\""},
        {"quality", "50%s", "\"50%s\""},
        {"quality", "nan", "from 0 to 100"},
        {"quality", "", "from 0 to 100"},
        {"num-resolutions", "11", "from 0 to 10"},
        {"threads", "1.5", "whole number"},
        {"mode", "lossless", "auto, reversible, irreversible"},
        {"tlm", "2", "false, true"},
        {"cpu-stages", "colour+dwt", "packetize, not \"dwt\""},
        {"cpu-stages", "colour+", "not \"\""},
        {"frame-rate", "59.94", "60000/1001"},
        {"frame-rate", "25/0", "\"25/0\""},
        {"precincts", "128", "128x128,256x256"},
        {"precincts", "128x", "power of two"},
        {"precincts", "100x100", "power of two"},
        {"precincts", "64x64,", "power of two"},
        {"precincts", "2x2,2x2,2x2,2x2,2x2,2x2,2x2,2x2,2x2,2x2,2x2", "up to 10"},
    };
    g_autoptr(htj2k_options) options = options_from("");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        htj2k_error error;
        g_assert_false(htj2k_options_set(options, cases[i][0], cases[i][1], &error));
        g_assert_cmpint(error.status, ==, HTJ2K_ERROR_INVALID);
        ASSERT_CONTAINS(error.message, cases[i][2]);
    }
    g_assert_true(htj2k_options_set(options, "precincts", " 128 X 64 , 256x256 ", NULL));
}

static void test_refused_encoders(void) {
    static const struct {
        const char *format;
        guint32 width, height;
        const char *options;
        htj2k_status status;
        const char *text;
    } cases[] = {
        {"I421", 8, 8, "", HTJ2K_ERROR_INVALID, "\"I421\""},
        {"RGB", 0, 8, "", HTJ2K_ERROR_INVALID, "0x8"},
        {"RGB", 16384, 16384, "precincts=2x2", HTJ2K_ERROR_LIMIT,
         "past the limit of 2097152 precincts"},
        {"RGB", 8, 8, "block-width=128", HTJ2K_ERROR_INVALID, "at most 4096"},
        {"RGB", 8, 8, "progression-order=cprl tile-parts=resolutions", HTJ2K_ERROR_INVALID,
         "needs progression-order"},
        {"RGB", 64, 64, "profile=imf tile-width=32", HTJ2K_ERROR_INVALID,
         "profile=imf needs one tile"},
        {"RGB", 64, 64, "profile=imf num-resolutions=7", HTJ2K_ERROR_INVALID,
         "num-resolutions from 2 to 6"},
        {"RGB", 64, 64, "profile=imf block-height=16", HTJ2K_ERROR_INVALID,
         "block-height of 32 or 64"},
        {"RGB", 64, 64, "profile=imf precincts=128x128", HTJ2K_ERROR_INVALID,
         "precincts=128x128,256x256"},
        {"RGB", 64, 64, "profile=imf progression-order=lrcp", HTJ2K_ERROR_INVALID,
         "progression-order=rpcl"},
        {"RGB10A2_LE", 64, 64, "profile=imf alpha=keep", HTJ2K_ERROR_INVALID, "one depth"},
        {"RGB", 64, 64, "profile=dicom-rpcl quality=90", HTJ2K_ERROR_INVALID, "needs reversible"},
        {"RGB", 130, 130, "profile=dicom-rpcl num-resolutions=2", HTJ2K_ERROR_INVALID,
         "at most 64"},
        {"UYVY", 64, 64, "profile=dicom-rpcl", HTJ2K_ERROR_INVALID, "subsampled"},
        {"RGB", 8, 8, "tile-parts=components", HTJ2K_ERROR_INVALID, "needs progression-order=cprl"},
        {"RGB", 64, 64, "profile=imf block-coder=classic", HTJ2K_ERROR_INVALID,
         "needs block-coder=ht"},
        {"RGB", 64, 64, "profile=broadcast", HTJ2K_ERROR_INVALID, "needs block-coder=classic"},
        {"RGB", 64, 64, BROADCAST "bitrate=0", HTJ2K_ERROR_INVALID,
         "with bitrate or bits-per-pixel"},
        {"RGB", 64, 64, BROADCAST "frame-rate=0", HTJ2K_ERROR_INVALID, "needs a frame rate"},
        {"RGB", 64, 64, BROADCAST "bitrate=60000000", HTJ2K_ERROR_INVALID, "51,200 Mbit"},
        {"RGB", 64, 64, BROADCAST "num-resolutions=7", HTJ2K_ERROR_INVALID, "from 2 to 6"},
        {"RGB", 64, 64, BROADCAST "block-height=32", HTJ2K_ERROR_INVALID, "32x32 or 64x64"},
        {"RGB", 64, 64, BROADCAST "tile-parts=resolutions", HTJ2K_ERROR_INVALID,
         "needs tile-parts=components"},
        {"RGB", 64, 64, "profile-level=2", HTJ2K_ERROR_INVALID, "needs profile=broadcast"},
        {"I420", 64, 64, BROADCAST, HTJ2K_ERROR_INVALID, "not 4:2:0"},
        {"GRAY16_LE", 64, 64, BROADCAST, HTJ2K_ERROR_INVALID, "8 to 12 bits"},
        {"RGB", 64, 64, "profile=rfc9828 tile-height=8", HTJ2K_ERROR_INVALID,
         "profile=rfc9828 needs one tile"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(htj2k_options) options = options_from(cases[i].options);
        htj2k_error error;
        g_assert_null(htj2k_encoder_open(device, cases[i].format, cases[i].width, cases[i].height,
                                         options, &error));
        ASSERT_CONTAINS(error.message, cases[i].text);
        g_assert_cmpint(error.status, ==, cases[i].status);
    }
}

static void assert_frame_refused(htj2k_encoder *encoder, htj2k_frame frame, const char *text) {
    htj2k_error error;
    g_assert_null(htj2k_encoder_submit(encoder, &frame, 1, &error));
    ASSERT_CONTAINS(error.message, text);
}

static void test_bad_frames(void) {
    g_autoptr(Picture) picture = small_picture("NV12", 0);
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "NV12", 46, 34, "");
    htj2k_frame frame = frame_of(picture);
    frame.strides[1] = 45;
    assert_frame_refused(
        encoder, frame,
        "plane 1 of the NV12 frame has a stride of 45 bytes, but needs one from 46");
    frame.planes[0] = NULL;
    assert_frame_refused(encoder, frame, "plane 0 of the NV12 frame is NULL");
    frame.rows = HTJ2K_ROWS_ODD;
    assert_frame_refused(encoder, frame, "does not have fields");
    frame.struct_size = 0;
    assert_frame_refused(encoder, frame, "HTJ2K_FRAME_INIT");
}

static void test_output_size(void) {
    g_autoptr(Picture) picture = small_picture("RGB", 0);
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", 46, 34, "");
    g_autoptr(GBytes) expected = encode_frame(encoder, frame_of(picture));
    const gsize needed = g_bytes_get_size(expected);
    g_autofree guint8 *output = g_malloc0(needed + 1);
    htj2k_frame frame = frame_of(picture);
    frame.output = output;
    for (frame.output_capacity = needed - 1; frame.output_capacity <= needed;
         frame.output_capacity++) {
        htj2k_error error = {HTJ2K_OK, ""};
        size_t size;
        htj2k_job *job = htj2k_encoder_submit(encoder, &frame, 1, NULL);
        const gboolean fits = frame.output_capacity == needed;
        g_assert_cmpint(htj2k_job_result(job, 0, &size, &error), ==, fits);
        g_assert_cmpint(error.status, ==, fits ? HTJ2K_OK : HTJ2K_ERROR_OUTPUT_SIZE);
        g_assert_cmpuint(size, ==, needed);
        g_assert_cmphex(output[0], ==, fits ? 0xFF : 0);
        htj2k_job_release(job);
    }
    g_assert_cmpmem(output, needed, g_bytes_get_data(expected, NULL), needed);
    g_assert_cmphex(output[needed], ==, 0);
}

/* Jobs keep the quality that they were submitted with, and may end in any order. */
static void test_jobs_in_flight(void) {
    enum { DEPTH = 3, ROOM = 8192 };
    static const char *const qualities[DEPTH] = {"quality=20", "quality=95.5",
                                                 "quality=0 bits-per-pixel=3"};
    g_autoptr(Picture) picture = small_picture("Y444", 0);
    guint8 outputs[DEPTH][ROOM];
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, "Y444", 46, 34, "async-depth=3 mode=irreversible");
    htj2k_frame frame = frame_of(picture);
    htj2k_job *jobs[DEPTH];
    frame.output_capacity = ROOM;
    for (int i = 0; i < DEPTH; i++) {
        frame.output = outputs[i];
        g_autoptr(htj2k_options) options = options_from(qualities[i]);
        g_assert_true(htj2k_encoder_update(encoder, options, NULL));
        jobs[i] = htj2k_encoder_submit(encoder, &frame, 1, NULL);
    }
    assert_frame_refused(encoder, frame, "all 3 jobs");

    /* Job 0 is left for closing to release. */
    for (int i = DEPTH - 1; i > 0; i--) {
        while (!htj2k_job_poll(jobs[i]))
            g_thread_yield();
        size_t size;
        g_assert_true(htj2k_job_result(jobs[i], 0, &size, NULL));
        g_autoptr(GBytes) expected = encode(device, picture, qualities[i]);
        g_assert_cmpmem(outputs[i], size, g_bytes_get_data(expected, NULL),
                        g_bytes_get_size(expected));
        htj2k_job_release(jobs[i]);
    }
}

static void test_fixed_options(void) {
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "GRAY8", 8, 8, "");
    htj2k_error error;
    g_autoptr(htj2k_options) options = options_from("quality=50");
    g_assert_false(htj2k_encoder_update(encoder, options, &error));
    ASSERT_CONTAINS(error.message, "quality=50 conflicts with mode=reversible");
}

static void test_fallback_says_why(void) {
    g_autoptr(htj2k_options) options = options_from("backend=cuda cuda-device-id=99");
    htj2k_error error;
    g_assert_null(htj2k_device_open(options, NULL, &error));
    g_assert_cmpint(error.status, ==, HTJ2K_ERROR_CUDA);
    g_autoptr(htj2k_device) fallen_back = device_open("cuda-device-id=99");
    g_assert_cmpint(htj2k_device_backend(fallen_back), ==, HTJ2K_BACKEND_CPU);
    ASSERT_CONTAINS(htj2k_device_description(fallen_back), error.message);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    g_test_add_func("/library/bad-options", test_bad_options);
    g_test_add_func("/library/refused-encoders", test_refused_encoders);
    g_test_add_func("/library/bad-frames", test_bad_frames);
    g_test_add_func("/library/output-size", test_output_size);
    g_test_add_func("/library/jobs-in-flight", test_jobs_in_flight);
    g_test_add_func("/library/fixed-options", test_fixed_options);
    g_test_add_func("/library/fallback-says-why", test_fallback_says_why);
    const int status = g_test_run();
    htj2k_device_close(device);
    return status;
}
