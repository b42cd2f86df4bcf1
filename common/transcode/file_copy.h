/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The boxes around the code-stream. They stay as they are, but that JP2 and JPH change places among
 * the file's brands. */
#pragma once

#include "common/syntax/headers.h"

/* It points into the old file. For a bare code-stream it is all zeros. */
struct file_copy {
    const uint8_t *before, *after; /* These are the boxes on each side of the code-stream's. */
    size_t before_size, after_size;
    size_t box_header_size; /* This is that of the new code-stream's box. */
};

/* `headers` are those of the code-stream in `data`. It refuses input that holds more pictures, or
 * boxes that point into the code-stream. */
bool file_copy_make(struct file_copy *copy, const uint8_t *data, size_t size,
                    const struct headers *headers, htj2k_error *error);

static inline size_t file_copy_size(const struct file_copy *copy) {
    return copy->before_size + copy->box_header_size + copy->after_size;
}

/* Writes all but the code-stream, and gives the place for that. */
uint8_t *file_copy_write(const struct file_copy *copy, bool classic, size_t stream_size,
                         uint8_t *to);
