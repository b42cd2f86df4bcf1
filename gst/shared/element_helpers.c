/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/element_helpers.h"

#define ALWAYS_POSTED 16
/* GstBaseParse and GByteArray count in 32 bits. */
#define LARGEST_LIMIT (1 << 30)

void warn_sparingly(gpointer element, guint64 *count, const char *format, ...) {
    ++*count;
    if (*count > ALWAYS_POSTED && *count & (*count - 1))
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    GST_ELEMENT_WARNING(element, STREAM, DECODE, ("%s", text),
                        ("Warning number %" G_GUINT64_FORMAT, *count));
}

GParamSpec *max_frame_size_spec(guint usual) {
    return g_param_spec_uint(
        "max-frame-size", "Maximum frame size",
        "The most bytes to hold for one code-stream; a longer one is dropped", 1, LARGEST_LIMIT,
        usual, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING);
}

GParamSpec *counter_spec(const char *name, const char *nick, const char *blurb) {
    return g_param_spec_uint64(name, nick, blurb, 0, G_MAXUINT64, 0,
                               G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
}

void add_pads(GstElementClass *klass, const char *sink_caps, const char *src_caps) {
    for (int sink = 0; sink < 2; sink++) {
        g_autoptr(GstCaps) caps = gst_caps_from_string(sink ? sink_caps : src_caps);
        GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
        gst_element_class_add_pad_template(
            klass, gst_pad_template_new(sink ? "sink" : "src", sink ? GST_PAD_SINK : GST_PAD_SRC,
                                        GST_PAD_ALWAYS, caps));
    }
}
