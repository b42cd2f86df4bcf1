/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A code-stream, or a JP2 or JPH file, in memory and with its headers read. */
#pragma once

#include "tools/command.h"

typedef struct {
    const char *path;
    char *data;
    gsize size;
    htj2k_header header; /* It lists every component. */
} CodedFile;

/* Reads the file at `file->path`, or complains. The fields of `file->header` that htj2k_probe()
 * reads say which part of the picture is described. */
gboolean coded_file_read(CodedFile *file);

void coded_file_clear(CodedFile *file);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CodedFile, coded_file_clear)
