/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An element's properties are made from a table of the library's options. A set of their values is
 * a GstStructure with a field for each. */
#pragma once

#include "gst/shared/library.h"

struct property_table {
    /* This lists the library's options, as htj2k_option_at() does. */
    const htj2k_option_info *(*option_at)(size_t index);
    /* These options get no property. The list ends with NULL. */
    const char *const *hidden;
    /* These properties are the element's own, and the library does not see them. The list ends
     * with a NULL name, and may itself be NULL. */
    const htj2k_option_info *own;
    /* The names of the enum and flags types start with this, which no two tables may share. */
    const char *type_prefix;
    /* A frame takes at most this many of the library's jobs, which limits `async-depth`. */
    int jobs_per_frame;
};

/* Installs the table's properties, with the ids from `first_id` upwards. */
void property_table_install(const struct property_table *table, GObjectClass *klass,
                            guint first_id);

htj2k_options *property_table_to_options(const struct property_table *table,
                                         const GstStructure *properties, GError **error);

/* Copies `properties`, less those that the library reads in this scope. */
GstStructure *property_table_without(const struct property_table *table,
                                     const GstStructure *properties, htj2k_option_scope scope);

int properties_int(const GstStructure *properties, const char *name);
double properties_number(const GstStructure *properties, const char *name);

/* Gives the name of an enum property's value. */
const char *properties_choice(const GstStructure *properties, const char *name);
