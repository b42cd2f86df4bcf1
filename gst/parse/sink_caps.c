/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/sink_caps.h"

static GstCaps *types_with_fields_of(const GstCaps *downstream) {
    g_autoptr(GstCaps) types = gst_caps_from_string(SINK_CAPS);
    if (gst_caps_is_any(downstream))
        return gst_caps_ref(types);
    GstCaps *caps = gst_caps_new_empty();
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        g_autoptr(GstStructure) wanted = gst_structure_copy(gst_caps_get_structure(downstream, i));
        if (gst_structure_has_name(wanted, TYPE_JPH) || gst_structure_has_name(wanted, TYPE_JP2) ||
            !strstr(SINK_CAPS, gst_structure_get_name(wanted)))
            continue;
        /* The parser sets these itself, or corrects them. */
        gst_structure_remove_fields(wanted, "alignment", "parsed", "colorspace", "colorimetry",
                                    NULL);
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
            for (int n = both ? gst_structure_n_fields(both) : 0; n--;) {
                const char *name = gst_structure_nth_field_name(both, n);
                if (!gst_structure_has_field(offer, name))
                    gst_structure_remove_field(both, name);
            }
            if (both)
                caps = gst_caps_merge_structure(caps, both);
        }
    }
    return caps;
}
