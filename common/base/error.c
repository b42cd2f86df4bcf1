/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void error_set(htj2k_error *error, htj2k_status status, const char *format, ...) {
    if (!error)
        return;
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

bool error_prefix(htj2k_error *error, const char *kind, size_t index) {
    if (error) {
        const htj2k_error cause = *error;
        error_set(error, cause.status, "%s %zu: %s", kind, index, cause.message);
    }
    return false;
}

bool fail_for_frame(htj2k_error *error, size_t index, size_t count) {
    if (count > 1)
        error_prefix(error, "frame", index);
    return false;
}

void *allocate(size_t size, htj2k_error *error) {
    void *memory = calloc(1, size ? size : 1);
    if (!memory)
        error_set(error, HTJ2K_ERROR_MEMORY, "out of host memory: %zu bytes are needed", size);
    return memory;
}
