/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element's properties: the library's options that the caps do not settle, and `field-coding`.
 * Their values are kept in a GstStructure, by name. */
#pragma once

#include "gst/shared/library.h"

/* `stats` is not among the stored values. */
enum { PROPERTY_STATS = 1, PROPERTY_FIRST_STORED };

void properties_install(GObjectClass *klass);

GstStructure *properties_new(GObjectClass *klass);

int properties_int(const GstStructure *properties, const char *name);

double properties_number(const GstStructure *properties, const char *name);

/* A property that asks for irreversible coding, as "name=value"; NULL if none does. */
char *properties_lossy_setting(const GstStructure *properties);

/* The name of an enum property's value. */
const char *properties_choice(const GstStructure *properties, const char *name);
gboolean properties_classic(const GstStructure *properties);
gboolean properties_broadcast(const GstStructure *properties);

htj2k_options *properties_to_options(const GstStructure *properties, GError **error);

/* A copy without the values that an open encoder can take over. */
GstStructure *properties_without_live(const GstStructure *properties);
