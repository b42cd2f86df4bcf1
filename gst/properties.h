/* The element's properties: one for each of the library's options, and `field-coding`.
 * Their values are kept in a GstStructure, by name. */
#pragma once

#include "common.h"

void properties_install(GObjectClass *klass);

GstStructure *properties_new(GObjectClass *klass);

int properties_int(const GstStructure *properties, const char *name);

/* The name of an enum property's value. */
const char *properties_choice(const GstStructure *properties, const char *name);

htj2k_options *properties_to_options(const GstStructure *properties, GError **error);

/* Hands an open encoder the values that may change between frames. */
gboolean properties_apply_live(const GstStructure *properties, htj2k_encoder *encoder,
                               GError **error);

/* A copy without those. */
GstStructure *properties_without_live(const GstStructure *properties);
