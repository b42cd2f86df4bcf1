/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Conversions between buffers, pictures and bytes, and arrays of GBytes. */
#pragma once

#include "tests/support/encode.h"

/* Gives a new buffer that shares the picture's memory and has a video meta for it. */
GstBuffer *buffer_of(const Picture *picture);

/* Gives a copy of the buffer's bytes. */
GBytes *bytes_of(GstBuffer *buffer);

GPtrArray *bytes_array_new(void);

static inline const guint8 *data_at(const GPtrArray *array, guint index) {
    g_assert_cmpuint(index, <, array->len);
    return g_bytes_get_data(array->pdata[index], NULL);
}

/* Asserts that both arrays hold the same GBytes, and at least one. */
void assert_same_streams(const GPtrArray *a, const GPtrArray *b);
