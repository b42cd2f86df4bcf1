/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/element_helpers.h"

#define ALWAYS_POSTED 16
/* GstBaseParse and GByteArray count in 32 bits. */
#define LARGEST_LIMIT (1 << 30)

void warn_sparingly_in(GstDebugCategory *category, gpointer element, guint64 *count,
                       const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    GST_CAT_WARNING_OBJECT(category, element, "%s", text);

    *count += 1;
    const gboolean is_power_of_two = (*count & (*count - 1)) == 0;
    if (*count <= ALWAYS_POSTED || is_power_of_two)
        GST_ELEMENT_WARNING(element, STREAM, DECODE, ("%s", text),
                            ("Warning number %" G_GUINT64_FORMAT, *count));
}

GParamSpec *max_frame_size_spec(guint default_size) {
    return g_param_spec_uint(
        "max-frame-size", "Maximum frame size",
        "The most bytes to hold for one code-stream; a longer one is dropped", 1, LARGEST_LIMIT,
        default_size, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING);
}

GParamSpec *counter_spec(const char *name, const char *nick, const char *blurb) {
    return g_param_spec_uint64(name, nick, blurb, 0, G_MAXUINT64, 0,
                               G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
}

static void add_pad(GstElementClass *klass, const char *name, GstPadDirection direction,
                    const char *text) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(klass,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
}

void add_pads(GstElementClass *klass, const char *sink_caps, const char *src_caps) {
    add_pad(klass, "src", GST_PAD_SRC, src_caps);
    add_pad(klass, "sink", GST_PAD_SINK, sink_caps);
}

void tag_event_read_maximum_bitrate(GstEvent *event, guint *rate) {
    GstTagList *tags;
    gst_event_parse_tag(event, &tags);
    const GValue *tag = gst_tag_list_get_value_index(tags, GST_TAG_MAXIMUM_BITRATE, 0);
    g_auto(GValue) number = G_VALUE_INIT; /* A tag that is typed by hand is an int. */
    if (tag && gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_STREAM &&
        g_value_transform(tag, g_value_init(&number, G_TYPE_UINT)))
        *rate = g_value_get_uint(&number);
}

GstEvent *segment_event_in_time(GstEvent *event) {
    const GstSegment *given;
    gst_event_parse_segment(event, &given);
    if (given->format == GST_FORMAT_TIME)
        return event;
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    GstEvent *in_time = gst_event_new_segment(&segment);
    gst_event_set_seqnum(in_time, gst_event_get_seqnum(event));
    gst_event_unref(event);
    return in_time;
}

gboolean peer_seeks_bytes(GstPad *pad) {
    g_autoptr(GstQuery) query = gst_query_new_seeking(GST_FORMAT_BYTES);
    gboolean seekable = FALSE;
    if (gst_pad_peer_query(pad, query))
        gst_query_parse_seeking(query, NULL, &seekable, NULL, NULL);
    return seekable;
}

gboolean pad_pull_if_seekable(GstPad *pad, GstObject *element) {
    g_autoptr(GstQuery) query = gst_query_new_scheduling();
    const gboolean can_pull = gst_pad_peer_query(pad, query) &&
                              gst_query_has_scheduling_mode_with_flags(
                                  query, GST_PAD_MODE_PULL, GST_SCHEDULING_FLAG_SEEKABLE);
    return gst_pad_activate_mode(pad, can_pull ? GST_PAD_MODE_PULL : GST_PAD_MODE_PUSH, TRUE);
}

void caps_query_answer(GstQuery *query, GstCaps *possible) {
    GstCaps *filter;
    gst_query_parse_caps(query, &filter);
    g_autoptr(GstCaps) result =
        filter ? gst_caps_intersect_full(filter, possible, GST_CAPS_INTERSECT_FIRST)
               : gst_caps_ref(possible);
    gst_query_set_caps_result(query, result);
}
