/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/waiting.h"

#include "common/syntax/segments.h"

/* So many false EOCs in one picture are worth a look. */
#define MAX_EARLY_LOOKS 16

void waiting_start(struct waiting *waiting, gsize size, gsize enough) {
    waiting->active = TRUE;
    gst_base_parse_set_min_frame_size(waiting->parse, MAX(MIN(2 * size, enough), size + 1));
}

void waiting_stop(struct waiting *waiting) {
    waiting->active = FALSE;
    waiting->early_looks = 0;
    gst_base_parse_set_min_frame_size(waiting->parse, 1);
}

static void watch_for_eoc(struct waiting *waiting, GstBuffer *buffer) {
    static const guint8 eoc[MARKER_SIZE] = {MARKER_EOC >> 8, MARKER_EOC & 0xFF};
    GstMapInfo map;
    if (!gst_buffer_get_size(buffer) || !gst_buffer_map(buffer, &map, GST_MAP_READ))
        return;
    if (waiting->active && waiting->early_looks < MAX_EARLY_LOOKS) {
        const gboolean completes_eoc = waiting->ended_with_ff && map.data[0] == eoc[1];
        if (completes_eoc || memmem(map.data, map.size, eoc, sizeof eoc)) {
            waiting->early_looks++;
            gst_base_parse_set_min_frame_size(waiting->parse, 1);
        }
    }
    waiting->ended_with_ff = map.data[map.size - 1] == eoc[0];
    gst_buffer_unmap(buffer, &map);
}

/* An element that cuts up a buffer copies its DISCONT to every chunk, and each would end the wait
 * and with it the picture. Such a chunk has no timestamp of its own. */
static gboolean has_copied_discont(const struct waiting *waiting, const GstBuffer *buffer) {
    const gboolean own_time =
        GST_BUFFER_PTS_IS_VALID(buffer) && GST_BUFFER_PTS(buffer) != waiting->pts;
    return GST_BUFFER_IS_DISCONT(buffer) && waiting->was_discont && waiting->active && !own_time;
}

GstBuffer *waiting_see_input(struct waiting *waiting, GstBuffer *buffer) {
    const gboolean copied_discont = has_copied_discont(waiting, buffer);
    waiting->was_discont = GST_BUFFER_IS_DISCONT(buffer);
    waiting->pts = GST_BUFFER_PTS(buffer);
    if (copied_discont) {
        buffer = gst_buffer_make_writable(buffer);
        GST_BUFFER_FLAG_UNSET(buffer, GST_BUFFER_FLAG_DISCONT);
    }
    watch_for_eoc(waiting, buffer);
    return buffer;
}
