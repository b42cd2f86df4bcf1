/* The `stats` property: the library's statistics, under the same names. */
#pragma once

#include "hardware.h"

/* All zeros. */
GstStructure *stats_new(void);

/* Adds those of `hardware`, which may be NULL, and gives `stats`. */
GstStructure *stats_add(GstStructure *stats, const Hardware *hardware);

/* Zeroes those whose names have this ending. */
void stats_reset(GstStructure *stats, const char *ending);
