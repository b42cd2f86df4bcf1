/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/headers.h"

#include "common/base/error.h"
#include "common/syntax/extensions.h"

#include <stdlib.h>

/* SIZ's parameters up to its first component, in bytes. */
#define SIZ_START 36
#define MOST_DEPTH 38
#define MOST_TILES 65535
#define PACKED_INDICES 256

#define UNREADABLE(error, ...) FAIL(error, HTJ2K_ERROR_UNREADABLE, __VA_ARGS__)

void headers_free(struct headers *headers) {
    free(headers->components.at);
    free(headers->tiles.at);
    free(headers->parts.at);
    free(headers->packed.at);
    tile_coding_free(&headers->coding);
    tile_coding_free(&headers->of_one_tile);
}

static bool check_canvas(const struct canvas *canvas, htj2k_error *error) {
    const struct rect picture = canvas->picture;
    if (rect_empty(picture))
        return UNREADABLE(error, "SIZ gives a picture with no width or no height");
    if (canvas->tile_x0 > picture.x0 || canvas->tile_y0 > picture.y0 ||
        (uint64_t)canvas->tile_x0 + canvas->tile_width <= picture.x0 ||
        (uint64_t)canvas->tile_y0 + canvas->tile_height <= picture.y0)
        return UNREADABLE(error, "SIZ puts the first tile outside the picture");
    if ((uint64_t)tiles_across(canvas) * tiles_down(canvas) > MOST_TILES)
        return UNREADABLE(error, "SIZ gives more than %d tiles", MOST_TILES);
    return true;
}

/* Table A.9. */
static bool read_siz(struct headers *headers, struct marker_segment siz, htj2k_error *error) {
    const uint8_t *body = siz.body;
    const uint32_t count = siz.size < SIZ_START ? 0 : big_16(body + SIZ_START - 2);
    if (!count || count > MAX_STREAM_COMPONENTS || siz.size != SIZ_START + 3 * count)
        return UNREADABLE(error, "SIZ's length does not suit its number of components");
    headers->rsiz = big_16(body);
    headers->canvas = (struct canvas){.picture = {.x1 = big_32(body + 2),
                                                  .y1 = big_32(body + 6),
                                                  .x0 = big_32(body + 10),
                                                  .y0 = big_32(body + 14)},
                                      .tile_width = big_32(body + 18),
                                      .tile_height = big_32(body + 22),
                                      .tile_x0 = big_32(body + 26),
                                      .tile_y0 = big_32(body + 30)};
    if (!check_canvas(&headers->canvas, error) ||
        !ARRAY_RESIZE(headers->components, count, error) ||
        !ARRAY_RESIZE(headers->coding.components, count, error))
        return false;
    for (uint32_t c = 0; c < count; c++) {
        const uint8_t *entry = body + SIZ_START + 3 * c;
        const struct component_shape shape = {(entry[0] & 0x7F) + 1, entry[0] >> 7, entry[1],
                                              entry[2]};
        if (shape.depth > MOST_DEPTH || !shape.dx || !shape.dy)
            return UNREADABLE(error,
                              "SIZ gives component %u a depth of %u and a subsampling of %ux%u", c,
                              shape.depth, shape.dx, shape.dy);
        headers->components.at[c] = shape;
        headers->coding.components.at[c] =
            (struct component_coding){.partition = {.dx = shape.dx, .dy = shape.dy}};
    }
    return true;
}

static bool has_segment(struct segment_walk walk, enum marker marker) {
    for (struct marker_segment segment; next_segment(&walk, &segment);) {
        if (segment.marker == marker)
            return true;
    }
    return false;
}

static void find_common_splits(struct headers *headers) {
    struct partition *common = &headers->common_splits;
    *common = (struct partition){.dx = 1, .dy = 1};
    for (size_t c = 0; c < headers->components.count; c++) {
        const struct partition *own = &headers->coding.components.at[c].partition;
        common->levels_keeping_width |= own->levels_keeping_width;
        common->levels_keeping_height |= own->levels_keeping_height;
    }
}

struct spacing headers_subsampling(const struct headers *headers, uint32_t component,
                                   uint32_t levels) {
    const struct spacing own =
        spacing_after(&headers->coding.components.at[component].partition, levels);
    const struct spacing common = spacing_after(&headers->common_splits, levels);
    return (struct spacing){own.x / common.x < UINT32_MAX ? own.x / common.x : UINT32_MAX,
                            own.y / common.y < UINT32_MAX ? own.y / common.y : UINT32_MAX};
}

bool headers_read_main(struct headers *headers, const uint8_t *data, size_t size,
                       htj2k_error *error) {
    headers->tiles.count = headers->parts.count = headers->coding.volumes.count = 0;
    if (size > UINT32_MAX)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "a code-stream of %zu bytes is past the limit of 4 GiB", size);
    if (size < 2 * MARKER_SIZE || big_16(data) != MARKER_SOC || big_16(data + 2) != MARKER_SIZ)
        return UNREADABLE(error, "the data does not start as a JPEG 2000 code-stream does");
    headers->data = data;
    headers->size = (uint32_t)size;

    struct segment_walk walk = {data + MARKER_SIZE, data + size};
    struct marker_segment siz, segment;
    if (!next_segment(&walk, &siz))
        return UNREADABLE(error, "the code-stream ends within SIZ");
    while (next_segment(&walk, &segment))
        continue;
    headers->main = (struct segment_walk){data + MARKER_SIZE, walk.at};
    if (!has_segment(headers->main, MARKER_COD) || !has_segment(headers->main, MARKER_QCD))
        return UNREADABLE(error, "the main header ends after %td bytes without both COD and QCD",
                          walk.at - data);
    headers->has_ppm = has_segment(headers->main, MARKER_PPM);
    if (!read_siz(headers, siz, error) ||
        !coding_apply(&headers->coding, headers->main, true, error))
        return false;
    find_common_splits(headers);
    return coding_add_volumes(&headers->coding, headers->main, error);
}

/* A tile-part of unstated length goes on to the last EOC, or to the end if that is missing. */
static uint32_t end_of_unmeasured_part(const struct headers *headers, uint32_t data) {
    for (uint32_t end = headers->size; end >= data + MARKER_SIZE; end--) {
        if (big_16(headers->data + end - MARKER_SIZE) == MARKER_EOC)
            return end - MARKER_SIZE;
    }
    return headers->size;
}

/* Reads the tile-part at `start` (A.4.2). Gives NULL, or why there is none. */
static const char *read_part(struct headers *headers, uint32_t start,
                             struct tile_part_place *part) {
    const uint8_t *sot = headers->data + start;
    const uint32_t left = headers->size - start;
    if (left < SOT_SIZE)
        return "it is cut short";
    if (big_16(sot) != MARKER_SOT || big_16(sot + 2) != SOT_SIZE - MARKER_SIZE)
        return "a length in a header leads to neither SOT nor EOC";
    const uint32_t tile = big_16(sot + 4), length = big_32(sot + 6);
    if (tile >= headers->tiles.count || (length && length < SOT_SIZE))
        return "an SOT has an impossible tile or length";
    *part = (struct tile_part_place){.header = start + SOT_SIZE,
                                     .data = start + SOT_SIZE,
                                     .end = start + (length ? min_u32(length, left) : left),
                                     .tile = tile,
                                     .next = NO_TILE_PART};
    if (length == SOT_SIZE) /* Some encoders leave SOD out of an empty tile-part. */
        return NULL;

    struct tile_places *places = &headers->tiles.at[tile];
    struct segment_walk walk = {headers->data + part->header, headers->data + part->end};
    for (struct marker_segment segment; next_segment(&walk, &segment);) {
        places->own_coding |= marker_sets_coding(segment.marker);
        places->has_ppt |= segment.marker == MARKER_PPT;
    }
    if (!walk_is_at(&walk, MARKER_SOD))
        return "a tile-part's header does not lead to SOD";
    part->data = (uint32_t)(walk.at - headers->data) + MARKER_SIZE;
    if (!length)
        part->end = end_of_unmeasured_part(headers, part->data);
    return NULL;
}

static bool add_part(struct headers *headers, struct tile_part_place part, htj2k_error *error) {
    const uint32_t index = (uint32_t)headers->parts.count;
    struct tile_places *places = &headers->tiles.at[part.tile];
    if (!ARRAY_APPEND(headers->parts, part, error))
        return false;
    if (places->first_part == NO_TILE_PART)
        places->first_part = index;
    else
        headers->parts.at[places->last_part].next = index;
    places->last_part = index;
    return true;
}

/* Appends the contents of a header's PPM or PPT segments to `packed`, in the order of their
 * indices. */
static bool append_packed(struct headers *headers, struct segment_walk walk, enum marker marker,
                          htj2k_error *error) {
    struct marker_segment by_index[PACKED_INDICES] = {{0}};
    for (struct marker_segment segment; next_segment(&walk, &segment);) {
        if (segment.marker == marker && segment.size > 1)
            by_index[segment.body[0]] = segment;
    }
    for (const struct marker_segment *segment = by_index; segment < by_index + PACKED_INDICES;
         segment++) {
        if (!segment->size)
            continue;
        const size_t start = headers->packed.count, size = segment->size - 1;
        if (!ARRAY_RESIZE(headers->packed, start + size, error))
            return false;
        memcpy(headers->packed.at + start, segment->body + 1, size);
    }
    return true;
}

/* PPM holds a length and then packet headers for each tile-part in turn (A.7.4). */
static bool share_out_ppm(struct headers *headers, htj2k_error *error) {
    if (!append_packed(headers, headers->main, MARKER_PPM, error))
        return false;
    const uint32_t size = (uint32_t)headers->packed.count;
    uint32_t at = 0;
    for (size_t i = 0; i < headers->parts.count; i++) {
        if (size - at < 4 || big_32(headers->packed.at + at) > size - at - 4)
            return UNREADABLE(error, "PPM ends before the packet headers of tile-part %zu", i);
        headers->parts.at[i].packed_start = at + 4;
        at += 4 + big_32(headers->packed.at + at);
        headers->parts.at[i].packed_end = at;
    }
    return true;
}

bool headers_find_parts(struct headers *headers, htj2k_error *error) {
    const uint32_t tiles = tiles_across(&headers->canvas) * tiles_down(&headers->canvas);
    headers->parts.count = headers->packed.count = 0;
    headers->fault = NULL;
    if (!ARRAY_RESIZE(headers->tiles, tiles, error))
        return false;
    for (uint32_t tile = 0; tile < tiles; tile++)
        headers->tiles.at[tile] = (struct tile_places){NO_TILE_PART, NO_TILE_PART, false, false};

    struct segment_walk rest = {headers->main.end, headers->data + headers->size};
    while (!walk_is_at(&rest, MARKER_EOC)) {
        struct tile_part_place part;
        headers->fault = read_part(headers, (uint32_t)(rest.at - headers->data), &part);
        if (headers->fault)
            break;
        if (!add_part(headers, part, error))
            return false;
        rest.at = headers->data + part.end;
    }
    return !headers->has_ppm || share_out_ppm(headers, error);
}

bool headers_check_extensions(const struct headers *headers, htj2k_error *error) {
    bool usable = check_extension_segments(headers->main, error);
    for (uint32_t part = 0; usable && part < headers->parts.count; part++)
        usable = check_extension_segments(part_segments(headers, part), error);
    return usable && check_extension_flags(headers->rsiz, error);
}

const struct tile_coding *headers_of_tile(struct headers *headers, uint32_t tile,
                                          htj2k_error *error) {
    const struct tile_places *places = &headers->tiles.at[tile];
    struct tile_coding *coding = &headers->of_one_tile;
    if (!places->own_coding || places->first_part == NO_TILE_PART)
        return &headers->coding;
    /* Only a tile's first part may change its coding, but any part may add a POC (Table A.3). */
    if (!tile_coding_copy(coding, &headers->coding, error) ||
        !coding_apply(coding, part_segments(headers, places->first_part), false, error))
        return NULL;
    bool own_volumes = false;
    for (uint32_t part = places->first_part; part != NO_TILE_PART;
         part = headers->parts.at[part].next) {
        if (!own_volumes && has_segment(part_segments(headers, part), MARKER_POC)) {
            own_volumes = true;
            coding->volumes.count = 0;
        }
        if (!coding_add_volumes(coding, part_segments(headers, part), error))
            return NULL;
    }
    return coding;
}

static bool append_share_of_ppm(struct headers *headers, const struct tile_part_place *part,
                                htj2k_error *error) {
    const size_t start = headers->packed.count, size = part->packed_end - part->packed_start;
    if (!ARRAY_RESIZE(headers->packed, start + size, error))
        return false;
    memcpy(headers->packed.at + start, headers->packed.at + part->packed_start, size);
    return true;
}

bool headers_gather_packed(struct headers *headers, uint32_t tile, size_t *start,
                           htj2k_error *error) {
    *start = headers->packed.count;
    for (uint32_t part = headers->tiles.at[tile].first_part; part != NO_TILE_PART;
         part = headers->parts.at[part].next) {
        const bool appended =
            headers->has_ppm
                ? append_share_of_ppm(headers, &headers->parts.at[part], error)
                : append_packed(headers, part_segments(headers, part), MARKER_PPT, error);
        if (!appended)
            return false;
    }
    return true;
}
