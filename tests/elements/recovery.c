/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A GPU that fails with frames in flight: a real one, or the emulator. CUDA never forgets a fault
 * in a kernel, so each test has a process of its own. */
#include "tests/support/cuda_calls.h"
#include "tests/support/harness.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>
#include <unistd.h>

#define DEPTH 4
#define WIDTH 70
#define HEIGHT 62

static Picture *pictures[3 * DEPTH];

static GstCudaContext *context_of(Harness *harness) {
    g_autoptr(GstContext) context =
        gst_element_get_context(harness->element, GST_CUDA_CONTEXT_TYPE);
    GstCudaContext *cuda;
    g_assert_true(gst_structure_get(gst_context_get_structure(context), GST_CUDA_CONTEXT_TYPE,
                                    GST_TYPE_CUDA_CONTEXT, &cuda, NULL));
    gst_object_unref(cuda); /* the element keeps it */
    return cuda;
}

typedef void mishap_fn(GstCudaContext *context);

static gboolean gpu_hangs;

static void hang_gpu(GstCudaContext *context) {
    gpu_hangs = TRUE;
    emulator_hang(TRUE);
}

static void break_gpu(GstCudaContext *context) {
    if (cuda_is_emulated()) {
        emulator_fail_call(1, TRUE);
        return;
    }
    CUmodule module;
    CUfunction kernel;
    gst_cuda_context_push(context);
    CUDA(cuModuleLoadData, &module,
         ".version 7.0\n.target sm_75\n.address_size 64\n.entry fault() { trap; }");
    CUDA(cuModuleGetFunction, &kernel, module, "fault");
    CUDA(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL);
    g_assert_cmpint(CUDA_RESULT(cuStreamSynchronize, NULL), !=, CUDA_SUCCESS);
    gst_cuda_context_pop(NULL);
}

/* The process's end gives it back. The list tells LeakSanitizer that it is still in use. */
static void fill_gpu_memory(GstCudaContext *context) {
    static GSList *kept;
    CUdeviceptr taken;
    gst_cuda_context_push(context);
    for (size_t size = (size_t)1 << 36; size >= 256;) {
        if (CUDA_RESULT(cuMemAlloc, &taken, size) == CUDA_SUCCESS)
            kept = g_slist_prepend(kept, GSIZE_TO_POINTER(taken));
        else
            size /= 2;
    }
    gst_cuda_context_pop(NULL);
}

static GstPadProbeReturn note_arrival(GstPad *pad, GstPadProbeInfo *info, gpointer arrivals) {
    g_async_queue_push(arrivals, pad);
    return GST_PAD_PROBE_OK;
}

static GstBuffer *in_system_memory(Harness *harness, const Picture *picture) {
    return buffer_of(picture);
}

/* Written on the GPU, so that the host has no copy. */
static GstBuffer *in_cuda_memory(Harness *harness, const Picture *picture) {
    GstBufferPool *pool = gst_cuda_buffer_pool_new(context_of(harness));
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&picture->info);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, picture->info.size, 0, 0);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    GstBuffer *buffer;
    GstVideoFrame frame;
    g_assert_true(gst_buffer_pool_set_config(pool, config) &&
                  gst_buffer_pool_set_active(pool, TRUE));
    g_assert_cmpint(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), ==, GST_FLOW_OK);
    gst_buffer_pool_set_active(pool, FALSE);
    gst_object_unref(pool);
    g_assert_true(gst_video_frame_map(&frame, &picture->info, buffer, GST_MAP_WRITE));
    g_assert_true(gst_video_frame_copy(&frame, picture));
    gst_video_frame_unmap(&frame);
    g_assert_true(gst_video_frame_map(&frame, &picture->info, buffer,
                                      GST_MAP_READ | GST_MAP_WRITE | GST_MAP_CUDA));
    gst_video_frame_unmap(&frame);
    return buffer;
}

typedef GstBuffer *source_fn(Harness *harness, const Picture *picture);

/* Frame 0 is coded and held up downstream, and frames 1 to DEPTH are in flight, when the GPU
 * breaks. Frame 2 comes from `source`. */
static Harness *harness_broken_in_flight(const char *properties, source_fn *source,
                                         mishap_fn *mishap) {
    Harness *harness = harness_new_encoder(properties, NULL);
    harness_set_picture_caps(harness, pictures[0], "");
    g_autoptr(GAsyncQueue) arrivals = g_async_queue_new();
    GstPad *pad = GST_VIDEO_ENCODER_SRC_PAD(harness->element);
    const gulong probe = gst_pad_add_probe(
        pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER, note_arrival, arrivals, NULL);
    harness_push_picture(harness, pictures[0]);
    g_async_queue_pop(arrivals);
    for (int i = 1; i <= DEPTH; i++)
        g_assert_cmpint(harness_push_buffer(
                            harness, (i == 2 ? source : in_system_memory)(harness, pictures[i])),
                        ==, GST_FLOW_OK);
    mishap(context_of(harness));
    gst_pad_remove_probe(pad, probe);
    return harness;
}

static void pull_frame(Harness *harness, int index, gboolean discont) {
    g_autoptr(GstBuffer) buffer = harness_pull(harness);
    g_autoptr(GBytes) stream = bytes_of(buffer);
    g_autoptr(Image) expected = image_of(pictures[index]);
    assert_exact(stream, expected);
    g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, index * FRAME_TIME);
    g_assert_cmpint(GST_BUFFER_IS_DISCONT(buffer), ==, discont);
}

static void assert_one_message(Harness *harness, GstMessageType type, const char *cause,
                               const char *end) {
    const GstMessageType either = GST_MESSAGE_WARNING | GST_MESSAGE_ERROR;
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(harness->bus, either);
    g_autoptr(GError) error = NULL;
    g_assert_nonnull(message);
    g_assert_cmpint(GST_MESSAGE_TYPE(message), ==, type);
    (type == GST_MESSAGE_ERROR ? gst_message_parse_error : gst_message_parse_warning)(message,
                                                                                      &error, NULL);
    ASSERT_CONTAINS(error->message, cause);
    g_assert_true(g_str_has_suffix(error->message, end));
    g_assert_null(gst_bus_pop_filtered(harness->bus, either));
}

static void fault_on_auto(void) {
    g_autoptr(Harness) harness =
        harness_broken_in_flight("backend=auto", in_system_memory, break_gpu);
    for (int i = DEPTH + 1; i < 3 * DEPTH; i++)
        harness_push_picture(harness, pictures[i]);
    for (int i = 0; i < 3 * DEPTH; i++)
        pull_frame(harness, i, i == 0);
    assert_one_message(harness, GST_MESSAGE_WARNING, "CUDA's cu", "carrying on with the CPU");
    g_assert_cmpuint(harness_statistic(harness, "frames"), ==, 3 * DEPTH);
    g_assert_cmpuint(harness_statistic(harness, "packetize-cpu-runs"), ==, 3 * DEPTH - 1);
}

static void fault_takes_pixels(void) {
    g_autoptr(Harness) harness =
        harness_broken_in_flight("backend=auto", in_cuda_memory, break_gpu);
    for (int i = 0; i <= DEPTH; i += i == 1 ? 2 : 1)
        pull_frame(harness, i, i == 0 || i == 3);
    assert_one_message(harness, GST_MESSAGE_WARNING, "CUDA's cu",
                       "less 1 frame whose pixels were on the GPU");
}

static void fault_on_cuda(void) {
    g_autoptr(Harness) harness =
        harness_broken_in_flight("backend=cuda", in_system_memory, break_gpu);
    g_assert_cmpint(harness_push_buffer(harness, buffer_of(pictures[0])), ==, GST_FLOW_ERROR);
    g_assert_cmpuint(gst_harness_buffers_received(harness->pads), ==, 1);
    assert_one_message(harness, GST_MESSAGE_ERROR, "CUDA's cu", ")");
}

/* The first frame was in CUDA memory, so the second needs new room for its copy. Then a frame in
 * CUDA memory must be read for the CPU. */
static void full_on_auto(void) {
    g_autoptr(Harness) harness = harness_new_encoder("backend=auto", NULL);
    harness_set_picture_caps(harness, pictures[0], "");
    GstBuffer *buffers[] = {in_cuda_memory(harness, pictures[0]), buffer_of(pictures[1]),
                            in_cuda_memory(harness, pictures[2])};
    for (int i = 0; i < 3; i++) {
        g_assert_cmpint(harness_push_buffer(harness, gst_buffer_ref(buffers[i])), ==, GST_FLOW_OK);
        if (i == 0)
            fill_gpu_memory(context_of(harness));
    }
    for (int i = 0; i < 3; i++) {
        pull_frame(harness, i, i == 0);
        gst_buffer_unref(buffers[i]);
    }
    assert_one_message(harness, GST_MESSAGE_WARNING, "out of GPU memory",
                       "carrying on with the CPU");
}

static void full_at_caps(const char *properties, GstMessageType type, const char *end) {
    g_autoptr(Harness) harness = harness_new_encoder(properties, NULL);
    fill_gpu_memory(context_of(harness));
    harness_set_picture_caps(harness, pictures[0], "");
    const GstFlowReturn flow = harness_push_buffer(harness, buffer_of(pictures[0]));
    g_assert_cmpint(flow == GST_FLOW_OK, ==, type == GST_MESSAGE_WARNING);
    if (flow == GST_FLOW_OK)
        pull_frame(harness, 0, TRUE);
    assert_one_message(harness, type, "memory", end);
}

static void full_at_caps_on_auto(void) {
    full_at_caps("backend=auto", GST_MESSAGE_WARNING, "carrying on with the CPU");
}

static void full_at_caps_on_cuda(void) {
    full_at_caps("backend=cuda", GST_MESSAGE_ERROR, "");
}

/* The GPU has no room for the new values, which is no reason to give it up. */
static void full_for_change(void) {
    g_autoptr(Harness) harness = harness_new_encoder("backend=auto async-depth=1", NULL);
    harness_set_picture_caps(harness, pictures[0], "");
    harness_push_picture(harness, pictures[0]);
    pull_frame(harness, 0, TRUE);
    fill_gpu_memory(context_of(harness));
    g_object_set(harness->element, "async-depth", 64, NULL);
    for (int i = 1; i < DEPTH; i++) {
        harness_push_picture(harness, pictures[i]);
        pull_frame(harness, i, FALSE);
    }
    assert_one_message(harness, GST_MESSAGE_WARNING, "memory", "the last good values stay");
    g_assert_cmpuint(harness_statistic(harness, "packetize-cpu-runs"), ==, 0);
}

/* The new value is not to blame, and goes over to the CPU with the stream. */
static void fault_during_change(void) {
    g_autoptr(Harness) harness = harness_new_encoder("backend=auto", NULL);
    harness_set_picture_caps(harness, pictures[0], "");
    harness_push_picture(harness, pictures[0]);
    pull_frame(harness, 0, TRUE);
    break_gpu(context_of(harness));
    g_object_set(harness->element, "num-resolutions", 2, NULL);
    harness_push_picture(harness, pictures[1]);
    harness_expect_like_library(harness, pictures[1], "num-resolutions=2");
    assert_one_message(harness, GST_MESSAGE_WARNING, "CUDA's cu", "carrying on with the CPU");
}

/* The GPU still hangs when each of these tests stops its element. */
static void hang_on_auto(void) {
    g_autoptr(Harness) harness =
        harness_broken_in_flight("backend=auto gpu-timeout=1000", in_system_memory, hang_gpu);
    harness_push_picture(harness, pictures[DEPTH + 1]);
    for (int i = 0; i <= DEPTH + 1; i++)
        pull_frame(harness, i, i == 0);
    assert_one_message(harness, GST_MESSAGE_WARNING, "gpu-timeout", "carrying on with the CPU");
}

/* Whoever frees CUDA memory waits for the GPU, so the test keeps a reference as a pool would. */
static GstBuffer *kept_buffer;

static GstBuffer *in_kept_cuda_memory(Harness *harness, const Picture *picture) {
    kept_buffer = in_cuda_memory(harness, picture);
    return gst_buffer_ref(kept_buffer);
}

static void hang_takes_pixels(void) {
    g_autoptr(Harness) harness =
        harness_broken_in_flight("backend=auto gpu-timeout=1000", in_kept_cuda_memory, hang_gpu);
    pull_frame(harness, 0, TRUE);
    pull_frame(harness, 1, FALSE);
    pull_frame(harness, 3, TRUE);
    assert_one_message(harness, GST_MESSAGE_WARNING, "gpu-timeout",
                       "less 1 frame whose pixels were on the GPU");
    g_assert_cmpint(harness_push_buffer(harness, gst_buffer_ref(kept_buffer)), ==, GST_FLOW_ERROR);
}

static void hang_at_stop(void) {
    g_autoptr(Harness) harness =
        harness_broken_in_flight("backend=cuda gpu-timeout=1000", in_system_memory, hang_gpu);
    g_assert_cmpint(gst_element_set_state(harness->element, GST_STATE_NULL), ==,
                    GST_STATE_CHANGE_SUCCESS);
    g_assert_cmpuint(gst_harness_buffers_received(harness->pads), <=, 1);
}

/* `warning` is NULL where there is no GPU to speak of. */
static void start_without_gpu(const char *properties, const char *warning) {
    g_autoptr(Harness) harness = harness_new_encoder(properties, NULL);
    harness_set_picture_caps(harness, pictures[0], "");
    harness_push_picture(harness, pictures[0]);
    pull_frame(harness, 0, TRUE);
    g_assert_cmpuint(harness_statistic(harness, "packetize-cpu-runs"), ==, 1);
    if (warning)
        assert_one_message(harness, GST_MESSAGE_WARNING, warning, "carrying on with the CPU");
    else
        harness_expect_no_warning(harness);
}

static void wrong_device_id(void) {
    start_without_gpu("backend=auto cuda-device-id=99", "cuda-device-id=99");
}

static void driver_mismatch(void) {
    g_setenv("CUDA_EMULATOR_FAULT", "mismatch", TRUE);
    start_without_gpu("backend=auto", "cuInit");
}

static void no_kernels(void) {
    g_setenv("CUDA_EMULATOR_FAULT", "no-kernels", TRUE);
    start_without_gpu("backend=auto", "kernels");
}

static void no_device(void) {
    g_setenv("CUDA_VISIBLE_DEVICES", "", TRUE);
    start_without_gpu("backend=auto", NULL);
}

static void in_own_process(gconstpointer test) {
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, PATIENCE * G_USEC_PER_SEC, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize i = 0; i < G_N_ELEMENTS(pictures); i++)
        pictures[i] = picture_new("Y444", WIDTH, HEIGHT, CONTENT_SMOOTH, random);
    ((GTestFunc)test)();
    /* What a hung GPU holds is left unfreed on purpose, so LeakSanitizer must not look. */
    if (gpu_hangs)
        _exit(0);
}

static void on_emulator_alone(gconstpointer test) {
    if (cuda_is_emulated())
        in_own_process(test);
    else
        g_test_skip("only the emulator can be made to do this");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_data_func("/recovery/fault-on-auto", fault_on_auto, in_own_process);
    g_test_add_data_func("/recovery/fault-takes-pixels", fault_takes_pixels, in_own_process);
    g_test_add_data_func("/recovery/fault-on-cuda", fault_on_cuda, in_own_process);
    g_test_add_data_func("/recovery/full-on-auto", full_on_auto, in_own_process);
    g_test_add_data_func("/recovery/full-at-caps-on-auto", full_at_caps_on_auto, in_own_process);
    g_test_add_data_func("/recovery/full-at-caps-on-cuda", full_at_caps_on_cuda, in_own_process);
    g_test_add_data_func("/recovery/full-for-change", full_for_change, in_own_process);
    g_test_add_data_func("/recovery/fault-during-change", fault_during_change, in_own_process);
    g_test_add_data_func("/recovery/wrong-device-id", wrong_device_id, in_own_process);
    g_test_add_data_func("/recovery/hang-on-auto", hang_on_auto, on_emulator_alone);
    g_test_add_data_func("/recovery/hang-takes-pixels", hang_takes_pixels, on_emulator_alone);
    g_test_add_data_func("/recovery/hang-at-stop", hang_at_stop, on_emulator_alone);
    g_test_add_data_func("/recovery/driver-mismatch", driver_mismatch, on_emulator_alone);
    g_test_add_data_func("/recovery/no-kernels", no_kernels, on_emulator_alone);
    g_test_add_data_func("/recovery/no-device", no_device, on_emulator_alone);
    return g_test_run();
}
