/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The table of the kinds of picture file that this build reads and writes. */
#pragma once

#include "tools/formats/file_format.h"

/* Lists all their suffixes. Free it with g_free(). */
const char **format_suffixes(void);

/* The suffix is in lower case. This gives NULL if it is no format's. */
const FileFormat *format_for_suffix(const char *suffix);

/* Finds the format by the file's next bytes, whatever its name. */
const FileFormat *format_of_file(FILE *file, GError **error);
