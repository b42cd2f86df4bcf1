/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2k_code_blocks(): the block coder, on a plan of nothing but the caller's blocks. */
#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/base/sized.h"
#include "common/encode/plan.h"
#include "common/encode/route.h"
#include "common/encode/stage_arrays.h"
#include "common/encode/statistics.h"

#include <stdlib.h>

_Static_assert(HTJ2K_MAX_BLOCK_MAGNITUDE == 1 << (MAX_BIT_PLANES - 1),
               "what the coder has room for");

size_t htj2k_block_max_size(uint32_t width, uint32_t height) {
    USE_DEFAULT_FLOATS();
    const uint32_t x = min_u32(width, MAX_BLOCK_SIDE), y = min_u32(height, MAX_BLOCK_SIDE);
    return max_u32(plan_segment_size(false, x, y, MAX_BIT_PLANES),
                   plan_segment_size(true, x, y, MAX_BIT_PLANES));
}

static htj2k_array samples_of(const htj2k_block *block) {
    return (htj2k_array){(void *)block->samples, block->stride};
}

static bool check_block(const htj2k_block *block, htj2k_error *error) {
    const uint32_t x = block->width - 1, y = block->height - 1;
    if (x >= MAX_BLOCK_SIDE || y >= MAX_BLOCK_SIDE ||
        1 << (bit_length(x | 3) + bit_length(y | 3)) > MAX_BLOCK_SAMPLES)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "%ux%u fits no code-block, whose sides are powers of two from 4 to %d with a "
                    "product of at most %d",
                    block->width, block->height, MAX_BLOCK_SIDE, MAX_BLOCK_SAMPLES);
    if ((unsigned)block->orientation > HTJ2K_HH)
        return FAIL(error, HTJ2K_ERROR_INVALID, "its orientation, %d, is unknown",
                    block->orientation);
    if (!block->samples)
        return FAIL(error, HTJ2K_ERROR_INVALID, "its samples are NULL");
    return check_array(samples_of(block), block->width, error);
}

/* Gives checked copies of the caller's blocks, which have this release's size. */
static htj2k_block *read_blocks(const htj2k_block *given, size_t count, htj2k_error *error) {
    if (!given || count < 1 || count > HTJ2K_MAX_BATCH) {
        error_set(error, HTJ2K_ERROR_INVALID, "a call codes from 1 to %d blocks, not %zu",
                  HTJ2K_MAX_BATCH, given ? count : 0);
        return NULL;
    }
    htj2k_block *blocks = allocate(count * sizeof *blocks, error);
    if (!blocks)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        if (!sized_read(&blocks[i], sizeof *blocks, given, i, "HTJ2K_BLOCK_INIT", error) ||
            !check_block(&blocks[i], error)) {
            error_prefix(error, "block", i);
            free(blocks);
            return NULL;
        }
    }
    return blocks;
}

static bool plan_blocks(htj2k_encoder *encoder, const htj2k_block *blocks, size_t count,
                        htj2k_error *error) {
    struct block *shapes = allocate(count * sizeof *shapes, error);
    if (!shapes)
        return false;
    for (size_t i = 0; i < count; i++)
        shapes[i] = (struct block){.width = (uint16_t)blocks[i].width,
                                   .height = (uint16_t)blocks[i].height,
                                   .step = (uint16_t)blocks[i].orientation};
    const bool classic = encoder->settings.options.block_coder == CODER_CLASSIC;
    const bool planned = plan_of_blocks(&encoder->plan, classic, shapes, (uint32_t)count, error);
    free(shapes);
    return planned;
}

static bool code(htj2k_encoder *encoder, htj2k_block *blocks, htj2k_error *error) {
    const struct plan *plan = &encoder->plan;
    const struct work *work = encoder->cpu.backend->work(encoder->cpu.state, 0);
    for (uint32_t i = 0; i < plan->block_count; i++) {
        const struct block *block = &plan->blocks[i];
        const struct region region = {work->coefs + block->samples, block->pitch, block->width,
                                      block->height};
        if (!load_array(region, array_from(samples_of(&blocks[i]), block->width, 0, 0),
                        (struct value_range){false, HTJ2K_MAX_BLOCK_MAGNITUDE}, error))
            return error_prefix(error, "block", i);
    }
    struct picture picture = {0};
    const struct run run =
        encoder_run(encoder, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_STAGE_BLOCK_CODE, &picture);
    for (int band = BAND_LL; band <= BAND_HH; band++)
        encoder->params.steps[band].bit_planes = MAX_BIT_PLANES;
    statistics_tally(&encoder->device->encoding, TALLY_ATTEMPTS, plan, 1 << HTJ2K_STAGE_BLOCK_CODE,
                     1);
    if (!route_run(encoder, 0, &run, error) || !check_outcome(&picture, error))
        return false;

    /* Every segment gets its size, even after one has not fitted. */
    bool stored = true;
    for (uint32_t i = 0; i < plan->block_count; i++)
        stored &= store_segment(&blocks[i].segment, plan, work, i, stored ? error : NULL);
    return stored;
}

bool htj2k_code_blocks(htj2k_device *device, const htj2k_options *options, htj2k_block *blocks,
                       size_t count, htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    htj2k_encoder *encoder = encoder_new(device, error);
    if (!encoder)
        return false;
    encoder->settings.options = options_or_defaults(options);
    encoder->settings.options.async_depth = 1;
    htj2k_block *own = read_blocks(blocks, count, error);
    const bool ready =
        own && plan_blocks(encoder, own, count, error) && encoder_open_sides(encoder, true, error);
    const bool coded = ready && code(encoder, own, error);
    for (size_t i = 0; ready && i < count; i++)
        sized_write(blocks, i, &own[i], sizeof *own);
    free(own);
    htj2k_encoder_close(encoder);
    return coded;
}
