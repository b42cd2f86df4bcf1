/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arrays of integers in the files that numpy.savez_compressed() writes. */
#pragma once

#include <glib.h>

/* Gives the array of this name as gint32, row by row. Any fault ends the test. */
GArray *numpy_file_read(const char *path, const char *name);
