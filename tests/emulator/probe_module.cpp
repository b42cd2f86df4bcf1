/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The runtime's probe, compiled for the CPU. */
#include "tests/emulator/builtins.h"
#include "tests/emulator/emulator.h"

#include "cuda/runtime/probe.cu" // NOLINT(bugprone-suspicious-include)

static const emulated_module probe_module = {KERNEL_ROW(probe)};
