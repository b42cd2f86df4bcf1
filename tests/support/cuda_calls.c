/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/cuda_calls.h"

gboolean cuda_start(void) {
    __typeof__(cuInit) *init = cuda_symbol("cuInit");
    if (!init || init(0) != CUDA_SUCCESS)
        return FALSE;
    CUcontext context;
    CUDA(cuDevicePrimaryCtxRetain, &context, 0);
    CUDA(cuCtxPushCurrent, context);
    return TRUE;
}

static void dawdle(void *unused) {
    g_usleep(100 * G_TIME_SPAN_MILLISECOND);
}

void cuda_dawdle(CUstream stream) {
    CUDA(cuLaunchHostFunc, stream, dawdle, NULL);
}

htj2k_frame frame_on_device(const Picture *picture, gsize alignment, gsize offset) {
    htj2k_frame frame = HTJ2K_FRAME_INIT;
    frame.memory = HTJ2K_MEMORY_CUDA;
    for (guint p = 0; p < picture->info.finfo->n_planes; p++) {
        const gsize bytes = picture->info.stride[p], rows = plane_rows(picture, p);
        CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                              .srcHost = picture->data[p],
                              .srcPitch = bytes,
                              .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                              .dstPitch = (bytes + alignment - 1) / alignment * alignment,
                              .WidthInBytes = bytes,
                              .Height = rows};
        CUDA(cuMemAlloc, &copy.dstDevice, offset + (rows - 1) * copy.dstPitch + bytes);
        copy.dstDevice += offset;
        CUDA(cuMemcpy2DAsync, &copy, NULL);
        frame.planes[p] = GSIZE_TO_POINTER(copy.dstDevice);
        frame.strides[p] = (ptrdiff_t)copy.dstPitch;
    }
    CUDA(cuStreamSynchronize, NULL);
    return frame;
}

void frame_on_device_free(const htj2k_frame *frame, gsize offset) {
    for (int p = 0; p < HTJ2K_MAX_PLANES && frame->planes[p]; p++)
        CUDA(cuMemFree, GPOINTER_TO_SIZE(frame->planes[p]) - offset);
}
