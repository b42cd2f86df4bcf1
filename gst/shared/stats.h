/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The `stats` property: the library's statistics, under the same names. */
#pragma once

#include "gst/memory/device_object.h"

/* All zeros. */
GstStructure *stats_new(void);

/* Adds those of `hardware`, which may be NULL, and gives `stats`. */
GstStructure *stats_add(GstStructure *stats, const Hardware *hardware);

/* Zeroes those whose names have this ending. */
void stats_reset(GstStructure *stats, const char *ending);
