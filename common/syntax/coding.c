/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/coding.h"

#include "common/base/error.h"
#include "common/syntax/extensions.h"
#include "common/syntax/wavelet_kernels.h"

#include <stdlib.h>

/* In Scod and Scoc. The bits above these three are Part 2's. */
#define STYLE_HAS_PRECINCTS 1
#define STYLE_PART_1_BITS 7

/* Sizes in bytes: COD's Scod and SGcod, and SPcod without its precinct sizes. */
#define GENERAL_STYLE_SIZE 5
#define COMPONENT_STYLE_SIZE 5

/* Part 2 marks a count of levels that names a DFS segment with this bit. */
#define LEVELS_NAME_DFS 0x80
/* A DFS segment has its number and its count of levels in so many bytes. */
#define DFS_START 3
#define LEAST_BLOCK_LOG2 2
#define MOST_BLOCK_AREA_LOG2 12
#define WHOLE_RESOLUTION 0xFF

enum { STEPS_NONE, STEPS_DERIVED, STEPS_EXPOUNDED };

#define UNREADABLE(error, ...) FAIL(error, HTJ2K_ERROR_UNREADABLE, __VA_ARGS__)

void tile_coding_free(struct tile_coding *coding) {
    free(coding->components.at);
    free(coding->volumes.at);
}

bool tile_coding_copy(struct tile_coding *to, const struct tile_coding *from, htj2k_error *error) {
    if (!ARRAY_RESIZE(to->components, from->components.count, error) ||
        !ARRAY_RESIZE(to->volumes, from->volumes.count, error))
        return false;
    to->progression = from->progression;
    to->layers = from->layers;
    to->colour_transform = from->colour_transform;
    memcpy(to->kernels, from->kernels, sizeof to->kernels);
    for (size_t c = 0; c < from->components.count; c++)
        to->components.at[c] = from->components.at[c];
    for (size_t v = 0; v < from->volumes.count; v++)
        to->volumes.at[v] = from->volumes.at[v];
    return true;
}

bool marker_sets_coding(uint32_t marker) {
    return marker == MARKER_COD || marker == MARKER_COC || marker == MARKER_QCD ||
           marker == MARKER_QCC || marker == MARKER_RGN || marker == MARKER_POC ||
           marker == MARKER_ATK;
}

/* The DFS segments of the main header, by their numbers. */
struct dfs_segments {
    struct marker_segment by_number[LEVELS_NAME_DFS];
};

/* Each level has two bits, from the finest on. The last level's go for all further ones. */
static bool read_dfs(struct partition *partition, struct marker_segment dfs, htj2k_error *error) {
    static const enum split splits[] = {SPLIT_NONE, SPLIT_BOTH, SPLIT_WIDTH, SPLIT_HEIGHT};
    if (!dfs.body)
        return UNREADABLE(error, "a COC segment names a DFS segment that the main header lacks");
    const uint32_t count = dfs.body[DFS_START - 1];
    if (!count || dfs.size < DFS_START + (count + 3) / 4)
        return UNREADABLE(error, "a DFS segment is too short");
    partition->levels_keeping_width = partition->levels_keeping_height = 0;
    for (uint32_t level = 0; level < MAX_STREAM_LEVELS; level++) {
        const uint32_t entry = min_u32(level, count - 1);
        const enum split split = splits[dfs.body[DFS_START + entry / 4] >> (6 - entry % 4 * 2) & 3];
        partition->levels_keeping_width |= (1 - halves_width(split)) << level;
        partition->levels_keeping_height |= (1 - halves_height(split)) << level;
    }
    return true;
}

/* A COC that names a DFS segment keeps COD's count of levels. `styles` is NULL in a tile's header,
 * which keeps the main header's splits, and where the same bit names an ADS segment. */
static bool read_levels(struct partition *partition, uint32_t levels,
                        const struct dfs_segments *styles, htj2k_error *error) {
    if ((levels & LEVELS_NAME_DFS) && !styles)
        return refuse_extension(EXTENSION_ADS, error);
    if (levels & LEVELS_NAME_DFS)
        return read_dfs(partition, styles->by_number[levels - LEVELS_NAME_DFS], error);
    if (levels > MAX_STREAM_LEVELS)
        return UNREADABLE(error, "a header asks for %u wavelet levels, but %d is the most", levels,
                          MAX_STREAM_LEVELS);
    partition->levels = (uint8_t)levels;
    return true;
}

static bool read_precincts(struct partition *partition, const uint8_t *sizes, htj2k_error *error) {
    for (uint32_t r = 0; r <= partition->levels; r++) {
        const uint32_t size = sizes ? sizes[r] : WHOLE_RESOLUTION;
        partition->precinct_width_log2[r] = size & 15;
        partition->precinct_height_log2[r] = size >> 4;
        const enum split split = resolution_split(partition, r);
        if ((size & 15) < halves_width(split) || size >> 4 < halves_height(split))
            return UNREADABLE(error, "resolution %u has precincts of one sample a side", r);
    }
    return true;
}

/* Reads SPcod or SPcoc (Table A.15). */
static bool read_component_style(struct component_coding *coding, uint32_t flags,
                                 const uint8_t *style, uint32_t size,
                                 const struct dfs_segments *styles, htj2k_error *error) {
    if (size < COMPONENT_STYLE_SIZE)
        return UNREADABLE(error, "a COD or COC segment is too short");
    const uint32_t width_log2 = style[1] + LEAST_BLOCK_LOG2,
                   height_log2 = style[2] + LEAST_BLOCK_LOG2;
    const bool has_precincts = flags & STYLE_HAS_PRECINCTS;
    if (flags & ~STYLE_PART_1_BITS)
        return refuse_extension(EXTENSION_ANCHORS, error);
    if (!read_levels(&coding->partition, style[0], styles, error))
        return false;
    if (width_log2 + height_log2 > MOST_BLOCK_AREA_LOG2)
        return UNREADABLE(error, "a header asks for code-blocks of more than 4096 samples");
    if (has_precincts && size < COMPONENT_STYLE_SIZE + coding->partition.levels + 1U)
        return UNREADABLE(error, "a COD or COC segment lacks some of its precinct sizes");
    coding->partition.block_width_log2 = (uint8_t)width_log2;
    coding->partition.block_height_log2 = (uint8_t)height_log2;
    coding->block_style = style[3];
    coding->wavelet = style[4];
    return read_precincts(&coding->partition, has_precincts ? style + COMPONENT_STYLE_SIZE : NULL,
                          error);
}

static bool read_cod(struct tile_coding *coding, struct marker_segment cod, bool is_main,
                     htj2k_error *error) {
    if (cod.size < GENERAL_STYLE_SIZE)
        return UNREADABLE(error, "a COD segment is too short");
    if (cod.body[1] > PROGRESSION_CPRL || !big_16(cod.body + 2))
        return UNREADABLE(error, "a COD segment has an unknown progression, or no layers");
    if (cod.body[4] > 1)
        return refuse_extension(EXTENSION_MCT, error);
    if (is_main && cod.size > GENERAL_STYLE_SIZE &&
        (cod.body[GENERAL_STYLE_SIZE] & LEVELS_NAME_DFS))
        return UNREADABLE(error, "COD names a DFS segment in place of its count of levels");
    coding->progression = cod.body[1];
    coding->layers = big_16(cod.body + 2);
    coding->colour_transform = cod.body[4];
    for (size_t c = 0; c < coding->components.count; c++) {
        if (!read_component_style(&coding->components.at[c], cod.body[0],
                                  cod.body + GENERAL_STYLE_SIZE, cod.size - GENERAL_STYLE_SIZE,
                                  NULL, error))
            return false;
    }
    return true;
}

static bool read_steps(struct component_coding *coding, struct marker_segment segment,
                       htj2k_error *error) {
    if (segment.size < 2)
        return UNREADABLE(error, "a QCD or QCC segment is too short");
    if ((segment.body[0] & 31) > STEPS_EXPOUNDED)
        return refuse_extension(EXTENSION_STEPS, error);
    coding->steps = segment.body;
    coding->steps_size = segment.size;
    return true;
}

static bool read_qcd(struct tile_coding *coding, struct marker_segment qcd, htj2k_error *error) {
    for (size_t c = 0; c < coding->components.count; c++) {
        if (!read_steps(&coding->components.at[c], qcd, error))
            return false;
    }
    return true;
}

static uint32_t take_number(const uint8_t **at, uint32_t size) {
    const uint32_t value = size == 2 ? big_16(*at) : **at;
    *at += size;
    return value;
}

/* COC, QCC and RGN each start with a component's number, and have at least two bytes after it. */
static bool read_for_component(struct tile_coding *coding, struct marker_segment segment,
                               const struct dfs_segments *styles, htj2k_error *error) {
    const uint32_t number_size = component_number_size(coding);
    if (segment.size < number_size + 2)
        return UNREADABLE(error, "a COC, QCC or RGN segment is too short");
    const uint32_t c = take_number(&segment.body, number_size);
    segment.size -= number_size;
    if (c >= coding->components.count)
        return UNREADABLE(error, "a header names component %u of a picture that has %zu", c,
                          coding->components.count);
    struct component_coding *component = &coding->components.at[c];
    if (segment.marker == MARKER_COC)
        return read_component_style(component, segment.body[0], segment.body + 1, segment.size - 1,
                                    styles, error);
    if (segment.marker == MARKER_QCC)
        return read_steps(component, segment, error);
    if (segment.body[0] != 0)
        return refuse_extension(EXTENSION_SHAPED_ROI, error);
    component->roi_shift = segment.body[1];
    return true;
}

static bool look_up_wavelets(struct tile_coding *coding, htj2k_error *error) {
    for (size_t c = 0; c < coding->components.count; c++) {
        struct component_coding *component = &coding->components.at[c];
        component->reversible = component->wavelet == WAVELET_5_3;
        if (component->wavelet <= WAVELET_5_3)
            continue;
        if (!coding->kernels[component->wavelet])
            return UNREADABLE(error, "a header names wavelet %u, which no ATK segment defines",
                              component->wavelet);
        component->reversible = atk_is_reversible(coding->kernels[component->wavelet]);
    }
    return true;
}

bool coding_apply(struct tile_coding *coding, struct segment_walk header, bool is_main,
                  htj2k_error *error) {
    struct dfs_segments styles = {0};
    if (is_main)
        memset(coding->kernels, 0, sizeof coding->kernels);
    /* Only the last COD and QCD are read, so that repeating them costs nothing. */
    struct marker_segment segment, cod = {0}, qcd = {0};
    for (struct segment_walk walk = header; next_segment(&walk, &segment);) {
        if (segment.marker == MARKER_COD)
            cod = segment;
        if (segment.marker == MARKER_QCD)
            qcd = segment;
        if (segment.marker == MARKER_ATK && segment.size >= ATK_STYLE_SIZE)
            coding->kernels[atk_number(segment.body)] = segment.body;
        if (segment.marker == MARKER_DFS && segment.size >= DFS_START &&
            big_16(segment.body) < LEVELS_NAME_DFS)
            styles.by_number[big_16(segment.body)] = segment;
    }
    if ((cod.body && !read_cod(coding, cod, is_main, error)) ||
        (qcd.body && !read_qcd(coding, qcd, error)))
        return false;
    for (struct segment_walk walk = header; next_segment(&walk, &segment);) {
        const bool for_component = segment.marker == MARKER_COC || segment.marker == MARKER_QCC ||
                                   segment.marker == MARKER_RGN;
        if (for_component && !read_for_component(coding, segment, is_main ? &styles : NULL, error))
            return false;
    }
    return look_up_wavelets(coding, error);
}

/* Table A.32. */
static bool read_poc(struct tile_coding *coding, struct marker_segment poc, htj2k_error *error) {
    const uint32_t number_size = component_number_size(coding);
    if (poc.size % (5 + 2 * number_size))
        return UNREADABLE(error, "a POC segment ends in the middle of an entry");
    for (const uint8_t *at = poc.body; at < poc.body + poc.size;) {
        struct progression_volume volume;
        volume.first_resolution = take_number(&at, 1);
        volume.first_component = take_number(&at, number_size);
        volume.end_layer = take_number(&at, 2);
        volume.end_resolution = take_number(&at, 1);
        volume.end_component = take_number(&at, number_size);
        if (!volume.end_component)
            volume.end_component = MAX_STREAM_COMPONENTS;
        if (*at > PROGRESSION_CPRL)
            return UNREADABLE(error, "a POC segment has an unknown progression");
        volume.progression = take_number(&at, 1);
        if (!ARRAY_APPEND(coding->volumes, volume, error))
            return false;
    }
    return true;
}

bool coding_add_volumes(struct tile_coding *coding, struct segment_walk header,
                        htj2k_error *error) {
    for (struct marker_segment segment; next_segment(&header, &segment);) {
        if (segment.marker == MARKER_POC && !read_poc(coding, segment, error))
            return false;
    }
    return true;
}

/* Steps are listed from the lowest resolution up, for the bands that there are. */
static uint32_t place_in_steps(const struct partition *partition, uint32_t resolution,
                               enum orientation orientation) {
    if (resolution == 0)
        return 0;
    uint32_t place = resolution_split(partition, resolution) == SPLIT_BOTH ? orientation : 1;
    for (uint32_t r = 1; r < resolution; r++)
        place += high_band_count(resolution_split(partition, r));
    return place;
}

bool band_quantiser(const struct component_coding *coding, uint32_t resolution,
                    enum orientation orientation, struct band_quantiser *quantiser) {
    const uint32_t band = place_in_steps(&coding->partition, resolution, orientation);
    const uint32_t style = coding->steps[0] & 31, guard_bits = coding->steps[0] >> 5;
    const uint32_t entry_size = style == STEPS_NONE ? 1 : 2;
    const uint32_t offset = 1 + entry_size * (style == STEPS_DERIVED ? 0 : band);
    if (offset + entry_size > coding->steps_size)
        return false;
    const uint8_t *entry = coding->steps + offset;
    quantiser->exponent = entry[0] >> 3;
    quantiser->mantissa = style == STEPS_NONE ? 0 : big_16(entry) % MANTISSAS;
    /* A derived step doubles with each level from the coarsest to the finest (Equation E-5). */
    if (style == STEPS_DERIVED && resolution > 0)
        quantiser->exponent -= (int32_t)resolution - 1;
    quantiser->bit_planes = (int32_t)guard_bits + quantiser->exponent - 1;
    return true;
}
