/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/downstream.h"

#include "gst/shared/pad_walk.h"

/* This looks for the first sink pad on the stream's way that passes a test. */
struct search {
    const char *type; /* It is the stream's media type. */
    gboolean (*passes)(GstPad *sink, GstPad *src);
    GstPad *found;
};

/* Beyond a decoder or a payloader the stream is of another kind, with caps of its own. The kind is
 * the part of the media type up to its slash. */
static gboolean carries_same_kind(GstPad *src, const char *our_type) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(src);
    if (!caps)
        return TRUE;
    const char *type = gst_structure_get_name(gst_caps_get_structure(caps, 0));
    return strncmp(type, our_type, strcspn(our_type, "/") + 1) == 0;
}

static gboolean visit(GstPad *sink, gpointer data) {
    struct search *search = data;
    g_autoptr(GstPad) src = gst_pad_get_peer(sink);
    if (search->found || !src || !carries_same_kind(src, search->type))
        return FALSE;
    if (search->passes(sink, src))
        search->found = gst_object_ref(sink);
    return TRUE;
}

static GstPad *find_sink_pad(GstPad *start, gboolean (*passes)(GstPad *sink, GstPad *src)) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(start);
    if (!caps)
        return NULL;
    struct search search = {gst_structure_get_name(gst_caps_get_structure(caps, 0)), passes, NULL};
    pad_walk(start, visit, &search);
    return search.found;
}

/* A transport stream and a multipart stream describe their content again as they go. Other muxers
 * describe it once. Of those, mj2mux refuses new caps, and mxfmux takes them and later aborts. */
static gboolean describes_stream_once(GstPad *sink, GstPad *src) {
    g_autoptr(GstElement) element = gst_pad_get_parent_element(sink);
    if (!element || GST_IS_BIN(element))
        return FALSE;
    const char *klass = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
    if (!klass || !strstr(klass, "Muxer"))
        return FALSE;
    GstPadTemplate *output = gst_element_get_pad_template(element, "src");
    g_autoptr(GstCaps) repeating = gst_caps_from_string("video/mpegts; multipart/x-mixed-replace");
    return !output || !gst_caps_can_intersect(GST_PAD_TEMPLATE_CAPS(output), repeating);
}

GstElement *downstream_find_recorder(GstPad *src) {
    /* What has just been linked, and has had no caps yet, can still begin its file with any. */
    g_autoptr(GstPad) peer = gst_pad_get_peer(src);
    if (!peer || !gst_pad_has_current_caps(peer))
        return NULL;
    g_autoptr(GstPad) sink = find_sink_pad(src, describes_stream_once);
    return sink ? gst_pad_get_parent_element(sink) : NULL;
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
    return find_sink_pad(src, has_refused);
}
