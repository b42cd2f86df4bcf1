/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/properties.h"

static const htj2k_choice field_codings[] = {
    {"auto", "Whole frames, unless the input or downstream needs fields"},
    {"frame", "A code-stream for each frame"},
    {"fields", "A code-stream and a buffer for each field"},
    {0},
};

static const htj2k_option_info field_coding = {.name = "field-coding",
                                               .help = "How interlaced video is coded",
                                               .type = HTJ2K_OPTION_CHOICE,
                                               .scope = HTJ2K_SCOPE_ENCODER,
                                               .choices = field_codings};

/* The element works the first two out from the caps, and leaves the third to the GPU. */
static gboolean is_property(const htj2k_option_info *option) {
    static const char *const others[] = {"frame-rate", "wrapper-bytes", "max-launch-blocks", NULL};
    return !g_strv_contains(others, option->name);
}

/* "tile-parts" gets the type GstCudaHtj2kTileParts. Like every type, it is never freed. */
static GType register_type(const htj2k_option_info *option) {
    g_autoptr(GString) name = g_string_new("GstCudaHtj2k");
    for (const char *at = option->name; *at; at++) {
        if (*at != '-')
            g_string_append_c(name,
                              at == option->name || at[-1] == '-' ? g_ascii_toupper(*at) : *at);
    }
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
        type = g_flags_register_static(name->str, values); // NOLINT(*.Malloc): the type keeps them
    } else {
        GEnumValue *values = g_new0(GEnumValue, count + 1);
        for (guint i = 0; i < count; i++)
            values[i] = (GEnumValue){(int)i, option->choices[i].help, option->choices[i].name};
        type = g_enum_register_static(name->str, values); // NOLINT(*.Malloc): likewise
    }
    gst_type_mark_as_plugin_api(type, 0);
    return type;
}

static GParamSpec *spec_for(const htj2k_option_info *option) {
    const char *name = option->name, *help = option->help;
    const GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
        (option->scope == HTJ2K_SCOPE_DEVICE ? GST_PARAM_MUTABLE_READY : GST_PARAM_MUTABLE_PLAYING);
    /* A frame that is coded as fields takes two of the library's jobs. */
    const int maximum = (int)option->maximum / (g_str_equal(name, "async-depth") ? 2 : 1);
    switch (option->type) {
    case HTJ2K_OPTION_CHOICE:
        return g_param_spec_enum(name, name, help, register_type(option), (int)option->initial,
                                 flags);
    case HTJ2K_OPTION_FLAGS:
        return g_param_spec_flags(name, name, help, register_type(option), (guint)option->initial,
                                  flags);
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

void properties_install(GObjectClass *klass) {
    guint count = 0;
    for (; htj2k_option_at(count); count++) {
        if (is_property(htj2k_option_at(count)))
            g_object_class_install_property(klass, PROPERTY_FIRST_STORED + count,
                                            spec_for(htj2k_option_at(count)));
    }
    g_object_class_install_property(klass, PROPERTY_FIRST_STORED + count, spec_for(&field_coding));
    g_object_class_install_property(
        klass, PROPERTY_STATS,
        g_param_spec_boxed("stats", "stats", "Counters and times since the element last started",
                           GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

GstStructure *properties_new(GObjectClass *klass) {
    GstStructure *properties = gst_structure_new_empty("properties");
    guint count;
    g_autofree GParamSpec **specs = g_object_class_list_properties(klass, &count);
    for (guint i = 0; i < count; i++) {
        if (specs[i]->owner_type == G_OBJECT_CLASS_TYPE(klass) &&
            (specs[i]->flags & G_PARAM_WRITABLE))
            gst_structure_set_value(properties, specs[i]->name,
                                    g_param_spec_get_default_value(specs[i]));
    }
    return properties;
}

int properties_int(const GstStructure *properties, const char *name) {
    return g_value_get_int(gst_structure_get_value(properties, name));
}

double properties_number(const GstStructure *properties, const char *name) {
    return g_value_get_double(gst_structure_get_value(properties, name));
}

char *properties_lossy_setting(const GstStructure *properties) {
    if (properties_number(properties, "quality") != 0)
        return g_strdup_printf("quality=%g", properties_number(properties, "quality"));
    if (properties_int(properties, "bitrate"))
        return g_strdup_printf("bitrate=%d", properties_int(properties, "bitrate"));
    const double bits = properties_number(properties, "bits-per-pixel");
    return bits != 0 ? g_strdup_printf("bits-per-pixel=%g", bits) : NULL;
}

const char *properties_choice(const GstStructure *properties, const char *name) {
    const GValue *value = gst_structure_get_value(properties, name);
    return g_enum_get_value(g_type_class_peek(G_VALUE_TYPE(value)), g_value_get_enum(value))
        ->value_nick;
}

gboolean properties_classic(const GstStructure *properties) {
    return g_str_equal(properties_choice(properties, "block-coder"), "classic");
}

gboolean properties_broadcast(const GstStructure *properties) {
    return g_str_equal(properties_choice(properties, "profile"), "broadcast");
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

htj2k_options *properties_to_options(const GstStructure *properties, GError **error) {
    htj2k_error cause;
    g_autoptr(htj2k_options) options = htj2k_options_new(&cause);
    gboolean valid = options != NULL;
    for (gsize i = 0; valid && htj2k_option_at(i); i++) {
        if (!is_property(htj2k_option_at(i)))
            continue;
        g_autofree char *text = text_of(properties, htj2k_option_at(i));
        valid = htj2k_options_set(options, htj2k_option_at(i)->name, text, &cause);
    }
    return valid || set_library_error(error, &cause) ? g_steal_pointer(&options) : NULL;
}

GstStructure *properties_without_live(const GstStructure *properties) {
    GstStructure *copy = gst_structure_copy(properties);
    for (gsize i = 0; htj2k_option_at(i); i++) {
        if (htj2k_option_at(i)->scope == HTJ2K_SCOPE_FRAME)
            gst_structure_remove_field(copy, htj2k_option_at(i)->name);
    }
    return copy;
}
