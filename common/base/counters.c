/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/base/counters.h"

#include <assert.h>
#include <string.h>

void counters_add(struct counters *counters, size_t index, uint64_t amount) {
    assert(index < MAX_COUNTERS);
    atomic_fetch_add_explicit(&counters->values[index], amount, memory_order_relaxed);
}

bool counters_read(const struct counters *counters, const struct counter_table *table,
                   const char *name, uint64_t *total) {
    for (size_t i = 0; i < table->count; i++) {
        if (strcmp(table->names[i], name) == 0) {
            *total += counters->values[i];
            return true;
        }
    }
    return false;
}

void counters_reset_times(struct counters *counters, const struct counter_table *table) {
    for (size_t i = table->first_time; i < table->count; i++)
        counters->values[i] = 0;
}
