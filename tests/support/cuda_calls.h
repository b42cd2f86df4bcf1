/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA driver for tests: the real one or the emulator, whichever the loader finds. */
#pragma once

#include "tests/support/encode.h"

#include <cuda.h>

#define CUDA_RESULT(name, ...) ((__typeof__(name) *)cuda_symbol(G_STRINGIFY(name)))(__VA_ARGS__)

/* Makes a call that must succeed. */
#define CUDA(name, ...) g_assert_cmpint(CUDA_RESULT(name, __VA_ARGS__), ==, CUDA_SUCCESS)

/* Makes the first GPU's primary context current for good. Gives FALSE if there is no GPU. */
gboolean cuda_start(void);

/* Copies the picture's planes to device memory, `offset` bytes into their allocations and with
 * strides that are multiples of `alignment`. The last row ends where its allocation does. */
htj2k_frame frame_on_device(const Picture *picture, gsize alignment, gsize offset);
void frame_on_device_free(const htj2k_frame *frame, gsize offset);

/* Holds up a stream for a tenth of a second. */
void cuda_dawdle(CUstream stream);
