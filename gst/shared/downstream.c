/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/downstream.h"

/* Beyond a decoder or a payloader the stream is of another kind, with caps of its own. */
static gboolean carries_same_kind(GstPad *pad, const GstCaps *ours) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (!caps)
        return TRUE;
    const char *our_type = gst_structure_get_name(gst_caps_get_structure(ours, 0));
    const char *type = gst_structure_get_name(gst_caps_get_structure(caps, 0));
    return strncmp(type, our_type, strcspn(our_type, "/") + 1) == 0;
}

static void add_next_pads(GPtrArray *pads, GstPad *sink, const GstCaps *ours) {
    GstIterator *links = gst_pad_iterate_internal_links(sink);
    if (!links)
        return;
    g_auto(GValue) item = G_VALUE_INIT;
    for (;;) {
        const GstIteratorResult result = gst_iterator_next(links, &item);
        if (result == GST_ITERATOR_RESYNC) {
            gst_iterator_resync(links);
            continue;
        }
        if (result != GST_ITERATOR_OK)
            break;
        GstPad *pad = g_value_get_object(&item);
        if (!g_ptr_array_find(pads, pad, NULL) && carries_same_kind(pad, ours))
            g_ptr_array_add(pads, gst_object_ref(pad));
    }
    gst_iterator_free(links);
}

/* Lists `src` and the source pads that its stream goes on through, also in bins and branches. */
static GPtrArray *pads_on_the_way(GstPad *src) {
    GPtrArray *pads = g_ptr_array_new_with_free_func(gst_object_unref);
    g_autoptr(GstCaps) ours = gst_pad_get_current_caps(src);
    if (ours)
        g_ptr_array_add(pads, gst_object_ref(src));
    for (guint i = 0; i < pads->len; i++) {
        g_autoptr(GstPad) sink = gst_pad_get_peer(pads->pdata[i]);
        if (sink)
            add_next_pads(pads, sink, ours);
    }
    return pads;
}

/* A transport stream and a multipart stream describe their content again as they go. Other muxers
 * describe it once. Of those, mj2mux refuses new caps, and mxfmux takes them and later aborts. */
static gboolean describes_stream_once(GstElement *element) {
    const char *klass = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
    if (GST_IS_BIN(element) || !klass || !strstr(klass, "Muxer"))
        return FALSE;
    GstPadTemplate *output = gst_element_get_pad_template(element, "src");
    g_autoptr(GstCaps) repeating = gst_caps_from_string("video/mpegts; multipart/x-mixed-replace");
    return !output || !gst_caps_can_intersect(GST_PAD_TEMPLATE_CAPS(output), repeating);
}

GstElement *downstream_find_recorder(GstPad *src) {
    g_autoptr(GstPad) peer = gst_pad_get_peer(src);
    if (!peer || !gst_pad_has_current_caps(peer))
        return NULL;
    g_autoptr(GPtrArray) pads = pads_on_the_way(src);
    for (guint i = 0; i < pads->len; i++) {
        g_autoptr(GstPad) sink = gst_pad_get_peer(pads->pdata[i]);
        g_autoptr(GstElement) element = sink ? gst_pad_get_parent_element(sink) : NULL;
        if (element && describes_stream_once(element))
            return g_steal_pointer(&element);
    }
    return NULL;
}

/* A pad keeps a sticky event pending if its peer refuses it, but not while the peer handles it. */
static gboolean has_refused(GstPad *sink, GstPad *src) {
    GST_OBJECT_LOCK(src);
    const gboolean pending = GST_PAD_HAS_PENDING_EVENTS(src);
    GST_OBJECT_UNLOCK(src);
    g_autoptr(GstCaps) sent = gst_pad_get_current_caps(src);
    g_autoptr(GstCaps) taken = gst_pad_get_current_caps(sink);
    return pending && sent && taken && !gst_caps_is_equal(sent, taken);
}

GstPad *downstream_find_refusal(GstPad *src) {
    g_autoptr(GPtrArray) pads = pads_on_the_way(src);
    for (guint i = 0; i < pads->len; i++) {
        g_autoptr(GstPad) sink = gst_pad_get_peer(pads->pdata[i]);
        if (sink && has_refused(sink, pads->pdata[i]))
            return g_steal_pointer(&sink);
    }
    return NULL;
}
