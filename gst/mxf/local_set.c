/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/local_set.h"

#include <gst/gst.h>

enum { TAG_SIZE = 2, ITEM_HEADER_SIZE = 4, PRIMER_ENTRY_SIZE = TAG_SIZE + UL_SIZE };

/* GLib's own UUIDs come from a generator that an application may seed, and so repeat. */
struct id id_new(void) {
    g_autoptr(GRand) random = g_rand_new();
    struct id id;
    for (gsize at = 0; at < ID_SIZE; at += 4)
        put_number(id.bytes + at, g_rand_int(random), 4);
    /* These bits say that it is random (RFC 9562, 5.4). */
    id.bytes[6] = 0x40 | (id.bytes[6] & 0x0F);
    id.bytes[8] = 0x80 | (id.bytes[8] & 0x3F);
    return id;
}

char *id_to_string(const guint8 *bytes) {
    return g_strdup_printf("%08x-%04x-%04x-%04x-%04x%08x", big_32(bytes), big_16(bytes + 4),
                           big_16(bytes + 6), big_16(bytes + 8), big_16(bytes + 10),
                           big_32(bytes + 12));
}

static void clear_item(gpointer item) {
    g_byte_array_unref(((struct set_item *)item)->value);
}

struct local_set *set_new_empty(enum key kind) {
    struct local_set *set = g_new(struct local_set, 1);
    *set = (struct local_set){kind, g_array_new(FALSE, FALSE, sizeof(struct set_item)),
                              g_ptr_array_new_with_free_func((GDestroyNotify)set_free)};
    g_array_set_clear_func(set->items, clear_item);
    return set;
}

struct local_set *set_new(enum key kind) {
    struct local_set *set = set_new_empty(kind);
    const struct id id = id_new();
    set_put_bytes(set, ITEM_InstanceID, id.bytes, ID_SIZE);
    return set;
}

void set_free(struct local_set *set) {
    g_array_unref(set->items);
    g_ptr_array_unref(set->owned);
    g_free(set);
}

static const struct set_item *item_at(const struct local_set *set, guint index) {
    return &g_array_index(set->items, struct set_item, index);
}

static GByteArray *find_value(const struct local_set *set, enum item item) {
    for (guint i = 0; i < set->items->len; i++) {
        if (item_at(set, i)->item == item)
            return item_at(set, i)->value;
    }
    return NULL;
}

GByteArray *set_put(struct local_set *set, enum item item) {
    GByteArray *value = find_value(set, item);
    if (value)
        return g_byte_array_set_size(value, 0);
    const struct set_item added = {item, g_byte_array_new()};
    g_array_append_val(set->items, added);
    return added.value;
}

void set_put_bytes(struct local_set *set, enum item item, const void *data, gsize size) {
    g_byte_array_append(set_put(set, item), data, size);
}

static guint size_of_number(enum item item) {
    switch (item_row(item)->type) {
    case AS_UINT64:
        return 8;
    case AS_UINT32:
        return 4;
    case AS_UINT16:
        return 2;
    default:
        g_assert(item_row(item)->type < AS_RATIO);
        return 1;
    }
}

void set_put_number(struct local_set *set, enum item item, guint64 value) {
    append_number(set_put(set, item), value, size_of_number(item));
}

void set_put_ratio(struct local_set *set, enum item item, struct ratio ratio) {
    GByteArray *value = set_put(set, item);
    append_number(value, ratio.numerator, 4);
    append_number(value, ratio.denominator, 4);
}

void set_put_label(struct local_set *set, enum item item, enum key label) {
    if (label != KEY_UNKNOWN)
        append_ul(set_put(set, item), key_ul(label));
}

void set_put_text(struct local_set *set, enum item item, const char *text) {
    g_autofree gunichar2 *units = g_utf8_to_utf16(text, -1, NULL, NULL, NULL);
    GByteArray *value = set_put(set, item);
    for (const gunichar2 *unit = units; unit && *unit; unit++)
        append_number(value, *unit, 2);
}

void set_remove(struct local_set *set, enum item item) {
    for (guint i = set->items->len; i-- > 0;) {
        if (item_at(set, i)->item == item)
            g_array_remove_index(set->items, i);
    }
}

struct local_set *set_adopt(struct local_set *set, enum item item, struct local_set *child) {
    GByteArray *value = find_value(set, item);
    if (!value)
        value = set_put(set, item);
    if (item_row(item)->type == AS_OWNED_LIST) {
        if (value->len == 0)
            append_batch_header(value, 0, ID_SIZE);
        put_number(value->data, big_32(value->data) + 1, 4);
    }
    g_byte_array_append(value, find_value(child, ITEM_InstanceID)->data, ID_SIZE);
    g_ptr_array_add(set->owned, child);
    return child;
}

const GByteArray *set_get(const struct local_set *set, enum item item, gsize least_size) {
    const GByteArray *value = find_value(set, item);
    return value && value->len >= least_size ? value : NULL;
}

guint64 set_get_number(const struct local_set *set, enum item item, guint64 otherwise) {
    const GByteArray *value = find_value(set, item);
    if (!value || value->len != size_of_number(item))
        return otherwise;
    guint64 number = 0;
    for (guint i = 0; i < value->len; i++)
        number = number << 8 | value->data[i];
    return number;
}

struct ratio set_get_ratio(const struct local_set *set, enum item item) {
    const GByteArray *value = set_get(set, item, 8);
    if (!value)
        return (struct ratio){0};
    const struct ratio ratio = {(int)big_32(value->data), (int)big_32(value->data + 4)};
    return ratio.numerator > 0 && ratio.denominator > 0 ? ratio : (struct ratio){0};
}

struct ul set_get_ul(const struct local_set *set, enum item item) {
    const GByteArray *value = set_get(set, item, UL_SIZE);
    return value ? ul_read(value->data) : (struct ul){0};
}

enum key set_get_label(const struct local_set *set, enum item item) {
    return key_find(set_get_ul(set, item));
}

struct batch set_get_batch(const struct local_set *set, enum item item, guint least_size) {
    const GByteArray *value = find_value(set, item);
    return value ? batch_read(value->data, value->len, least_size) : (struct batch){0};
}

/* Tags from 0x8000 up are free for a file to choose. */
static guint16 tag_of(enum item item) {
    return item_row(item)->tag ? item_row(item)->tag : G_MAXUINT16 - item;
}

void set_append(GByteArray *to, const struct local_set *set) {
    gsize size = 0;
    for (guint i = 0; i < set->items->len; i++)
        size += ITEM_HEADER_SIZE + item_at(set, i)->value->len;
    klv_append_header(to, key_ul(set->kind), size);
    for (guint i = 0; i < set->items->len; i++) {
        const GByteArray *value = item_at(set, i)->value;
        g_assert(value->len <= LARGEST_ITEM);
        append_number(to, tag_of(item_at(set, i)->item), TAG_SIZE);
        append_number(to, value->len, 2);
        g_byte_array_append(to, value->data, value->len);
    }
    for (guint i = 0; i < set->owned->len; i++)
        set_append(to, set->owned->pdata[i]);
}

/* Marks the items that are used, and gives how many were not marked before. */
static guint mark_items(const struct local_set *set, gboolean used[ITEMS]) {
    guint count = 0;
    for (guint i = 0; i < set->items->len; i++) {
        count += !used[item_at(set, i)->item];
        used[item_at(set, i)->item] = TRUE;
    }
    for (guint i = 0; i < set->owned->len; i++)
        count += mark_items(set->owned->pdata[i], used);
    return count;
}

void primer_append(GByteArray *to, const struct local_set *set) {
    gboolean used[ITEMS] = {0};
    const guint count = mark_items(set, used);
    klv_append_header(to, key_ul(KEY_Primer), BATCH_HEADER_SIZE + count * PRIMER_ENTRY_SIZE);
    append_batch_header(to, count, PRIMER_ENTRY_SIZE);
    for (enum item item = 0; item < ITEMS; item++) {
        if (used[item]) {
            append_number(to, tag_of(item), TAG_SIZE);
            append_ul(to, item_row(item)->ul);
        }
    }
}

GHashTable *primer_read(const guint8 *data, gsize size) {
    GHashTable *primer = g_hash_table_new(NULL, NULL);
    const struct batch entries = batch_read(data, size, PRIMER_ENTRY_SIZE);
    for (gsize i = 0; i < entries.count; i++) {
        const guint8 *entry = entries.data + i * entries.element_size;
        const enum item item = item_find(ul_read(entry + TAG_SIZE));
        if (item != ITEM_UNKNOWN)
            g_hash_table_insert(primer, GUINT_TO_POINTER(big_16(entry)), GUINT_TO_POINTER(item));
    }
    return primer;
}

static enum item item_of(guint16 tag, GHashTable *primer) {
    gconstpointer found = primer ? g_hash_table_lookup(primer, GUINT_TO_POINTER(tag)) : NULL;
    return found ? GPOINTER_TO_UINT(found) : item_find_tag(tag);
}

struct local_set *set_read(enum key kind, const guint8 *data, gsize size, GHashTable *primer) {
    struct local_set *set = set_new_empty(kind);
    for (gsize at = 0; size - at >= ITEM_HEADER_SIZE;) {
        const enum item item = item_of(big_16(data + at), primer);
        const gsize length = big_16(data + at + TAG_SIZE);
        at += ITEM_HEADER_SIZE;
        if (length > size - at)
            break;
        if (item != ITEM_UNKNOWN)
            set_put_bytes(set, item, data + at, length);
        at += length;
    }
    return set;
}
