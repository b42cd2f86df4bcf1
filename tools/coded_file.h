/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A code-stream, or a JP2 or JPH file, in memory and with its headers read. */
#pragma once

#include "tools/batch.h"

/* Folders are searched for these. */
extern const char *const coded_file_suffixes[];

typedef struct {
    guint8 *data;
    gsize size, room;
    htj2k_header header; /* It lists every component. */
} CodedFile;

#define CODED_FILE_INIT                                                                            \
    { .header = HTJ2K_HEADER_INIT }

/* Reads up to the end of the input, or to the start of the next picture in it. The fields of
 * `file->header` that htj2k_probe() reads say which part of the picture is described. */
gboolean coded_file_read(CodedFile *file, FILE *input, GError **error);

/* Does that with a task's input, which it opens and closes. */
gboolean coded_file_read_for(CodedFile *file, Task *task, GError **error);

void coded_file_clear(CodedFile *file);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodedFile, coded_file_clear)
