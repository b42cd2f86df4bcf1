/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/presets.h"

#include "gst/shared/preset_value.h"

/* A saved preset holds the element's own properties. The default would add `name` and `parent`. */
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

/* GstPreset has no call that gives a preset's lines. It keeps them, merged from all the files, on
 * the element's type, and any of its calls reads them in. */
static GKeyFile *merged_files(GstPreset *preset) {
    g_strfreev(gst_preset_get_preset_names(preset));
    return g_type_get_qdata(G_OBJECT_TYPE(preset),
                            g_quark_from_static_string("GstPreset::presets"));
}

/* Fails if the folder has a preset file of the type, but GStreamer silently passes over it. */
static gboolean check_file(const char *folder, const char *type, GError **error) {
    g_autofree char *path = g_strdup_printf("%s/%s.prs", folder, type);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return TRUE;
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, error)) {
        g_prefix_error(error, "%s must be a key file in UTF-8, with no byte-order mark: ", path);
        return FALSE;
    }
    g_autofree char *named = g_key_file_get_value(file, "_presets_", "element-name", NULL);
    if (g_strcmp0(named, type) == 0)
        return TRUE;
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
                "%s must have exactly \"element-name=%s\" under [_presets_], not \"%s\"", path,
                type, named ? named : "");
    return FALSE;
}

static void explain_absence(GstPreset *preset, const char *name, GError **error) {
    const char *type = G_OBJECT_TYPE_NAME(preset);
    g_autofree char *own =
        g_build_filename(g_get_user_data_dir(), "gstreamer-1.0", "presets", NULL);
    const char *application = gst_preset_get_app_dir();
    if (!check_file(own, type, error) || (application && !check_file(application, type, error)))
        return;
    const char *search_path = g_getenv("GST_PRESET_PATH");
    g_auto(GStrv) folders =
        g_strsplit(search_path ? search_path : "", G_SEARCHPATH_SEPARATOR_S, -1);
    for (char **folder = folders; *folder; folder++) {
        if (!check_file(*folder, type, error))
            return;
    }
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
                "there is no group [%s] in %s/%s.prs, or in the other preset files", name, own,
                type);
}

/* Adds the line's value to `values`, under its property's name. */
static gboolean read_line(GstStructure *values, GObjectClass *klass, const char *key,
                          const char *text, GError **error) {
    g_autofree char *name = preset_plain_name(key);
    GParamSpec *spec = g_object_class_find_property(klass, name);
    if (!spec || !(spec->flags & G_PARAM_WRITABLE) || spec->owner_type == GST_TYPE_OBJECT) {
        g_set_error(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
                    "in \"%s=%s\", %s is no property that a preset can set", key, text, key);
        return FALSE;
    }
    g_auto(GValue) value = G_VALUE_INIT;
    if (!preset_value_read(g_value_init(&value, spec->value_type), spec, text, error)) {
        g_prefix_error(error, "in \"%s=%s\", %s takes ", key, text, spec->name);
        return FALSE;
    }
    gst_structure_set_value(values, spec->name, &value);
    return TRUE;
}

static GstStructure *read_preset(GstPreset *preset, const char *name, GError **error) {
    GKeyFile *file = merged_files(preset);
    g_auto(GStrv) keys = file ? g_key_file_get_keys(file, name, NULL, NULL) : NULL;
    if (!keys) {
        explain_absence(preset, name, error);
        return NULL;
    }
    g_autoptr(GstStructure) values = gst_structure_new_empty("preset");
    for (char **key = keys; *key; key++) {
        if (g_str_has_prefix(*key, "_meta/"))
            continue;
        g_autofree char *text = g_key_file_get_value(file, name, *key, NULL);
        if (!read_line(values, G_OBJECT_GET_CLASS(preset), *key, text, error))
            return NULL;
    }
    return g_steal_pointer(&values);
}

/* Presets are often loaded before the element has a bus, or before anyone listens to it. So the
 * message also goes to GLib's log, which prints it by default. */
static void report_failure(GstPreset *preset, const char *name, const GError *error) {
    g_autofree char *raw =
        g_strdup_printf("The preset \"%s\" was not loaded: %s", name, error->message);
    char *message = g_utf8_make_valid(raw, -1);
    g_message("%s: %s", GST_OBJECT_NAME(preset), message);
    gst_element_message_full(GST_ELEMENT(preset), GST_MESSAGE_WARNING, GST_LIBRARY_ERROR,
                             GST_LIBRARY_ERROR_SETTINGS, message, NULL, __FILE__, GST_FUNCTION,
                             __LINE__);
}

static gboolean load_preset(GstPreset *preset, const char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GstStructure) values = read_preset(preset, name, &error);
    if (error) {
        report_failure(preset, name, error);
        return FALSE;
    }
    g_object_freeze_notify(G_OBJECT(preset));
    for (int i = 0; i < gst_structure_n_fields(values); i++) {
        const char *property = gst_structure_nth_field_name(values, i);
        g_object_set_property(G_OBJECT(preset), property,
                              gst_structure_get_value(values, property));
    }
    g_object_thaw_notify(G_OBJECT(preset));
    return TRUE;
}

void presets_init(GstPresetInterface *interface) {
    interface->get_property_names = get_property_names;
    interface->load_preset = load_preset;
}
