/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/presets.h"

#include "gst/shared/library.h"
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

static const GstPresetInterface *default_methods(GstPreset *preset) {
    return g_type_interface_peek_parent(GST_PRESET_GET_INTERFACE(preset));
}

/* Presets are often used before the element has a bus, or before anyone listens to it. */
static void report(GstPreset *preset, const char *outcome, const GError *error) {
    g_autofree char *text = g_strdup_printf("%s: %s", outcome, error->message);
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    post_loud_warning(GST_ELEMENT(preset), GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, valid);
}

/* GstPreset has no call that gives a preset's lines. Its first call merges all the files, and keeps
 * the result on the element's type. Until then this returns NULL. */
static GKeyFile *merged_files(GstPreset *preset) {
    return g_type_get_qdata(G_OBJECT_TYPE(preset),
                            g_quark_from_static_string("GstPreset::presets"));
}

#define HEADER "_presets_"

/* A check fails with the reason why GStreamer cannot use the file at `path`, which exists. */
typedef gboolean file_check(const char *path, const char *type, GError **error);

/* GStreamer silently passes over a file that fails this. */
static gboolean check_readable(const char *path, const char *type, GError **error) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, error)) {
        g_prefix_error(error, "%s must be a key file in UTF-8, with no byte-order mark: ", path);
        return FALSE;
    }
    g_autofree char *named = g_key_file_get_value(file, HEADER, "element-name", NULL);
    if (g_strcmp0(named, type) == 0)
        return TRUE;
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
                "%s must have exactly \"element-name=%s\" under [" HEADER "], not \"%s\"", path,
                type, named ? named : "");
    return FALSE;
}

/* GStreamer crashes on a file that fails this. */
static gboolean check_version(const char *path, const char *type, GError **error) {
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!check_readable(path, type, NULL) ||
        !g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, NULL) ||
        g_key_file_has_key(file, HEADER, "version", NULL))
        return TRUE;
    g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_READ,
                "%s needs a line such as \"version=1.22.0\" under [" HEADER "]", path);
    return FALSE;
}

/* Checks the files that people edit: the user's, the application's, and those on the search path.
 */
static gboolean check_files(GstPreset *preset, file_check *check, GError **error) {
    g_autofree char *own =
        g_build_filename(g_get_user_data_dir(), "gstreamer-1.0", "presets", NULL);
    const char *search_path = g_getenv("GST_PRESET_PATH");
    g_auto(GStrv) searched =
        g_strsplit(search_path ? search_path : "", G_SEARCHPATH_SEPARATOR_S, -1);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_ptr_array_add(folders, own);
    if (gst_preset_get_app_dir())
        g_ptr_array_add(folders, (gpointer)gst_preset_get_app_dir());
    for (char **folder = searched; *folder; folder++)
        g_ptr_array_add(folders, *folder);

    const char *type = G_OBJECT_TYPE_NAME(preset);
    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = g_strdup_printf("%s/%s.prs", (const char *)folders->pdata[i], type);
        if (g_file_test(path, G_FILE_TEST_EXISTS) && !check(path, type, error))
            return FALSE;
    }
    return TRUE;
}

/* Has GStreamer read the files, unless it did so before or would crash. */
static gboolean read_files(GstPreset *preset, GError **error) {
    if (merged_files(preset))
        return TRUE;
    if (!check_files(preset, check_version, error))
        return FALSE;
    g_strfreev(default_methods(preset)->get_preset_names(preset));
    return TRUE;
}

static gboolean read_files_or_report(GstPreset *preset) {
    g_autoptr(GError) error = NULL;
    read_files(preset, &error);
    if (error)
        report(preset, "Presets cannot be used", error);
    return !error;
}

static char **get_preset_names(GstPreset *preset) {
    return read_files_or_report(preset) ? default_methods(preset)->get_preset_names(preset) : NULL;
}

static gboolean save_preset(GstPreset *preset, const char *name) {
    return read_files_or_report(preset) && default_methods(preset)->save_preset(preset, name);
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
    if (!read_files(preset, error))
        return NULL;
    GKeyFile *file = merged_files(preset);
    g_auto(GStrv) keys = file ? g_key_file_get_keys(file, name, NULL, NULL) : NULL;
    if (!keys) {
        if (check_files(preset, check_readable, error))
            g_set_error(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NOT_FOUND,
                        "no file %s.prs has a group [%s]", G_OBJECT_TYPE_NAME(preset), name);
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

static gboolean load_preset(GstPreset *preset, const char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GstStructure) values = read_preset(preset, name, &error);
    if (error) {
        g_autofree char *outcome = g_strdup_printf("The preset \"%s\" was not loaded", name);
        report(preset, outcome, error);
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
    interface->get_preset_names = get_preset_names;
    interface->load_preset = load_preset;
    interface->save_preset = save_preset;
}
