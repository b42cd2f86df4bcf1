/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes numbers of 64 bits. GStreamer's macros for that would need aligned bytes. */
#pragma once

#include "common/syntax/scan.h"

#include <glib.h>

static inline guint64 big_64(const guint8 *at) {
    return (guint64)big_32(at) << 32 | big_32(at + 4);
}

static inline void put_64(guint8 *at, guint64 value) {
    put_number(put_number(at, value >> 32, 4), (guint32)value, 4);
}
