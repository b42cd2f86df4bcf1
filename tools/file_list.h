/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lists the files that a command's inputs stand for, in an order that is the same on any machine.
 */
#pragma once

#include <glib.h>

typedef struct {
    char *path;
    char *name;     /* This is the path within the folder that was named, or else its last part. */
    guint64 number; /* This is its number in a sequence, or else its place in the list. */
} ListedFile;

/* Tells whether the input is a folder or a numbered sequence. */
gboolean file_list_is_plural(const char *input);

/* Gives an array of ListedFile. Folders and those within them are searched for files with these
 * suffixes, except for the folder `output`. It complains of what it cannot list, and then clears
 * `complete`. */
GArray *file_list_new(char *const *inputs, gsize count, const char *const *suffixes,
                      const char *output, gboolean *complete);
