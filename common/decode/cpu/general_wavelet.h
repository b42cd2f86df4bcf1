/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs one pass of a general level on one strip. It is compiled once for each instruction set. */
#pragma once

#include "common/codec/wavelet_kernel.h"
#include "common/decode/cpu/inverse_wavelet.h"

typedef void undo_general_fn(const struct level_task *task, const struct wavelet_kernel *kernel,
                             uint32_t pass, uint32_t strip);

undo_general_fn undo_general_baseline, undo_general_avx2, undo_general_avx512;
