/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/presets.h"

/* The default would also save `name` and `parent`. */
static char **get_property_names(GstPreset *preset) {
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(preset), &count);
    GPtrArray *names = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        if (specs[i]->owner_type == G_OBJECT_TYPE(preset) && (specs[i]->flags & G_PARAM_WRITABLE))
            g_ptr_array_add(names, g_strdup(specs[i]->name));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, FALSE);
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
