/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The debug categories of the payloader and the depayloader, each named as its element is. */
#pragma once

#include <gst/gst.h>

GST_DEBUG_CATEGORY_EXTERN(payloader_log);
GST_DEBUG_CATEGORY_EXTERN(depayloader_log);

/* Registers both categories. It may be called more than once. */
void rtp_log_init(void);
