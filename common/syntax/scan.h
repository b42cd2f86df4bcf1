/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds where a JPEG 2000 code-stream starts and ends, and reads its main header (T.800, Annex A).
 * The bytes may be anybody's, and damaged. */
#pragma once

#include <glib.h>

enum {
    SOC = 0xFF4F,
    CAP = 0xFF50,
    SIZ = 0xFF51,
    COD = 0xFF52,
    COC = 0xFF53,
    POC = 0xFF5F,
    PPM = 0xFF60,
    PPT = 0xFF61,
    COM = 0xFF64,
    SOT = 0xFF90,
    SOP = 0xFF91,
    EPH = 0xFF92,
    SOD = 0xFF93,
    EOC = 0xFFD9,
};

/* Markers from 0xFF30 to 0xFF3F have no length. */
#define FIRST_MARKER 0xFF30
#define FIRST_SEGMENT 0xFF40

#define MARKER_SIZE 2
#define SOP_SIZE 6
#define SOT_SIZE 12
/* SOC, and SIZ up to its first component: what it takes to recognise a code-stream. */
#define START_SIZE 42

/* COD's fields, as offsets from Scod. */
enum {
    STYLE_FLAGS = 0,
    STYLE_ORDER = 1,
    STYLE_LAYERS = 2,
    STYLE_COLOUR_TRANSFORM = 4,
    STYLE_LEVELS = 5,
    STYLE_BLOCK_WIDTH = 6,
    STYLE_BLOCK_HEIGHT = 7,
    STYLE_BLOCKS = 8,
    STYLE_WAVELET = 9,
    STYLE_PRECINCTS = 10,
};

static inline guint big_16(const guint8 *at) {
    return at[0] << 8 | at[1];
}

static inline guint32 big_32(const guint8 *at) {
    return big_16(at) << 16 | big_16(at + 2);
}

struct component {
    guint depth, dx, dy;
    gboolean is_signed;
};

/* Points into the bytes that were scanned. */
struct code_stream {
    const guint8 *data;
    gsize size;        /* from SOC to EOC */
    gsize first_part;  /* where the first SOT is */
    gsize header_size; /* from SOC to the first SOD, which RFC 9828 calls the extended header */
    guint32 x0, y0, x1, y1;
    guint components;
    const guint8 *style; /* COD's parameters, from Scod on */
    gboolean ht, reversible, colour_transform, one_tile;
    gboolean irregular; /* COD and the packets' own headers do not tell how the packets lie */

    const char *fault; /* why it is not whole */
    gsize resume;      /* then no other code-stream starts before this */
};

enum scan { SCAN_WHOLE, SCAN_INCOMPLETE, SCAN_DAMAGED };

/* The first place where a code-stream starts, or `size`. */
gsize stream_find(const guint8 *data, gsize size);

/* Follows the code-stream that starts at `data`. One of more than `limit` bytes counts as damaged,
 * as soon as a length says so. */
enum scan stream_scan(struct code_stream *stream, const guint8 *data, gsize size, gsize limit);

struct component stream_component(const struct code_stream *stream, guint index);

gboolean all_zeros(const guint8 *data, gsize size);
