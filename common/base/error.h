/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filling in an htj2k_error. */
#pragma once

#include "htj2k.h"

/* Does nothing if `error` is NULL. */
void error_set(htj2k_error *error, htj2k_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* For `return FAIL(...)` in a function that returns bool. */
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), false)

/* Puts "frame 3: " or the like before the message. Always false. */
bool error_prefix(htj2k_error *error, const char *kind, size_t index);

/* Zeroed memory, or NULL and an error. */
void *allocate(size_t size, htj2k_error *error);
