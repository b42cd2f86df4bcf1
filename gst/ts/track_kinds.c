/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/track_kinds.h"

#include "gst/ts/coded_sound.h"
#include "gst/ts/st2038.h"
#include "gst/ts/st302.h"

enum track_kind track_kind_of(const struct track_entry *entry) {
    if (entry->stream_type == STREAM_JPEG_2000)
        return TRACK_VIDEO;
    if (st302_is_track(entry))
        return TRACK_PCM;
    if (st2038_is_track(entry))
        return TRACK_ANCILLARY;
    g_autoptr(GstCaps) caps = coded_sound_caps(entry);
    return caps ? TRACK_CODED_SOUND : TRACK_UNKNOWN;
}
