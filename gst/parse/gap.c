/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/gap.h"

#include "common/syntax/scan.h"

/* Writers pad with any number of zeros, with 0xFF up to a sector's end, or with whatever was in
 * their memory up to a word's end. */
#define FILL 0xFF
#define MOST_FILL_BYTES 4096
#define MOST_STRAY_BYTES 7

static gboolean is_marker_end(const struct gap *gap, const guint8 *data, gsize at,
                              enum marker marker) {
    const guint before = at ? data[at - 1] : gap->last_byte;
    return (before << 8 | data[at]) == marker;
}

static void judge_padding(struct gap *gap, const guint8 *data, gsize size) {
    for (gsize at = 0; at < size && !gap->damaged; at++) {
        if (data[at] == FILL)
            gap->fill_bytes++;
        else if (data[at])
            gap->stray_bytes++;
        gap->damaged = gap->fill_bytes > MOST_FILL_BYTES || gap->stray_bytes > MOST_STRAY_BYTES ||
                       is_marker_end(gap, data, at, MARKER_SOC);
    }
}

static void follow_end(struct gap *gap, const guint8 *data, gsize size) {
    gsize end = size;
    while (end && (data[end - 1] == 0 || data[end - 1] == FILL))
        end--;
    if (end)
        gap->ends_with_eoc = is_marker_end(gap, data, end - 1, MARKER_EOC);
}

void gap_add(struct gap *gap, const guint8 *data, gsize size) {
    g_assert(size > 0);
    if (!all_zeros(data, size)) {
        judge_padding(gap, data, size);
        follow_end(gap, data, size);
    }
    gap->last_byte = data[size - 1];
}

gboolean gap_was_picture(const struct gap *gap, gboolean file_follows) {
    if (!gap->damaged || gap->picture_counted)
        return FALSE;
    return gap->ends_with_eoc || (gap->file_started && file_follows);
}
