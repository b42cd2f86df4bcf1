/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/file_names.h"

static const char *last_part(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *name_suffix(const char *path) {
    const char *dot = strrchr(last_part(path), '.');
    return dot ? dot + 1 : "";
}

gboolean name_has_suffix(const char *path, const char *const *suffixes) {
    g_autofree char *suffix = g_ascii_strdown(name_suffix(path), -1);
    return g_strv_contains(suffixes, suffix);
}

char *name_with_suffix(const char *path, const char *suffix) {
    const char *dot = strrchr(last_part(path), '.');
    const int stem = (int)(dot ? (gsize)(dot - path) : strlen(path));
    return g_strdup_printf("%.*s.%s", stem, path, suffix);
}

/* The place for a number has so many bytes before it, and this text after it. */
struct place {
    int before, digits;
    const char *after;
};

static gboolean find_place(const char *path, struct place *place) {
    for (const char *at = last_part(path); (at = strchr(at, '%')); at++) {
        *place = (struct place){.before = (int)(at - path)};
        const char *letter = at + 1;
        if (at[1] == '0' && g_ascii_isdigit(at[2])) {
            place->digits = g_ascii_digit_value(at[2]);
            letter = at + 3;
        }
        /* Such names as 50%done and %d0%b0, from a URL, are no sequences. */
        if (*letter == 'd' && (place->digits || !g_ascii_isalnum(letter[1]))) {
            place->after = letter + 1;
            return TRUE;
        }
    }
    return FALSE;
}

gboolean name_is_numbered(const char *path) {
    struct place place;
    return find_place(path, &place);
}

char *name_with_number(const char *numbered, guint64 number) {
    struct place place;
    if (!find_place(numbered, &place))
        return g_strdup(numbered);
    return g_strdup_printf("%.*s%0*" G_GUINT64_FORMAT "%s", place.before, numbered, place.digits,
                           number, place.after);
}

gboolean name_find_number(const char *numbered, const char *name, guint64 *number) {
    struct place place;
    if (!find_place(numbered, &place) || strncmp(numbered, name, place.before) != 0)
        return FALSE;
    /* What follows the number may start with a digit too. */
    const gssize length = (gssize)strlen(name) - place.before - (gssize)strlen(place.after);
    g_autofree char *digits = g_strndup(name + place.before, MAX(length, 0));
    *number = g_ascii_strtoull(digits, NULL, 10);
    g_autofree char *expected = name_with_number(numbered, *number);
    return g_str_equal(name, expected);
}
