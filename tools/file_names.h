/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Suffixes, and names with a place for a number, such as frame-%04d.dpx. */
#pragma once

#include <glib.h>

/* Gives what follows the last dot of the path's last part, or an empty text. */
const char *name_suffix(const char *path);

/* Tells whether the path has one of these suffixes, in upper or lower case. */
gboolean name_has_suffix(const char *path, const char *const *suffixes);

char *name_with_suffix(const char *path, const char *suffix);

/* Tells whether the path's last part has such as %04d, or %d before no letter or digit. */
gboolean name_is_numbered(const char *path);

char *name_with_number(const char *numbered, guint64 number);

/* Tells whether name_with_number() gives this name for any number, and for which. */
gboolean name_find_number(const char *numbered, const char *name, guint64 *number);
