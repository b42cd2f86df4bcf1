/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The runtime's transfers, with no kernel between: what goes up from one of the caller's planes
 * must come down into another, in each kind of memory, and leave the bytes around it alone. */
#include "common/device/device.h"
#include "cuda/runtime/transfer.h"
#include "tests/support/cuda_calls.h"

/* The plane is larger than the share of one staging thread. */
#define STRIDE 1040
#define ROWS 1100
#define SIZE ((gsize)STRIDE * ROWS)
#define LEFT 24
#define TOP 3
#define WIDTH 1001
#define FRAME_HEIGHT 1090
#define UNWRITTEN 0xEE

enum place { PAGEABLE, BOTTOM_UP, PINNED, ALIGNED, MISALIGNED, ARRAY, PLACES };

struct runtime {
    htj2k_device *device;
    struct gpu_stream stream;
    struct stager stager;
    struct transfers up, down;
};

static void copy_plane(CUDA_MEMCPY2D copy) {
    copy.srcPitch = copy.dstPitch = copy.WidthInBytes = STRIDE;
    copy.Height = ROWS;
    CUDA(cuMemcpy2D, &copy);
}

/* Gives a frame of one plane in that place, with every byte UNWRITTEN. */
static htj2k_frame frame_in(htj2k_device *device, enum place place, guint8 *pageable) {
    htj2k_frame frame = HTJ2K_FRAME_INIT;
    memset(pageable, UNWRITTEN, SIZE);
    frame.planes[0] = pageable;
    frame.strides[0] = STRIDE;
    CUDA_MEMCPY2D fill = {.srcMemoryType = CU_MEMORYTYPE_HOST, .srcHost = pageable};
    if (place == BOTTOM_UP) {
        frame.planes[0] = pageable + SIZE - STRIDE;
        frame.strides[0] = -STRIDE;
    } else if (place == PINNED) {
        frame.planes[0] = memset(htj2k_device_alloc_host(device, SIZE, NULL), UNWRITTEN, SIZE);
    } else if (place == ARRAY) {
        const CUDA_ARRAY_DESCRIPTOR shape = {STRIDE, ROWS, CU_AD_FORMAT_UNSIGNED_INT8, 1};
        CUDA(cuArrayCreate, &fill.dstArray, &shape);
        fill.dstMemoryType = CU_MEMORYTYPE_ARRAY;
        copy_plane(fill);
        frame.memory = HTJ2K_MEMORY_CUDA_ARRAY;
        frame.planes[0] = fill.dstArray;
    } else if (place != PAGEABLE) {
        CUDA(cuMemAlloc, &fill.dstDevice, SIZE + 1);
        fill.dstDevice += place == MISALIGNED;
        fill.dstMemoryType = CU_MEMORYTYPE_DEVICE;
        copy_plane(fill);
        frame.memory = HTJ2K_MEMORY_CUDA;
        frame.planes[0] = device_pointer(fill.dstDevice);
    }
    CUDA(cuStreamSynchronize, NULL);
    return frame;
}

/* Frees the frame's plane, and leaves its bytes in `pageable`. */
static void bring_back(htj2k_device *device, enum place place, const htj2k_frame *frame,
                       guint8 *pageable) {
    void *plane = (void *)frame->planes[0];
    CUDA_MEMCPY2D copy = {.dstMemoryType = CU_MEMORYTYPE_HOST, .dstHost = pageable};
    if (place == PINNED) {
        memcpy(pageable, plane, SIZE);
        htj2k_device_free_host(device, plane);
    } else if (place == ARRAY) {
        copy.srcMemoryType = CU_MEMORYTYPE_ARRAY;
        copy.srcArray = plane;
        copy_plane(copy);
        CUDA(cuArrayDestroy, plane);
    } else if (frame->memory == HTJ2K_MEMORY_CUDA) {
        copy.srcMemoryType = CU_MEMORYTYPE_DEVICE;
        copy.srcDevice = device_address(plane);
        copy_plane(copy);
        CUDA(cuMemFree, copy.srcDevice - (place == MISALIGNED));
    }
}

static struct plane_rows begin(struct transfers *transfers, htj2k_frame frame, htj2k_rows rows) {
    const struct picture_shape shape = {format_named("GRAY8", NULL), WIDTH,
                                        rows == HTJ2K_ROWS_ALL ? FRAME_HEIGHT : FRAME_HEIGHT / 2, 1,
                                        false};
    frame.left = LEFT;
    frame.top = TOP;
    frame.rows = rows;
    frame.frame_height = FRAME_HEIGHT;
    struct caller_planes planes;
    htj2k_error error;
    ASSERT_OK(caller_planes_find(&planes, &shape, &frame, &error) &&
                  transfers_begin(transfers, 1, &error) &&
                  transfers_add(transfers, &planes, &error) &&
                  transfers_make_room(transfers, &error),
              error);
    return transfers_on_gpu(transfers, 0);
}

static void assert_arrives(struct runtime *runtime, const guint8 *source, enum place place,
                           htj2k_rows rows) {
    g_autofree guint8 *result = g_malloc(SIZE);
    const htj2k_frame target = frame_in(runtime->device, place, result);
    htj2k_frame origin = HTJ2K_FRAME_INIT;
    origin.planes[0] = source;
    origin.strides[0] = STRIDE;
    const struct plane_rows from = begin(&runtime->up, origin, rows);
    const struct plane_rows to = begin(&runtime->down, target, rows);
    g_assert_cmpint(runtime->down.device_size == 0, ==, place == ALIGNED);

    /* This copy stands for the kernels. */
    const CUDA_MEMCPY2D kernels = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                   .srcDevice = device_address(from.first),
                                   .srcPitch = from.stride,
                                   .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                   .dstDevice = device_address(to.first),
                                   .dstPitch = to.stride,
                                   .WidthInBytes = WIDTH,
                                   .Height = to.count};
    g_assert_true(transfers_upload(&runtime->up, NULL));
    CUDA(cuMemcpy2DAsync, &kernels, runtime->stream.handle);
    g_assert_true(transfers_download(&runtime->down, NULL) &&
                  stream_finish(&runtime->stream, NULL) && transfers_unstage(&runtime->down, NULL));
    bring_back(runtime->device, place, &target, result);

    g_autofree guint8 *expected = memset(g_malloc(SIZE), UNWRITTEN, SIZE);
    for (gsize y = TOP; y < TOP + FRAME_HEIGHT; y++) {
        const gsize row = place == BOTTOM_UP ? ROWS - 1 - y : y;
        if (rows == HTJ2K_ROWS_ALL || (y - TOP) % 2)
            memcpy(expected + row * STRIDE + LEFT, source + y * STRIDE + LEFT, WIDTH);
    }
    g_assert_cmpmem(result, SIZE, expected, SIZE);
}

static void test_up_and_down(void) {
    g_autoptr(htj2k_device) device = test_device();
    struct runtime runtime = {.device = device};
    const struct row_alignment alignment = {16, 4};
    stager_init(&runtime.stager, device->gpu);
    g_assert_true(stream_open(&runtime.stream, device->gpu, NULL) &&
                  transfers_open(&runtime.up, &runtime.stream, &runtime.stager, alignment, NULL) &&
                  transfers_open(&runtime.down, &runtime.stream, &runtime.stager, alignment, NULL));
    g_autofree guint8 *source = g_malloc(SIZE);
    for (gsize i = 0; i < SIZE; i++)
        source[i] = i % 199;
    for (enum place place = 0; place < PLACES; place++) {
        assert_arrives(&runtime, source, place, HTJ2K_ROWS_ALL);
        assert_arrives(&runtime, source, place, HTJ2K_ROWS_ODD);
    }
    transfers_close(&runtime.up);
    transfers_close(&runtime.down);
    stream_close(&runtime.stream);
    stager_close(&runtime.stager);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_assert_true(cuda_start());
    g_test_add_func("/cuda-transfers/up-and-down", test_up_and_down);
    return g_test_run();
}
