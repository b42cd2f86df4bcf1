/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Named totals, which any thread may add to or read. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_COUNTERS 64

struct counters {
    _Atomic uint64_t values[MAX_COUNTERS];
};

/* The names of one direction's counters, in the order of their values. */
struct counter_table {
    const char *const *names;
    size_t count;
    size_t first_time; /* The counters from this one on hold times, in nanoseconds. */
};

void counters_add(struct counters *counters, size_t index, uint64_t amount);

/* Adds the counter of that name to `total`, and tells whether the table has one. */
bool counters_read(const struct counters *counters, const struct counter_table *table,
                   const char *name, uint64_t *total);

void counters_reset_times(struct counters *counters, const struct counter_table *table);
