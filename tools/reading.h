/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads from a file that may be a pipe. */
#pragma once

#include "tools/failure.h"

#include <stdio.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* The path "-" stands for the standard input. */
FILE *open_for_reading(const char *path, GError **error);

gboolean is_at_end(FILE *file);

/* The C libraries of Linux can all put back so many bytes. */
#define MOST_PEEKED 8

/* Tells whether these bytes come next, and leaves them unread. */
gboolean next_bytes_are(FILE *file, const char *bytes, gsize count);

/* Fails with the reason why a read gave too little. */
gboolean fail_to_read(FILE *file, GError **error);

gboolean read_exactly(FILE *file, void *data, gsize size, GError **error);

gboolean skip_exactly(FILE *file, guint64 size, GError **error);

/* Gives the number of bytes that are left, or G_MAXUINT64 for a pipe. */
guint64 bytes_left(FILE *file);
