/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA back end with each kind of memory, with streams and contexts, and when calls fail. */
#include "tests/support/cuda_calls.h"
#include "tests/support/host_habits.h"

#include <sys/mman.h>
#include <sys/wait.h>

static htj2k_device *cpu, *gpu;

static Picture *noise(const char *format, int width, int height) {
    g_autoptr(GRand) random = g_rand_new_with_seed(width);
    return picture_new(format, width, height, CONTENT_NOISE, random);
}

static void assert_codes_to(const Picture *picture, htj2k_frame frame, const Image *expected) {
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(gpu, picture->info.finfo->name, expected->at[0].width, expected->at[0].height,
                     "async-depth=1 num-resolutions=2");
    g_autoptr(GBytes) stream = encode_frame(encoder, frame);
    assert_exact(stream, expected);
}

static void assert_codes_whole(const Picture *picture, htj2k_frame frame) {
    g_autoptr(Image) expected = image_of(picture);
    assert_codes_to(picture, frame, expected);
}

/* A crop and a field of a 37x22 picture. */
static void assert_codes_parts(const Picture *picture, htj2k_frame frame, int left) {
    g_autoptr(Image) whole = image_of(picture);
    g_autoptr(Image) crop = image_crop(whole, left, 3, 37 - left, 18);
    frame.left = left;
    frame.top = 3;
    assert_codes_to(picture, frame, crop);
    g_autoptr(Image) field = image_field(crop, left % 2);
    frame.rows = left % 2 ? HTJ2K_ROWS_ODD : HTJ2K_ROWS_EVEN;
    frame.frame_height = 18;
    assert_codes_to(picture, frame, field);
}

static void test_device_memory(void) {
    static const struct {
        gsize alignment, offset;
    } layouts[] = {{256, 0}, {16, 4}, {16, 3}, {1, 0}};
    for (gsize i = 0; known_format_at(i); i++) {
        g_autoptr(Picture) picture = noise(known_format_at(i), 37, 22);
        for (gsize j = 0; j < G_N_ELEMENTS(layouts); j++) {
            g_test_message("%s, layout %zu", known_format_at(i), j);
            const htj2k_frame frame =
                frame_on_device(picture, layouts[j].alignment, layouts[j].offset);
            assert_codes_parts(picture, frame, (int)(i + 7 * j) % 29);
            frame_on_device_free(&frame, layouts[j].offset);
        }
    }
}

static void test_host_memory(void) {
    g_autoptr(Picture) picture = noise("P010_10LE", 37, 22);
    htj2k_frame frame = frame_of(picture);
    assert_codes_parts(picture, frame, 13);

    guint8 *pinned = htj2k_device_alloc_host(gpu, picture->info.size, NULL);
    memcpy(pinned, picture->data[0], picture->info.size);
    frame.planes[0] = pinned;
    frame.planes[1] = pinned + picture->info.offset[1];
    assert_codes_parts(picture, frame, 14);
    htj2k_device_free_host(gpu, pinned);

    /* Large enough for several threads to stage it. */
    g_autoptr(Picture) large = noise("ARGB64", 300, 260);
    assert_codes_whole(large, frame_of(large));
}

/* The library maps so much itself, and registers it with the driver. */
#define LARGE_PINNED_SIZE ((32 << 20) + 1001)

/* Kernels read a picture from the very end of the memory. */
static void assert_kernels_reach(guint8 *pinned) {
    g_assert_nonnull(pinned);
    g_autoptr(Picture) picture = noise("GRAY8", 40, 22);
    htj2k_frame frame = frame_of(picture);
    frame.memory = HTJ2K_MEMORY_CUDA;
    frame.planes[0] = memcpy(pinned + LARGE_PINNED_SIZE - picture->info.size, picture->data[0],
                             picture->info.size);
    assert_codes_whole(picture, frame);
}

static gboolean is_known_to_driver(const void *memory) {
    CUpointer_attribute asked = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void *answer = &type;
    CUDA(cuPointerGetAttributes, 1, &asked, &answer, (CUdeviceptr)memory);
    return type != 0;
}

static gboolean is_mapped(void *memory) {
    return msync(memory, 1, MS_ASYNC) == 0;
}

static gboolean is_mapped_in_child(void *memory) {
    const pid_t child = fork_safely();
    if (child == 0)
        _exit(is_mapped(memory));
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    return status != 0;
}

static int attribute_of_gpu(CUdevice_attribute attribute) {
    int value;
    CUDA(cuDeviceGetAttribute, &value, attribute, 0);
    return value;
}

static void test_large_pinned_memory(void) {
    if (!attribute_of_gpu(CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) ||
        attribute_of_gpu(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS_USES_HOST_PAGE_TABLES)) {
        g_test_skip("on this GPU, the driver allocates all pinned memory");
        return;
    }
    guint8 *pinned[3];
    for (gsize i = 0; i < G_N_ELEMENTS(pinned); i++)
        pinned[i] = htj2k_device_alloc_host(gpu, LARGE_PINNED_SIZE, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(pinned); i++) {
        guint8 *memory = pinned[(i + 1) % G_N_ELEMENTS(pinned)];
        g_assert_true(is_mapped(memory));
        g_assert_false(is_mapped_in_child(memory));
        assert_kernels_reach(memory);
        htj2k_device_free_host(gpu, memory);
        g_assert_false(is_mapped(memory));
        g_assert_false(is_known_to_driver(memory));
    }
}

/* The first call enters the context, and the next three are for registering. */
static void test_registering_fails(void) {
    if (!cuda_is_emulated()) {
        g_test_skip("only the emulator can be made to do this");
        return;
    }
    for (int nth = 2; nth <= 4; nth++) {
        emulator_fail_call(nth, FALSE);
        guint8 *pinned = htj2k_device_alloc_host(gpu, LARGE_PINNED_SIZE, NULL);
        g_assert_cmpint(emulator_fail_call(0, FALSE), ==, 0);
        assert_kernels_reach(pinned);
        htj2k_device_free_host(gpu, pinned);
    }
}

static CUarray array_of(const Picture *picture, guint plane, CUarray_format format,
                        unsigned channels) {
    const gsize bytes = picture->info.stride[plane], rows = plane_rows(picture, plane);
    const CUDA_ARRAY_DESCRIPTOR shape = {bytes / MAX(channels, 1) /
                                             (format == CU_AD_FORMAT_UNSIGNED_INT8 ? 1 : 2),
                                         rows > 1 ? rows : 0, format, channels};
    CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = picture->data[plane],
                          .srcPitch = bytes,
                          .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                          .WidthInBytes = bytes,
                          .Height = rows};
    CUDA(cuArrayCreate, &copy.dstArray, &shape);
    CUDA(cuMemcpy2DAsync, &copy, NULL);
    CUDA(cuStreamSynchronize, NULL);
    return copy.dstArray;
}

static void test_arrays(void) {
    static const struct {
        const char *format;
        int height;
        CUarray_format type;
        unsigned channels[2];
    } cases[] = {
        {"RGBA", 22, CU_AD_FORMAT_UNSIGNED_INT8, {4}},
        {"BGRx", 22, CU_AD_FORMAT_UNSIGNED_INT8, {4}},
        {"NV12", 22, CU_AD_FORMAT_UNSIGNED_INT8, {1, 2}},
        {"P010_10LE", 22, CU_AD_FORMAT_UNSIGNED_INT16, {1, 2}},
        {"GRAY16_LE", 1, CU_AD_FORMAT_UNSIGNED_INT16, {1}},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_test_message("%s", cases[i].format);
        g_autoptr(Picture) picture = noise(cases[i].format, 37, cases[i].height);
        htj2k_frame frame = HTJ2K_FRAME_INIT;
        frame.memory = HTJ2K_MEMORY_CUDA_ARRAY;
        for (guint p = 0; p < picture->info.finfo->n_planes; p++)
            frame.planes[p] = array_of(picture, p, cases[i].type, cases[i].channels[p]);
        assert_codes_whole(picture, frame);
        if (cases[i].height > 1)
            assert_codes_parts(picture, frame, 15);
        for (guint p = 0; p < picture->info.finfo->n_planes; p++)
            CUDA(cuArrayDestroy, (CUarray)frame.planes[p]);
    }
}

static void test_other_context(void) {
    CUresult (*create_context)(CUcontext *, unsigned, CUdevice) = cuda_symbol("cuCtxCreate_v2");
    CUcontext other;
    g_assert_cmpint(create_context(&other, 0, 0), ==, CUDA_SUCCESS);
    g_autoptr(Picture) picture = noise("NV12", 70, 30);
    const htj2k_frame frame = frame_on_device(picture, 256, 0);
    assert_codes_whole(picture, frame);

    /* A device in the caller's context reads the same memory in place. */
    htj2k_error error;
    g_autoptr(htj2k_options) options = options_from("backend=cuda");
    htj2k_device *primary = gpu;
    gpu = htj2k_device_open(options, other, &error);
    ASSERT_OK(gpu, error);
    assert_codes_whole(picture, frame);
    htj2k_device_close(gpu);
    gpu = primary;

    frame_on_device_free(&frame, 0);
    CUDA(cuCtxDestroy, other);
}

/* A copy would need a buffer, and the emulator counts those. */
static void test_no_copy(void) {
    if (!cuda_is_emulated()) {
        g_test_skip("only the emulator counts allocations");
        return;
    }
    g_autoptr(Picture) picture = noise("NV12", 37, 22);
    g_autoptr(htj2k_encoder) encoder = encoder_open(gpu, "NV12", 30, 20, "async-depth=1");
    htj2k_frame frame = frame_on_device(picture, 16, 0);
    frame.left = 7;
    const int before = emulator_live_objects();
    g_bytes_unref(encode_frame(encoder, frame));
    /* The two are the graph, and room for the code-stream. */
    g_assert_cmpint(emulator_live_objects(), ==, before + 2);
    g_bytes_unref(encode_frame(encoder, frame_of(picture)));
    g_assert_cmpint(emulator_live_objects(), >, before + 2);
    frame_on_device_free(&frame, 0);
}

static void test_slow_producer(void) {
    g_autoptr(Picture) stale = noise("GRAY8", 64, 64);
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(Picture) fresh = picture_new("GRAY8", 64, 64, CONTENT_SMOOTH, random);
    g_autoptr(Image) expected = image_of(fresh);
    g_autoptr(htj2k_encoder) encoder = encoder_open(gpu, "GRAY8", 64, 64, "");
    htj2k_frame frame = frame_on_device(stale, 64, 0);
    void *pinned = htj2k_device_alloc_host(gpu, fresh->info.size, NULL);
    memcpy(pinned, fresh->data[0], fresh->info.size);

    CUstream producer;
    CUDA(cuStreamCreate, &producer, CU_STREAM_NON_BLOCKING);
    cuda_dawdle(producer);
    CUDA(cuMemcpyHtoDAsync, GPOINTER_TO_SIZE(frame.planes[0]), pinned, fresh->info.size, producer);
    frame.cuda_stream = producer;
    g_autoptr(GBytes) stream = encode_frame(encoder, frame);
    assert_exact(stream, expected);

    CUDA(cuStreamDestroy, producer);
    htj2k_device_free_host(gpu, pinned);
    frame_on_device_free(&frame, 0);
}

struct filling {
    Picture *to;
    const Picture *from;
};

static void fill_picture(void *data) {
    const struct filling *filling = data;
    memcpy(filling->to->data[0], filling->from->data[0], filling->from->info.size);
}

static void test_slow_producer_of_pageable_memory(void) {
    g_autoptr(Picture) fresh = noise("GRAY8", 64, 64);
    g_autoptr(Picture) picture = picture_new_blank(&fresh->info);
    struct filling filling = {picture, fresh};
    htj2k_frame frame = frame_of(picture);
    CUstream producer;
    CUDA(cuStreamCreate, &producer, CU_STREAM_NON_BLOCKING);
    cuda_dawdle(producer);
    CUDA(cuLaunchHostFunc, producer, fill_picture, &filling);
    frame.cuda_stream = producer;
    assert_codes_whole(fresh, frame);
    CUDA(cuStreamDestroy, producer);
}

/* Polling starts the copy to pinned memory, which is then made only once. A job that is cancelled
 * after that still sees it end. */
static void test_copy_begun_by_polling(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 1);
    g_autoptr(GBytes) expected = encode(cpu, picture, "");
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(gpu, "GRAY8", picture->info.width, picture->info.height, "");
    const gsize room = htj2k_encoder_max_size(encoder), size = g_bytes_get_size(expected);
    g_autofree guint8 *pageable = g_malloc(room);
    guint8 *pinned = htj2k_device_alloc_host(gpu, room, NULL);
    for (int i = 0; i < 3; i++) {
        htj2k_frame frame = frame_of(picture);
        frame.output = memset(i ? pinned : pageable, 0, room);
        frame.output_capacity = room;
        const guint64 before = statistic(gpu, "bytes-from-gpu");
        htj2k_job *job = submit(encoder, &frame, 1);
        while (!htj2k_job_poll(job))
            g_usleep(100);
        g_assert_true(htj2k_job_poll(job));
        g_assert_cmpuint(statistic(gpu, "bytes-from-gpu") - before, ==, i ? size : 0);
        if (i == 2)
            htj2k_job_cancel(job);
        htj2k_job_release(job);
        g_assert_cmpuint(statistic(gpu, "bytes-from-gpu") - before, ==, size);
        g_assert_cmpmem(frame.output, size, g_bytes_get_data(expected, NULL), size);
    }
    htj2k_device_free_host(gpu, pinned);
}

static void test_host_pointer_as_cuda(void) {
    g_autoptr(Picture) picture = noise("GRAY8", 16, 16);
    htj2k_frame frame = frame_of(picture);
    frame.memory = HTJ2K_MEMORY_CUDA;
    for (int split = 0; split < 2; split++) {
        g_autoptr(htj2k_encoder) encoder =
            encoder_open(gpu, "GRAY8", 16, 16, split ? "cpu-stages=wavelet" : "");
        htj2k_error error;
        g_assert_null(htj2k_encoder_submit(encoder, &frame, 1, &error));
        ASSERT_CONTAINS(error.message, "plane 0 is given as CUDA memory, but is not");
    }
}

/* Opens a device and an encoder and codes a frame. NULL, with an error, if any of that fails. */
int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_assert_true(cuda_start());
    cpu = device_open("backend=cpu");
    gpu = device_open("backend=cuda");
    g_test_add_func("/cuda-memory/device", test_device_memory);
    g_test_add_func("/cuda-memory/host", test_host_memory);
    g_test_add_func("/cuda-memory/large-pinned", test_large_pinned_memory);
    g_test_add_func("/cuda-memory/registering-fails", test_registering_fails);
    g_test_add_func("/cuda-memory/arrays", test_arrays);
    g_test_add_func("/cuda-memory/other-context", test_other_context);
    g_test_add_func("/cuda-memory/no-copy", test_no_copy);
    g_test_add_func("/cuda-memory/slow-producer", test_slow_producer);
    g_test_add_func("/cuda-memory/slow-producer-of-pageable-memory",
                    test_slow_producer_of_pageable_memory);
    g_test_add_func("/cuda-memory/copy-begun-by-polling", test_copy_begun_by_polling);
    g_test_add_func("/cuda-memory/host-pointer-as-cuda", test_host_pointer_as_cuda);
    const int status = g_test_run();
    htj2k_device_close(gpu);
    htj2k_device_close(cpu);
    return status;
}
