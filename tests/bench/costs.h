/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What this process has used so far. */
#pragma once

#include <glib.h>
#include <malloc.h>
#include <time.h>

/* This counts all threads, and the system's work for them. */
static inline double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline gssize heap_size(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (gssize)(heap.uordblks + heap.hblkhd);
}
