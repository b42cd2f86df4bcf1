/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file that includes this header logs in the category "cudahtj2kdec". */
#pragma once

#include <gst/gst.h>

GstDebugCategory *dec_log_category(void);

#define GST_CAT_DEFAULT dec_log_category()
