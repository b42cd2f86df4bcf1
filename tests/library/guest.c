/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library as a guest in another program: one that forks, waits for signals, changes its
 * floating-point modes, passes NULL, or was built with another release's header. */
#include "htj2k_stages.h"
#include "tests/support/encode.h"
#include "tests/support/host_habits.h"

#include <fenv.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SIDE 48
#define ROOM 16384

static Picture *picture;

static htj2k_frame frame_into(guint8 *output) {
    htj2k_frame frame = frame_of(picture);
    frame.output = output;
    frame.output_capacity = ROOM;
    return frame;
}

static htj2k_error error;

#define ASSERT_REFUSED(call, cause)                                                                \
    do {                                                                                           \
        error = (htj2k_error){0};                                                                  \
        g_assert_false(call);                                                                      \
        g_assert_cmpint(error.status, ==, HTJ2K_ERROR_INVALID);                                    \
        ASSERT_CONTAINS(error.message, cause);                                                     \
    } while (0)

/* ---- Objects that cannot be used ---- */

static void assert_all_refused(htj2k_device *device, htj2k_encoder *encoder, htj2k_job *job,
                               htj2k_stages *stages, const char *cause) {
    guint8 output[ROOM];
    const htj2k_frame frame = frame_into(output);
    htj2k_stage_data data = HTJ2K_STAGE_DATA_INIT;
    data.frame = &frame;
    htj2k_block block = HTJ2K_BLOCK_INIT;
    size_t size = 1;

    ASSERT_REFUSED(htj2k_device_alloc_host(device, 1, &error), cause);
    ASSERT_REFUSED(htj2k_encoder_open(device, "RGB", SIDE, SIDE, NULL, &error), cause);
    ASSERT_REFUSED(htj2k_stages_open(device, "RGB", SIDE, SIDE, NULL, &error), cause);
    ASSERT_REFUSED(htj2k_code_blocks(device, NULL, &block, 1, &error), cause);
    ASSERT_REFUSED(htj2k_encoder_update(encoder, NULL, &error), cause);
    ASSERT_REFUSED(htj2k_encoder_reserve(encoder, &frame, &error), cause);
    ASSERT_REFUSED(htj2k_encoder_submit(encoder, &frame, 1, &error), cause);
    ASSERT_REFUSED(htj2k_launch_plan_new(encoder, 1, &error), cause);
    ASSERT_REFUSED(htj2k_job_wait(job, &error), cause);
    ASSERT_REFUSED(htj2k_job_try_wait(job, &error), cause);
    ASSERT_REFUSED(htj2k_job_result(job, 0, &size, &error), cause);
    ASSERT_REFUSED(htj2k_job_order_before(job, NULL, &error), cause);
    ASSERT_REFUSED(htj2k_stages_run(stages, 0, HTJ2K_STAGE_PACKETIZE, &data, &data, &error), cause);
    g_assert_cmpuint(size, ==, 0);
    g_assert_true(htj2k_job_poll(job));

    htj2k_job_cancel(job);
    htj2k_job_release(job);
    htj2k_stages_close(stages);
    htj2k_encoder_close(encoder);
    htj2k_device_close(device);
}

static void test_null_objects(void) {
    assert_all_refused(NULL, NULL, NULL, NULL, "is NULL");
    uint64_t value = 0;
    g_assert_cmpint(htj2k_device_backend(NULL), ==, HTJ2K_BACKEND_NONE);
    g_assert_cmpstr(htj2k_device_description(NULL), ==, "");
    g_assert_false(htj2k_device_gpu_unusable(NULL) || htj2k_device_gpu_hung(NULL));
    g_assert_cmpstr(htj2k_device_gpu_advice(NULL), ==, "");
    g_assert_false(htj2k_device_statistic(NULL, "frames", &value));
    g_assert_cmpuint(htj2k_encoder_max_size(NULL) + htj2k_encoder_budget(NULL), ==, 0);
    g_assert_cmpuint(htj2k_encoder_profile_level(NULL) + htj2k_stages_max_size(NULL), ==, 0);
    g_assert_cmpuint(htj2k_stages_band_count(NULL) + htj2k_stages_block_count(NULL), ==, 0);
    g_assert_null(htj2k_stages_plane_at(NULL, 0));
    g_assert_null(htj2k_stages_band_at(NULL, 0));
    g_assert_null(htj2k_stages_block_at(NULL, 0));
    htj2k_device_reset_timings(NULL);
    htj2k_device_free_host(NULL, &value);
    htj2k_launch_plan_free(NULL);
    htj2k_options_free(NULL);
}

static void test_null_arguments(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", SIDE, SIDE, "");
    g_autoptr(htj2k_options) options = options_from("");
    htj2k_stages *stages = htj2k_stages_open(device, "RGB", SIDE, SIDE, NULL, NULL);
    ASSERT_REFUSED(htj2k_options_set(NULL, "quality", "1", &error), "needs options");
    ASSERT_REFUSED(htj2k_options_set(options, NULL, "1", &error), "no option");
    ASSERT_REFUSED(htj2k_options_set(options, "quality", NULL, &error), "a value");
    ASSERT_REFUSED(htj2k_options_check_format(NULL, NULL, &error), "no pixel format");
    ASSERT_REFUSED(htj2k_encoder_open(device, NULL, 1, 1, NULL, &error), "no pixel format");
    ASSERT_REFUSED(htj2k_encoder_reserve(encoder, NULL, &error), "is NULL");
    ASSERT_REFUSED(htj2k_encoder_submit(encoder, NULL, 1, &error), "at least one frame");
    ASSERT_REFUSED(htj2k_stages_run(stages, 0, 0, NULL, NULL, &error), "HTJ2K_STAGE_DATA_INIT");
    ASSERT_REFUSED(htj2k_code_blocks(device, NULL, NULL, 1, &error), "not 0");
    g_assert_true(htj2k_device_statistic(device, "frames", NULL));
    g_assert_false(htj2k_device_statistic(device, NULL, NULL));
    htj2k_stages_close(stages);
}

/* The child can still use a device of its own, and the parent's job is none the worse. */
static void test_fork(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(GBytes) expected = encode(device, picture, "");
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", SIDE, SIDE, "");
    htj2k_stages *stages = htj2k_stages_open(device, "RGB", SIDE, SIDE, NULL, NULL);
    guint8 *output = htj2k_device_alloc_host(device, ROOM, NULL);
    const htj2k_frame frame = frame_into(output);
    htj2k_job *job = submit(encoder, &frame, 1);

    const pid_t child = fork_safely();
    if (!child) {
        alarm(PATIENCE);
        assert_all_refused(device, encoder, job, stages, "fork()");
        htj2k_device_free_host(device, output);
        assert_same_bytes(encode(device_open("backend=cpu"), picture, ""), expected);
        _exit(0);
    }
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);

    size_t size;
    ASSERT_OK(htj2k_job_result(job, 0, &size, &error), error);
    g_assert_cmpmem(output, size, g_bytes_get_data(expected, NULL), g_bytes_get_size(expected));
    htj2k_device_free_host(device, output);
    htj2k_stages_close(stages);
}

/* ---- Signals ---- */

/* The signal is sent to the process, so it kills that if any other thread takes it. This runs
 * first, while all other threads are the library's or the driver's. */
static void test_signals(void) {
    g_autofree char *options = g_strdup_printf("backend=%s threads=2", test_backend());
    g_autoptr(htj2k_device) device = device_open(options);
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, "RGB", SIDE, SIDE, "cpu-stages=packetize");
    g_bytes_unref(encode_frame(encoder, frame_of(picture)));

    sigset_t wanted, before;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR1);
    pthread_sigmask(SIG_BLOCK, &wanted, &before);
    g_assert_false(sigismember(&before, SIGUSR1) || sigismember(&before, SIGTERM));
    kill(getpid(), SIGUSR1);
    g_bytes_unref(encode_frame(encoder, frame_of(picture)));
    g_assert_cmpint(sigtimedwait(&wanted, NULL, &(struct timespec){0}), ==, SIGUSR1);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (on_emulator())
        g_assert_cmpint(((int (*)(void))cuda_symbol("emulator_threads_open_to_signals"))(), ==, 0);
}

/* ---- Floating-point modes ---- */

struct results {
    guint8 frame[ROOM], updated[ROOM], staged[ROOM];
    size_t budget;
};

/* Makes each call that computes with floats, and nothing else that does. */
static gboolean use_everything(const char *coder, const char *effort, struct results *results) {
    htj2k_options *options = htj2k_options_new(NULL);
    gboolean done = htj2k_options_set(options, "backend", test_backend(), NULL) &&
                    htj2k_options_set(options, "block-coder", coder, NULL) &&
                    htj2k_options_set(options, "effort", effort, NULL) &&
                    htj2k_options_set(options, "collect-timings", "true", NULL) &&
                    htj2k_options_set(options, "bits-per-pixel", "3.1", NULL) &&
                    htj2k_options_check_format(options, "RGB", NULL);
    htj2k_device *device = htj2k_device_open(options, NULL, NULL);
    htj2k_encoder *encoder = htj2k_encoder_open(device, "RGB", SIDE, SIDE, options, NULL);
    htj2k_launch_plan_free(htj2k_launch_plan_new(encoder, 2, NULL));
    htj2k_frame frame = frame_into(results->frame);
    done = done && htj2k_encoder_reserve(encoder, &frame, NULL);
    htj2k_job *job = htj2k_encoder_submit(encoder, &frame, 1, NULL);
    htj2k_job_poll(job);
    done = done && htj2k_job_wait(job, NULL) &&
           htj2k_options_set(options, "quality", "77.7", NULL) &&
           htj2k_encoder_update(encoder, options, NULL);
    results->budget = htj2k_encoder_budget(encoder) + htj2k_block_max_size(31, 17);
    frame = frame_into(results->updated);
    done = done && htj2k_encoder_submit(encoder, &frame, 1, NULL);
    htj2k_encoder_close(encoder);

    htj2k_stages *stages = htj2k_stages_open(device, "RGB", SIDE, SIDE, options, NULL);
    frame = frame_into(results->staged);
    htj2k_stage_data data = HTJ2K_STAGE_DATA_INIT;
    data.frame = &frame;
    done = done && htj2k_stages_run(stages, 0, HTJ2K_STAGE_PACKETIZE, &data, &data, NULL);
    htj2k_stages_close(stages);
    htj2k_device_close(device);
    htj2k_options_free(options);
    return done;
}

static void assert_same_with_hostile_floats(const char *coder, const char *effort, int rounding) {
    g_autofree struct results *expected = g_new0(struct results, 1);
    g_autofree struct results *results = g_new0(struct results, 1);
    g_assert_true(use_everything(coder, effort, expected));

    use_hostile_floats(rounding);
    const guint64 before = float_state();
    const gboolean done = use_everything(coder, effort, results);
    const guint64 after = float_state();
    fesetenv(FE_DFL_ENV);

    g_assert_true(done);
    g_assert_cmphex(after, ==, before);
    g_assert_cmpmem(results, sizeof *results, expected, sizeof *expected);
}

static void test_floats(void) {
    assert_same_with_hostile_floats("ht", "fast", FE_UPWARD);
    assert_same_with_hostile_floats("ht", "best", FE_TOWARDZERO);
    assert_same_with_hostile_floats("classic", "fast", FE_DOWNWARD);
}

/* ---- Structs of other sizes ---- */

static void test_frame_sizes(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(GBytes) expected = encode(device, picture, "");
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", SIDE, SIDE, "");
    const gsize sizes[] = {offsetof(htj2k_frame, output_size), sizeof(htj2k_frame) + 24};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        guint8 outputs[2][ROOM] = {{0}};
        const htj2k_frame frames[] = {frame_into(outputs[0]), frame_into(outputs[1])};
        g_autofree void *array = resized(frames, sizeof *frames, 2, sizes[i]);
        ASSERT_OK(htj2k_encoder_reserve(encoder, array, &error), error);
        htj2k_job_release(submit(encoder, array, 2));
        for (gsize f = 0; f < 2; f++)
            g_assert_cmpmem(outputs[f], g_bytes_get_size(expected),
                            g_bytes_get_data(expected, NULL), g_bytes_get_size(expected));
    }

    guint8 output[ROOM];
    htj2k_frame frames[] = {frame_into(output), frame_into(output)};
    g_autofree void *later = resized(frames, sizeof *frames, 2, sizes[1]);
    ((guint8 *)later)[2 * sizes[1] - 1] = 1;
    ASSERT_REFUSED(htj2k_encoder_submit(encoder, later, 2, &error), "frame 1: a field is set");
    frames[1].struct_size = sizes[0];
    ASSERT_REFUSED(htj2k_encoder_submit(encoder, frames, 2, &error), "frame 1: the struct must");
    frames[0].struct_size = (size_t)1 << 40;
    ASSERT_REFUSED(htj2k_encoder_submit(encoder, frames, 1, &error), "HTJ2K_FRAME_INIT");
}

static void test_stage_data_sizes(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(GBytes) expected = encode(device, picture, "");
    const gsize length = g_bytes_get_size(expected);
    htj2k_stages *stages = htj2k_stages_open(device, "RGB", SIDE, SIDE, NULL, NULL);
    guint8 output[ROOM];
    const htj2k_frame frame = frame_into(output);
    g_autofree void *later_frame = resized(&frame, sizeof frame, 1, sizeof frame + 8);
    htj2k_stage_data data = HTJ2K_STAGE_DATA_INIT;
    data.frame = later_frame;
    g_autofree htj2k_stage_data *later = resized(&data, sizeof data, 1, sizeof data + 8);

    /* What lies beyond a short struct is neither read nor written. */
    data.struct_size = offsetof(htj2k_stage_data, size);
    data.size = 7;
    ASSERT_OK(htj2k_stages_run(stages, 0, HTJ2K_STAGE_PACKETIZE, later, &data, &error), error);
    g_assert_cmpuint(data.size, ==, 7);
    g_assert_cmpmem(output, length, g_bytes_get_data(expected, NULL), length);

    ASSERT_OK(htj2k_stages_run(stages, 0, HTJ2K_STAGE_PACKETIZE, &data, later, &error), error);
    g_assert_cmpuint(later->size, ==, length);
    g_assert_cmpuint(later->struct_size, ==, sizeof data + 8);
    htj2k_stages_close(stages);
}

static void test_block_sizes(void) {
    g_autoptr(htj2k_device) device = test_device();
    static const gint32 samples[2][4] = {{1, -20, 300, 0}, {5000, 6, -7, 80000}};
    guint8 bytes[2][64] = {{0}};
    htj2k_block blocks[] = {HTJ2K_BLOCK_INIT, HTJ2K_BLOCK_INIT};
    for (gsize i = 0; i < 2; i++) {
        blocks[i].width = blocks[i].height = 2;
        blocks[i].samples = samples[i];
        blocks[i].segment = (htj2k_segment){.data = bytes[i], .capacity = sizeof *bytes};
    }
    htj2k_block coded[] = {blocks[0], blocks[1]};
    ASSERT_OK(htj2k_code_blocks(device, NULL, coded, 2, &error), error);
    g_autofree void *expected = g_memdup2(bytes, sizeof bytes);

    const gsize sizes[] = {offsetof(htj2k_block, orientation), sizeof(htj2k_block) + 16};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        memset(bytes, 0, sizeof bytes);
        g_autofree void *array = resized(blocks, sizeof *blocks, 2, sizes[i]);
        g_autofree void *after = resized(coded, sizeof *coded, 2, sizes[i]);
        ASSERT_OK(htj2k_code_blocks(device, NULL, array, 2, &error), error);
        g_assert_cmpmem(bytes, sizeof bytes, expected, sizeof bytes);
        g_assert_cmpmem(array, 2 * sizes[i], after, 2 * sizes[i]);
    }
}

static void test_version(void) {
    g_autofree char *text =
        g_strdup_printf("%d.%d.%d", HTJ2K_VERSION_MAJOR, HTJ2K_VERSION_MINOR, HTJ2K_VERSION_PATCH);
    g_assert_cmpstr(text, ==, PROJECT_VERSION);
    g_assert_cmpuint(htj2k_version(), ==, HTJ2K_VERSION);
    g_assert_cmpuint(HTJ2K_MAKE_VERSION(1, 10, 0), >, HTJ2K_MAKE_VERSION(1, 9, 99));
}

/* GStreamer starts without its plugins, since they may start threads that do take signals. */
int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE);
    gst_init(NULL, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    picture = picture_new("RGB", SIDE, SIDE, CONTENT_SMOOTH, random);
    g_test_add_func("/guest/signals", test_signals);
    g_test_add_func("/guest/null-objects", test_null_objects);
    g_test_add_func("/guest/null-arguments", test_null_arguments);
    g_test_add_func("/guest/fork", test_fork);
    g_test_add_func("/guest/floats", test_floats);
    g_test_add_func("/guest/frame-sizes", test_frame_sizes);
    g_test_add_func("/guest/stage-data-sizes", test_stage_data_sizes);
    g_test_add_func("/guest/block-sizes", test_block_sizes);
    g_test_add_func("/guest/version", test_version);
    const int status = g_test_run();
    picture_free(picture);
    return status;
}
