/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element with gstreamer-cuda's contexts, pools and streams, and the pinned pool it proposes.
 */
#include "tests/support/cuda_calls.h"
#include "tests/support/harness.h"

#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

#define VIDEO "format=BGRx, width=46, height=34, framerate=25/1"
#define IN_CUDA "video/x-raw(memory:CUDAMemory), " VIDEO
#define FRAME_BYTES (46 * 34 * 4)

static GstCudaContext *context_of(Harness *harness) {
    g_autoptr(GstQuery) query = gst_query_new_context(GST_CUDA_CONTEXT_TYPE);
    GstContext *answer;
    GstCudaContext *context;
    g_assert_true(gst_pad_peer_query(harness->pads->srcpad, query));
    gst_query_parse_context(query, &answer);
    g_assert_true(gst_structure_get(gst_context_get_structure(answer), GST_CUDA_CONTEXT_TYPE,
                                    GST_TYPE_CUDA_CONTEXT, &context, NULL));
    return context;
}

static GstBufferPool *proposed_pool(Harness *harness, const char *caps_text) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(caps_text);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    GstBufferPool *pool;
    harness_set_caps(harness, caps_text);
    g_assert_true(gst_pad_peer_query(harness->pads->srcpad, query));
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
    g_assert_nonnull(pool);
    return pool;
}

/* Two buffers at most, which is fewer than async-depth. Sources also reset the allocator. */
static void activate(GstBufferPool *pool, const char *caps_text, GstCudaContext *context) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(caps_text);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    GstAllocationParams params = {0};
    gst_buffer_pool_config_set_params(config, caps, FRAME_BYTES, 2, 2);
    gst_buffer_pool_config_set_allocator(config, NULL, &params);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
#if GST_CHECK_VERSION(1, 24, 0)
    if (context) {
        GstCudaStream *stream = gst_cuda_stream_new(context);
        gst_buffer_pool_config_set_cuda_stream(config, stream);
        gst_cuda_stream_unref(stream);
    }
#endif
    g_assert_true(gst_buffer_pool_set_config(pool, config));
    g_assert_true(gst_buffer_pool_set_active(pool, TRUE));
}

static void close_pool(GstBufferPool *pool) {
    gst_buffer_pool_set_active(pool, FALSE);
    gst_object_unref(pool);
}

/* Queues a late write of the picture, on the memory's stream where it has one, and returns. */
static void write_slowly(GstBuffer *buffer, const Picture *picture, void *pinned) {
    GstCudaMemory *memory = GST_CUDA_MEMORY_CAST(gst_buffer_peek_memory(buffer, 0));
    CUstream stream = NULL;
#if GST_CHECK_VERSION(1, 24, 0)
    stream = gst_cuda_stream_get_handle(gst_cuda_memory_get_stream(memory));
    g_assert_nonnull(stream);
#endif
    GstVideoFrame frame;
    g_assert_true(
        gst_video_frame_map(&frame, &picture->info, buffer, GST_MAP_WRITE | GST_MAP_CUDA));
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                .srcHost = memcpy(pinned, picture->data[0], picture->info.size),
                                .srcPitch = picture->info.stride[0],
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = GPOINTER_TO_SIZE(frame.data[0]),
                                .dstPitch = frame.info.stride[0],
                                .WidthInBytes = picture->info.stride[0],
                                .Height = picture->info.height};
    gst_cuda_context_push(memory->context);
    cuda_dawdle(stream);
    CUDA(cuMemcpy2DAsync, &copy, stream);
    gst_cuda_context_pop(NULL);
    gst_video_frame_unmap(&frame);
}

static void assert_codes_from(Harness *harness, GstBufferPool *pool) {
    g_autoptr(htj2k_device) gpu = device_open("backend=cuda");
    void *pinned = htj2k_device_alloc_host(gpu, FRAME_BYTES, NULL);
    for (guint32 seed = 0; seed < 3; seed++) {
        g_autoptr(Picture) picture = small_picture("BGRx", seed);
        g_autoptr(Image) expected = image_of(picture);
        GstBuffer *buffer;
        g_assert_cmpint(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), ==, GST_FLOW_OK);
        write_slowly(buffer, picture, pinned);
        g_assert_cmpint(harness_push_buffer(harness, buffer), ==, GST_FLOW_OK);
        harness_expect_lossless(harness, expected);
    }
    htj2k_device_free_host(gpu, pinned);
}

static void test_own_pool(void) {
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    GstCudaContext *context = context_of(harness);
    GstBufferPool *pool = proposed_pool(harness, IN_CUDA);
    g_assert_true(GST_CUDA_BUFFER_POOL(pool)->context == context);
    activate(pool, IN_CUDA, context);
    assert_codes_from(harness, pool);
    close_pool(pool);
    gst_object_unref(context);
}

/* Then system memory again, with the same encoder. */
static void test_foreign_context(void) {
    g_autoptr(Picture) picture = small_picture("BGRx", 9);
    g_autoptr(Image) expected = image_of(picture);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    GstCudaContext *foreign = gst_cuda_context_new(0);
    GstBufferPool *pool = gst_cuda_buffer_pool_new(foreign);
    harness_set_caps(harness, IN_CUDA);
    activate(pool, IN_CUDA, foreign);
    assert_codes_from(harness, pool);
    close_pool(pool);
    gst_object_unref(foreign);

    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    harness_expect_lossless(harness, expected);
}

static void test_shared_context(void) {
    g_autoptr(Harness) first = harness_new_encoder("", NULL);
    GstCudaContext *offered = context_of(first);
    g_autoptr(GstContext) offer = gst_context_new_cuda_context(offered);
    g_autoptr(GstElement) element =
        gst_object_ref_sink(gst_element_factory_make("cudahtj2kenc", NULL));
    gst_element_set_context(element, offer);
    Harness second = {.pads = gst_harness_new_with_element(element, "sink", "src")};
    GstCudaContext *used = context_of(&second);
    g_assert_true(used == offered);
    gst_harness_teardown(second.pads);
    gst_object_unref(used);
    gst_object_unref(offered);
}

static void test_pinned_pool(void) {
    g_autoptr(Picture) picture = small_picture("BGRx", 0);
    g_autoptr(Image) expected = image_of(picture);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    GstBufferPool *pool = proposed_pool(harness, "video/x-raw, " VIDEO);
    activate(pool, "video/x-raw, " VIDEO, NULL);
    for (int i = 0; i < 5; i++) {
        GstBuffer *buffer;
        GstMapInfo map;
        g_assert_cmpint(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), ==, GST_FLOW_OK);
        g_assert_true(gst_buffer_map(buffer, &map, GST_MAP_WRITE));
        unsigned type = 0;
        CUDA(cuPointerGetAttributes, 1, (CUpointer_attribute[]){CU_POINTER_ATTRIBUTE_MEMORY_TYPE},
             (void *[]){&type}, GPOINTER_TO_SIZE(map.data));
        g_assert_cmpuint(type, ==, CU_MEMORYTYPE_HOST);
        memcpy(map.data, picture->data[0], picture->info.size);
        gst_buffer_unmap(buffer, &map);
        harness_push_buffer(harness, buffer);
    }
    for (int i = 0; i < 5; i++)
        harness_expect_lossless(harness, expected);
    close_pool(pool);
}

/* Not even when the rate rises by half, and downstream holds on to every buffer. */
static void test_no_late_allocation(void) {
    if (!cuda_is_emulated()) {
        g_test_skip("only the emulator counts allocations");
        return;
    }
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(Harness) harness =
        harness_new_encoder("bitrate=100 async-depth=2 num-resolutions=2", NULL);
    harness_set_picture_caps(harness, picture, "");
    for (int i = 0; i < 6; i++) {
        harness_push_picture(harness, picture);
        gst_buffer_unref(harness_pull(harness));
    }
    const int before = emulator_allocations_made();
    g_object_set(harness->element, "bitrate", 150, NULL);
    for (int i = 0; i < 12; i++)
        harness_push_picture(harness, picture);
    harness_push_eos(harness);
    g_assert_cmpint(emulator_allocations_made(), ==, before);
}

/* Whatever a change needs is allocated by the time that its first frame has been accepted. */
static void test_change_allocates_at_once(void) {
    if (!cuda_is_emulated()) {
        g_test_skip("only the emulator counts allocations");
        return;
    }
    static const char *const changes[][2] = {{"bitrate", "900"},
                                             {"bitrate", "0"},
                                             {"async-depth", "5"},
                                             {"field-coding", "fields"},
                                             {"cpu-stages", "wavelet"}};
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(Harness) harness =
        harness_new_encoder("bitrate=100 async-depth=2 num-resolutions=2", NULL);
    harness_set_picture_caps(harness, picture, "interlace-mode=interleaved");
    for (gsize i = 0; i < G_N_ELEMENTS(changes); i++) {
        gst_util_set_object_arg(G_OBJECT(harness->element), changes[i][0], changes[i][1]);
        harness_push_picture(harness, picture);
        const int before = emulator_allocations_made();
        for (int frame = 0; frame < 10; frame++)
            harness_push_picture(harness, picture);
        g_assert_cmpint(emulator_allocations_made(), ==, before);
    }
    harness_expect_no_warning(harness);
}

/* The pipeline is still there, and so is the element. */
static void test_context_released(void) {
    g_autoptr(Harness) harness =
        harness_new_pipeline("videotestsrc num-buffers=2 ! video/x-raw, " VIDEO
                             " ! cudahtj2kenc name=tested backend=cuda ! fakesink name=out");
    for (int run = 0; run < 2; run++) {
        harness_clear(harness);
        harness_play(harness);
        harness_wait(harness, 2);
        g_autoptr(GstMessage) message =
            gst_bus_pop_filtered(harness->bus, GST_MESSAGE_HAVE_CONTEXT);
        GstContext *offer;
        GstObject *context;
        gst_message_parse_have_context(message, &offer);
        g_assert_true(gst_structure_get(gst_context_get_structure(offer), GST_CUDA_CONTEXT_TYPE,
                                        GST_TYPE_CUDA_CONTEXT, &context, NULL));
        gst_context_unref(offer);
        gst_clear_message(&message);
        gst_element_set_state(harness->pipeline, run ? GST_STATE_NULL : GST_STATE_READY);
        g_assert_cmpint(GST_OBJECT_REFCOUNT_VALUE(context), ==, 1);
        gst_object_unref(context);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/element-cuda/own-pool", test_own_pool);
    g_test_add_func("/element-cuda/foreign-context", test_foreign_context);
    g_test_add_func("/element-cuda/shared-context", test_shared_context);
    g_test_add_func("/element-cuda/pinned-pool", test_pinned_pool);
    g_test_add_func("/element-cuda/no-late-allocation", test_no_late_allocation);
    g_test_add_func("/element-cuda/change-allocates-at-once", test_change_allocates_at_once);
    g_test_add_func("/element-cuda/context-released", test_context_released);
    return g_test_run();
}
