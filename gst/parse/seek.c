/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/seek.h"

/* Every frame is a key unit. */
static gint64 snap_to_frame(gint64 time, GstSeekFlags flags, int frames, int seconds) {
    const guint64 nanoseconds = (guint64)seconds * GST_SECOND;
    /* A frame's time is rounded down, so it may be up to a nanosecond early. */
    const guint64 frame = gst_util_uint64_scale_ceil((guint64)time + 1, frames, nanoseconds) - 1;
    const gint64 before = (gint64)gst_util_uint64_scale(frame, nanoseconds, frames);
    const gint64 after = (gint64)gst_util_uint64_scale(frame + 1, nanoseconds, frames);
    const GstSeekFlags snap = flags & GST_SEEK_FLAG_SNAP_NEAREST;
    if (snap == GST_SEEK_FLAG_SNAP_AFTER && before < time)
        return after;
    if (snap == GST_SEEK_FLAG_SNAP_NEAREST && after - time < time - before)
        return after;
    return before;
}

GstEvent *seek_made_exact(GstBaseParse *parse, GstEvent *seek) {
    double rate;
    GstFormat format;
    GstSeekFlags flags;
    GstSeekType start_type, stop_type;
    gint64 start, stop;
    gst_event_parse_seek(seek, &rate, &format, &flags, &start_type, &start, &stop_type, &stop);
    if (!gst_base_parse_convert_default(parse, format, start, GST_FORMAT_TIME, &start) ||
        !gst_base_parse_convert_default(parse, format, stop, GST_FORMAT_TIME, &stop))
        return NULL;
    /* Playing backwards starts at the stop, and the end of the file has no known time. */
    if (rate < 0 && (stop_type != GST_SEEK_TYPE_SET || stop < 0))
        return NULL;

    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(GST_BASE_PARSE_SRC_PAD(parse));
    if (caps && start_type == GST_SEEK_TYPE_SET && start > 0) {
        int frames = 0, seconds = 1;
        gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
        if (frames <= 0)
            return NULL;
        if (flags & GST_SEEK_FLAG_KEY_UNIT)
            start = snap_to_frame(start, flags, frames, seconds);
        if (stop_type == GST_SEEK_TYPE_SET && stop >= 0)
            start = MIN(start, stop);
    }
    GstEvent *exact = gst_event_new_seek(rate, GST_FORMAT_TIME, flags | GST_SEEK_FLAG_ACCURATE,
                                         start_type, start, stop_type, stop);
    if (exact)
        gst_event_set_seqnum(exact, gst_event_get_seqnum(seek));
    return exact;
}
