/* Each block's share of its packet's header (B.10), worked out apart from the others'.
 *
 * Both tag trees follow from one number a node: the first non-empty block under it. With one layer,
 * the inclusion tree sends a bit for each node whose parent is not empty, and the node's top left
 * block sends it. Every block of a band lacks the same number of bit-planes, so that tree sends the
 * number at its root and a 1 for each node, and the node's first non-empty block sends it.
 */
#pragma once

#include "tables.h"

#define EMPTY_NODE 0xFFFFFFFFU

/* A grid is at most 2^15 blocks a side, so a tree has at most 16 levels. A length has at most 15
 * bits, announced by at most 13 bits, after one bit for the number of passes. */
#define MAX_BLOCK_HEADER_BITS (16 + (MAX_PLANES - 1 + 16) + 29)

/* A walk from a leaf up to the root. The nodes of each level follow those of the level below. */
struct tag_walk {
    uint32_t level_start, width, height, x, y;
};

CODEC_FN struct tag_walk tag_leaf(const struct grid *grid, uint32_t block) {
    const uint32_t at = block - grid->first_block;
    const struct tag_walk walk = {grid->first_node, grid->width, grid->height, at % grid->width,
                                  at / grid->width};
    return walk;
}

CODEC_FN uint32_t tag_node(const struct tag_walk *walk) {
    return walk->level_start + walk->y * walk->width + walk->x;
}

/* False at the root. */
CODEC_FN bool tag_ascend(struct tag_walk *walk) {
    if (walk->width * walk->height == 1)
        return false;
    walk->level_start += walk->width * walk->height;
    walk->width = shift_up(walk->width, 1);
    walk->height = shift_up(walk->height, 1);
    walk->x /= 2;
    walk->y /= 2;
    return true;
}

/* Sent in this order, each highest bit first. */
struct block_header {
    uint32_t inclusion, inclusion_length;
    uint32_t zeros, ones;       /* missing bit-planes */
    uint32_t size, size_length; /* one coding pass (B.10.6), and the segment's length (B.10.7) */
    uint32_t segment_size;      /* not sent: the length as a plain number */
};

CODEC_FN struct block_header block_header_for(const struct plan *plan, const struct work *work,
                                              uint32_t block) {
    struct block_header header = {0, 0, 0, 0, 0, 0, 0};
    struct tag_walk walk = tag_leaf(&plan->grids[plan->blocks[block].grid], block);
    uint32_t first = work->nodes[tag_node(&walk)];
    for (bool top_left = true;;) {
        const bool first_child = ((walk.x | walk.y) & 1) == 0;
        const bool root = !tag_ascend(&walk);
        const uint32_t parent = root ? 0 : work->nodes[tag_node(&walk)];
        if (top_left && parent != EMPTY_NODE)
            header.inclusion |= (first != EMPTY_NODE) << header.inclusion_length++;
        header.ones += first == block;
        if (root)
            break;
        top_left = top_left && first_child;
        first = parent;
    }
    if (first == block)
        header.zeros = work->params->steps[plan->blocks[block].step].bit_planes - 1;

    const uint32_t size = work->blocks[block].head + work->blocks[block].tail;
    if (size) {
        const uint32_t digits = max_u32(bit_length(size), 3), extra = digits - 3;
        header.size = ((1U << extra) - 1) << (digits + 1) | size;
        header.size_length = 1 + extra + 1 + digits;
        header.segment_size = size;
    }
    return header;
}
