/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a property's value from a preset file, as GStreamer saves it or as a person types it.
 * GStreamer's own reader would take "010" for 8, and no text at all for 0. */
#pragma once

#include <gst/gst.h>

/* Returns `name` in lower case and with hyphens for underscores, as properties and choices are. */
char *preset_plain_name(const char *name);

/* `text` is what follows the equals sign, and `value` has the property's type. On failure the error
 * says what the property takes. */
gboolean preset_value_read(GValue *value, GParamSpec *spec, const char *text, GError **error);
