/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where everything goes in the code-stream, and the markers that depend on coded sizes (A.4, A.7,
 * A.8). Once work.packets holds its running sums, every piece can be written apart from the rest.
 *
 *     main header | padding | TLM | SOT PLT SOD (SOP header EPH body)... | SOT ... | EOC
 */
#pragma once

#include "common/codec/markers.h"
#include "common/encode/math/segment.h"

#define TLM_START 6
#define TLM_ENTRY 6
#define TLM_STYLE 0x60 /* An entry has a 16-bit tile number and a 32-bit length. */
#define PLT_START 5
#define MAX_PLT_ENTRY 5
/* So many entries always fit a marker segment's 16-bit length. */
#define PLT_ENTRIES 13106
#define MAX_TLM_ENTRIES 10921

/* Padding is COM segments of zeros (A.9.2). Each holds at least one; all but the last are alike. */
#define MIN_PADDING 7
#define PADDING_SEGMENT 32768

/* `size` counts the marker too. */
CODEC_FN uint8_t *put_segment_start(uint8_t *at, enum marker marker, uint32_t size) {
    return put_number(put_number(at, marker, 2), size - MARKER_SIZE, 2);
}

/* SIZ has so many bytes before its list, counting the marker, and then an entry for each component.
 */
#define SIZ_START 40
#define SIZ_ENTRY 3

CODEC_FN uint32_t further_entries_size(uint32_t components) {
    return SIZ_ENTRY * (max_u32(components, MAX_COMPONENTS) - MAX_COMPONENTS);
}

/* Gives byte `at` of the main header, in which the fourth component's entry repeats for any further
 * ones. */
CODEC_FN uint8_t main_header_byte(const struct plan *plan, const struct frame_params *params,
                                  uint32_t at) {
    const uint32_t fourth = MARKER_SIZE + SIZ_START + (MAX_COMPONENTS - 1) * SIZ_ENTRY,
                   further = further_entries_size(plan->components);
    if (at < fourth)
        return params->header[at];
    return params
        ->header[at < fourth + further ? fourth + (at - fourth) % SIZ_ENTRY : at - further];
}

/* FFmpeg reads at most 255 from a segment. There can be 256 segments; past that, they are made
 * full. */
CODEC_FN uint32_t tlm_entries(const struct plan *plan) {
    return plan->part_count <= 255 * 256 ? 255 : MAX_TLM_ENTRIES;
}

/* Gives the size of the TLM segments for the first `parts` tile-parts. */
CODEC_FN uint32_t tlm_size(const struct plan *plan, uint32_t parts) {
    if (!plan->tlm)
        return 0;
    const uint32_t segments = (parts + tlm_entries(plan) - 1) / tlm_entries(plan);
    return segments * TLM_START + parts * TLM_ENTRY;
}

CODEC_FN uint32_t packet_markers_size(const struct plan *plan) {
    return (plan->sop ? SOP_SIZE : 0) + (plan->eph ? MARKER_SIZE : 0);
}

CODEC_FN uint32_t packet_size(const struct plan *plan, const struct work *work, uint32_t packet) {
    return packet_markers_size(plan) + work->packets[packet].header + work->packets[packet].body;
}

CODEC_FN uint32_t plt_digits(uint32_t size) {
    return 1 + (bit_length(size >> 7) + 6) / 7;
}

/* Gives the size of a packet's entry in PLT, with the start of a segment if it opens one. */
CODEC_FN uint32_t plt_size(const struct plan *plan, const struct work *work, uint32_t packet) {
    if (!plan->plt)
        return 0;
    const uint32_t entry = packet - plan->parts[plan->packets[packet].part].first_packet;
    return (entry % PLT_ENTRIES ? 0 : PLT_START) + plt_digits(packet_size(plan, work, packet));
}

/* Counts the bytes of the tile-parts before `part`, which may be one past the last. */
CODEC_FN uint32_t parts_size(const struct plan *plan, const struct work *work, uint32_t part) {
    const struct coded_packet *first =
        &work->packets[part < plan->part_count ? plan->parts[part].first_packet
                                               : plan->packet_count];
    return part * (SOT_SIZE + MARKER_SIZE) + first->plt_before + first->bytes_before;
}

CODEC_FN uint32_t unpadded_size(const struct plan *plan, const struct work *work) {
    return work->params->header_size + tlm_size(plan, plan->part_count) +
           parts_size(plan, work, plan->part_count) + MARKER_SIZE;
}

CODEC_FN uint32_t padding_size(const struct plan *plan, const struct work *work) {
    const uint32_t padded = work->params->budget.padded_size;
    return padded ? padded - unpadded_size(plan, work) : 0;
}

CODEC_FN uint32_t stream_size(const struct plan *plan, const struct work *work) {
    return unpadded_size(plan, work) + padding_size(plan, work);
}

CODEC_FN void report_size(const struct frame_params *params, uint32_t size) {
    params->outcome->size = size;
    if (params->output_size)
        *params->output_size = size;
}

CODEC_FN uint32_t tlm_offset(const struct plan *plan, const struct work *work) {
    return work->params->header_size + padding_size(plan, work);
}

/* Gives where a tile-part starts. One past the last is EOC's place. */
CODEC_FN uint32_t part_offset(const struct plan *plan, const struct work *work, uint32_t part) {
    return tlm_offset(plan, work) + tlm_size(plan, plan->part_count) + parts_size(plan, work, part);
}

/* Gives byte `at` of `size` bytes of padding. */
CODEC_FN uint8_t padding_byte(uint32_t size, uint32_t at) {
    const uint32_t last = (size - MIN_PADDING) / PADDING_SEGMENT * PADDING_SEGMENT;
    const uint32_t place = at < last ? at % PADDING_SEGMENT : at - last;
    const uint32_t segment = at < last ? PADDING_SEGMENT : size - last;
    const uint32_t start = (uint32_t)MARKER_COM << 16 | (segment - MARKER_SIZE);
    return place < 4 ? (uint8_t)(start >> 8 * (3 - place)) : 0;
}

CODEC_FN uint32_t packet_offset(const struct plan *plan, const struct work *work, uint32_t packet) {
    const uint32_t part = plan->packets[packet].part;
    return part_offset(plan, work, part + 1) -
           work->packets[plan->parts[part].end_packet].bytes_before +
           work->packets[packet].bytes_before;
}

/* A piece is a run of bytes to move from a slot into the code-stream. */
struct piece {
    const uint8_t *from;
    uint32_t to, size;
};

CODEC_FN struct piece header_piece(const struct plan *plan, const struct work *work,
                                   uint32_t packet) {
    const struct piece piece = {slot_at(work, plan->packets[packet].slot),
                                packet_offset(plan, work, packet) + (plan->sop ? SOP_SIZE : 0),
                                work->packets[packet].header};
    return piece;
}

/* Gives the head and the tail of a block's segment. */
CODEC_FN void block_pieces(const struct plan *plan, const struct work *work, uint32_t index,
                           struct piece pieces[2]) {
    const struct block *block = &plan->blocks[index];
    const struct coded_block coded = work->blocks[index];
    const uint32_t packet = plan->block_grids[block->block_grid].packet;
    pieces[0].from = slot_at(work, block->slot) + head_offset(block);
    pieces[0].to = packet_offset(plan, work, packet) + packet_markers_size(plan) +
                   work->packets[packet].header + coded.offset;
    pieces[0].size = coded.head;
    pieces[1].from = slot_at(work, block->slot) + block->slot_size - coded.tail;
    pieces[1].to = pieces[0].to + coded.head;
    pieces[1].size = coded.tail;
}

CODEC_FN void write_tlm_entry(const struct plan *plan, const struct work *work, uint32_t part,
                              uint32_t size, uint8_t *stream) {
    uint8_t *at = stream + tlm_offset(plan, work) + tlm_size(plan, part);
    if (part % tlm_entries(plan) == 0) {
        const uint32_t entries = min_u32(plan->part_count - part, tlm_entries(plan));
        at = put_segment_start(at, MARKER_TLM, TLM_START + entries * TLM_ENTRY);
        at = put_number(at, part / tlm_entries(plan), 1);
        at = put_number(at, TLM_STYLE, 1);
    }
    put_number(put_number(at, plan->parts[part].tile, 2), size, 4);
}

/* Writes SOT, SOD, the part's entry in TLM, and EOC after the last. */
CODEC_FN void write_part_markers(const struct plan *plan, const struct work *work, uint32_t index,
                                 uint8_t *stream) {
    const struct tile_part *part = &plan->parts[index];
    const uint32_t begin = part_offset(plan, work, index), end = part_offset(plan, work, index + 1);
    uint8_t *at = put_segment_start(stream + begin, MARKER_SOT, SOT_SIZE);
    at = put_number(put_number(at, part->tile, 2), end - begin, 4);
    put_number(put_number(at, part->index, 1), part->count, 1);
    put_number(stream + packet_offset(plan, work, part->first_packet) - MARKER_SIZE, MARKER_SOD, 2);
    if (plan->tlm)
        write_tlm_entry(plan, work, index, end - begin, stream);
    if (index + 1 == plan->part_count)
        put_number(stream + end, MARKER_EOC, 2);
}

CODEC_FN void write_plt_entry(const struct plan *plan, const struct work *work, uint32_t packet,
                              uint8_t *stream) {
    const uint32_t index = plan->packets[packet].part;
    const struct tile_part *part = &plan->parts[index];
    const uint32_t entry = packet - part->first_packet, before = work->packets[packet].plt_before;
    uint8_t *at = stream + part_offset(plan, work, index) + SOT_SIZE +
                  (before - work->packets[part->first_packet].plt_before);
    if (entry % PLT_ENTRIES == 0) {
        const uint32_t end = min_u32(packet + PLT_ENTRIES, part->end_packet);
        at = put_segment_start(at, MARKER_PLT, work->packets[end].plt_before - before);
        at = put_number(at, entry / PLT_ENTRIES, 1);
    }
    const uint32_t size = packet_size(plan, work, packet);
    for (uint32_t digit = plt_digits(size); digit--;)
        *at++ = (uint8_t)((size >> 7 * digit & 0x7F) | (digit ? 0x80 : 0));
}

/* Writes every marker that belongs to a packet. The first packet of a tile-part writes the part's
 * too. */
CODEC_FN void write_packet_markers(const struct plan *plan, const struct work *work, uint32_t index,
                                   uint8_t *stream) {
    const struct packet *packet = &plan->packets[index];
    uint8_t *at = stream + packet_offset(plan, work, index);
    if (plan->sop)
        at = put_number(put_segment_start(at, MARKER_SOP, SOP_SIZE), packet->number, 2);
    if (plan->eph)
        put_number(at + work->packets[index].header, MARKER_EPH, 2);
    if (plan->plt)
        write_plt_entry(plan, work, index, stream);
    if (index == plan->parts[packet->part].first_packet)
        write_part_markers(plan, work, packet->part, stream);
}
