/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arrays that grow and never shrink, so that a stream of like frames soon stops allocating. */
#pragma once

#include "htj2k.h"

/* An array starts as zeros, and ends with free(array.at). */
#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        type *at; /* NOLINT(bugprone-macro-parentheses): it is a type */                           \
        size_t count, room;                                                                        \
    }

/* Makes room for `wanted` items in all, and keeps those that are there. False if memory runs out.
 */
#define ARRAY_RESERVE(array, wanted, error)                                                        \
    ((wanted) <= (array).room ||                                                                   \
     ((array).at = array_grow((array).at, &(array).room, wanted, sizeof *(array).at, error),       \
      (wanted) <= (array).room))

/* Sets the number of items. New ones have no defined value. */
#define ARRAY_RESIZE(array, wanted, error)                                                         \
    (ARRAY_RESERVE(array, wanted, error) && ((array).count = (wanted), true))

#define ARRAY_APPEND(array, item, error)                                                           \
    (ARRAY_RESERVE(array, (array).count + 1, error) && ((array).at[(array).count++] = (item), true))

/* Gives the items' new place and raises `*room`. If memory runs out, it gives their old place. */
void *array_grow(void *items, size_t *room, size_t wanted, size_t item_size, htj2k_error *error);
