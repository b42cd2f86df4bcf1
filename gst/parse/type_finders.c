/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/type_finders.h"

#include "common/syntax/boxes.h"
#include "gst/shared/names.h"

static void find_code_stream(GstTypeFind *find, gpointer unused) {
    const guint8 *data = gst_type_find_peek(find, 0, START_SIZE);
    if (!data || stream_find(data, START_SIZE) != 0)
        return;
    /* CAP, which says HT, comes straight after SOC and SIZ. */
    enum { CAP_SIZE = 10 };
    const guint size = 2 * MARKER_SIZE + big_16(data + 2 * MARKER_SIZE) + CAP_SIZE;
    struct code_stream stream;
    data = gst_type_find_peek(find, 0, size);
    if (data && stream_scan(&stream, data, size, G_MAXSIZE) == SCAN_INCOMPLETE && stream.ht)
        gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_MAXIMUM, TYPE_HTJ2K);
}

static void find_file(GstTypeFind *find, gpointer unused) {
    const guint8 *data = gst_type_find_peek(find, 0, FILE_BRAND_END);
    if (data && file_is_jph(data, FILE_BRAND_END))
        gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_MAXIMUM, TYPE_JPH);
}

static gboolean register_finder(GstPlugin *plugin, const char *type, GstTypeFindFunction function,
                                const char *extensions) {
    g_autoptr(GstCaps) caps = gst_caps_new_empty_simple(type);
    return gst_type_find_register(plugin, type, GST_RANK_PRIMARY, function, extensions, caps, NULL,
                                  NULL);
}

gboolean type_finders_register(GstPlugin *plugin) {
    return register_finder(plugin, TYPE_HTJ2K, find_code_stream, "jhc") &&
           register_finder(plugin, TYPE_JPH, find_file, "jph");
}
