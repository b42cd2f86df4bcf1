/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/demux_log.h"

GST_DEBUG_CATEGORY(mxf_demuxer_log);

void mxf_demuxer_log_init(void) {
    GST_DEBUG_CATEGORY_INIT(mxf_demuxer_log, "htj2kmxfdemux", 0, "JPEG 2000 MXF demuxer");
}
