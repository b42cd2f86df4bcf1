/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* MXF's metadata and indexes are local sets: KLV packets whose value is a list of items, each with
 * a tag of two bytes. The primer, which comes before the sets, says which item a tag stands for. */
#pragma once

#include "gst/mxf/klv.h"

#define ID_SIZE 16

/* A package's ID is a UMID (ST 330). */
#define UMID_SIZE (UL_SIZE + ID_SIZE)

/* An item's value has at most this many bytes. */
#define LARGEST_ITEM G_MAXUINT16

/* This is a UUID. */
struct id {
    guint8 bytes[ID_SIZE];
};

struct id id_new(void);

/* Gives "01234567-89ab-...". */
char *id_to_string(const guint8 *bytes);

struct ratio {
    int numerator, denominator;
};

struct set_item {
    enum item item;
    GByteArray *value;
};

struct local_set {
    enum key kind;
    GArray *items;    /* These are struct set_item, and no two are of one kind. */
    GPtrArray *owned; /* These sets have been adopted. */
};

/* Makes a set that has only a new InstanceID. */
struct local_set *set_new(enum key kind);

/* Makes one without, which is much quicker. It cannot be adopted. */
struct local_set *set_new_empty(enum key kind);

void set_free(struct local_set *set);

typedef struct local_set LocalSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LocalSet, set_free)

/* Gives the item an empty value, which the caller fills. Like the functions below, it replaces any
 * that the item had. */
GByteArray *set_put(struct local_set *set, enum item item);

void set_put_bytes(struct local_set *set, enum item item, const void *data, gsize size);
void set_put_number(struct local_set *set, enum item item, guint64 value);
void set_put_ratio(struct local_set *set, enum item item, struct ratio ratio);

/* Does nothing for KEY_UNKNOWN. */
void set_put_label(struct local_set *set, enum item item, enum key label);

/* The text must be valid UTF-8, and fit. */
void set_put_text(struct local_set *set, enum item item, const char *text);

void set_remove(struct local_set *set, enum item item);

/* Takes `child`, and gives it back for convenience. Its ID becomes the item's value, or joins the
 * item's batch. */
struct local_set *set_adopt(struct local_set *set, enum item item, struct local_set *child);

/* Gives NULL if the item is missing, or has fewer than `least_size` bytes. */
const GByteArray *set_get(const struct local_set *set, enum item item, gsize least_size);

/* These give `otherwise`, zeros, KEY_UNKNOWN or an empty batch for an item that is missing or has
 * the wrong size. A ratio that is not positive is zeros too. */
guint64 set_get_number(const struct local_set *set, enum item item, guint64 otherwise);
struct ratio set_get_ratio(const struct local_set *set, enum item item);
struct ul set_get_ul(const struct local_set *set, enum item item);
enum key set_get_label(const struct local_set *set, enum item item);
struct batch set_get_batch(const struct local_set *set, enum item item, guint least_size);

/* Appends the set's packet, and then those of all that it owns. */
void set_append(GByteArray *to, const struct local_set *set);

/* Appends the primer for set_append() of this set. */
void primer_append(GByteArray *to, const struct local_set *set);

/* Reads a primer's value into a table from tags to items, of those that are known. */
GHashTable *primer_read(const guint8 *data, gsize size);

/* Reads a set's value. It keeps the items that are known, and stops at one that is not whole. A tag
 * that `primer` lacks has its usual meaning, and `primer` may be NULL. */
struct local_set *set_read(enum key kind, const guint8 *data, gsize size, GHashTable *primer);
