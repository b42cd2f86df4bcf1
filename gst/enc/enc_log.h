/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file that includes this header logs in the category "cudahtj2kenc". */
#pragma once

#include <gst/gst.h>

GstDebugCategory *enc_log_category(void);

#define GST_CAT_DEFAULT enc_log_category()
