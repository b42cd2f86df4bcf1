/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/base/option_table.h"

#include "common/base/error.h"
#include "common/base/host_state.h"

#include <assert.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The bytes of a row's field. */
struct option_value {
    _Alignas(max_align_t) unsigned char bytes[MAX_OPTION_SIZE];
};

struct option_entry {
    const struct option_table *table;
    const struct option_row *row;
    bool is_set;
    struct option_value value;
};

/* There is an entry for each row of each table. */
struct htj2k_options {
    size_t count;
    struct option_entry entries[];
};

/* ---- Parsing ---- */

static bool parse_choice(const char *name, const htj2k_choice *choices, const char *text,
                         double *value, htj2k_error *error) {
    char names[128] = "";
    for (int i = 0; choices[i].name; i++) {
        if (strcmp(choices[i].name, text) == 0) {
            *value = i;
            return true;
        }
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", choices[i].name);
    }
    return FAIL(error, HTJ2K_ERROR_INVALID, "%s must be one of %s, not \"%s\"", name, names, text);
}

static bool parse_number(const htj2k_option_info *info, const char *text, double *value,
                         htj2k_error *error) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return FAIL(error, HTJ2K_ERROR_MEMORY, "out of host memory while reading %s", info->name);
    char *end;
    *value = strtod_l(text, &end, plain);
    freelocale(plain);

    const bool whole = info->type == HTJ2K_OPTION_INTEGER;
    if (end != text && !*end && *value >= info->minimum && *value <= info->maximum &&
        (!whole || *value == floor(*value)))
        return true;
    return FAIL(error, HTJ2K_ERROR_INVALID, "%s must be a %snumber from %.0f to %.0f, not \"%s\"",
                info->name, whole ? "whole " : "", info->minimum, info->maximum, text);
}

static bool parse_flags(const htj2k_option_info *info, const char *text, double *value,
                        htj2k_error *error) {
    int mask = 0;
    bool more = *text && strcmp(text, "none") != 0;
    while (more) {
        const size_t length = strcspn(text, "+");
        char name[32];
        double index;
        snprintf(name, sizeof name, "%.*s", (int)(length < sizeof name ? length : sizeof name),
                 text);
        if (!parse_choice(info->name, info->choices, name, &index, error))
            return false;
        mask |= 1 << (int)index;
        more = text[length] == '+';
        text += length + more;
    }
    *value = mask;
    return true;
}

static bool parse_as_number(const htj2k_option_info *info, const char *text, double *value,
                            htj2k_error *error) {
    static const htj2k_choice booleans[] = {{"false", NULL}, {"true", NULL}, {0}};
    switch (info->type) {
    case HTJ2K_OPTION_CHOICE:
        return parse_choice(info->name, info->choices, text, value, error);
    case HTJ2K_OPTION_BOOLEAN:
        return parse_choice(info->name, booleans, text, value, error);
    case HTJ2K_OPTION_FLAGS:
        return parse_flags(info, text, value, error);
    default:
        return parse_number(info, text, value, error);
    }
}

static void store_number(const struct option_row *row, double number, void *field) {
    if (row->info.type == HTJ2K_OPTION_NUMBER) {
        assert(row->size == sizeof number);
        memcpy(field, &number, sizeof number);
    } else {
        const int whole = (int)number;
        assert(row->size == sizeof whole);
        memcpy(field, &whole, sizeof whole);
    }
}

static bool parse_value(const struct option_row *row, const char *text, struct option_value *value,
                        htj2k_error *error) {
    assert(row->size <= sizeof value->bytes);
    if (row->info.type == HTJ2K_OPTION_TEXT)
        return row->parse(text, value->bytes, error);
    double number = 0;
    if (!parse_as_number(&row->info, text, &number, error))
        return false;
    store_number(row, number, value->bytes);
    return true;
}

/* ---- Sets of options ---- */

htj2k_options *options_new(const struct option_table *const *tables, htj2k_error *error) {
    size_t rows = 0;
    for (size_t t = 0; tables[t]; t++)
        rows += tables[t]->count;
    htj2k_options *options = allocate(sizeof *options + rows * sizeof *options->entries, error);
    if (!options)
        return NULL;
    for (size_t t = 0; tables[t]; t++) {
        for (size_t i = 0; i < tables[t]->count; i++)
            options->entries[options->count++] =
                (struct option_entry){.table = tables[t], .row = &tables[t]->rows[i]};
    }
    return options;
}

void htj2k_options_free(htj2k_options *options) {
    free(options);
}

bool htj2k_options_set(htj2k_options *options, const char *name, const char *value,
                       htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    if (!name)
        name = "";
    if (!options || !value)
        return FAIL(error, HTJ2K_ERROR_INVALID, "setting %s needs options and a value", name);
    bool known = false;
    for (size_t i = 0; i < options->count; i++) {
        struct option_entry *entry = &options->entries[i];
        if (strcmp(entry->row->info.name, name) != 0)
            continue;
        struct option_value parsed = {{0}};
        if (!parse_value(entry->row, value, &parsed, error))
            return false;
        entry->value = parsed;
        entry->is_set = true;
        known = true;
    }
    if (!known)
        return FAIL(error, HTJ2K_ERROR_INVALID, "there is no option \"%s\"", name);
    return true;
}

void options_read(const htj2k_options *options, const struct option_table *table, void *values) {
    for (const struct option_row *row = table->rows; row < table->rows + table->count; row++) {
        if (row->info.type != HTJ2K_OPTION_TEXT)
            store_number(row, row->info.initial, (char *)values + row->offset);
    }
    for (size_t i = 0; options && i < options->count; i++) {
        const struct option_entry *entry = &options->entries[i];
        if (entry->table == table && entry->is_set)
            memcpy((char *)values + entry->row->offset, entry->value.bytes, entry->row->size);
    }
}

bool options_update(const htj2k_options *options, const struct option_table *table, void *values,
                    const void *opening, const char *owner, htj2k_error *error) {
    for (size_t i = 0; options && i < options->count; i++) {
        const struct option_entry *entry = &options->entries[i];
        const struct option_row *row = entry->row;
        if (entry->table != table || !entry->is_set)
            continue;
        if (row->info.scope == HTJ2K_SCOPE_FRAME)
            memcpy((char *)values + row->offset, entry->value.bytes, row->size);
        if (row->info.scope == HTJ2K_SCOPE_ENCODER &&
            memcmp((const char *)opening + row->offset, entry->value.bytes, row->size) != 0)
            return FAIL(error, HTJ2K_ERROR_INVALID, "%s cannot change once %s is open",
                        row->info.name, owner);
    }
    return true;
}

const struct option_row *option_find(const struct option_table *table, const char *name) {
    for (size_t i = 0; i < table->count; i++) {
        if (strcmp(table->rows[i].info.name, name) == 0)
            return &table->rows[i];
    }
    return NULL;
}
