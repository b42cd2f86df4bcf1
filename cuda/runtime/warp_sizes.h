/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sizes that the hardware fixes, for kernels and for the host code that feeds them. */
#pragma once

#define WARP_SIZE 32

/* cp.async moves this many bytes, so the strides of planes must be multiples of it. */
#define CHUNK 16
