/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All that a code-block says, in a form that belongs to neither block coder.
 *
 * Both coders have the same three kinds of pass, and their propagation passes visit the same
 * samples in the same order. So a block may end with the same pass in either. Vertically causal
 * contexts only make that pass visit fewer samples, so the new blocks never need them. */
#pragma once

#include "common/codec/bands.h"
#include "common/codec/block_styles.h"

struct block_content {
    uint32_t width, height;
    enum orientation orientation;
    uint32_t band_planes; /* This is Mb, with the shift of any region of interest. */
    uint32_t plane;       /* The last pass codes this bit-plane, counted from the lowest. */
    uint32_t last_pass;   /* This is its kind, such as CLEANUP_PASS. */
    /* These are signed, and count in that bit-plane. After a propagation pass, only 1 and -1 have
     * their bit of it; the others' lowest bit means nothing. */
    int32_t samples[MAX_BLOCK_SAMPLES];
};

static inline uint32_t content_size(const struct block_content *content) {
    return content->width * content->height;
}

/* Divides a sample's magnitude by 2^planes. */
static inline int32_t without_planes(int32_t sample, uint32_t planes) {
    return sample < 0 ? -(-sample >> planes) : sample >> planes;
}

uint32_t content_largest(const struct block_content *content);

/* Leaves out a last propagation pass that has found nothing. HT might have no byte to give it. */
void content_drop_idle_pass(struct block_content *content);

/* Takes the shift of a region of interest (H.1) out of the samples. False if no block without the
 * shift decodes alike. That is so where an irreversible block has passes below the region's
 * bit-planes: its samples then have several precisions, and decoders differ on the region's. */
bool content_remove_region(struct block_content *content, uint32_t shift, bool reversible);
