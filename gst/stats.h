/* The property `stats`: a guint64 field for each of the library's statistics. */
#pragma once

#include "hardware.h"

/* All zeros if `hardware` is NULL. */
GstStructure *stats_of(const Hardware *hardware);

void stats_reset_timings(GstStructure *stats);
