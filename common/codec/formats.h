/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixel formats, and where their samples lie. */
#pragma once

#include "common/codec/pixels.h"
#include "htj2k.h"

enum colour_model { MODEL_GREY, MODEL_YUV, MODEL_RGB };

/* Components are in coding order: Y, Cb, Cr or R, G, B; then alpha. */
struct format {
    const char *name;
    enum colour_model model;
    enum packing packing;
    uint32_t components;
    struct component component[MAX_COMPONENTS];
};

/* Gives NULL past the last. */
const struct format *format_at(size_t index);

/* Gives NULL and an error if no format has that name. */
const struct format *format_named(const char *name, htj2k_error *error);
