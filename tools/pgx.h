/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes PGX, the format of the standard's conformance tests, which has a file to a component. */
#pragma once

#include "tools/command.h"

gboolean pgx_is_named_by(const char *path);

/* Writes component N of OUT.pgx to OUT_N.pgx, whole or not at all, or complains. The rows of
 * `samples` have no gaps. */
gboolean pgx_write(const char *path, guint component, const htj2k_component_info *info,
                   const gint32 *samples);
