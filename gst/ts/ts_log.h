/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The debug categories of the muxer and the demuxer, each named as its element is. */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(muxer_log);
GST_DEBUG_CATEGORY_EXTERN(demuxer_log);

/* Registers both categories. It may be called more than once. */
void ts_log_init(void);
