/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/autoplugging.h"

#define SIGNAL "autoplug-select"

/* This is GstAutoplugSelectResult, which is in no installed header. */
enum selection { SELECTION_TRY, SELECTION_EXPOSE, SELECTION_SKIP };

static enum selection select_factory(GstElement *bin, GstPad *pad, GstCaps *caps,
                                     GstElementFactory *factory, GstElement *parser) {
    const gboolean is_parsed = gst_caps_get_size(caps) > 0 &&
                               gst_structure_has_field(gst_caps_get_structure(caps, 0), "parsed");
    if (is_parsed && g_str_equal(GST_OBJECT_NAME(factory), "jpeg2000parse"))
        return SELECTION_SKIP;
    return SELECTION_TRY;
}

void autoplugging_enter(GstElement *parser) {
    g_autoptr(GstObject) bin = gst_element_get_parent(parser);
    if (bin && g_signal_lookup(SIGNAL, G_OBJECT_TYPE(bin)))
        g_signal_connect_object(bin, SIGNAL, G_CALLBACK(select_factory), parser, 0);
}

void autoplugging_leave(GstElement *parser) {
    g_autoptr(GstObject) bin = gst_element_get_parent(parser);
    if (bin)
        g_signal_handlers_disconnect_by_func(bin, select_factory, parser);
}
