/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the code-stream in what a caller gives, which may be a JP2 or JPH file. */
#pragma once

#include "common/syntax/boxes.h"
#include "htj2k.h"

struct unwrapped {
    const uint8_t *stream;
    size_t size;
    struct file_header file; /* It is all zeros for a bare code-stream. */
};

bool unwrap(struct unwrapped *found, const uint8_t *data, size_t size, htj2k_error *error);
