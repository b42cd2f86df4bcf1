/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/recording_guard.h"

#include "gst/enc/enc_log.h"
#include "gst/shared/downstream.h"

/* Tells whether `caps` are the same as `begun`, but for HDR metadata and any further fields. */
static gboolean same_but_for_details(const GstCaps *caps, const GstCaps *begun) {
    g_autoptr(GstStructure) essence = gst_structure_copy(gst_caps_get_structure(begun, 0));
    gst_structure_remove_fields(essence, "mastering-display-info", "content-light-level", NULL);
    return gst_structure_is_subset(gst_caps_get_structure(caps, 0), essence);
}

static void warn_of_details(GstPad *pad, GstElement *recorder, const GstCaps *caps) {
    g_autofree char *text = gst_caps_to_string(caps);
    GST_ELEMENT_WARNING(GST_PAD_PARENT(pad), STREAM, FORMAT,
                        ("%s cannot take new caps in the middle of a file, so the input's new "
                         "details are not passed on",
                         GST_OBJECT_NAME(recorder)),
                        ("The caps would have become %s", text));
}

/* The result is true if the event is to be held back. The pad offers such an event again with each
 * later sticky event, and `is_new` is then false. */
static gboolean review_caps(GstPad *pad, GstEvent *event, gboolean is_new) {
    GstCaps *caps;
    gst_event_parse_caps(event, &caps);
    g_autoptr(GstPad) peer = gst_pad_get_peer(pad);
    g_autoptr(GstCaps) begun = peer ? gst_pad_get_current_caps(peer) : NULL;
    if (!begun || !same_but_for_details(caps, begun))
        return FALSE;
    g_autoptr(GstElement) recorder = downstream_find_recorder(pad);
    if (recorder && is_new && !gst_caps_is_equal(caps, begun))
        warn_of_details(pad, recorder, caps);
    return recorder != NULL;
}

/* The base class completes the caps as it sends them, so only a probe sees them whole. */
static GstPadProbeReturn hold_back_details(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct recording_guard *guard = data;
    GstEvent *event = info->data;
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
        return GST_PAD_PROBE_OK;
    const guint number = gst_event_get_seqnum(event);
    const gboolean hold =
        review_caps(pad, event, number != (guint)g_atomic_int_get(&guard->held_back));
    g_atomic_int_set(&guard->held_back, hold ? number : 0);
    return hold ? GST_PAD_PROBE_DROP : GST_PAD_PROBE_OK;
}

void recording_guard_begin(struct recording_guard *guard, GstPad *source_pad) {
    if (!guard->probe)
        guard->probe = gst_pad_add_probe(source_pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                                         hold_back_details, guard, NULL);
}

void recording_guard_end(struct recording_guard *guard, GstPad *source_pad) {
    if (guard->probe && !g_atomic_int_get(&guard->held_back)) {
        gst_pad_remove_probe(source_pad, guard->probe);
        guard->probe = 0;
    }
}
