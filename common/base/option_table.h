/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Options as tables. Each row says how to parse an option, and where its value goes in the struct
 * that the table describes. One htj2k_options holds what has been set for several tables. */
#pragma once

#include "htj2k.h"

#define MAX_OPTION_SIZE 32

/* Parses a text option into `value`, which is the zeroed room for its field. */
typedef bool option_parser(const char *text, void *value, htj2k_error *error);

/* A number's field is a double. That of a choice, an integer, a boolean or flags is an int. */
struct option_row {
    size_t offset, size;
    option_parser *parse; /* Only text has one. */
    htj2k_option_info info;
};

struct option_table {
    const struct option_row *rows;
    size_t count;
};

/* Makes a row for `field` of the struct `values`. The last argument is one of the three below. */
#define OPTION_ROW(values, field, name, help, type, scope, ...)                                    \
    {                                                                                              \
        offsetof(values, field), sizeof(((values *)NULL)->field),                                  \
            ROW_REST(name, help, HTJ2K_OPTION_##type, HTJ2K_SCOPE_##scope, __VA_ARGS__)            \
    }
#define RANGE(initial, minimum, maximum) NULL, initial, minimum, maximum, NULL
#define ONE_OF(choices) NULL, 0, 0, 0, choices
#define PARSED_BY(parser) parser, 0, 0, 0, NULL

#define ROW_REST(name, help, type, scope, parser, ...)                                             \
    parser, {                                                                                      \
        name, help, type, scope, __VA_ARGS__                                                       \
    }

/* Makes a set in which nothing is set. `tables` ends with NULL and must last for ever. Rows of
 * several tables may share a name, and must then take the same values: setting it sets them all. */
htj2k_options *options_new(const struct option_table *const *tables, htj2k_error *error);

/* Fills in the table's struct with what is set in `options`, which may be NULL, and with the
 * initial values of the rest. The struct must be zeroed beforehand. */
void options_read(const htj2k_options *options, const struct option_table *table, void *values);

/* Copies to `values` the options of HTJ2K_SCOPE_FRAME that are set. It fails, part of the way, if
 * one of HTJ2K_SCOPE_ENCODER is set to other than it is in `opening`. `owner` is for the error, as
 * in "an encoder". */
bool options_update(const htj2k_options *options, const struct option_table *table, void *values,
                    const void *opening, const char *owner, htj2k_error *error);

/* Gives NULL if the table has no row of that name. */
const struct option_row *option_find(const struct option_table *table, const char *name);
