/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/host_habits.h"

#include <fenv.h>
#include <string.h>
#include <unistd.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

guint64 float_state(void) {
#if defined(__x86_64__)
    const guint64 control = _mm_getcsr();
#elif defined(__aarch64__)
    const guint64 control = __builtin_aarch64_get_fpcr();
#else
    const guint64 control = 0;
#endif
    return control << 32 |
           (guint)(fegetround() ^ fegetexcept() << 16 ^ fetestexcept(FE_ALL_EXCEPT));
}

void use_hostile_floats(int rounding) {
    fesetround(rounding);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
#if defined(__x86_64__)
    const unsigned flush_and_denormals_as_zero = 0x8040;
    _mm_setcsr(_mm_getcsr() | flush_and_denormals_as_zero);
#elif defined(__aarch64__)
    __builtin_aarch64_set_fpcr(__builtin_aarch64_get_fpcr() | 1 << 24);
#endif
}

void *resized(const void *structs, gsize own_size, gsize count, size_t size) {
    guint8 *array = g_malloc0(count * size);
    for (gsize i = 0; i < count; i++) {
        memcpy(array + i * size, (const guint8 *)structs + i * own_size, MIN(size, own_size));
        memcpy(array + i * size, &size, sizeof size);
    }
    return array;
}

#ifdef __SANITIZE_ADDRESS__
static guint threads_awake(void) {
    g_autoptr(GDir) threads = g_dir_open("/proc/self/task", 0, NULL);
    guint awake = 0;
    for (const char *id; (id = g_dir_read_name(threads));) {
        g_autofree char *path = g_build_filename("/proc/self/task", id, "status", NULL);
        g_autofree char *status = NULL;
        awake += g_file_get_contents(path, &status, NULL, NULL) && !strstr(status, "State:\tS");
    }
    return awake;
}
#endif

pid_t fork_safely(void) {
#ifdef __SANITIZE_ADDRESS__
    /* It looks twice, since a thread may wake another that has just been counted as asleep. */
    for (int quiet = 0; quiet < 2; g_usleep(1000))
        quiet = threads_awake() == 1 ? quiet + 1 : 0;
#endif
    return fork();
}
