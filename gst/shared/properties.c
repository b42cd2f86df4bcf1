/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/properties.h"

static gboolean is_property(const struct property_table *table, const htj2k_option_info *option) {
    return !g_strv_contains(table->hidden, option->name);
}

/* The option "tile-parts" gets a type whose name ends in "TileParts". */
static char *type_name(const struct property_table *table, const htj2k_option_info *option) {
    GString *name = g_string_new(table->type_prefix);
    g_auto(GStrv) words = g_strsplit(option->name, "-", 0);
    for (char **word = words; *word; word++)
        g_string_append_printf(name, "%c%s", g_ascii_toupper(**word), *word + 1);
    return g_string_free(name, FALSE);
}

/* Like every static type, the result is never freed. */
static GType register_type(const struct property_table *table, const htj2k_option_info *option) {
    g_autofree char *name = type_name(table, option);
    guint count = 0;
    while (option->choices[count].name)
        count++;
    GType type;
    if (option->type == HTJ2K_OPTION_FLAGS) {
        /* GStreamer writes flags into presets by their names, so those must be the lasting ones
         * too. */
        GFlagsValue *values = g_new0(GFlagsValue, count + 2);
        values[0] = (GFlagsValue){0, "none", "none"};
        for (guint i = 0; i < count; i++)
            values[i + 1] =
                (GFlagsValue){1U << i, option->choices[i].name, option->choices[i].name};
        type = g_flags_register_static(name, values); // NOLINT(*.Malloc): the type keeps them
    } else {
        GEnumValue *values = g_new0(GEnumValue, count + 1);
        for (guint i = 0; i < count; i++)
            values[i] = (GEnumValue){(int)i, option->choices[i].help, option->choices[i].name};
        type = g_enum_register_static(name, values); // NOLINT(*.Malloc): the type keeps them
    }
    gst_type_mark_as_plugin_api(type, 0);
    return type;
}

static GParamSpec *spec_for(const struct property_table *table, const htj2k_option_info *option) {
    const char *name = option->name, *help = option->help;
    const GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
        (option->scope == HTJ2K_SCOPE_DEVICE ? GST_PARAM_MUTABLE_READY : GST_PARAM_MUTABLE_PLAYING);
    int maximum = (int)option->maximum;
    if (g_str_equal(name, "async-depth"))
        maximum /= table->jobs_per_frame;
    switch (option->type) {
    case HTJ2K_OPTION_CHOICE:
        return g_param_spec_enum(name, name, help, register_type(table, option),
                                 (int)option->initial, flags);
    case HTJ2K_OPTION_FLAGS:
        return g_param_spec_flags(name, name, help, register_type(table, option),
                                  (guint)option->initial, flags);
    case HTJ2K_OPTION_INTEGER:
        return g_param_spec_int(name, name, help, (int)option->minimum, maximum,
                                (int)option->initial, flags);
    case HTJ2K_OPTION_NUMBER:
        return g_param_spec_double(name, name, help, option->minimum, option->maximum,
                                   option->initial, flags);
    case HTJ2K_OPTION_BOOLEAN:
        return g_param_spec_boolean(name, name, help, option->initial != 0, flags);
    default:
        return g_param_spec_string(name, name, help, "", flags);
    }
}

void property_table_install(const struct property_table *table, GObjectClass *klass,
                            guint first_id) {
    g_return_if_fail(table->jobs_per_frame > 0);
    guint id = first_id;
    for (gsize i = 0; table->option_at(i); i++) {
        if (is_property(table, table->option_at(i)))
            g_object_class_install_property(klass, id++, spec_for(table, table->option_at(i)));
    }
    for (const htj2k_option_info *option = table->own; option && option->name; option++)
        g_object_class_install_property(klass, id++, spec_for(table, option));
}

static char *text_of(const GstStructure *properties, const htj2k_option_info *option) {
    const GValue *value = gst_structure_get_value(properties, option->name);
    if (option->type == HTJ2K_OPTION_CHOICE)
        return g_strdup(properties_choice(properties, option->name));
    if (option->type == HTJ2K_OPTION_FLAGS && !g_value_get_flags(value))
        return g_strdup("none");
    if (option->type == HTJ2K_OPTION_TEXT)
        return g_strdup(g_value_get_string(value) ? g_value_get_string(value) : "");
    return gst_value_serialize(value);
}

htj2k_options *property_table_to_options(const struct property_table *table,
                                         const GstStructure *properties, GError **error) {
    htj2k_error cause;
    g_autoptr(htj2k_options) options = htj2k_options_new(&cause);
    if (!options) {
        set_library_error(error, &cause);
        return NULL;
    }
    for (gsize i = 0; table->option_at(i); i++) {
        const htj2k_option_info *option = table->option_at(i);
        if (!is_property(table, option))
            continue;
        g_autofree char *text = text_of(properties, option);
        if (!htj2k_options_set(options, option->name, text, &cause)) {
            set_library_error(error, &cause);
            return NULL;
        }
    }
    return g_steal_pointer(&options);
}

GstStructure *property_table_without(const struct property_table *table,
                                     const GstStructure *properties, htj2k_option_scope scope) {
    GstStructure *copy = gst_structure_copy(properties);
    for (gsize i = 0; table->option_at(i); i++) {
        if (table->option_at(i)->scope == scope)
            gst_structure_remove_field(copy, table->option_at(i)->name);
    }
    return copy;
}

int properties_int(const GstStructure *properties, const char *name) {
    return g_value_get_int(gst_structure_get_value(properties, name));
}

double properties_number(const GstStructure *properties, const char *name) {
    return g_value_get_double(gst_structure_get_value(properties, name));
}

const char *properties_choice(const GstStructure *properties, const char *name) {
    const GValue *value = gst_structure_get_value(properties, name);
    return g_enum_get_value(g_type_class_peek(G_VALUE_TYPE(value)), g_value_get_enum(value))
        ->value_nick;
}
