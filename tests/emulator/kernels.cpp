/* The real kernels, compiled for the CPU. */
#include "builtins.h"
#include "emulator.h"

#include "kernels/kernels.cu" // NOLINT(bugprone-suspicious-include)

CUfunc_st *find_kernel(const char *name) {
#define KERNEL_ROW(kernel) {#kernel, kernel},
    static CUfunc_st kernels[] = {KERNELS(KERNEL_ROW)};
    for (CUfunc_st &kernel : kernels) {
        if (strcmp(kernel.name, name) == 0)
            return &kernel;
    }
    return nullptr;
}
