/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The encoder's properties are the library's options that the caps do not settle, and
 * `field-coding`. */
#pragma once

#include "gst/shared/properties.h"

extern const struct property_table encoder_properties;

htj2k_options *properties_to_options(const GstStructure *properties, GError **error);

/* Gives a property that asks for irreversible coding as "name=value", or NULL if none does. */
char *properties_lossy_setting(const GstStructure *properties);

gboolean properties_classic(const GstStructure *properties);
gboolean properties_broadcast(const GstStructure *properties);
