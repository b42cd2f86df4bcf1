/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/neighbours.h"

#include "gst/shared/describe.h"
#include "gst/shared/pad_walk.h"

static gboolean note_source(GstPad *pad, gpointer found) {
    g_autoptr(GstIterator) links = gst_pad_iterate_internal_links(pad);
    g_auto(GValue) link = G_VALUE_INIT;
    const gboolean has_input = links && gst_iterator_next(links, &link) != GST_ITERATOR_DONE;
    if (has_input && !gst_pad_has_current_caps(pad))
        return TRUE;
    *(gboolean *)found = TRUE;
    return FALSE;
}

gboolean neighbours_have_source(GstPad *sink_pad) {
    gboolean found = FALSE;
    pad_walk(sink_pad, note_source, &found);
    return found;
}

/* A source pad has its new caps before it pushes them, so a converter's input is known here while
 * the converter is still choosing its output. */
static gboolean note_format(GstPad *pad, gpointer formats) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    if (!caps)
        return TRUE;
    GstVideoInfo info;
    if (!gst_structure_has_name(gst_caps_get_structure(caps, 0), "video/x-raw") ||
        !gst_video_info_from_caps(&info, caps))
        return FALSE;
    g_array_append_val(formats, info.finfo->format);
    return TRUE;
}

GArray *neighbours_upstream_formats(GstPad *sink_pad) {
    GArray *formats = g_array_new(FALSE, FALSE, sizeof(GstVideoFormat));
    pad_walk(sink_pad, note_format, formats);
    return formats;
}

gboolean neighbours_filter_takes(GstPad *sink_pad, const GstVideoFormatInfo *format) {
    g_autoptr(GstPad) peer = gst_pad_get_peer(sink_pad);
    g_autoptr(GstElement) element = peer ? gst_pad_get_parent_element(peer) : NULL;
    if (!element || !GST_IS_BASE_TRANSFORM(element))
        return FALSE;
    g_autoptr(GArray) inputs = neighbours_upstream_formats(GST_BASE_TRANSFORM_SINK_PAD(element));
    return inputs->len > 0 && g_array_index(inputs, GstVideoFormat, 0) == format->format;
}

static gboolean has_class(GstElement *element, const char *word) {
    const char *classes = gst_element_get_metadata(element, GST_ELEMENT_METADATA_KLASS);
    return classes && strstr(classes, word);
}

/* A pad that takes anything, as gdppay's does, carries the caps along and so misses nothing. */
static gboolean ignores_interlacing(GstPad *pad) {
    g_autoptr(GstCaps) caps = gst_pad_get_pad_template_caps(pad);
    gboolean names_jpeg_2000 = FALSE;
    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
        const GstStructure *structure = gst_caps_get_structure(caps, i);
        if (!gst_structure_has_name(structure, TYPE_JPC) &&
            !gst_structure_has_name(structure, TYPE_J2C) && !video_is_for_movie(structure))
            continue;
        if (gst_structure_has_field(structure, "interlace-mode"))
            return FALSE;
        names_jpeg_2000 = TRUE;
    }
    return names_jpeg_2000;
}

/* The walk ends at a capssetter, with which the application has said what the buffers are. */
static gboolean check_carrier(GstPad *pad, gpointer mistaken) {
    g_autoptr(GstElement) element = gst_pad_get_parent_element(pad);
    if (!element || GST_IS_BIN(element))
        return TRUE;
    if (has_class(element, "Muxer") || has_class(element, "Payloader")) {
        *(gboolean *)mistaken |= ignores_interlacing(pad);
        return FALSE;
    }
    return !has_class(element, "Decoder") &&
           !g_str_equal(G_OBJECT_TYPE_NAME(element), "GstCapsSetter");
}

gboolean neighbours_mistake_fields(GstPad *source_pad) {
    gboolean mistaken = FALSE;
    pad_walk(source_pad, check_carrier, &mistaken);
    return mistaken;
}
