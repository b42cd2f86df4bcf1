/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a frame's pixels are, in the library's terms. */
#pragma once

#include "gst/shared/library.h"

struct frame_planes {
    htj2k_memory memory;
    void *data[HTJ2K_MAX_PLANES];
    ptrdiff_t strides[HTJ2K_MAX_PLANES];
    void *cuda_stream; /* Work on the planes must follow this CUstream, unless it is NULL. */
};
