/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/property_store.h"

void property_store_init(struct property_store *store, GstElement *element, GType type,
                         const struct property_table *table) {
    *store = (struct property_store){
        .element = element, .table = table, .set = gst_structure_new_empty("properties")};
    g_mutex_init(&store->lock);
    guint count;
    g_autofree GParamSpec **specs = g_object_class_list_properties(g_type_class_peek(type), &count);
    for (guint i = 0; i < count; i++) {
        if (specs[i]->owner_type == type && (specs[i]->flags & G_PARAM_WRITABLE))
            gst_structure_set_value(store->set, specs[i]->name,
                                    g_param_spec_get_default_value(specs[i]));
    }
    store->published = gst_structure_copy(store->set);
}

void property_store_clear(struct property_store *store) {
    gst_clear_structure(&store->set);
    gst_clear_structure(&store->published);
    gst_clear_structure(&store->accepted);
    g_mutex_clear(&store->lock);
}

/* NULL is stored as empty text, because a preset would leave it out. */
void property_store_set(struct property_store *store, const GParamSpec *spec, const GValue *value) {
    g_mutex_lock(&store->lock);
    if (G_VALUE_HOLDS_STRING(value) && !g_value_get_string(value))
        gst_structure_set(store->set, spec->name, G_TYPE_STRING, "", NULL);
    else
        gst_structure_set_value(store->set, spec->name, value);
    g_mutex_unlock(&store->lock);
}

void property_store_get(struct property_store *store, const GParamSpec *spec, GValue *value) {
    g_mutex_lock(&store->lock);
    g_value_copy(gst_structure_get_value(store->set, spec->name), value);
    g_mutex_unlock(&store->lock);
}

void property_store_publish(struct property_store *store) {
    g_mutex_lock(&store->lock);
    gst_structure_free(store->published);
    store->published = gst_structure_copy(store->set);
    store->changed = TRUE;
    g_mutex_unlock(&store->lock);
}

gboolean property_store_take_changed(struct property_store *store) {
    g_mutex_lock(&store->lock);
    const gboolean changed = store->changed;
    store->changed = FALSE;
    g_mutex_unlock(&store->lock);
    return changed;
}

GstStructure *property_store_newest(struct property_store *store) {
    g_mutex_lock(&store->lock);
    GstStructure *newest = gst_structure_copy(store->published);
    for (gsize i = 0; store->accepted && store->table->option_at(i); i++) {
        const htj2k_option_info *option = store->table->option_at(i);
        const GValue *value = gst_structure_get_value(store->accepted, option->name);
        if (value && option->scope == HTJ2K_SCOPE_DEVICE)
            gst_structure_set_value(newest, option->name, value);
    }
    g_mutex_unlock(&store->lock);
    return newest;
}

GstStructure *property_store_accepted(struct property_store *store) {
    g_mutex_lock(&store->lock);
    GstStructure *accepted = store->accepted ? gst_structure_copy(store->accepted) : NULL;
    g_mutex_unlock(&store->lock);
    return accepted;
}

void property_store_accept(struct property_store *store, const GstStructure *properties) {
    g_mutex_lock(&store->lock);
    gst_clear_structure(&store->accepted);
    if (properties)
        store->accepted = gst_structure_copy(properties);
    g_mutex_unlock(&store->lock);
}

static gboolean agree(const GstStructure *a, const GstStructure *b, const char *name) {
    return gst_value_compare(gst_structure_get_value(a, name), gst_structure_get_value(b, name)) ==
           GST_VALUE_EQUAL;
}

/* A value that the application has set since the refused one is left to have its own trial. The
 * result lists the names of the properties that went back, and ends with NULL. */
static GPtrArray *restore(struct property_store *store, const GstStructure *refused) {
    GPtrArray *names = g_ptr_array_new();
    g_mutex_lock(&store->lock);
    for (int i = 0; store->accepted && i < gst_structure_n_fields(refused); i++) {
        const char *name = gst_structure_nth_field_name(refused, i);
        if (agree(refused, store->accepted, name))
            continue;
        const GValue *good = gst_structure_get_value(store->accepted, name);
        if (agree(refused, store->published, name))
            gst_structure_set_value(store->published, name, good);
        if (agree(refused, store->set, name)) {
            gst_structure_set_value(store->set, name, good);
            g_ptr_array_add(names, (gpointer)name);
        }
    }
    g_mutex_unlock(&store->lock);
    g_ptr_array_add(names, NULL);
    return names;
}

void property_store_go_back(struct property_store *store, const GstStructure *refused,
                            const GError *reason) {
    g_autoptr(GPtrArray) restored = restore(store, refused);
    char **names = (char **)restored->pdata;
    g_object_freeze_notify(G_OBJECT(store->element));
    for (char **name = names; *name; name++)
        g_object_notify(G_OBJECT(store->element), *name);
    g_object_thaw_notify(G_OBJECT(store->element));
    g_autofree char *list = g_strjoinv(", ", names);
    GST_ELEMENT_WARNING(store->element, LIBRARY, SETTINGS,
                        ("%s; the last good values stay", reason->message),
                        ("These properties went back: %s", list));
}
