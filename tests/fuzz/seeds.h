/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sound inputs for a fuzzer to start from. They are made as it starts, so none is stored. */
#pragma once

#include "tests/fuzz/bytes.h"

size_t LLVMFuzzerMutate(guint8 *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(guint8 *data, size_t size, size_t room, unsigned seed);

/* Now and then, and in place of an input that is next to nothing, it starts afresh from one of the
 * GByteArrays in `seeds`. */
static inline size_t mutate_or_seed(const GPtrArray *seeds, guint8 *data, size_t size, size_t room,
                                    unsigned random) {
    enum { LEAST_SIZE = 10, SEED_ONE_IN = 16 };
    const GByteArray *seed = g_ptr_array_index(seeds, random / SEED_ONE_IN % seeds->len);
    if ((size >= LEAST_SIZE && random % SEED_ONE_IN) || seed->len > room)
        return LLVMFuzzerMutate(data, size, room);
    memcpy(data, seed->data, seed->len);
    return seed->len;
}
