/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/transcode/block_content.h"

#include <stdlib.h>

uint32_t content_largest(const struct block_content *content) {
    uint32_t largest = 0;
    for (size_t i = 0; i < content_size(content); i++)
        largest = max_u32(largest, abs(content->samples[i]));
    return largest;
}

static bool has_magnitude_of_one(const struct block_content *content) {
    for (size_t i = 0; i < content_size(content); i++) {
        if (abs(content->samples[i]) == 1)
            return true;
    }
    return false;
}

void content_drop_idle_pass(struct block_content *content) {
    if (content->last_pass != PROPAGATION_PASS || has_magnitude_of_one(content))
        return;
    for (size_t i = 0; i < content_size(content); i++)
        content->samples[i] /= 2;
    content->plane++;
    content->last_pass = CLEANUP_PASS;
}

/* The passes have gone so many bit-planes below the region's, whose samples are therefore whole.
 * The others become the whole numbers that a decoder makes of them. */
static void make_whole(struct block_content *content, uint32_t planes_below) {
    for (size_t i = 0; i < content_size(content); i++) {
        const uint32_t magnitude = abs(content->samples[i]);
        const bool unrefined = content->last_pass == PROPAGATION_PASS && magnitude > 1;
        const uint32_t halves = unrefined ? 2 * (magnitude | 1) : 2 * magnitude + 1;
        uint32_t whole = magnitude >> planes_below;
        if (magnitude && !whole)
            whole = halves << content->plane >> 1;
        content->samples[i] = content->samples[i] < 0 ? -(int32_t)whole : (int32_t)whole;
    }
    content->plane = 0;
    content->last_pass = CLEANUP_PASS;
}

bool content_remove_region(struct block_content *content, uint32_t shift, bool reversible) {
    const uint32_t largest = content_largest(content);
    if (!largest)
        return true;
    if (content->plane >= shift) {
        content->plane -= shift;
    } else if (bit_length(largest) + content->plane > shift) {
        if (!reversible)
            return false;
        make_whole(content, shift - content->plane);
    }
    if (bit_length(content_largest(content)) + content->plane + shift > content->band_planes)
        return false;
    content->band_planes -= shift;
    return true;
}
