/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two passes that may follow an HT cleanup pass, and code one more bit-plane as raw bits:
 * SigProp and MagRef (T.814, 7.4 and 7.5). They share a segment, and start from its two ends. */
#pragma once

#include "common/codec/stuffing.h"
#include "common/decode/math/sample_windows.h"

/* Each of the two passes may have a piece of its own. */
struct refinement_segment {
    const uint8_t *first, *second;
    uint32_t first_size, size;
};

CODEC_FN struct refinement_segment refinement_segment_of(const struct pass_task *passes,
                                                         struct piece_source source) {
    const struct piece_task first = source.pieces[source.next];
    const struct piece_task second = first.next == NO_PIECE ? first : source.pieces[first.next];
    const struct refinement_segment segment = {(const uint8_t *)(source.input + first.bytes),
                                               (const uint8_t *)(source.input + second.bytes),
                                               first.size, passes->size};
    return segment;
}

/* Gives zeros once the segment is used up. */
struct refinement_bits {
    uint64_t bits; /* The next is the lowest. */
    uint32_t count, bytes_read, last_byte;
};

/* Makes a group's worth of bits ready. */
CODEC_FN void ready_refinement_bits(bool backward, const struct refinement_segment *segment,
                                    struct refinement_bits *in) {
    for (; in->count < GROUP_SAMPLES; in->bytes_read++) {
        const uint32_t at = backward ? segment->size - 1 - in->bytes_read : in->bytes_read;
        uint32_t byte = 0;
        if (at < segment->size)
            byte = at < segment->first_size ? segment->first[at]
                                            : segment->second[at - segment->first_size];
        const uint32_t stuffed =
            stuffed_bytes(backward ? STUFF_VLC : STUFF_MAGSGN, in->last_byte, byte);
        in->bits |= (uint64_t)(byte & ~stuffed) << in->count;
        in->count += stuffed ? 7 : 8;
        in->last_byte = byte;
    }
}

/* Reads a bit for each of the samples, and gives those whose bit is 1. */
CODEC_FN uint32_t take_bit_for_each(struct refinement_bits *in, uint32_t samples) {
    const uint32_t count = count_ones(samples);
    uint32_t ones = 0;
    for (uint32_t bits = (uint32_t)in->bits; samples; samples &= samples - 1, bits >>= 1)
        ones |= lowest_of(samples) & -(bits & 1);
    in->bits >>= count;
    in->count -= count;
    return ones;
}

/* Reads which of the samples in `part` become significant. That makes later neighbours due too. */
CODEC_FN uint32_t take_new_ones(struct refinement_bits *in, uint32_t *due, uint32_t zeros,
                                uint32_t part) {
    uint32_t ones = 0, bits = (uint32_t)in->bits, count = 0;
    for (; *due & part; count++, bits >>= 1) {
        const uint32_t sample = first_of(*due), one = -(bits & 1);
        *due = (*due | (neighbours_of(sample) & zeros & one)) & after_sample(sample);
        ones |= one & 1U << sample;
    }
    in->bits >>= count;
    in->count -= count;
    return ones;
}

/* The signs of new samples follow after every four columns. */
CODEC_FN void ht_propagate(const struct block_state *block,
                           const struct refinement_segment *segment) {
    struct refinement_bits in = {0, 0, 0, 0};
    for (struct group_walk walk = first_group(block); walk.stripes_left; next_group(block, &walk)) {
        const uint32_t zeros = zeros_of(block, &walk);
        uint32_t due = zeros & next_to_any(surroundings_of(block, walk.group, SIGNIFICANT));
        uint32_t ones = 0, negative = 0;
        for (uint32_t part = 0xFFFF; due; part <<= GROUP_SAMPLES / 2) {
            ready_refinement_bits(false, segment, &in);
            const uint32_t found = take_new_ones(&in, &due, zeros, part);
            negative |= take_bit_for_each(&in, found);
            ones |= found;
        }
        if (!ones)
            continue;
        *walk.ones = ones;
        walk.group->significant |= ones;
        walk.group->negative |= negative;
    }
}

CODEC_FN void ht_refine(const struct block_state *block, const struct refinement_segment *segment) {
    struct refinement_bits in = {0, 0, 0, 0xFF};
    for (struct group_walk walk = first_group(block); walk.stripes_left; next_group(block, &walk)) {
        ready_refinement_bits(true, segment, &in);
        *walk.ones |= take_bit_for_each(&in, walk.group->significant & ~*walk.ones);
    }
}

CODEC_FN void run_ht_refinement(const struct block_task *task, const struct pass_task *passes,
                                struct piece_source source, uint8_t *scratch) {
    if (passes->passes <= PROPAGATION_PASS)
        return;
    struct block_state block = block_state_for(task, passes, scratch);
    const struct refinement_segment segment = refinement_segment_of(passes, source);
    enter_next_plane(&block);
    ht_propagate(&block, &segment);
    if (passes->passes > REFINEMENT_PASS)
        ht_refine(&block, &segment);
}
