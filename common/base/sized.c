/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/base/sized.h"

#include "common/base/error.h"

#include <assert.h>
#include <string.h>

/* No struct will ever be so large, so a larger `struct_size` was never set. */
#define MAX_STRUCT_SIZE 4096

static size_t struct_size_of(const void *entry) {
    size_t size;
    memcpy(&size, entry, sizeof size);
    return size;
}

bool sized_read(void *own, size_t own_size, const void *array, size_t index, const char *init,
                htj2k_error *error) {
    const size_t size = array ? struct_size_of(array) : 0;
    if (!size || size > MAX_STRUCT_SIZE || size % _Alignof(size_t))
        return FAIL(error, HTJ2K_ERROR_INVALID, "the struct must start from %s", init);

    const uint8_t *entry = (const uint8_t *)array + index * size;
    if (struct_size_of(entry) != size)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the struct must start from %s, and have the struct_size of its array's first",
                    init);
    for (size_t at = own_size; at < size; at++) {
        if (entry[at])
            return FAIL(error, HTJ2K_ERROR_INVALID,
                        "a field is set that needs a later release: the struct_size is %zu, but "
                        "that of this release's %s is %zu",
                        size, init, own_size);
    }
    memset(own, 0, own_size);
    memcpy(own, entry, size < own_size ? size : own_size);
    return true;
}

void sized_write(void *array, size_t index, const void *own, size_t own_size) {
    const size_t size = struct_size_of(array);
    assert(struct_size_of(own) == size);
    memcpy((uint8_t *)array + index * size, own, size < own_size ? size : own_size);
}
