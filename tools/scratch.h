/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Zeroed memory for g_autofree. clang-tidy does not see that macro free what GLib allocates, and
 * cannot look into these calls. */
#pragma once

#include <glib.h>

gpointer scratch_new(gsize count, gsize size);

/* This is for sizes that a file dictates, and gives NULL if there is no memory. */
gpointer scratch_try_new(gsize count, gsize size);
