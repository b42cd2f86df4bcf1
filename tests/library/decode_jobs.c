/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder's jobs: batches, each way to end one, threads, and what is counted. */
#include "tests/support/decode.h"
#include "tests/support/made_stream.h"

static htj2k_status status_of(htj2k_job *job, gsize index) {
    htj2k_error error = {HTJ2K_OK, ""};
    htj2k_job_result(job, index, NULL, &error);
    return error.status;
}

static void decode_sample(htj2k_decoder *decoder, const Sample *sample) {
    const htj2k_picture picture = sample_picture(sample);
    htj2k_error error;
    ASSERT_OK(try_decoding(decoder, &picture, NULL, &error) == HTJ2K_OK, error);
}

static htj2k_job *submit_sample(htj2k_decoder *decoder, const Sample *sample) {
    const htj2k_picture picture = sample_picture(sample);
    return submit_pictures(decoder, &picture, 1);
}

/* ---- Batches ---- */

enum { BATCH = 6 };

static GPtrArray *mixed_samples(void) {
    GPtrArray *samples = g_ptr_array_new_with_free_func((GDestroyNotify)sample_free);
    g_ptr_array_add(samples, sample_new("v210", 100, 31, ""));
    g_ptr_array_add(samples, sample_new("GRAY8", 1, 1, "num-resolutions=1"));
    g_ptr_array_add(samples, sample_new("GBRA", 37, 70, "tile-width=16 tile-height=32"));
    g_ptr_array_add(samples, sample_new("GRAY16_LE", 130, 9, "block-width=128 block-height=4"));
    g_ptr_array_add(samples, sample_new("NV12", 45, 45, "num-resolutions=2"));
    g_ptr_array_add(samples, sample_new("v210", 100, 31, ""));
    return samples;
}

/* Each fault is found at another step of reading a picture. `*bytes` gets its code-stream. */
static htj2k_status spoil(htj2k_picture *picture, GBytes *stream, guint fault, GBytes **bytes) {
    const gsize cod = find_marker(stream, MARKER_COD), qcd = find_marker(stream, MARKER_QCD);
    const struct {
        gsize at;
        guint8 value;
        htj2k_status status;
    } faults[BATCH] = {
        {0, 0, HTJ2K_ERROR_UNREADABLE},           /* SOC */
        {cod + 8, 2, HTJ2K_ERROR_UNSUPPORTED},    /* a transform of Part 2 */
        {qcd + 5, 0xF8, HTJ2K_ERROR_UNSUPPORTED}, /* too many bit-planes */
        {8, 0x7F, HTJ2K_ERROR_UNREADABLE},        /* a width that needs too many tiles */
        {0, 0xFF, HTJ2K_ERROR_OUTPUT_SIZE},       {0, 0xFF, HTJ2K_ERROR_DAMAGED},
    };
    *bytes = with_number(stream, faults[fault].at, faults[fault].value, 1);
    picture->data = g_bytes_get_data(*bytes, NULL);
    if (faults[fault].status == HTJ2K_ERROR_OUTPUT_SIZE)
        picture->width--;
    if (faults[fault].status == HTJ2K_ERROR_DAMAGED)
        picture->size = find_marker(stream, MARKER_SOT) + SOT_SIZE + MARKER_SIZE;
    return faults[fault].status;
}

static void assert_fails_alone(htj2k_decoder *decoder, guint bad, guint fault) {
    g_autoptr(GPtrArray) samples = mixed_samples();
    const Sample *spoilt = samples->pdata[bad];
    htj2k_picture pictures[BATCH];
    for (guint i = 0; i < BATCH; i++)
        pictures[i] = sample_picture(samples->pdata[i]);
    g_autoptr(GBytes) bytes = NULL;
    const htj2k_status expected = spoil(&pictures[bad], spoilt->stream, fault, &bytes);
    htj2k_job *job = submit_pictures(decoder, pictures, BATCH);

    htj2k_error error;
    g_autofree char *label = g_strdup_printf("frame %u: ", bad);
    g_assert_false(htj2k_job_wait(job, &error));
    ASSERT_CONTAINS(error.message, label);
    for (guint i = 0; i < BATCH; i++) {
        g_assert_cmpint(status_of(job, i), ==, i == bad ? expected : HTJ2K_OK);
        if (i != bad)
            sample_assert_exact(samples->pdata[i]);
    }
    if (expected != HTJ2K_ERROR_DAMAGED)
        sample_assert_untouched(spoilt);
    htj2k_report report = HTJ2K_REPORT_INIT;
    g_assert_false(htj2k_job_report(job, bad, &report, NULL));
    if (expected == HTJ2K_ERROR_OUTPUT_SIZE)
        g_assert_cmpuint(report.width, ==, spoilt->source->info.width);
    htj2k_job_release(job);
}

static void test_one_fails_alone(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=1");
    for (guint round = 0; round < 3 * BATCH; round++)
        assert_fails_alone(decoder, (round + round / BATCH * 2) % BATCH, round % BATCH);
}

static void test_all_fail(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=1");
    g_autoptr(Sample) sample = sample_new("RGB", 20, 20, "");
    for (int round = 0; round < 2; round++) {
        htj2k_picture pictures[] = {sample_picture(sample), sample_picture(sample)};
        pictures[0].size = 0;
        pictures[1].reduce = 30;
        htj2k_job *job = submit_pictures(decoder, pictures, 2);
        g_assert_cmpint(status_of(job, 0), ==, HTJ2K_ERROR_UNREADABLE);
        g_assert_cmpint(status_of(job, 1), ==, HTJ2K_ERROR_INVALID);
        htj2k_job_release(job);
        sample_assert_untouched(sample);
        decode_sample(decoder, sample);
        sample_assert_exact(sample);
    }
}

/* There are more shapes than plans are kept for, and each picture has its own. */
static void test_many_shapes(void) {
    enum { COUNT = 40 };
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=1");
    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func((GDestroyNotify)sample_free);
    htj2k_picture pictures[COUNT];
    for (int i = 0; i < COUNT; i++) {
        g_ptr_array_add(samples,
                        sample_new(i % 2 ? "I420" : "RGB", 3 + i, 11, "num-resolutions=2"));
        pictures[i] = sample_picture(samples->pdata[i]);
    }
    static const int spans[][2] = {{0, COUNT}, {3, 2}, {30, 10}, {0, COUNT}};
    for (gsize s = 0; s < G_N_ELEMENTS(spans); s++) {
        htj2k_job_release(submit_pictures(decoder, pictures + spans[s][0], spans[s][1]));
        for (int i = 0; i < spans[s][1]; i++)
            sample_assert_exact(samples->pdata[spans[s][0] + i]);
    }
}

/* ---- Ending a job ---- */

static void test_poll_and_busy(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=2");
    g_autoptr(GPtrArray) samples = mixed_samples();
    htj2k_job *first = submit_sample(decoder, samples->pdata[0]);
    htj2k_job *second = submit_sample(decoder, samples->pdata[2]);
    const htj2k_picture third = sample_picture(samples->pdata[4]);
    htj2k_error error;
    g_assert_null(htj2k_decoder_submit(decoder, &third, 1, &error));
    g_assert_cmpint(error.status, ==, HTJ2K_ERROR_BUSY);
    sample_assert_untouched(samples->pdata[4]);

    while (!htj2k_job_try_wait(second, &error)) {
        g_assert_cmpint(error.status, ==, HTJ2K_ERROR_BUSY);
        g_usleep(100);
    }
    sample_assert_exact(samples->pdata[2]);
    while (!htj2k_job_poll(first))
        g_usleep(100);
    g_assert_true(htj2k_job_try_wait(first, NULL));
    sample_assert_exact(samples->pdata[0]);

    /* A finished job keeps its place until it is released, and releasing waits. */
    g_assert_null(htj2k_decoder_submit(decoder, &third, 1, NULL));
    htj2k_job_release(second);
    htj2k_job_release(submit_pictures(decoder, &third, 1));
    sample_assert_exact(samples->pdata[4]);
    htj2k_job_release(first);
}

static void test_closing_finishes(void) {
    htj2k_device *device = test_device();
    htj2k_decoder *decoder = decoder_open(device, "");
    htj2k_device_close(device);
    g_autoptr(GPtrArray) samples = mixed_samples();
    for (guint i = 0; i < BATCH; i++)
        submit_sample(decoder, samples->pdata[i]);
    htj2k_decoder_close(decoder);
    for (guint i = 0; i < BATCH; i++)
        sample_assert_exact(samples->pdata[i]);
}

static gpointer cancel_job(gpointer job) {
    htj2k_job_cancel(job);
    return NULL;
}

/* The pause moves the moment of cancelling through the job. */
static void test_cancel(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=2");
    g_autoptr(Sample) dropped = sample_new("UYVY", 120, 60, "");
    g_autoptr(Sample) kept = sample_new("RGB", 50, 40, "");
    enum { ROUNDS = 12 };
    for (gulong round = 0; round < ROUNDS; round++) {
        htj2k_job *before = round % 2 ? submit_sample(decoder, kept) : NULL;
        htj2k_job *job = submit_sample(decoder, dropped);
        g_usleep(round * round * 5);
        g_thread_join(g_thread_new("canceller", cancel_job, job));
        g_assert_cmpint(status_of(job, 0), ==, HTJ2K_ERROR_CANCELLED);
        htj2k_job_release(job);
        htj2k_job_release(before ? before : submit_sample(decoder, kept));
        sample_assert_exact(kept);
    }
    g_assert_cmpuint(statistic(device, "decoded-frames"), ==, ROUNDS);
}

/* ---- Threads ---- */

static Image *decode_with_threads(GBytes *stream, int threads, htj2k_status *status) {
    g_autofree char *options = g_strdup_printf("backend=%s threads=%d", test_backend(), threads);
    g_autoptr(htj2k_device) device = device_open(options);
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=1");
    return decode_components(decoder, stream, 0, status);
}

/* The picture has several strips each way on the CPU. It comes whole, with its last block spoilt,
 * and cut in half. */
static void test_thread_counts(void) {
    const gboolean small = on_emulator();
    g_autoptr(Sample) sample =
        sample_new("GBRA", small ? 90 : 1000, small ? 40 : 140, "quality=100");
    const gsize size = g_bytes_get_size(sample->stream);
    GBytes *const forms[] = {g_bytes_ref(sample->stream),
                             with_number(sample->stream, size - 4, 0, 2),
                             g_bytes_new_from_bytes(sample->stream, 0, size / 2)};
    for (gsize i = 0; i < G_N_ELEMENTS(forms); i++) {
        htj2k_status with_one, with_eight;
        g_autoptr(Image) expected = decode_with_threads(forms[i], 1, &with_one);
        g_autoptr(Image) image = decode_with_threads(forms[i], 8, &with_eight);
        g_assert_cmpint(with_one, ==, i ? HTJ2K_ERROR_DAMAGED : HTJ2K_OK);
        g_assert_cmpint(with_eight, ==, with_one);
        assert_near(image, expected, 0);
        g_bytes_unref(forms[i]);
    }
}

static gpointer decode_a_few(gpointer device) {
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=3");
    g_autoptr(GPtrArray) samples = mixed_samples();
    for (guint first = 0; first < BATCH; first += 3) {
        htj2k_job *jobs[3];
        for (guint i = 0; i < 3; i++)
            jobs[i] = submit_sample(decoder, samples->pdata[first + i]);
        for (guint i = 0; i < 3; i++) {
            htj2k_job_release(jobs[i]);
            sample_assert_exact(samples->pdata[first + i]);
        }
    }
    return NULL;
}

static void test_shared_device(void) {
    g_autoptr(htj2k_device) device = test_device();
    GThread *threads[3];
    for (gsize i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("decoder", decode_a_few, device);
    for (gsize i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    g_assert_cmpuint(statistic(device, "decoded-frames"), ==, G_N_ELEMENTS(threads) * BATCH);
}

/* ---- Statistics ---- */

static gboolean on_gpu(const htj2k_device *device) {
    return htj2k_device_backend(device) == HTJ2K_BACKEND_CUDA;
}

static gsize needed_bytes(htj2k_decoder *decoder, const Sample *sample, guint reduce) {
    htj2k_picture picture = sample_picture(sample);
    picture.reduce = reduce;
    htj2k_job *job = submit_pictures(decoder, &picture, 1);
    gsize size;
    g_assert_true(htj2k_job_result(job, 0, &size, NULL));
    g_assert_true(htj2k_job_wait(job, NULL));
    htj2k_job_release(job);
    return size;
}

static void test_counters(void) {
    enum { SIDE = 128 };
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=1");
    g_autoptr(Sample) sample = sample_new("GRAY8", SIDE, SIDE, "");
    for (gsize i = 0; htj2k_decoder_statistic_at(i); i++)
        g_assert_cmpuint(statistic(device, htj2k_decoder_statistic_at(i)), ==, 0);

    const gsize whole = needed_bytes(decoder, sample, 0);
    const guint64 sent_for_whole = statistic(device, "bytes-to-gpu");
    g_assert_cmpuint(whole, ==, g_bytes_get_size(sample->stream) - MARKER_SIZE);
    g_assert_cmpuint(statistic(device, "bytes-from-gpu"), ==, on_gpu(device) ? SIDE * SIDE : 0);
    g_assert_cmpint(sent_for_whole >= whole, ==, on_gpu(device));

    const gsize part = needed_bytes(decoder, sample, 2);
    g_assert_cmpuint(part, <, whole / 4);
    g_assert_cmpuint(statistic(device, "bytes-to-gpu") - sent_for_whole, <=, sent_for_whole / 2);
    g_assert_cmpuint(statistic(device, "decoded-frames"), ==, 2);
    g_assert_cmpuint(statistic(device, "decoded-bytes"), ==, whole + part);
    g_assert_cmpuint(statistic(device, "damaged-frames") + statistic(device, "frames"), ==, 0);
    g_assert_cmpuint(statistic(device, "block-decode-ns"), ==, 0);
}

static void test_timings(void) {
    static const char *const times[] = {"block-decode-ns", "inverse-wavelet-ns", "pack-ns"};
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "collect-timings=true async-depth=1");
    g_autoptr(Sample) sample = sample_new("v210", 96, 40, "");
    for (int round = 0; round < 2; round++) {
        decode_sample(decoder, sample);
        sample_assert_exact(sample);
        for (gsize i = 0; i < G_N_ELEMENTS(times); i++)
            g_assert_cmpint(statistic(device, times[i]) > 0, ==, on_gpu(device));
        htj2k_device_reset_timings(device);
        for (gsize i = 0; i < G_N_ELEMENTS(times); i++)
            g_assert_cmpuint(statistic(device, times[i]), ==, 0);
    }
    g_assert_cmpuint(statistic(device, "decoded-frames"), ==, 2);
}

/* The first two frames are the coarsest, so the rest have more bytes and more bit-planes. */
static void test_new_steps_are_free(gconstpointer format) {
    static const int qualities[] = {1, 1, 90, 30, 100, 60, 10};
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=1");
    int allocations = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(qualities); i++) {
        g_autofree char *options = g_strdup_printf("quality=%d bits-per-pixel=3", qualities[i]);
        g_autoptr(Sample) sample = sample_new(format, 150, 100, options);
        g_autoptr(htj2k_decoder) fresh = decoder_open(cpu, "");
        g_autoptr(Picture) expected = decode(fresh, sample->stream, format, 0);
        decode_sample(decoder, sample);
        g_autoptr(Image) ours = image_of(sample->room);
        g_autoptr(Image) theirs = image_of(expected);
        assert_near(ours, theirs, 0);
        if (i == 1)
            allocations = emulator_allocations_made();
    }
    g_assert_cmpint(emulator_allocations_made(), ==, allocations);
    g_assert_cmpuint(statistic(device, "decode-plans"), ==, 1);
    g_assert_cmpuint(statistic(device, "decode-graphs"), ==, on_gpu(device));
}

int main(int argc, char **argv) {
    static const char *const formats[] = {"I420", "GBR", "v210", "GBR_10LE", "GBR_12LE", "ARGB64"};
    test_init(&argc, &argv);
    g_test_add_func("/decode-jobs/one-fails-alone", test_one_fails_alone);
    g_test_add_func("/decode-jobs/all-fail", test_all_fail);
    g_test_add_func("/decode-jobs/many-shapes", test_many_shapes);
    g_test_add_func("/decode-jobs/poll-and-busy", test_poll_and_busy);
    g_test_add_func("/decode-jobs/closing-finishes", test_closing_finishes);
    g_test_add_func("/decode-jobs/cancel", test_cancel);
    g_test_add_func("/decode-jobs/thread-counts", test_thread_counts);
    g_test_add_func("/decode-jobs/shared-device", test_shared_device);
    g_test_add_func("/decode-jobs/counters", test_counters);
    g_test_add_func("/decode-jobs/timings", test_timings);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *path = g_strconcat("/decode-jobs/new-steps/", formats[i], NULL);
        g_test_add_data_func(path, formats[i], test_new_steps_are_free);
    }
    return g_test_run();
}
