/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder's kernels, compiled for the CPU. */
#include "tests/emulator/builtins.h"
#include "tests/emulator/emulator.h"

#include "cuda/decode/kernels/decode_kernels.cu" // NOLINT(bugprone-suspicious-include)

static const emulated_module decode_module = {DECODE_KERNELS(KERNEL_ROW)};
