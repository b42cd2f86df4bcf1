/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2k_job_cancel(). Each job here would take far longer to finish than to cancel. */
#include "tests/support/encode.h"

#define SIDE 64
#define UNWRITTEN 1

static Picture *picture;
static GBytes *expected;

/* The frames have no room, so all that each leaves behind is its size. */
struct batch {
    htj2k_job *job;
    guint64 last_size;
};

static void submit_batch(struct batch *batch, htj2k_encoder *encoder, const Picture *source,
                         gsize count) {
    g_autofree htj2k_frame *frames = g_new(htj2k_frame, count);
    for (gsize i = 0; i < count; i++)
        frames[i] = frame_of(source);
    batch->last_size = UNWRITTEN;
    frames[count - 1].output_size = &batch->last_size;
    batch->job = submit(encoder, frames, count);
}

static gpointer assert_cancelled(gpointer data) {
    const struct batch *batch = data;
    htj2k_error error;
    size_t size;
    g_assert_false(htj2k_job_result(batch->job, 0, &size, &error));
    g_assert_cmpint(error.status, ==, HTJ2K_ERROR_CANCELLED);
    g_assert_cmpuint(size, ==, 0);
    g_assert_cmpuint(batch->last_size, ==, UNWRITTEN);
    return NULL;
}

static void assert_as_good_as_new(htj2k_encoder *encoder) {
    for (int i = 0; i < 2; i++) {
        g_autoptr(GBytes) stream = encode_frame(encoder, frame_of(picture));
        assert_same_bytes(stream, expected);
    }
}

/* The second job ends without waiting for its turn, and the first while a thread waits for it. */
static void assert_batches_cancel(const char *backend, const char *route) {
    g_autofree char *options = g_strdup_printf(
        "backend=%s threads=1 async-depth=2 block-coder=classic %s", backend, route);
    g_autoptr(htj2k_device) device = device_open(options);
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", SIDE, SIDE, options);
    struct batch first, second;
    submit_batch(&first, encoder, picture, 20000);
    submit_batch(&second, encoder, picture, 20000);
    htj2k_job_cancel(second.job);
    assert_cancelled(&second);
    g_assert_false(htj2k_job_poll(first.job));

    GThread *waiter = g_thread_new("waiter", assert_cancelled, &first);
    g_usleep(10000);
    htj2k_job_cancel(first.job);
    g_thread_join(waiter);
    htj2k_job_release(first.job);
    htj2k_job_release(second.job);
    assert_as_good_as_new(encoder);
    g_assert_cmpuint(statistic(device, "frames"), ==, 2);
}

static void test_batches(void) {
    assert_batches_cancel("cpu", "");
}

static void test_split_route(void) {
    assert_batches_cancel("cuda", "cpu-stages=wavelet+quantise+block-code+packetize");
}

static void test_within_a_frame(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Picture) large = picture_new("GRAY16_LE", 3072, 2048, CONTENT_NOISE, random);
    g_autoptr(htj2k_device) device = device_open("backend=cpu threads=1");
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, "GRAY16_LE", 3072, 2048, "block-coder=classic async-depth=1");
    struct batch batch;
    submit_batch(&batch, encoder, large, 1);
    g_usleep(10000);
    htj2k_job_cancel(batch.job);
    assert_cancelled(&batch);
}

static void test_on_gpu(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, "RGB", SIDE, SIDE, "async-depth=1 block-coder=classic");
    struct batch batch;
    submit_batch(&batch, encoder, picture, 2);
    htj2k_job_cancel(batch.job);
    assert_cancelled(&batch);
    htj2k_job_release(batch.job);
    assert_as_good_as_new(encoder);
}

/* Cancelling is too late once a job has been waited for, and closing does not cancel. */
static void test_finished_jobs(void) {
    g_autoptr(htj2k_device) device = test_device();
    htj2k_encoder *encoder = encoder_open(device, "RGB", SIDE, SIDE, "block-coder=classic");
    const gsize size = g_bytes_get_size(expected);
    htj2k_frame frame = frame_of(picture);
    g_autofree guint8 *output = frame.output = g_malloc(size);
    frame.output_capacity = size;
    htj2k_job *job = submit(encoder, &frame, 1);
    g_assert_true(htj2k_job_wait(job, NULL));
    htj2k_job_cancel(job);
    g_assert_true(htj2k_job_wait(job, NULL));

    memset(output, 0, size);
    submit(encoder, &frame, 1);
    htj2k_encoder_close(encoder);
    g_assert_cmpmem(output, size, g_bytes_get_data(expected, NULL), size);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    picture = picture_new("RGB", SIDE, SIDE, CONTENT_NOISE, random);
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    expected = encode(cpu, picture, "block-coder=classic");
    if (g_str_equal(test_backend(), "cpu")) {
        g_test_add_func("/cancelling/batches", test_batches);
        g_test_add_func("/cancelling/within-a-frame", test_within_a_frame);
    } else {
        g_test_add_func("/cancelling/split-route", test_split_route);
        g_test_add_func("/cancelling/on-gpu", test_on_gpu);
    }
    g_test_add_func("/cancelling/finished-jobs", test_finished_jobs);
    const int status = g_test_run();
    g_bytes_unref(expected);
    picture_free(picture);
    return status;
}
