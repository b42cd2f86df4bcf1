/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PGX, the format of the standard's conformance tests, which has a file for each component. */
#pragma once

#include "tools/formats/file_format.h"

extern const FileFormat pgx_format;

/* Gives OUT_N.pgx for OUT.pgx. */
char *pgx_component_path(const char *path, guint component);

/* Tells whether there is no such file, but there are those of its components. */
gboolean pgx_is_set(const char *path);

/* Reads those as one picture. */
gboolean pgx_read_set(const char *path, Raster *raster, GError **error);

/* This stands in for the format's `write`, which is NULL. */
void pgx_write(FILE *output, const Decoded *picture, guint component);
