/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints what a pipeline relies on in the plugin, one fact a line: each element's properties and
 * signals, and each value that each field of its pad templates allows. */
#include <gst/gst.h>

static void print_choices(const char *element, const GParamSpec *spec) {
    if (G_IS_PARAM_SPEC_ENUM(spec)) {
        for (const GEnumValue *v = G_PARAM_SPEC_ENUM(spec)->enum_class->values; v->value_name; v++)
            g_print("%s property %s has choice %d, %s\n", element, spec->name, v->value,
                    v->value_nick);
    }
    if (G_IS_PARAM_SPEC_FLAGS(spec)) {
        for (const GFlagsValue *v = G_PARAM_SPEC_FLAGS(spec)->flags_class->values; v->value_name;
             v++)
            g_print("%s property %s has flag %u, %s\n", element, spec->name, v->value,
                    v->value_nick);
    }
}

static void print_range(const char *element, const GParamSpec *spec) {
    if (G_IS_PARAM_SPEC_INT(spec))
        g_print("%s property %s goes from %d to %d\n", element, spec->name,
                G_PARAM_SPEC_INT(spec)->minimum, G_PARAM_SPEC_INT(spec)->maximum);
    if (G_IS_PARAM_SPEC_UINT(spec))
        g_print("%s property %s goes from %u to %u\n", element, spec->name,
                G_PARAM_SPEC_UINT(spec)->minimum, G_PARAM_SPEC_UINT(spec)->maximum);
    if (G_IS_PARAM_SPEC_DOUBLE(spec))
        g_print("%s property %s goes from %g to %g\n", element, spec->name,
                G_PARAM_SPEC_DOUBLE(spec)->minimum, G_PARAM_SPEC_DOUBLE(spec)->maximum);
}

static void print_properties(const char *element, GType type) {
    guint count;
    g_autofree GParamSpec **specs = g_object_class_list_properties(g_type_class_peek(type), &count);
    for (guint i = 0; i < count; i++) {
        GParamSpec *spec = specs[i];
        if (spec->owner_type != type)
            continue;
        g_autofree char *initial = G_IS_PARAM_SPEC_BOXED(spec)
                                       ? g_strdup("empty")
                                       : gst_value_serialize(g_param_spec_get_default_value(spec));
        g_print("%s property %s is a %s, at first %s\n", element, spec->name,
                g_type_name(spec->value_type), initial);
        if (spec->flags & G_PARAM_WRITABLE)
            g_print("%s property %s can be set\n", element, spec->name);
        if (spec->flags & GST_PARAM_MUTABLE_PLAYING)
            g_print("%s property %s can be set while playing\n", element, spec->name);
        print_range(element, spec);
        print_choices(element, spec);
    }
}

static void print_signals(const char *element, GType type) {
    guint count;
    g_autofree guint *signals = g_signal_list_ids(type, &count);
    for (guint i = 0; i < count; i++)
        g_print("%s has the signal %s\n", element, g_signal_name(signals[i]));
}

static void print_value(const char *start, const char *field, const GValue *value) {
    g_autofree char *text = gst_value_serialize(value);
    g_print("%s %s=%s\n", start, field, text);
}

static void print_template(const char *element, GstStaticPadTemplate *template) {
    g_autoptr(GstCaps) caps = gst_static_pad_template_get_caps(template);
    for (guint i = 0; i < gst_caps_get_size(caps); i++) {
        const GstStructure *structure = gst_caps_get_structure(caps, i);
        g_autofree char *features = gst_caps_features_to_string(gst_caps_get_features(caps, i));
        g_autofree char *start = g_strdup_printf("%s.%s %s(%s)", element, template->name_template,
                                                 gst_structure_get_name(structure), features);
        g_print("%s\n", start);
        for (int f = 0; f < gst_structure_n_fields(structure); f++) {
            const char *field = gst_structure_nth_field_name(structure, f);
            const GValue *value = gst_structure_get_value(structure, field);
            if (!GST_VALUE_HOLDS_LIST(value)) {
                print_value(start, field, value);
                continue;
            }
            for (guint v = 0; v < gst_value_list_get_size(value); v++)
                print_value(start, field, gst_value_list_get_value(value, v));
        }
    }
}

static void print_feature(GstPluginFeature *listed) {
    const char *name = gst_plugin_feature_get_name(listed);
    g_print("%s is a %s\n", name, G_OBJECT_TYPE_NAME(listed));
    if (!GST_IS_ELEMENT_FACTORY(listed))
        return;
    g_autoptr(GstElement) element = gst_object_ref_sink(gst_element_factory_make(name, NULL));
    /* Presets are stored under the type's name. */
    g_print("%s has the type %s\n", name, G_OBJECT_TYPE_NAME(element));
    print_properties(name, G_OBJECT_TYPE(element));
    print_signals(name, G_OBJECT_TYPE(element));
    GstElementFactory *factory = gst_element_get_factory(element);
    for (const GList *t = gst_element_factory_get_static_pad_templates(factory); t; t = t->next)
        print_template(name, t->data);
}

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    GList *features = gst_registry_get_feature_list_by_plugin(gst_registry_get(), "cudahtj2k");
    for (const GList *feature = features; feature; feature = feature->next)
        print_feature(feature->data);
    gst_plugin_feature_list_free(features);
    return 0;
}
