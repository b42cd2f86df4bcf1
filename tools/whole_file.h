/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An output that appears whole or not at all. It is written under a hidden name in its folder, and
 * then renamed. The standard output, named "-", and pipes and devices are written directly. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct {
    char *path;
    char *hidden_path; /* This is NULL if the output is written directly. */
    FILE *stream;
} WholeFile;

/* Makes the signals that end the program remove the unfinished files first. Call it before any
 * thread is started. */
void whole_files_watch_signals(void);

/* Tells whether this is the standard output, a pipe or a device. */
gboolean whole_file_is_direct(const char *path);

/* Tells whether writing here would replace a file. */
gboolean whole_file_exists(const char *path);

WholeFile *whole_file_open(const char *path, GError **error);

/* Closes the stream, and tells whether all that was written to it arrived. */
gboolean whole_file_close(WholeFile *file, GError **error);

/* Closes the stream if need be, and gives the file its name. */
gboolean whole_file_publish(WholeFile *file, gboolean may_replace, GError **error);

/* This removes a file that was not published. */
void whole_file_free(WholeFile *file);
