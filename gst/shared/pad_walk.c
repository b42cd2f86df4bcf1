/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/pad_walk.h"

static void add_unless_known(const GValue *item, gpointer pads) {
    GstPad *pad = g_value_get_object(item);
    if (!g_ptr_array_find(pads, pad, NULL))
        g_ptr_array_add(pads, gst_object_ref(pad));
}

static void add_internal_links(GPtrArray *pads, GstPad *pad) {
    g_autoptr(GstIterator) links = gst_pad_iterate_internal_links(pad);
    while (links && gst_iterator_foreach(links, add_unless_known, pads) == GST_ITERATOR_RESYNC)
        gst_iterator_resync(links);
}

void pad_walk(GstPad *start, pad_visitor *visit, gpointer data) {
    g_autoptr(GPtrArray) pads = g_ptr_array_new_with_free_func(gst_object_unref);
    g_ptr_array_add(pads, gst_object_ref(start));
    for (guint i = 0; i < pads->len; i++) {
        g_autoptr(GstPad) peer = gst_pad_get_peer(pads->pdata[i]);
        if (peer && visit(peer, data))
            add_internal_links(pads, peer);
    }
}
