/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/sink_caps.h"

static gboolean is_output_type(const GstStructure *structure) {
    return gst_structure_has_name(structure, TYPE_HTJ2K) ||
           gst_structure_has_name(structure, TYPE_JPC) ||
           gst_structure_has_name(structure, TYPE_J2C) || video_is_for_movie(structure);
}

static GstCaps *types_with_fields_of(const GstCaps *downstream) {
    g_autoptr(GstCaps) types = gst_caps_from_string(SINK_CAPS);
    if (gst_caps_is_any(downstream))
        return gst_caps_ref(types);
    GstCaps *caps = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        g_autoptr(GstStructure) wanted = gst_structure_copy(gst_caps_get_structure(downstream, i));
        if (!is_output_type(wanted))
            continue;
        /* The parser sets these itself, or corrects them. */
        gst_structure_remove_fields(wanted, "alignment", "parsed", "format", "colorspace",
                                    "colorimetry", NULL);
        for (guint t = 0; t < gst_caps_get_size(types); t++) {
            const GstStructure *type = gst_caps_get_structure(types, t);
            gst_structure_set_name(wanted, gst_structure_get_name(type));
            GstStructure *both = gst_structure_intersect(wanted, type);
            if (both)
                caps = gst_caps_merge_structure(caps, both);
        }
    }
    return caps;
}

static void keep_only_fields_of(GstStructure *structure, const GstStructure *model) {
    for (int i = gst_structure_n_fields(structure) - 1; i >= 0; i--) {
        const char *name = gst_structure_nth_field_name(structure, i);
        if (!gst_structure_has_field(model, name))
            gst_structure_remove_field(structure, name);
    }
}

/* A caps filter on a byte stream needs a fixed answer, and the header will settle whatever the
 * filter does not name; so its structures only get narrower, and gain no fields. */
GstCaps *sink_caps_for(const GstCaps *downstream, const GstCaps *filter) {
    g_autoptr(GstCaps) possible = types_with_fields_of(downstream);
    if (!filter || gst_caps_is_any(filter))
        return gst_caps_ref(possible);
    GstCaps *caps = gst_caps_new_empty();
    for (guint f = 0; f < gst_caps_get_size(filter); f++) {
        const GstStructure *offer = gst_caps_get_structure(filter, f);
        for (guint i = 0; i < gst_caps_get_size(possible); i++) {
            GstStructure *both =
                gst_structure_intersect(offer, gst_caps_get_structure(possible, i));
            if (!both)
                continue;
            keep_only_fields_of(both, offer);
            caps = gst_caps_merge_structure(caps, both);
        }
    }
    return caps;
}
