/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/stream_caps.h"

/* mpegtsmux insists on a colorimetry. This sets the one that a decoder would assume. */
static void assume_colorimetry(GstStructure *video) {
    /* GStreamer looks only at the height, and at none above this. */
    enum { UHD_HEIGHT = 2160 };
    GstVideoFormat format = GST_VIDEO_FORMAT_GRAY8;
    if (field_is(video, "colorspace", "sYUV"))
        format = GST_VIDEO_FORMAT_Y444;
    else if (field_is(video, "colorspace", "sRGB"))
        format = GST_VIDEO_FORMAT_RGB;
    int height = 1;
    gst_structure_get_int(video, "height", &height);
    GstVideoInfo info;
    gst_video_info_set_format(&info, format, 1, MIN(height, UHD_HEIGHT));
    video_set_colorimetry(video, &info.colorimetry);
}

/* Gives NULL if `wanted` cannot be true of the description. */
static GstStructure *agree(const GstStructure *description, const GstStructure *wanted) {
    const gboolean type_matters = gst_structure_has_name(wanted, TYPE_HTJ2K) ||
                                  video_is_file(wanted) || video_is_file(description);
    if (type_matters && !gst_structure_has_name(description, gst_structure_get_name(wanted)))
        return NULL;
    /* Those muxers would take each field for a frame. */
    if (video_is_for_movie(wanted) && video_has_fields(description))
        return NULL;
    /* A sampling that has no name must not get the first one from a list. */
    const GValue *sampling = gst_structure_get_value(wanted, "sampling");
    if (sampling && !gst_value_is_fixed(sampling) &&
        !gst_structure_has_field(description, "sampling"))
        return NULL;
    g_autoptr(GstStructure) offer = gst_structure_copy(description);
    gst_structure_set_name(offer, gst_structure_get_name(wanted));
    return gst_structure_intersect(offer, wanted);
}

/* Gives NULL if downstream takes nothing that is true of the description. */
static GstCaps *choose_caps(const GstStructure *description, const GstCaps *downstream) {
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        GstStructure *both = agree(description, gst_caps_get_structure(downstream, i));
        if (!both)
            continue;
        if (gst_structure_has_field(both, "framerate"))
            gst_structure_fixate_field_nearest_fraction(both, "framerate", ASSUMED_FRAME_RATE, 1);
        if (gst_structure_has_name(both, TYPE_JPC) && gst_structure_has_field(both, "colorspace") &&
            !gst_structure_has_field(both, "colorimetry"))
            assume_colorimetry(both);
        return gst_caps_fixate(gst_caps_new_full(both, NULL));
    }
    return NULL;
}

static GstCaps *downstream_caps(GstPad *pad, const char *usual_type) {
    g_autoptr(GstCaps) peer = gst_pad_peer_query_caps(pad, NULL);
    g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(pad);
    if (gst_caps_is_any(peer) && usual_type) {
        gst_caps_take(&peer, gst_caps_new_empty_simple(usual_type));
        gst_caps_append(peer, gst_caps_copy(ours));
    }
    return gst_caps_intersect_full(peer, ours, GST_CAPS_INTERSECT_FIRST);
}

/* Gives the reason for a refusal if the caps do not show it, or else "". */
static const char *hidden_reason(const GstStructure *description, const GstCaps *downstream) {
    if (video_has_fields(description) && !gst_caps_is_empty(downstream) &&
        video_is_for_movie(gst_caps_get_structure(downstream, 0)))
        return "MOV and MP4 cannot hold separate fields, so decode them and code them again. ";
    return "";
}

GstFlowReturn stream_negotiate(GstPad *pad, const GstStructure *description, const char *usual_type,
                               GstStructure **last) {
    if (!gst_pad_check_reconfigure(pad) && *last && gst_structure_is_equal(*last, description))
        return GST_FLOW_OK;
    gst_clear_structure(last);
    g_autoptr(GstCaps) downstream = downstream_caps(pad, usual_type);
    g_autoptr(GstCaps) caps = choose_caps(description, downstream);
    if (caps && gst_pad_set_caps(pad, caps)) {
        *last = gst_structure_copy(description);
        return GST_FLOW_OK;
    }
    if (GST_PAD_IS_FLUSHING(pad))
        return GST_FLOW_FLUSHING;
    g_autofree char *ours = gst_structure_to_string(description);
    g_autofree char *theirs = gst_caps_to_string(downstream);
    GST_ELEMENT_ERROR(
        GST_PAD_PARENT(pad), CORE, NEGOTIATION,
        ("%sDownstream does not take this %s code-stream: %s",
         hidden_reason(description, downstream),
         gst_structure_has_name(description, TYPE_HTJ2K) ? "HTJ2K" : "classic (not HT)", ours),
        ("Downstream takes %s", theirs));
    return GST_FLOW_NOT_NEGOTIATED;
}
