/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/plan.h"

#include "common/base/error.h"
#include "common/encode/classic_tables.h"
#include "common/encode/math/codeword.h"
#include "common/encode/math/layout.h"
#include "common/encode/probes.h"
#include "common/encode/quantiser.h"
#include "common/encode/vlc_tables.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

_Static_assert((uint64_t)MAX_BLOCKS *MAX_BLOCK_HEADER_BITS < UINT32_MAX,
               "a packet header's bits are counted in 32");
_Static_assert(MAX_PACKETS <= 256 * PLT_ENTRIES, "PLT segments are numbered in a byte");
_Static_assert(MAX_PACKETS <= 256 * MAX_TLM_ENTRIES, "TLM segments are numbered in a byte");

/* These are the parts of work.coefs, in order. */
enum coef_region { PLANES, FINEST_BANDS, OTHER_BANDS, PASSING_BANDS, COEF_REGIONS };

/* A region starts at a multiple of so many coefs, which is a whole line of any cache. */
#define REGION_ALIGN 64

/* The tables are walked twice: first to count their rows, then, once allocated, to fill them. */
struct builder {
    const struct settings *settings;
    struct plan *plan;
    struct frame_params finest;
    bool filling, always_narrow;
    struct partition partitions[MAX_COMPONENTS];
    struct precinct *precincts; /* This has room for any one tile's. */
    /* These are rows of plan.transforms, by level index. While counting, they are the counts. */
    uint32_t next_transform[MAX_LEVELS];
    uint64_t starts[COEF_REGIONS], sizes[COEF_REGIONS]; /* While counting, the starts are 0. */
    uint64_t slot_units, symbol_units, max_size;
    uint32_t most_symbol_units; /* No one block can have more. */
    /* This is the present tile, with its transforms by component and level index. */
    struct rect tile;
    struct transform (*transforms)[MAX_LEVELS];
};

static bool past_limit(const struct settings *settings, const char *what, uint64_t limit,
                       htj2k_error *error) {
    return FAIL(error, HTJ2K_ERROR_LIMIT,
                "with these tile, precinct and block sizes, a %ux%u picture is past the limit of "
                "%" PRIu64 " %s",
                settings->width, settings->height, limit, what);
}

static uint32_t take_slot(struct builder *builder, uint32_t size) {
    const uint64_t slot = builder->slot_units;
    builder->slot_units += (size + SLOT_UNIT - 1) / SLOT_UNIT;
    return (uint32_t)slot;
}

/* Makes room in a region for an input, or with `halve` for `count` of its bands. All bands get the
 * same padded shape, so that a strip can store whole vectors without regard to edges. Gives the
 * size of one. */
static uint32_t place_area(struct builder *builder, enum coef_region region, struct area *area,
                           struct rect input, uint32_t halve, uint32_t count) {
    const uint32_t x = (input.x0 & ~(TRANSFORM_ALIGN - 1U)) >> halve, y = input.y0 >> halve;
    const uint32_t pitch = (round_up(input.x1, TRANSFORM_ALIGN) >> halve) - x;
    const uint32_t size = pitch * (shift_up(input.y1, halve) - y);
    const uint64_t first = builder->starts[region] + builder->sizes[region];
    *area = (struct area){(uint32_t)first - y * pitch - x, pitch};
    builder->sizes[region] += (uint64_t)size * count;
    return size;
}

static void place_bands(struct builder *builder, struct transform *transform, struct rect input,
                        uint32_t level_index) {
    const bool last = level_index + 1 == builder->plan->levels;
    place_area(builder, last ? OTHER_BANDS : PASSING_BANDS, &transform->low, input, 1, 1);
    transform->band_size = place_area(builder, level_index ? OTHER_BANDS : FINEST_BANDS,
                                      &transform->details, input, 1, 3);
}

static void add_transforms(struct builder *builder, uint32_t c) {
    struct plan *plan = builder->plan;
    const struct partition *partition = &builder->partitions[component_like(c)];
    const struct rect samples = subsampled_rect(builder->tile, partition->dx, partition->dy);
    struct area source = {0, 0};
    for (uint32_t level_index = 0; level_index < plan_transform_levels(plan); level_index++) {
        const struct rect input = reduced_rect(samples, level_index);
        if (rect_empty(input))
            return;
        struct transform *transform = &builder->transforms[c][level_index];
        *transform = (struct transform){.x0 = (int32_t)input.x0,
                                        .y0 = (int32_t)input.y0,
                                        .x1 = (int32_t)input.x1,
                                        .y1 = (int32_t)input.y1,
                                        .component = component_like(c),
                                        .further = c - component_like(c),
                                        .source = source};
        if (level_index == 0 && (builder->settings->keeps_planes || !plan->levels))
            place_area(builder, PLANES, &transform->source, input, 0, 1);
        if (plan->levels)
            place_bands(builder, transform, input, level_index);
        else
            transform->low = transform->source;
        source = transform->low;
        if (builder->filling)
            plan->transforms[builder->next_transform[level_index]] = *transform;
        builder->next_transform[level_index]++;
    }
}

uint32_t plan_segment_size(bool classic, uint32_t width, uint32_t height, uint32_t bit_planes) {
    assert(width * height <= MAX_BLOCK_SAMPLES && bit_planes <= MAX_BIT_PLANES);
    return classic ? max_codeword_size(width, height, bit_planes)
                   : max_segment_size(width, height, bit_planes);
}

static void give_slot(struct builder *builder, struct block *block, uint32_t bit_planes) {
    const bool classic = builder->plan->classic;
    const uint32_t most = plan_segment_size(classic, block->width, block->height, bit_planes);
    /* The MQ coder may run over by a byte. On a GPU, the HT coder writes both ends of the slot in
     * whole words, which may each run over by 3. */
    const uint32_t more = classic ? 1 + pass_count(bit_planes) * sizeof(struct coding_pass) : 6;
    block->slot_size = (uint16_t)round_up(head_offset(block) + most + more, SLOT_UNIT);
    block->slot = take_slot(builder, block->slot_size);
    const uint32_t symbols =
        classic ? max_symbol_units(block->width, block->height, bit_planes) : 0;
    builder->symbol_units += symbols;
    builder->most_symbol_units = max_u32(builder->most_symbol_units, symbols);
    builder->max_size += most;
}

static uint64_t aligned_for_region(uint64_t coefs) {
    return (coefs + REGION_ALIGN - 1) / REGION_ALIGN * REGION_ALIGN;
}

/* A GPU takes the classic coder's blocks in two sweeps if their symbols do not fit at once. A sweep
 * leaves less than one block's room unused, so half of the most is enough. A little more lets
 * photographs do with one sweep, even without loss. */
static uint32_t room_for_symbols(const struct builder *builder) {
    const uint64_t room = builder->symbol_units * 9 / 16 + builder->most_symbol_units;
    return (uint32_t)(room < builder->symbol_units ? room : builder->symbol_units);
}

/* All areas must have been counted, and all blocks must have their slots. Gives false if the coefs
 * are too many to index. Each grid has two tag trees. */
static bool count_memory(struct builder *builder) {
    for (int region = PLANES; region < PASSING_BANDS; region++) {
        const bool halved = region == FINEST_BANDS && builder->always_narrow;
        builder->starts[region + 1] =
            builder->starts[region] + aligned_for_region(builder->sizes[region] >> halved);
    }
    const uint64_t slots = builder->slot_units * (SLOT_UNIT / sizeof(coef)),
                   passing = builder->sizes[PASSING_BANDS];
    const uint64_t coefs =
        builder->starts[PASSING_BANDS] + aligned_for_region(slots > passing ? slots : passing);
    struct plan *plan = builder->plan;
    plan->plane_coefs = (uint32_t)builder->starts[FINEST_BANDS];
    plan->band_coefs = (uint32_t)builder->starts[PASSING_BANDS];
    plan->coef_count = (uint32_t)coefs;
    plan->slot_units = (uint32_t)builder->slot_units;
    plan->symbol_units = room_for_symbols(builder);
    plan->node_count *= 2;
    return coefs <= UINT32_MAX && builder->sizes[FINEST_BANDS] <= UINT32_MAX;
}

static bool build_coder_tables(struct plan *plan, htj2k_error *error) {
    plan->vlc = allocate(sizeof *plan->vlc, error);
    plan->classic_tables = allocate(sizeof *plan->classic_tables, error);
    if (!plan->vlc || !plan->classic_tables)
        return false;
    if (plan->classic)
        classic_tables_build(plan->classic_tables);
    else
        vlc_tables_build(plan->vlc);
    return true;
}

static void add_block(struct builder *builder, struct area area, struct rect rect, uint32_t c,
                      uint32_t band) {
    struct plan *plan = builder->plan;
    struct block block = {.samples = area_index(area, rect.x0, rect.y0),
                          .pitch = area.pitch,
                          .width = (uint16_t)(rect.x1 - rect.x0),
                          .height = (uint16_t)(rect.y1 - rect.y0),
                          .step = (uint16_t)(component_like(c) * MAX_BANDS + band),
                          .block_grid = plan->block_grid_count};
    give_slot(builder, &block, builder->finest.steps[block.step].bit_planes);
    if (builder->filling)
        plan->blocks[plan->block_count] = block;
    plan->block_count++;
}

/* Gives where a band of the present tile lies in work.coefs. */
static struct area area_of_band(const struct builder *builder, uint32_t c, uint32_t band) {
    const uint32_t level = band_level(builder->plan->levels, band);
    return band_area(&builder->transforms[c][level ? level - 1 : 0], band_orientation(band));
}

/* Adds the blocks of one band of a precinct. Gives false if they would pass MAX_BLOCKS. */
static bool add_block_grid(struct builder *builder, const struct precinct *precinct,
                           enum orientation orientation) {
    struct plan *plan = builder->plan;
    const uint32_t c = precinct->component, band = band_number(precinct->resolution, orientation);
    const struct precinct_band part = precinct_band(
        builder->tile, &builder->partitions[component_like(c)], precinct, orientation);
    const struct rect cells = part.blocks;
    if (rect_empty(cells))
        return true;
    if (plan->block_count + rect_area(cells) > MAX_BLOCKS)
        return false;

    const struct block_grid block_grid = {plan->block_count, cells.x1 - cells.x0,
                                          cells.y1 - cells.y0, plan->node_count,
                                          plan->packet_count};
    struct tag_walk walk = tag_leaf(&block_grid, block_grid.first_block);
    while (tag_ascend(&walk))
        continue;
    plan->node_count = tag_node(&walk) + 1;

    const struct area area = area_of_band(builder, c, band);
    for (uint32_t y = cells.y0; y < cells.y1; y++) {
        for (uint32_t x = cells.x0; x < cells.x1; x++)
            add_block(builder, area, block_rect(&part, x, y), c, band);
    }
    if (builder->filling)
        plan->block_grids[plan->block_grid_count] = block_grid;
    plan->block_grid_count++;
    return true;
}

static bool add_packet(struct builder *builder, const struct precinct *precinct, uint32_t number) {
    struct plan *plan = builder->plan;
    const uint32_t first_block = plan->block_count;
    for (uint32_t i = 0; i < precinct_band_count(precinct); i++) {
        if (!add_block_grid(builder, precinct, precinct_orientation(precinct, i)))
            return false;
    }
    const uint32_t most =
        max_stuffed_size(1 + (plan->block_count - first_block) * MAX_BLOCK_HEADER_BITS);
    const struct packet packet = {
        first_block, plan->block_count,  take_slot(builder, most + 4), plan->part_count,
        number,      precinct->component};
    builder->max_size +=
        most + packet_markers_size(plan) + (plan->plt ? PLT_START + MAX_PLT_ENTRY : 0);
    if (builder->filling)
        plan->packets[plan->packet_count] = packet;
    plan->packet_count++;
    return true;
}

static bool in_one_part(const struct settings *settings, struct precinct a, struct precinct b) {
    const enum tile_parts parts = settings->options.tile_parts;
    return (parts != TILE_PARTS_RESOLUTIONS || a.resolution == b.resolution) &&
           (parts != TILE_PARTS_COMPONENTS || a.component == b.component);
}

/* Lists the present tile's precincts in the order of their packets, and gives their number. */
static uint32_t order_precincts(const struct builder *builder) {
    struct precinct *end = builder->precincts;
    for (uint32_t c = 0; c < builder->plan->components; c++)
        end = list_precincts(builder->tile, &builder->partitions[component_like(c)], c, end);
    const uint32_t count = (uint32_t)(end - builder->precincts);
    sort_precincts(builder->precincts, count, settings_progression(builder->settings));
    return count;
}

static bool add_tile(struct builder *builder, uint32_t tile) {
    struct plan *plan = builder->plan;
    builder->tile = tile_rect(&builder->settings->canvas, tile);
    for (uint32_t c = 0; c < plan->components; c++)
        add_transforms(builder, c);

    const struct precinct *precincts = builder->precincts;
    const uint32_t count = order_precincts(builder);
    struct tile_part part = {.first_packet = plan->packet_count, .tile = (uint16_t)tile};
    for (uint32_t i = 0; i < count; i++) {
        if (!add_packet(builder, &precincts[i], i))
            return false;
        if (i + 1 < count && in_one_part(builder->settings, precincts[i], precincts[i + 1]))
            continue;
        part.end_packet = plan->packet_count;
        if (builder->filling)
            plan->parts[plan->part_count] = part;
        plan->part_count++;
        part.first_packet = part.end_packet;
        part.index++;
    }
    for (uint32_t i = 1; builder->filling && i <= part.index; i++)
        plan->parts[plan->part_count - i].count = part.index;
    return true;
}

static bool add_tiles(struct builder *builder, htj2k_error *error) {
    const struct settings *settings = builder->settings;
    struct plan *plan = builder->plan;
    plan->block_count = plan->block_grid_count = plan->packet_count = plan->part_count = 0;
    plan->node_count = 0;
    memset(builder->sizes, 0, sizeof builder->sizes);
    builder->slot_units = builder->symbol_units = builder->max_size = 0;
    for (uint32_t tile = 0; tile < settings_tiles(settings); tile++) {
        if (!add_tile(builder, tile))
            return past_limit(settings, "code-blocks", MAX_BLOCKS, error);
    }
    builder->max_size += MAX_MAIN_HEADER + further_entries_size(plan->components) +
                         tlm_size(plan, plan->part_count) +
                         (uint64_t)plan->part_count * (SOT_SIZE + MARKER_SIZE) + MARKER_SIZE;
    /* Offsets are 32 bits wide. Slots and symbols, counted in units of 16, then fit too. */
    if (builder->max_size > UINT32_MAX || !count_memory(builder))
        return past_limit(settings, "coefficients or code-stream bytes", UINT32_MAX, error);
    plan->max_size = (uint32_t)builder->max_size;
    return true;
}

static bool allocate_tile_lists(struct builder *builder, htj2k_error *error) {
    const struct settings *settings = builder->settings;
    uint64_t total = 0, most = 0;
    for (uint32_t tile = 0; tile < settings_tiles(settings) && total <= MAX_PACKETS; tile++) {
        uint64_t count = 0;
        for (uint32_t c = 0; c < settings->components; c++)
            count += count_precincts(tile_rect(&settings->canvas, tile),
                                     &builder->partitions[component_like(c)]);
        total += count;
        most = count > most ? count : most;
    }
    if (total > MAX_PACKETS)
        return past_limit(settings, "precincts", MAX_PACKETS, error);
    builder->precincts = allocate(most * sizeof *builder->precincts, error);
    builder->transforms = allocate(settings->components * sizeof *builder->transforms, error);
    return builder->precincts && builder->transforms;
}

static bool allocate_tables(struct builder *builder, htj2k_error *error) {
    struct plan *plan = builder->plan;
    for (uint32_t level_index = 0; level_index < MAX_LEVELS; level_index++) {
        const uint32_t count = builder->next_transform[level_index];
        builder->next_transform[level_index] = plan->transform_count;
        plan->transform_count += count;
        plan->level_transforms[level_index + 1] = plan->transform_count;
    }
    plan->transforms = allocate(plan->transform_count * sizeof *plan->transforms, error);
    plan->blocks = allocate(plan->block_count * sizeof *plan->blocks, error);
    plan->block_grids = allocate(plan->block_grid_count * sizeof *plan->block_grids, error);
    plan->packets = allocate(plan->packet_count * sizeof *plan->packets, error);
    plan->parts = allocate(plan->part_count * sizeof *plan->parts, error);
    builder->filling = true;
    return plan->transforms && plan->blocks && plan->block_grids && plan->packets && plan->parts;
}

bool plan_build(struct plan *plan, const struct settings *settings, htj2k_error *error) {
    const struct encode_options *options = &settings->options;
    *plan = (struct plan){.packing = settings->format.packing,
                          .components = settings->components,
                          .is_signed = settings->is_signed,
                          .unpacks_apart = settings_unpack_apart(settings),
                          .reversible = settings->reversible,
                          .colour_transform = settings->format.model == MODEL_RGB,
                          .classic = options->block_coder == CODER_CLASSIC,
                          .best_effort = settings_choose_quads(settings),
                          .sop = options->sop,
                          .eph = options->eph,
                          .plt = options->plt,
                          .tlm = options->tlm,
                          .levels = settings->levels,
                          .block_width = options->block_width};
    memcpy(plan->component, settings->format.component, sizeof plan->component);
    if (settings->stacked)
        plan->further_rows = settings->height;
    else
        plan->further_bytes = plan->component[0].step / settings->format.components / 8;

    struct builder builder = {
        .settings = settings, .plan = plan, .always_narrow = quantiser_is_always_narrow(settings)};
    for (uint32_t c = 0; c < settings_step_sets(settings); c++)
        builder.partitions[c] = settings_partition(settings, c);
    quantiser_build(&builder.finest, settings, FINEST_QFACTOR, false);
    const bool built = allocate_tile_lists(&builder, error) && add_tiles(&builder, error) &&
                       allocate_tables(&builder, error) && add_tiles(&builder, error);
    free(builder.precincts);
    free(builder.transforms);
    return built && probes_place(plan, error) && build_coder_tables(plan, error);
}

bool plan_of_blocks(struct plan *plan, bool classic, const struct block *shapes, uint32_t count,
                    htj2k_error *error) {
    *plan = (struct plan){.reversible = true,
                          .classic = classic,
                          .block_count = count,
                          .block_grid_count = count,
                          .node_count = count};
    plan->blocks = allocate(count * sizeof *plan->blocks, error);
    plan->block_grids = allocate(count * sizeof *plan->block_grids, error);
    if (!plan->blocks || !plan->block_grids || !build_coder_tables(plan, error))
        return false;
    struct builder builder = {.plan = plan};
    for (uint32_t i = 0; i < count; i++) {
        struct block *block = &plan->blocks[i];
        *block = (struct block){.samples = (uint32_t)builder.sizes[OTHER_BANDS],
                                .pitch = round_up(shapes[i].width, 4),
                                .width = shapes[i].width,
                                .height = shapes[i].height,
                                .step = shapes[i].step,
                                .block_grid = i};
        give_slot(&builder, block, MAX_BIT_PLANES);
        plan->block_grids[i] = (struct block_grid){i, 1, 1, i, 0};
        builder.sizes[OTHER_BANDS] += (uint64_t)block->pitch * block->height;
        plan->block_width = max_u32(plan->block_width, 1U << bit_length(block->pitch - 1));
    }
    count_memory(&builder);
    return true;
}

void plan_free(struct plan *plan) {
    free(plan->vlc);
    free(plan->classic_tables);
    free(plan->transforms);
    free(plan->blocks);
    free(plan->block_grids);
    free(plan->packets);
    free(plan->parts);
    free(plan->sites);
}

uint32_t plan_strips(const struct plan *plan, uint32_t level_index, uint32_t width, uint32_t height,
                     struct strip *list) {
    assert(level_index < plan_transform_levels(plan));
    assert(width % TRANSFORM_ALIGN == 0 && height % 2 == 0);
    uint32_t count = 0;
    for (uint32_t i = plan->level_transforms[level_index];
         i < plan->level_transforms[level_index + 1]; i++) {
        const struct transform *transform = &plan->transforms[i];
        for (int32_t y = transform->y0 & ~1; y < transform->y1; y += (int32_t)height) {
            for (int32_t x = transform->x0 & -TRANSFORM_ALIGN; x < transform->x1;
                 x += (int32_t)width) {
                if (list)
                    list[count] = (struct strip){i, x, y};
                count++;
            }
        }
    }
    return count;
}

bool plan_allocate_work(const struct plan *plan, size_t frames, struct work *work,
                        work_allocator *get, void *context, htj2k_error *error) {
#define GET(array, count)                                                                          \
    (work->array = get(context, frames * (count) * sizeof *work->array, error))
    if (!(GET(params, 1) && GET(survey, 1) && GET(search, 1) && GET(truncation, 1) &&
          GET(coefs, plan->coef_count) && GET(blocks, plan->block_count) &&
          GET(nodes, plan->node_count) && GET(packets, plan->packet_count + 1)))
        return false;
    work->slots = (uint8_t *)(work->coefs + plan->band_coefs);
    return true;
}
