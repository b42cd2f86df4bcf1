/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/presets.h"

#include "gst/enc/enc.h"

/* The default would also save `name` and `parent`. */
static char **get_property_names(GstPreset *preset) {
    g_autoptr(GstStructure) properties = element_properties(GST_CUDA_HTJ2K_ENC(preset));
    char **names = g_new0(char *, gst_structure_n_fields(properties) + 1);
    for (int i = 0; i < gst_structure_n_fields(properties); i++)
        names[i] = g_strdup(gst_structure_nth_field_name(properties, i));
    return names;
}

/* GStreamer escapes text twice as it saves, and undoes only one of those as it loads. A valid value
 * of `precincts` has no backslash of its own. */
static gboolean load_preset(GstPreset *preset, const char *name) {
    const GstPresetInterface *usual =
        g_type_interface_peek_parent(GST_PRESET_GET_INTERFACE(preset));
    g_object_freeze_notify(G_OBJECT(preset));
    const gboolean loaded = usual->load_preset(preset, name);
    g_autofree char *text = NULL;
    g_object_get(preset, "precincts", &text, NULL);
    if (loaded && text && strchr(text, '\\')) {
        g_autofree char *plain = g_strcompress(text);
        g_object_set(preset, "precincts", plain, NULL);
    }
    g_object_thaw_notify(G_OBJECT(preset));
    return loaded;
}

void presets_init(GstPresetInterface *interface) {
    interface->get_property_names = get_property_names;
    interface->load_preset = load_preset;
}
