/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filling in an htj2k_error. Every call here accepts a NULL `error`. */
#pragma once

#include "htj2k.h"

void error_set(htj2k_error *error, htj2k_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A function that returns bool fails with `return FAIL(...)`. */
#define FAIL(error, status, ...) (error_set(error, status, __VA_ARGS__), false)

/* Puts "block 3: " or the like before the message. Like FAIL, it gives false. */
bool error_prefix(htj2k_error *error, const char *kind, size_t index);

/* Names the frame in the message unless it is its job's only one. Like FAIL, it gives false. */
bool fail_for_frame(htj2k_error *error, size_t index, size_t count);

/* Checks that the caller has given an object, which `name` names in the error. */
static inline bool check_given(const void *object, const char *name, htj2k_error *error) {
    if (!object)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the %s is NULL", name);
    return true;
}

/* Gives zeroed memory, or NULL and an error. */
void *allocate(size_t size, htj2k_error *error);
