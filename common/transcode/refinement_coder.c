/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/transcode/refinement_coder.h"

#include "common/codec/stuffing.h"

#include <assert.h>
#include <stdlib.h>

#define ROWS_IN_STRIPE 4
#define COLUMNS_BEFORE_SIGNS 4

/* A block of 1024x4 samples has the longest border. */
#define MOST_BORDERED_SAMPLES ((MAX_BLOCK_SIDE + 2) * (MAX_BLOCK_SAMPLES / MAX_BLOCK_SIDE + 2))

/* SigProp's bits are stuffed as MagSgn's are, and MagRef's as VLC's. */
struct raw_bits {
    enum stuffing rule;
    uint8_t *bytes;
    uint32_t size;
    uint32_t last_byte, pending, pending_count;
};

static void end_byte(struct raw_bits *out) {
    out->bytes[out->size++] = (uint8_t)out->pending;
    out->last_byte = out->pending;
    out->pending = out->pending_count = 0;
}

static void put_raw_bit(struct raw_bits *out, uint32_t bit) {
    out->pending |= bit << out->pending_count++;
    if (out->pending_count == 8 ||
        (out->pending_count == 7 && stuffed_bytes(out->rule, out->last_byte, out->pending)))
        end_byte(out);
}

struct refiner {
    const struct block_content *content;
    struct raw_bits propagation, refinement;
    /* This tells for each sample if a neighbour is significant by now. It has a border. */
    bool due[MOST_BORDERED_SAMPLES];
};

static bool *due_at(struct refiner *refiner, size_t x, size_t y) {
    return &refiner->due[(y + 1) * (refiner->content->width + 2) + x + 1];
}

static void tell_neighbours(struct refiner *refiner, size_t x, size_t y) {
    const ptrdiff_t pitch = refiner->content->width + 2;
    for (ptrdiff_t row = -1; row <= 1; row++)
        memset(due_at(refiner, x, y) + row * pitch - 1, true, 3);
}

/* Codes the columns of a stripe whose signs go together. */
static void code_columns(struct refiner *refiner, uint32_t left, uint32_t top) {
    const struct block_content *content = refiner->content;
    uint32_t signs = 0, found = 0;
    for (uint32_t x = left; x < min_u32(left + COLUMNS_BEFORE_SIGNS, content->width); x++) {
        for (uint32_t y = top; y < min_u32(top + ROWS_IN_STRIPE, content->height); y++) {
            const int32_t sample = content->samples[y * content->width + x];
            const uint32_t magnitude = abs(sample);
            if (magnitude > 1)
                put_raw_bit(&refiner->refinement, magnitude & 1);
            else if (*due_at(refiner, x, y))
                put_raw_bit(&refiner->propagation, magnitude);
            if (magnitude != 1)
                continue;
            assert(*due_at(refiner, x, y));
            tell_neighbours(refiner, x, y);
            signs |= (uint32_t)(sample < 0) << found++;
        }
    }
    for (uint32_t i = 0; i < found; i++)
        put_raw_bit(&refiner->propagation, signs >> i & 1);
}

/* MagRef's bytes follow SigProp's in reverse. Neither pass may end in 0xFF, which could make a
 * marker with what comes next; MagRef's first byte never is that. */
static uint32_t join_passes(struct refiner *refiner) {
    struct raw_bits *forward = &refiner->propagation, *backward = &refiner->refinement;
    if (forward->pending_count || forward->last_byte == 0xFF)
        end_byte(forward);
    if (refiner->content->last_pass != REFINEMENT_PASS)
        return forward->size;
    if (backward->pending_count)
        end_byte(backward);
    while (backward->size)
        forward->bytes[forward->size++] = backward->bytes[--backward->size];
    return forward->size;
}

uint32_t code_refinement(const struct block_content *content,
                         uint8_t segment[MOST_REFINEMENT_BYTES]) {
    uint8_t backward[MOST_REFINEMENT_BYTES];
    struct refiner refiner = {
        .content = content,
        .propagation = {.rule = STUFF_MAGSGN, .bytes = segment},
        .refinement = {.rule = STUFF_VLC, .bytes = backward, .last_byte = 0xFF}};
    for (size_t y = 0; y < content->height; y++) {
        for (size_t x = 0; x < content->width; x++) {
            if (abs(content->samples[y * content->width + x]) > 1)
                tell_neighbours(&refiner, x, y);
        }
    }
    for (uint32_t top = 0; top < content->height; top += ROWS_IN_STRIPE) {
        for (uint32_t left = 0; left < content->width; left += COLUMNS_BEFORE_SIGNS)
            code_columns(&refiner, left, top);
    }
    return join_passes(&refiner);
}
