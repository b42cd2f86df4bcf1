/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/base/array.h"

#include "common/base/error.h"

#include <stdlib.h>

void *array_grow(void *items, size_t *room, size_t wanted, size_t item_size, htj2k_error *error) {
    const size_t half_more = *room + *room / 2;
    const size_t count = wanted > half_more ? wanted : half_more;
    void *grown = reallocarray(items, count, item_size);
    if (!grown) {
        error_set(error, HTJ2K_ERROR_MEMORY,
                  "out of host memory: %zu items of %zu bytes are needed", count, item_size);
        return items;
    }
    *room = count;
    return grown;
}
