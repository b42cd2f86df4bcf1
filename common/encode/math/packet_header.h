/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each block's share of its packet's header (B.10), worked out apart from the others'.
 *
 * Each node of a tag tree holds the first non-empty block under it. With one layer, the inclusion
 * tree sends a bit for each node whose parent is not empty, and the node's top left block sends it.
 * The other tree sends for each node how many more bit-planes its blocks all lack than its
 * parent's, and the node's first non-empty block sends that. That tree needs nodes of its own
 * only where the blocks of a band can differ, which for HT is rare.
 */
#pragma once

#include "common/encode/math/trim.h"

#define EMPTY_NODE 0xFFFFFFFFU

/* A grid is at most 2^15 blocks a side, so a tree has at most 16 tiers, and a length has at most
 * 15 bits. More passes take more bits, but need more bit-planes and shorten the length's prefix.
 * The most is at six passes over three bit-planes. */
#define MAX_BLOCK_HEADER_BITS (16 + (MAX_BIT_PLANES - 3 + 16) + 9 + (11 + 15))

/* A walk goes from a leaf up to the root. The nodes of each tier follow those of the tier below. */
struct tag_walk {
    uint32_t tier_start, width, height, x, y;
};

CODEC_FN struct tag_walk tag_leaf(const struct block_grid *block_grid, uint32_t block) {
    const uint32_t at = block - block_grid->first_block;
    const struct tag_walk walk = {block_grid->first_node, block_grid->width, block_grid->height,
                                  at % block_grid->width, at / block_grid->width};
    return walk;
}

CODEC_FN uint32_t tag_node(const struct tag_walk *walk) {
    return walk->tier_start + walk->y * walk->width + walk->x;
}

/* Moves up to the parent, or gives false at the root. */
CODEC_FN bool tag_ascend(struct tag_walk *walk) {
    if (walk->width * walk->height == 1)
        return false;
    walk->tier_start += walk->width * walk->height;
    walk->width = shift_up(walk->width, 1);
    walk->height = shift_up(walk->height, 1);
    walk->x /= 2;
    walk->y /= 2;
    return true;
}

/* Gives where the second set of nodes starts in work.nodes. */
CODEC_FN uint32_t bit_planes_tree(const struct plan *plan) {
    return plan->node_count / 2;
}

CODEC_FN bool bit_planes_differ(const struct plan *plan, const struct work *work) {
    return plan->classic || round_drops_planes(&work->params->round);
}

/* An HT block's one pass counts as its first, so all the planes above the lowest are missing. */
CODEC_FN uint32_t missing_bit_planes(const struct plan *plan, const struct work *work,
                                     uint32_t index) {
    const struct block *block = &plan->blocks[index];
    const uint32_t present = plan->classic ? work->blocks[index].bit_planes
                                           : 1 + dropped_planes(work->params, block, index);
    return work->params->steps[block->step].bit_planes - present;
}

/* A field has up to 32 bits, which are sent highest first. */
struct field {
    uint32_t bits, length;
};

CODEC_FN struct field field_of(uint32_t bits, uint32_t length) {
    const struct field field = {bits, length};
    return field;
}

/* Gives the code for a number of coding passes (Table B.4). */
CODEC_FN struct field passes_field(uint32_t passes) {
    if (passes <= 2)
        return field_of(2 * (passes - 1), passes);
    if (passes <= 5)
        return field_of(0xC + passes - 3, 4);
    if (passes <= 36)
        return field_of(0x1E0 + passes - 6, 9);
    return field_of(0xFF80 + passes - 37, 16);
}

/* A length is a one for each digit beyond those that the passes allow, a zero, and the digits
 * (B.10.7.1). */
CODEC_FN struct field length_field(uint32_t passes, uint32_t size) {
    const uint32_t least = 2 + bit_length(passes), digits = max_u32(bit_length(size), least);
    const struct field field = {((1U << (digits - least)) - 1) << (digits + 1) | size,
                                digits - least + 1 + digits};
    return field;
}

/* The fields are inclusion; the missing bit-planes, in two parts; the passes; and the length. */
#define HEADER_FIELDS 5

struct block_header {
    struct field fields[HEADER_FIELDS];
    uint32_t segment_size; /* This is the length as a plain number, and is not sent. */
};

CODEC_FN struct block_header block_header_for(const struct plan *plan, const struct work *work,
                                              uint32_t block) {
    const uint32_t size = segment_size(work->blocks[block]);
    struct field inclusion = {0, 0};
    uint64_t missing_code = 0; /* Like `inclusion`, it grows from the leaf's bits to the root's. */
    uint32_t missing_length = 0, missing = missing_bit_planes(plan, work, block);
    struct tag_walk walk = tag_leaf(&plan->block_grids[plan->blocks[block].block_grid], block);
    uint32_t first = work->nodes[tag_node(&walk)];
    for (bool top_left = true, root = false; !root;) {
        const bool first_child = ((walk.x | walk.y) & 1) == 0;
        root = !tag_ascend(&walk);
        const uint32_t parent = root ? 0 : work->nodes[tag_node(&walk)];
        if (top_left && parent != EMPTY_NODE)
            inclusion.bits |= (first != EMPTY_NODE) << inclusion.length++;
        if (first == block) {
            uint32_t above = root ? 0 : missing;
            if (!root && bit_planes_differ(plan, work))
                above = work->nodes[bit_planes_tree(plan) + tag_node(&walk)];
            missing_code |= (uint64_t)1 << missing_length;
            missing_length += 1 + missing - above;
            missing = above;
        }
        top_left = top_left && first_child;
        first = parent;
    }
    const uint32_t passes = plan->classic ? work->blocks[block].passes : 1;
    const struct field none = {0, 0};
    const struct block_header header = {
        {inclusion,
         {(uint32_t)(missing_code >> 32), max_u32(missing_length, 32) - 32},
         {(uint32_t)missing_code, min_u32(missing_length, 32)},
         size ? passes_field(passes) : none,
         size ? length_field(passes, size) : none},
        size};
    return header;
}
