/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture's components as the caller sees them, and the pixel formats that can hold them. */
#pragma once

#include "common/codec/formats.h"
#include "common/syntax/headers.h"
#include "htj2k_decoder.h"

/* A component's samples over the whole picture, after `reduce` halvings. */
struct rect component_rect(const struct headers *headers, uint32_t component, uint32_t reduce);

htj2k_component_info component_info(const struct headers *headers, uint32_t component,
                                    uint32_t reduce);

bool check_reduce(uint32_t reduce, uint32_t levels, htj2k_error *error);

/* What decides which formats hold a picture. Its components are those that the caller sees. */
struct component_summary {
    uint32_t count, colours;
    htj2k_component_info first[MAX_COMPONENTS];
    bool has_alpha, rgb;
};

#define NO_COMPONENT UINT32_MAX

/* Gives the picture's component that fills a format's, or NO_COMPONENT for alpha that it lacks. */
uint32_t component_for(const struct format *format, const struct component_summary *components,
                       uint32_t c);

/* Whether a format that holds the picture does so only by repeating samples. */
bool format_repeats(const struct format *format, const struct component_summary *components);

bool format_holds(const struct format *format, const struct component_summary *components,
                  htj2k_error *error);

/* The format that holds every component with the fewest spare bits, and by preference gives each a
 * plane. NULL if there is none. */
const struct format *best_format_for(const struct component_summary *components);

/* Whether a component has a plane to itself, as whole little-endian numbers. */
bool has_own_plane(const struct format *format, uint32_t component);
