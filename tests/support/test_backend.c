/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/test_backend.h"

#include <dlfcn.h>

const char *test_backend(void) {
    const char *name = g_getenv("HTJ2K_TEST_BACKEND");
    return name ? name : "cpu";
}

void *cuda_symbol(const char *name) {
    static void *driver;
    if (!driver)
        driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver ? dlsym(driver, name) : NULL;
}

gboolean cuda_is_emulated(void) {
    return cuda_symbol("emulator_fail_call") != NULL;
}

gboolean on_emulator(void) {
    return g_str_equal(test_backend(), "cuda") && cuda_is_emulated();
}

gboolean on_real_gpu(void) {
    return g_str_equal(test_backend(), "cuda") && !cuda_is_emulated();
}

int emulator_fail_call(int nth, gboolean sticks) {
    return ((__typeof__(emulator_fail_call) *)cuda_symbol("emulator_fail_call"))(nth, sticks);
}

int emulator_live_objects(void) {
    int (*count)(void) = cuda_symbol("emulator_live_objects");
    return count ? count() : 0;
}

int emulator_allocations_made(void) {
    int (*count)(void) = cuda_symbol("emulator_allocations_made");
    return count ? count() : 0;
}

void emulator_hang(gboolean hang) {
    ((__typeof__(emulator_hang) *)cuda_symbol("emulator_hang"))(hang);
}
