/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/transcode/block_content.h"

#include <stdlib.h>

uint32_t content_largest(const struct block_content *content) {
    uint32_t largest = 0;
    for (size_t i = 0; i < content_size(content); i++)
        largest = max_u32(largest, abs(content->samples[i]));
    return largest;
}

/* Tells whether some magnitude is from 1 up to, but not including, `end`. */
static bool has_magnitude_under(const struct block_content *content, uint32_t end) {
    for (size_t i = 0; i < content_size(content); i++) {
        if (content->samples[i] && (uint32_t)abs(content->samples[i]) < end)
            return true;
    }
    return false;
}

void content_drop_idle_pass(struct block_content *content) {
    if (content->last_pass != PROPAGATION_PASS || has_magnitude_under(content, 2))
        return;
    for (size_t i = 0; i < content_size(content); i++)
        content->samples[i] /= 2;
    content->plane++;
    content->last_pass = CLEANUP_PASS;
}

/* The passes have gone below the region's bit-planes, so its samples are whole. Any others must be
 * whole too. Decoders disagree on whether an irreversible sample of that kind gets its half step.
 */
static bool lower_whole_region(struct block_content *content, uint32_t planes, bool reversible) {
    const bool all_whole = content->plane == 0 && content->last_pass != PROPAGATION_PASS;
    if (!reversible || (!all_whole && has_magnitude_under(content, 1U << planes)))
        return false;
    for (size_t i = 0; i < content_size(content); i++) {
        const int32_t lowered = without_planes(content->samples[i], planes);
        if (lowered)
            content->samples[i] = lowered;
    }
    content->plane = 0;
    content->last_pass = CLEANUP_PASS;
    return true;
}

bool content_remove_region(struct block_content *content, uint32_t shift, bool reversible) {
    const uint32_t largest = content_largest(content);
    if (!largest)
        return true;
    if (content->plane >= shift)
        content->plane -= shift;
    else if (largest >> (shift - content->plane) &&
             !lower_whole_region(content, shift - content->plane, reversible))
        return false;
    if (bit_length(content_largest(content)) + content->plane + shift > content->band_planes)
        return false;
    content->band_planes -= shift;
    return true;
}
