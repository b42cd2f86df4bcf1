/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opens a file for libtiff, which must be able to seek, and collects its errors. */
#pragma once

#include "tools/failure.h"

#include <stdio.h>
#include <tiffio.h>

typedef struct {
    TIFF *tiff;
    FILE *copy;      /* A pipe's bytes are kept in this file in memory. */
    char *complaint; /* This is libtiff's first error. */
} TiffHandle;

gboolean tiff_open_input(TiffHandle *handle, FILE *file, GError **error);

gboolean tiff_open_output(TiffHandle *handle, FILE *file, gboolean big_tiff, GError **error);

/* `file` is the one that was opened. */
gboolean tiff_finish_output(TiffHandle *handle, FILE *file, GError **error);

/* Fails with libtiff's error. */
gboolean tiff_fail(const TiffHandle *handle, GError **error);

/* Fails with the system's error, which libtiff's leaves out. */
gboolean tiff_fail_to_write(GError **error);

void tiff_handle_clear(TiffHandle *handle);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TiffHandle, tiff_handle_clear)
