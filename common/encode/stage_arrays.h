/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copying the stage API's arrays and segments into and out of working memory, with their checks. */
#pragma once

#include "common/encode/math/work.h"
#include "htj2k_stages.h"

/* A rectangle of work.coefs. */
struct region {
    coef *first;
    uint32_t pitch, width, height;
};

/* An array may hold values from -most to most, as floats or as integers. */
struct value_range {
    bool floats;
    double most;
};

/* Gives the part of `array` from (x, y) on. `width` is that of the whole. */
htj2k_array array_from(htj2k_array array, uint32_t width, uint32_t x, uint32_t y);

bool check_array(htj2k_array array, uint32_t width, htj2k_error *error);

/* If the caller's array or segment has no data, loading reads it as zeros and storing skips it.
 * An array must come from array_from(). */
bool load_array(struct region to, htj2k_array from, struct value_range range, htj2k_error *error);
void store_array(htj2k_array to, struct region from);
bool load_segment(const struct plan *plan, const struct work *work, uint32_t index,
                  const htj2k_segment *from, size_t most, uint32_t bit_planes, htj2k_error *error);
bool store_segment(htj2k_segment *to, const struct plan *plan, const struct work *work,
                   uint32_t index, htj2k_error *error);
