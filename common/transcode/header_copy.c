/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/transcode/header_copy.h"

#include "common/base/error.h"
#include "common/encode/main_header.h"
#include "common/encode/math/layout.h"
#include "common/syntax/extensions.h"

#include <stdlib.h>

/* No other code needs to know these markers. */
#define MARKER_PRF 0xFF56 /* Names a profile. */
#define MARKER_PLM 0xFF57 /* Lists the packets' lengths in the main header. */
#define MARKER_CPF 0xFF59 /* Names the profile of the classic code-stream that an HT one was. */

/* These are flags of Scod, and places among the parameters of COD (Tables A.12 to A.15). */
enum { SCOD_SOP = 2, SCOD_EPH = 4 };
enum { COD_LAYERS_AT = 2, COD_BLOCK_STYLE_AT = 8 };
/* This one counts from the end of the component's number. */
#define COC_BLOCK_STYLE_AT 4

/* Sqcd and Sqcc have the guard bits at their top (Table A.28). */
#define GUARD_BITS_SHIFT 5
#define MOST_GUARD_BITS 7

struct copier {
    struct header_copy *copy;
    struct headers *headers;
    const struct packet_order *order;
    struct header_changes changes;
    uint32_t packet_flags; /* These are the main header's SCOD_SOP and SCOD_EPH. */
    struct ht_capabilities capabilities;
};

void header_copy_free(struct header_copy *copy) {
    free(copy->bytes.at);
    free(copy->tile_starts.at);
}

static bool is_kept(const struct copier *copier, uint32_t marker) {
    static const uint32_t outdated[] = {MARKER_CAP, MARKER_PRF, MARKER_CPF, MARKER_POC, MARKER_TLM,
                                        MARKER_PLM, MARKER_PLT, MARKER_PPM, MARKER_PPT};
    for (size_t i = 0; i < sizeof outdated / sizeof *outdated; i++) {
        if (marker == outdated[i])
            return false;
    }
    return marker != MARKER_RGN || copier->changes.classic;
}

/* A profile limits sizes and layout, so none is claimed. Part 2's flags stay. */
static uint32_t new_rsiz(const struct copier *copier) {
    const uint32_t old = copier->headers->rsiz;
    const uint32_t extensions = old & RSIZ_PART_2 ? old & ~RSIZ_HAS_CAP : 0;
    return copier->changes.classic ? extensions : extensions | RSIZ_HAS_CAP;
}

/* A segment that a later one overrides has not been checked, and may be too short. */
static void change_segment(const struct copier *copier, struct marker_segment old, uint8_t *body) {
    const uint8_t block_style = copier->changes.classic ? 0 : BLOCKS_HT;
    const uint32_t coc_style_at =
        component_number_size(&copier->headers->coding) + COC_BLOCK_STYLE_AT;
    if (old.marker == MARKER_SIZ && old.size >= 2)
        put_number(body, new_rsiz(copier), 2);
    if (old.marker == MARKER_COC && old.size > coc_style_at)
        body[coc_style_at] = block_style;
    if (old.marker == MARKER_COD && old.size > COD_BLOCK_STYLE_AT) {
        body[0] = (uint8_t)((body[0] & ~(SCOD_SOP | SCOD_EPH)) | copier->packet_flags);
        put_number(body + COD_LAYERS_AT, 1, 2);
        body[COD_BLOCK_STYLE_AT] = block_style;
    }
}

static bool add_guard_bits(const struct copier *copier, struct marker_segment old, uint8_t *body,
                           htj2k_error *error) {
    const uint32_t at =
        old.marker == MARKER_QCC ? component_number_size(&copier->headers->coding) : 0;
    if ((old.marker != MARKER_QCD && old.marker != MARKER_QCC) || old.size <= at)
        return true;
    if ((body[at] >> GUARD_BITS_SHIFT) + copier->changes.more_guard_bits > MOST_GUARD_BITS)
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED,
                    "the new blocks need more than the %d guard bits that a header can give",
                    MOST_GUARD_BITS);
    body[at] += copier->changes.more_guard_bits << GUARD_BITS_SHIFT;
    return true;
}

/* Gives the place of so many new bytes, or NULL. */
static uint8_t *extend(struct header_copy *copy, size_t size, htj2k_error *error) {
    const size_t start = copy->bytes.count;
    return ARRAY_RESIZE(copy->bytes, start + size, error) ? copy->bytes.at + start : NULL;
}

static bool copy_segment(struct copier *copier, struct marker_segment segment, htj2k_error *error) {
    copier->copy->markers.tlm |= segment.marker == MARKER_TLM;
    copier->copy->markers.plt |= segment.marker == MARKER_PLT || segment.marker == MARKER_PLM;
    if (!is_kept(copier, segment.marker))
        return true;
    const uint32_t size = MARKER_SIZE + 2 + segment.size;
    uint8_t *at = extend(copier->copy, size, error);
    if (!at)
        return false;
    at = put_segment_start(at, segment.marker, size);
    memcpy(at, segment.body, segment.size);
    change_segment(copier, segment, at);
    return add_guard_bits(copier, segment, at, error);
}

/* SIZ comes first. Room for CAP is left after it, at `cap_at`. */
static bool copy_main_header(struct copier *copier, size_t *cap_at, htj2k_error *error) {
    struct marker_segment segment;
    for (struct segment_walk walk = copier->headers->main; next_segment(&walk, &segment);) {
        if (segment.marker == MARKER_COD && segment.size)
            copier->packet_flags = segment.body[0] & (SCOD_SOP | SCOD_EPH);
    }
    copier->copy->markers.sop = copier->packet_flags & SCOD_SOP;
    copier->copy->markers.eph = copier->packet_flags & SCOD_EPH;

    uint8_t *start = extend(copier->copy, MARKER_SIZE, error);
    if (!start)
        return false;
    put_number(start, MARKER_SOC, MARKER_SIZE);
    for (struct segment_walk walk = copier->headers->main; next_segment(&walk, &segment);) {
        if (!copy_segment(copier, segment, error))
            return false;
        if (*cap_at || copier->changes.classic)
            continue;
        *cap_at = copier->copy->bytes.count;
        if (!extend(copier->copy, CAP_SIZE, error))
            return false;
    }
    return true;
}

/* All that a tile's parts hold goes into its first, but for what only the first may say. */
static bool copy_tile_headers(struct copier *copier, uint32_t tile, htj2k_error *error) {
    const struct headers *headers = copier->headers;
    const uint32_t first = headers->tiles.at[tile].first_part;
    for (uint32_t part = first; part != NO_TILE_PART; part = headers->parts.at[part].next) {
        struct marker_segment segment;
        for (struct segment_walk walk = part_segments(headers, part);
             next_segment(&walk, &segment);) {
            const bool sets_coding = marker_sets_coding(segment.marker);
            if (sets_coding && part != first)
                continue;
            copier->capabilities.tiles_differ |= sets_coding && is_kept(copier, segment.marker);
            if (!copy_segment(copier, segment, error))
                return false;
        }
    }
    return true;
}

static bool has_irreversible_component(const struct tile_coding *coding) {
    for (size_t c = 0; c < coding->components.count; c++) {
        if (!coding->components.at[c].reversible)
            return true;
    }
    return false;
}

static bool copy_tiles(struct copier *copier, htj2k_error *error) {
    struct header_copy *copy = copier->copy;
    for (uint32_t tile = 0; tile < copier->headers->tiles.count; tile++) {
        if (!ARRAY_APPEND(copy->tile_starts, copy->bytes.count, error))
            return false;
        if (!tile_has_packets(copier->order, tile))
            continue;
        if (!copy_tile_headers(copier, tile, error))
            return false;
        if (!copier->headers->tiles.at[tile].own_coding)
            continue;
        const struct tile_coding *coding = headers_of_tile(copier->headers, tile, error);
        if (!coding)
            return false;
        copier->capabilities.irreversible |= has_irreversible_component(coding);
    }
    return ARRAY_APPEND(copy->tile_starts, copy->bytes.count, error);
}

bool header_copy_make(struct header_copy *copy, struct headers *headers,
                      const struct packet_order *order, struct header_changes changes,
                      htj2k_error *error) {
    struct copier copier = {
        .copy = copy,
        .headers = headers,
        .order = order,
        .changes = changes,
        .capabilities = {.irreversible = has_irreversible_component(&headers->coding),
                         .magnitude_bound = changes.magnitude_bits}};
    size_t cap_at = 0;
    if (!copy_main_header(&copier, &cap_at, error) || !copy_tiles(&copier, error))
        return false;
    if (cap_at)
        put_cap(copy->bytes.at + cap_at, copier.capabilities);
    return true;
}
