/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library's device and the CUDA context under it, as an object that buffers can keep alive.
 * It is also the allocator of the device's host memory. */
#pragma once

#include "gst/memory/gl_memory.h"

G_DECLARE_FINAL_TYPE(GstHtj2kDevice, gst_htj2k_device, GST, HTJ2K_DEVICE, GstAllocator)

struct _GstHtj2kDevice {
    GstAllocator parent;
    htj2k_device *handle;
    GstDebugCategory *log;
    htj2k_error passed_over; /* It says why backend=auto did without CUDA. */
    /* These two are NULL unless the device works in a GstCudaContext. */
    GstObject *cuda_context;
    struct gl_copier *gl_copier;
    /* This CPU has taken over from a GPU that stopped answering, so CUDAMemory is out of reach. */
    gboolean follows_hung_gpu;
};

/* `cuda_context` may be NULL. `log` is the category of the element that the device works for. */
GstHtj2kDevice *gst_htj2k_device_open(const htj2k_options *options, GstObject *cuda_context,
                                      GstDebugCategory *log, GError **error);

gboolean gst_htj2k_device_is_gpu(const GstHtj2kDevice *device);

/* Makes a pool of the frames with these caps that the device reaches fastest: in CUDA, pinned or
 * ordinary memory. The result is NULL if the device cannot make their kind of memory. */
GstBufferPool *gst_htj2k_device_new_pool(GstHtj2kDevice *device, const GstCaps *caps);

/* Answers an allocation query for code-streams. A GPU offers its pinned memory. */
void gst_htj2k_device_propose_stream_allocation(GstHtj2kDevice *device, GstQuery *query,
                                                guint held);

/* Answers an allocation query for raw video, for an element that holds up to `held` buffers. */
gboolean gst_htj2k_device_propose_allocation(GstHtj2kDevice *device, GstQuery *query, guint held);
