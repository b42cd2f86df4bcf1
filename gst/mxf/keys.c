/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/keys.h"

#define VERSION_BYTE G_GUINT64_CONSTANT(0xFF)

#define KEY_ROW(name, head, tail) [KEY_##name] = {#name, {head, tail}},
static const struct {
    const char *name;
    struct ul ul;
} keys[KEYS] = {MXF_KEYS(KEY_ROW)};

#define ITEM_ROW(name, tag, version, tail, type)                                                   \
    [ITEM_##name] = {#name, {0x060E2B3401010100 | (version), tail}, tag, AS_##type},
static const struct item_row items[ITEMS] = {MXF_ITEMS(ITEM_ROW)};

struct ul ul_read(const guint8 *data) {
    return (struct ul){big_64(data), big_64(data + 8)};
}

void ul_write(guint8 *to, struct ul ul) {
    put_64(to, ul.head);
    put_64(to + 8, ul.tail);
}

static gboolean start_alike(struct ul a, struct ul b, guint size) {
    g_assert(size > UL_SIZE / 2 && size <= UL_SIZE);
    return (a.head | VERSION_BYTE) == (b.head | VERSION_BYTE) &&
           (a.tail ^ b.tail) >> 8 * (UL_SIZE - size) == 0;
}

gboolean ul_starts_like(struct ul ul, enum key key, guint size) {
    return start_alike(ul, keys[key].ul, size);
}

struct ul key_ul(enum key key) {
    return keys[key].ul;
}

const char *key_name(enum key key) {
    return keys[key].name;
}

enum key key_find(struct ul ul) {
    for (enum key key = KEY_UNKNOWN + 1; key < KEYS; key++) {
        if (ul_starts_like(ul, key, UL_SIZE))
            return key;
    }
    return KEY_UNKNOWN;
}

const struct item_row *item_row(enum item item) {
    return &items[item];
}

enum item item_find(struct ul ul) {
    for (enum item item = ITEM_UNKNOWN + 1; item < ITEMS; item++) {
        if (start_alike(ul, items[item].ul, UL_SIZE))
            return item;
    }
    return ITEM_UNKNOWN;
}

enum item item_find_tag(guint16 tag) {
    for (enum item item = ITEM_UNKNOWN + 1; tag && item < ITEMS; item++) {
        if (items[item].tag == tag)
            return item;
    }
    return ITEM_UNKNOWN;
}
