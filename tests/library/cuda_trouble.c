/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GPU that is unusable, one that stops answering, and memory that is reserved before it runs out.
 */
#include "htj2k_stages.h"
#include "tests/support/cuda_calls.h"

#include <unistd.h>

#define SIDE 24
#define ROOM 8192

static Picture *picture;
static GBytes *expected;

/* ---- Unusable ---- */

/* `cause` is NULL if the GPU is to be used, and `advice` if there is to be none. */
static void assert_opens(const char *options, const char *cause, const char *advice,
                         gboolean unusable) {
    g_autoptr(htj2k_device) device = device_open(options);
    g_assert_cmpint(htj2k_device_backend(device), ==,
                    cause ? HTJ2K_BACKEND_CPU : HTJ2K_BACKEND_CUDA);
    ASSERT_CONTAINS(htj2k_device_description(device), cause ? cause : "CUDA");
    g_assert_cmpint(htj2k_device_gpu_unusable(device), ==, unusable);
    if (advice)
        ASSERT_CONTAINS(htj2k_device_gpu_advice(device), advice);
    else
        g_assert_cmpstr(htj2k_device_gpu_advice(device), ==, "");
}

static void test_wrong_device(void) {
    assert_opens("", NULL, NULL, FALSE);
    assert_opens("cuda-device-id=99", "no GPU for cuda-device-id=99", "Set cuda-device-id", TRUE);
    assert_opens("cuda-device-id=99 backend=cpu", "backend=cpu", NULL, FALSE);

    const guint count = htj2k_gpu_count(NULL);
    g_assert_cmpuint(count, >, 0);
    g_autofree char *last = g_strdup_printf("cuda-device-id=%u", count - 1);
    g_autofree char *past = g_strdup_printf("cuda-device-id=%u", count);
    assert_opens(last, NULL, NULL, FALSE);
    assert_opens(past, past, "Set cuda-device-id", TRUE);
}

static void test_broken_installation(void) {
    static const char *const faults[][3] = {
        {"old-driver", "but this build needs CUDA", "a later NVIDIA driver"},
        {"mismatch", "cuInit failed", "Restart the machine"},
        {"no-kernels", "no kernels for the emulator", "-Dgpu_architectures"},
    };
    const int before = emulator_live_objects();
    for (gsize i = 0; i < G_N_ELEMENTS(faults); i++) {
        g_setenv("CUDA_EMULATOR_FAULT", faults[i][0], TRUE);
        assert_opens("", faults[i][1], faults[i][2], TRUE);
    }
    /* An old driver is of no interest where there is no GPU. */
    g_setenv("CUDA_EMULATOR_FAULT", "old-driver", TRUE);
    g_setenv("CUDA_VISIBLE_DEVICES", "", TRUE);
    assert_opens("", "no device", "CUDA_VISIBLE_DEVICES", FALSE);
    htj2k_error error;
    g_assert_cmpuint(htj2k_gpu_count(&error), ==, 0);
    ASSERT_CONTAINS(error.message, "no device");
    g_unsetenv("CUDA_VISIBLE_DEVICES");
    g_unsetenv("CUDA_EMULATOR_FAULT");
    g_assert_cmpint(emulator_live_objects(), ==, before);
}

/* ---- Hung ---- */

/* How the hang is first met, with a job on the GPU. */
enum discovery { BY_WAITING, BY_POLLING, BY_CLOSING, BY_FREEING, BY_GROWING, BY_SPLIT_ROUTE };

static void assert_gave_up(gboolean succeeded, const htj2k_error *error) {
    g_assert_false(succeeded);
    g_assert_cmpint(error->status, ==, HTJ2K_ERROR_CUDA);
    g_assert_cmpstr(error->message, ==, "the GPU did not answer within gpu-timeout=30 ms");
}

/* The emulator never returns from a call that waits for a hung GPU, as freeing memory does. Once it
 * wakes, it runs what was queued, and ASan sees whether that memory is still there. */
static void test_hang(gconstpointer data) {
    const enum discovery discovery = GPOINTER_TO_INT(data);
    htj2k_device *device = device_open("backend=cuda gpu-timeout=30");
    htj2k_encoder *encoder = encoder_open(device, "RGB", SIDE, SIDE,
                                          discovery == BY_SPLIT_ROUTE ? "cpu-stages=wavelet" : "");
    guint8 *output = htj2k_device_alloc_host(device, ROOM, NULL);
    htj2k_frame frames[] = {frame_of(picture), frame_of(picture)};
    frames[0].output = output;
    frames[0].output_capacity = ROOM;
    run_frame(encoder, frames);
    g_assert_false(htj2k_device_gpu_hung(device));

    alarm(PATIENCE);
    emulator_hang(TRUE);
    const gint64 start = g_get_monotonic_time();
    htj2k_job *job = submit(encoder, frames, 1);
    htj2k_error error;
    switch (discovery) {
    case BY_POLLING:
        while (!htj2k_job_poll(job))
            g_usleep(1000);
        break;
    case BY_CLOSING:
        htj2k_encoder_close(g_steal_pointer(&encoder));
        break;
    case BY_FREEING:
        htj2k_device_free_host(device, htj2k_device_alloc_host(device, 1, NULL));
        break;
    case BY_GROWING:
        assert_gave_up(htj2k_encoder_submit(encoder, frames, 2, &error) != NULL, &error);
        break;
    default:
        assert_gave_up(htj2k_job_wait(job, &error), &error);
    }
    g_assert_true(htj2k_device_gpu_hung(device));
    g_assert_cmpint(g_get_monotonic_time() - start, >=, 30000);

    if (encoder) {
        assert_gave_up(htj2k_job_wait(job, &error), &error);
        assert_gave_up(htj2k_encoder_submit(encoder, frames, 1, &error) != NULL, &error);
        assert_gave_up(htj2k_encoder_reserve(encoder, frames, &error), &error);
    }
    assert_gave_up(htj2k_encoder_open(device, "RGB", 8, 8, NULL, &error) != NULL, &error);
    assert_gave_up(htj2k_stages_open(device, "RGB", 8, 8, NULL, &error) != NULL, &error);
    assert_gave_up(htj2k_device_alloc_host(device, 1, &error) != NULL, &error);
    htj2k_encoder_close(encoder);
    htj2k_device_free_host(device, output);
    htj2k_device_close(device);
    emulator_hang(FALSE);
    alarm(0);

    g_autoptr(htj2k_device) fresh = test_device();
    g_autoptr(GBytes) stream = encode(fresh, picture, "");
    assert_same_bytes(stream, expected);
}

static gpointer wake_gpu(gpointer unused) {
    g_usleep(60000);
    emulator_hang(FALSE);
    return NULL;
}

static void test_pause(void) {
    static const char *const limits[] = {"backend=cuda gpu-timeout=0",
                                         "backend=cuda gpu-timeout=60000"};
    for (gsize i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_autoptr(htj2k_device) device = device_open(limits[i]);
        g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", SIDE, SIDE, "");
        emulator_hang(TRUE);
        GThread *waker = g_thread_new("waker", wake_gpu, NULL);
        g_autoptr(GBytes) stream = encode_frame(encoder, frame_of(picture));
        g_thread_join(waker);
        assert_same_bytes(stream, expected);
    }
}

/* ---- Reserved ---- */

static void assert_nothing_late(const char *route, htj2k_frame frame, gboolean show_planes) {
    g_autoptr(htj2k_device) device = test_device();
    g_autofree char *options = g_strconcat("async-depth=3 ", route, NULL);
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", SIDE, SIDE, options);
    htj2k_frame like = HTJ2K_FRAME_INIT;
    like.memory = frame.memory;
    htj2k_error error;
    ASSERT_OK(htj2k_encoder_reserve(encoder, show_planes ? &frame : &like, &error), error);
    const int made = emulator_allocations_made(), objects = emulator_live_objects();
    for (int i = 0; i < 3; i++) {
        g_autoptr(GBytes) stream = encode_frame(encoder, frame);
        assert_same_bytes(stream, expected);
    }
    g_assert_cmpint(emulator_allocations_made(), ==, made);
    g_assert_cmpint(emulator_live_objects(), ==, objects);
}

static void test_reserve(void) {
    const htj2k_frame misaligned = frame_on_device(picture, 1, 0);
    static const char *const routes[] = {"", "cpu-stages=deinterleave", "cpu-stages=packetize"};
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
        for (gboolean show_planes = FALSE; show_planes <= TRUE; show_planes++) {
            assert_nothing_late(routes[i], frame_of(picture), show_planes);
            assert_nothing_late(routes[i], misaligned, show_planes);
        }
    }
    frame_on_device_free(&misaligned, 0);
}

static void pad_to(htj2k_encoder *encoder, const char *bitrate) {
    g_autoptr(htj2k_options) options = options_from(bitrate);
    g_assert_true(htj2k_encoder_update(encoder, options, NULL));
}

/* Padding asks for more room while a job is in flight, and then for more than the GPU has. */
static void test_reserve_in_flight(void) {
    static const char options[] = "async-depth=2 rate-control=cbr frame-rate=1 bitrate=8";
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(GBytes) at_first_rate = encode(device, picture, options);
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", SIDE, SIDE, options);
    guint8 output[ROOM];
    htj2k_frame frame = frame_of(picture);
    const htj2k_frame like = frame;
    frame.output = output;
    frame.output_capacity = ROOM;
    htj2k_job *job = submit(encoder, &frame, 1);

    pad_to(encoder, "bitrate=800");
    htj2k_error error;
    ASSERT_OK(htj2k_encoder_reserve(encoder, &like, &error), error);
    const int made = emulator_allocations_made();
    size_t size;
    ASSERT_OK(htj2k_job_result(job, 0, &size, &error), error);
    g_assert_cmpmem(output, size, g_bytes_get_data(at_first_rate, NULL), 1000);
    htj2k_job_release(job);

    pad_to(encoder, "bitrate=2000000");
    g_assert_false(htj2k_encoder_reserve(encoder, &like, &error));
    g_assert_cmpint(error.status, ==, HTJ2K_ERROR_MEMORY);

    pad_to(encoder, "bitrate=800");
    for (int i = 0; i < 2; i++) {
        g_autoptr(GBytes) stream = encode_frame(encoder, like);
        g_assert_cmpuint(g_bytes_get_size(stream), ==, 100000);
    }
    g_assert_cmpint(emulator_allocations_made(), ==, made);
}

/* Only the emulator breaks, hangs or runs short on request. */
static void add_emulated_tests(void) {
    g_test_add_func("/cuda-trouble/broken-installation", test_broken_installation);
    g_test_add_func("/cuda-trouble/reserve-in-flight", test_reserve_in_flight);
    g_test_add_func("/cuda-trouble/pause", test_pause);
    static const char *const discoveries[] = {"waiting", "polling", "closing",
                                              "freeing", "growing", "split-route"};
    for (gsize i = 0; i < G_N_ELEMENTS(discoveries); i++) {
        g_autofree char *path = g_strconcat("/cuda-trouble/hang/", discoveries[i], NULL);
        g_test_add_data_func(path, GINT_TO_POINTER(i), test_hang);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_assert_true(cuda_start());
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    picture = picture_new("RGB", SIDE, SIDE, CONTENT_NOISE, random);
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    expected = encode(cpu, picture, "");
    g_test_add_func("/cuda-trouble/wrong-device", test_wrong_device);
    g_test_add_func("/cuda-trouble/reserve", test_reserve);
    if (on_emulator())
        add_emulated_tests();
    const int status = g_test_run();
    g_bytes_unref(expected);
    picture_free(picture);
    return status;
}
