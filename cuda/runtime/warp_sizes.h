/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sizes of warps, CTAs and copies, for kernels and for the host code that feeds them. */
#pragma once

#define WARP_SIZE 32

/* Warps never exchange data, so this only sets how finely work is dealt to the multiprocessors. */
#define WARPS_PER_CTA 4

/* cp.async moves this many bytes, so the strides of planes must be multiples of it. */
#define CHUNK 16
