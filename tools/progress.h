/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A progress bar on the standard error, if that is a terminal. Any thread may call these. */
#pragma once

#include <glib.h>
#include <stdio.h>

/* `total` is 0 if the number of pictures is not known. */
void progress_start(guint64 total);

void progress_advance(void);

/* Takes the bar away. */
void progress_stop(void);

/* Prints a line, above the bar if there is one. */
void progress_print(FILE *to, const char *format, ...) G_GNUC_PRINTF(2, 3);
