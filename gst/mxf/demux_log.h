/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The demuxer's files all log in one category. */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(mxf_demuxer_log);
#define GST_CAT_DEFAULT mxf_demuxer_log

void mxf_demuxer_log_init(void);
