/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of a picture that the caller wants, and the samples that make it up. */
#pragma once

#include "common/syntax/packet_order.h"
#include "htj2k_decoder.h"

/* It has no padding, so it can be compared as bytes. */
struct picture_part {
    uint32_t reduce, layers; /* These and the region are the fields of htj2k_picture. */
    htj2k_region region;
    uint32_t pixel_component; /* The region counts the samples of this one. */
};

static inline struct picture_part part_of_picture(const htj2k_picture *picture) {
    return (struct picture_part){picture->reduce, picture->layers, picture->region, 0};
}

static inline bool part_has_region(struct picture_part part) {
    return part.region.x || part.region.y || part.region.width || part.region.height;
}

static inline bool part_is_whole(struct picture_part part) {
    return !part.reduce && !part.layers && !part_has_region(part);
}

/* The calls below need a part that has passed this. */
bool check_part(const struct headers *headers, struct picture_part part, htj2k_error *error);

/* A component's wanted samples, in the coordinates of their resolution. */
struct rect part_samples(const struct headers *headers, struct picture_part part,
                         uint32_t component);

/* The scope's area holds the wanted samples of all components. */
struct packet_scope part_scope(const struct headers *headers, struct picture_part part);
