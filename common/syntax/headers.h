/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the main header and the tile-parts' headers of one code-stream say (Annex A). The bytes may
 * be anybody's, damaged or cut short: nothing outside them is read. */
#pragma once

#include "common/syntax/coding.h"

struct component_shape {
    uint8_t depth;
    bool is_signed;
    uint8_t dx, dy;
};

#define NO_TILE_PART UINT32_MAX

/* Places are in bytes from SOC. */
struct tile_part_place {
    uint32_t header, data, end; /* The header starts after SOT, and the data after SOD. */
    uint32_t tile;
    uint32_t next;                     /* This is the same tile's next part, or NO_TILE_PART. */
    uint32_t packed_start, packed_end; /* Its share of PPM lies here in `packed`. */
};

struct tile_places {
    uint32_t first_part, last_part; /* They are NO_TILE_PART if the tile is missing. */
    bool own_coding;                /* Its headers change the main header's coding. */
    bool has_ppt;
};

/* It starts as zeros, may read one code-stream after another, and points into the last one. */
struct headers {
    const uint8_t *data;
    uint32_t size;
    struct segment_walk main; /* These are the main header's segments. */

    uint32_t rsiz;
    struct canvas canvas;
    ARRAY_OF(struct component_shape) components;
    struct tile_coding coding; /* This is the main header's. */
    /* It has no subsampling, and its levels halve only the sides that every component's halve. */
    struct partition common_splits;

    ARRAY_OF(struct tile_places) tiles;
    ARRAY_OF(struct tile_part_place) parts; /* They are in the code-stream's order. */
    bool has_ppm;
    ARRAY_OF(uint8_t) packed;
    /* NULL if the tile-parts lead to EOC. Otherwise it says why not, and `parts` has those that
     * came before the fault. */
    const char *fault;

    struct tile_coding of_one_tile; /* headers_of_tile() leaves its result here. */
};

void headers_free(struct headers *headers);

/* Reads the main header. `data` starts with SOC, and may go on after EOC. The error is
 * HTJ2K_ERROR_UNREADABLE for a broken header, and HTJ2K_ERROR_UNSUPPORTED for one that an
 * extension makes unreadable. Time and memory are in proportion to the header's size. */
bool headers_read_main(struct headers *headers, const uint8_t *data, size_t size,
                       htj2k_error *error);

/* A component's subsampling in the picture that so many levels leave. It is that of SIZ unless the
 * components differ in DFS, and stops at UINT32_MAX. */
struct spacing headers_subsampling(const struct headers *headers, uint32_t component,
                                   uint32_t levels);

/* Then finds the tile-parts. It fails only if memory runs out or PPM is broken; see `fault`. */
bool headers_find_parts(struct headers *headers, htj2k_error *error);

/* Then refuses every extension but HT, DFS and ATK by its name, with HTJ2K_ERROR_UNSUPPORTED. A
 * decoder must ask; many extensions change only what the samples mean. */
bool headers_check_extensions(const struct headers *headers, htj2k_error *error);

/* How a tile is coded, after its own headers. The result is valid until the next call. For a tile
 * with `own_coding`, the time is in proportion to the number of components. */
const struct tile_coding *headers_of_tile(struct headers *headers, uint32_t tile,
                                          htj2k_error *error);

static inline struct segment_walk part_segments(const struct headers *headers, uint32_t part) {
    const struct tile_part_place *place = &headers->parts.at[part];
    return (struct segment_walk){headers->data + place->header, headers->data + place->data};
}

/* Appends the packet headers that PPM or PPT hold for a tile to `packed`, and gives their start.
 * They go on to the end of `packed`. */
bool headers_gather_packed(struct headers *headers, uint32_t tile, size_t *start,
                           htj2k_error *error);
