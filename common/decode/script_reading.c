/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script_reading.h"

#include "common/base/error.h"
#include "common/decode/script_blocks.h"
#include "common/decode/script_outputs.h"
#include "common/decode/script_steps.h"

/* This keeps the places of bits in a row, and of samples in a band, within 32 bits. */
#define MOST_SIDE (1U << 22)

/* Every sample needs at least this many bytes: two in a narrow band, and one for the LL bands. */
#define LEAST_SAMPLE_BYTES 3
#define MEBIBYTE (1 << 20)

/* Copying so many bytes to a GPU takes about as long as starting another copy. */
#define WIDEST_GAP_IN_RANGE (32 * 1024)

static bool check_memory(const struct script *script, uint64_t bytes, htj2k_error *error) {
    if (bytes / MEBIBYTE >= (uint64_t)script->options->max_memory)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "the picture needs at least %ju MiB, which is past max-memory=%d",
                    (uintmax_t)(bytes / MEBIBYTE + 1), script->options->max_memory);
    return true;
}

/* Refuses from the main header alone what is sure to be past a limit. */
static bool check_limits(const struct script *script, struct picture_part part,
                         htj2k_error *error) {
    const struct headers *headers = &script->headers;
    const struct rect picture = headers->canvas.picture;
    const struct rect area = rect_overlap(picture, part_scope(headers, part).area);
    const uint32_t width = picture.x1 - picture.x0, height = picture.y1 - picture.y0;
    if (rect_area(area) > (uint64_t)script->options->max_pixels)
        return FAIL(error, HTJ2K_ERROR_LIMIT, "a %ux%u %s is past max-pixels=%d", area.x1 - area.x0,
                    area.y1 - area.y0, part_has_region(part) ? "region" : "picture",
                    script->options->max_pixels);
    if (max_u32(width, height) > MOST_SIDE)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "a %ux%u picture is past the limit of %u samples a side", width, height,
                    MOST_SIDE);
    uint64_t samples = 0;
    for (uint32_t c = 0; c < headers->components.count; c++)
        samples += rect_area(part_samples(headers, part, c));
    return check_memory(script, samples * LEAST_SAMPLE_BYTES, error);
}

static const struct decode_plan *add_plan(struct script *script, struct picture_part part,
                                          htj2k_error *error) {
    const int most = script->options->max_blocks;
    const struct packet_limits limits = {most, most};
    htj2k_error cause;
    const struct decode_plan *plan =
        plan_cache_add(&script->plans, &script->headers, part, limits, &cause);
    if (!plan && cause.status == HTJ2K_ERROR_LIMIT)
        error_set(error, cause.status, "%s, with max-blocks=%d", cause.message, most);
    else if (!plan)
        *error = cause;
    return plan;
}

/* A region counts the samples of the first channel, which a file may take from any component. */
static bool find_pixel_component(struct picture_part *part, const struct headers *headers,
                                 const struct scripted_picture *picture, htj2k_error *error) {
    if (!part_has_region(*part))
        return true;
    struct channels channels = {.file = picture->channels.file};
    if (!channels_find(&channels, headers, false, picture->given.colour_hint, error))
        return false;
    part->pixel_component = channel_at(&channels, 0).component;
    return true;
}

static const struct decode_plan *find_plan(struct script *script,
                                           const struct scripted_picture *picture,
                                           uint32_t *plans_made, htj2k_error *error) {
    struct picture_part part = part_of_picture(&picture->given);
    const struct decode_plan *plan;
    if (!headers_read_main(&script->headers, picture->stream, picture->stream_size, error) ||
        !headers_find_parts(&script->headers, error) ||
        !headers_check_extensions(&script->headers, error) ||
        !check_tile_headers(&script->headers, error) ||
        !find_pixel_component(&part, &script->headers, picture, error) ||
        !plan_cache_find(&script->plans, &script->headers, part, &plan, error))
        return NULL;
    if (plan || !check_part(&script->headers, part, error) || !check_limits(script, part, error))
        return plan;
    plan = add_plan(script, part, error);
    *plans_made += plan != NULL;
    return plan;
}

static uint64_t memory_in_use(const struct script *script) {
    return script->bands_size + script->spare_size;
}

/* A region's blocks lie scattered among the bytes of others, which a GPU does not need. */
static bool add_ranges(struct script *script, struct scripted_picture *picture,
                       const struct decode_plan *plan, htj2k_error *error) {
    if (!script->style.on_gpu || !part_has_region(part_of_picture(&picture->given)))
        return true;
    picture->first_range = script->ranges.count;
    struct byte_range *last = NULL;
    for (size_t i = 0; i < script->reader.pieces.count; i++) {
        const struct block_piece *piece = &script->reader.pieces.at[i];
        const struct byte_range range = {piece->offset, piece->offset + piece->size};
        if (plan->block_by_number.at[piece->block] == BLOCK_LEFT_OUT)
            continue;
        if (last && range.start >= last->end && range.start - last->end <= WIDEST_GAP_IN_RANGE) {
            last->end = range.end;
            continue;
        }
        if (!ARRAY_APPEND(script->ranges, range, error))
            return false;
        last = &script->ranges.at[script->ranges.count - 1];
    }
    picture->range_count = script->ranges.count - picture->first_range;
    return true;
}

static bool add_picture(struct script *script, struct scripted_picture *picture,
                        const struct decode_plan *plan, uintptr_t bytes, htj2k_error *error) {
    const uint64_t memory_before = memory_in_use(script);
    picture->spare_at =
        take_area(&script->spare_size, plan->region_sizes[REGION_SPARE] * sizeof(coef));
    return (script->style.blocks_only || script_route_outputs(script, picture, plan, error)) &&
           script_read_steps(script, picture, plan, error) &&
           check_memory(script, memory_in_use(script) - memory_before, error) &&
           script_read_blocks(script, picture, plan, bytes, error) &&
           add_ranges(script, picture, plan, error);
}

/* The parts of a script that a picture which fails half-way must give back. */
struct script_extent {
    size_t planes, blocks, passes;
    uint64_t bands_size, spare_size, scratch_size, pass_scratch_size;
};

static struct script_extent script_extent(const struct script *script) {
    return (struct script_extent){
        script->planes.count, script->blocks.count, script->passes.count,     script->bands_size,
        script->spare_size,   script->scratch_size, script->pass_scratch_size};
}

static void script_cut_back(struct script *script, struct script_extent extent) {
    script->planes.count = extent.planes;
    script->blocks.count = extent.blocks;
    script->passes.count = extent.passes;
    script->pass_scratch_size = extent.pass_scratch_size;
    script->bands_size = extent.bands_size;
    script->spare_size = extent.spare_size;
    script->scratch_size = extent.scratch_size;
}

uint32_t script_read_picture(struct script *script, size_t index, uintptr_t bytes) {
    struct scripted_picture *picture = &script->pictures.at[index];
    uint32_t plans_made = 0;
    if (picture->failure.status != HTJ2K_OK)
        return plans_made;
    const struct decode_plan *plan = find_plan(script, picture, &plans_made, &picture->failure);
    if (!plan)
        return plans_made;

    const struct script_extent before = script_extent(script);
    htj2k_error error;
    if (!add_picture(script, picture, plan, bytes, &error)) {
        script_cut_back(script, before);
        picture->failure = error;
        picture->needed_size = picture->plane_count = 0;
        return plans_made;
    }
    picture->plan = plan;
    script->samples += plan->samples;
    script->widest_block = max_u32(script->widest_block, plan->widest_block);
    return plans_made;
}
