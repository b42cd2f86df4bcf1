/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The real kernels, compiled for the CPU. */
#include "tests/emulator/builtins.h"
#include "tests/emulator/emulator.h"

#include "cuda/encode/kernels/kernels.cu" // NOLINT(bugprone-suspicious-include)

CUfunc_st *find_kernel(const char *name) {
#define KERNEL_ROW(kernel) {#kernel, kernel},
    static CUfunc_st kernels[] = {KERNELS(KERNEL_ROW)};
    for (CUfunc_st &kernel : kernels) {
        if (strcmp(kernel.name, name) == 0)
            return &kernel;
    }
    return nullptr;
}
