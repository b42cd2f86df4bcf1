/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PGX, the format of the standard's conformance tests, which has a file for each component. */
#pragma once

#include "tools/decoded.h"

#include <stdio.h>

/* Gives OUT_N.pgx for OUT.pgx. */
char *pgx_component_path(const char *path, guint component);

void pgx_write(FILE *output, const Decoded *picture, guint component);
