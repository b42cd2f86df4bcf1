/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/dec_log.h"

static gpointer register_category(gpointer unused) {
    GstDebugCategory *category = NULL;
    GST_DEBUG_CATEGORY_INIT(category, "cudahtj2kdec", 0, "HTJ2K decoder");
    return category;
}

GstDebugCategory *dec_log_category(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, register_category, NULL);
}
