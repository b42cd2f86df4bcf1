/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library's device and the CUDA context under it, as an object that buffers can keep alive.
 * It is also the allocator of the device's host memory. */
#pragma once

#include "gst/shared/library.h"

G_DECLARE_FINAL_TYPE(GstCudaHtj2kHardware, hardware, HTJ2K, HARDWARE, GstAllocator)

struct _GstCudaHtj2kHardware {
    GstAllocator parent;
    htj2k_device *device;
    GstObject *cuda_context; /* a GstCudaContext, or NULL if the device does not work in one */
    htj2k_error passed_over; /* why backend=auto did without CUDA */
};

typedef GstCudaHtj2kHardware Hardware;

/* `cuda_context` may be NULL. */
Hardware *hardware_open(const htj2k_options *options, GstObject *cuda_context, GError **error);

/* A pool of video frames in pinned memory, for upstream. */
GstBufferPool *hardware_new_pool(Hardware *hardware);
