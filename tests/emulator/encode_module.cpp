/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The encoder's kernels, compiled for the CPU. */
#include "tests/emulator/builtins.h"
#include "tests/emulator/emulator.h"

#include "cuda/encode/kernels/kernels.cu" // NOLINT(bugprone-suspicious-include)

static const emulated_module encode_module = {KERNELS(KERNEL_ROW)};
