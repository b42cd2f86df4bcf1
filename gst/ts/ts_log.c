/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/ts_log.h"

GST_DEBUG_CATEGORY(muxer_log);
GST_DEBUG_CATEGORY(demuxer_log);

void ts_log_init(void) {
    GST_DEBUG_CATEGORY_INIT(muxer_log, "htj2ktsmux", 0, "JPEG 2000 transport stream muxer");
    GST_DEBUG_CATEGORY_INIT(demuxer_log, "htj2ktsdemux", 0, "JPEG 2000 transport stream demuxer");
}
