/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The `stats` property holds the library's statistics, under the same names. */
#pragma once

#include "gst/shared/library.h"

GParamSpec *stats_spec(void);

/* This names the statistics of one direction, as htj2k_statistic_at() does. */
typedef const char *statistic_list(size_t index);

/* Makes a structure in which each of the statistics is zero. */
GstStructure *stats_new(statistic_list *statistic_at);

/* Adds the device's statistics to `stats`. */
void stats_add(GstStructure *stats, const htj2k_device *device);

/* Zeroes the times, and leaves the counters. */
void stats_reset_timings(GstStructure *stats);
