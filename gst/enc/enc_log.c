/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/enc_log.h"

static gpointer register_category(gpointer unused) {
    GstDebugCategory *category = NULL;
    GST_DEBUG_CATEGORY_INIT(category, "cudahtj2kenc", 0, "HTJ2K and JPEG 2000 encoder");
    return category;
}

GstDebugCategory *enc_log_category(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, register_category, NULL);
}
