/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/transcode/new_stream.h"

#include "common/base/error.h"
#include "common/encode/cpu/packet_writer.h"
#include "common/encode/math/layout.h"
#include "common/encode/plan.h"
#include "common/transcode/new_packets.h"

#include <stdlib.h>

/* To the encoder, all blocks are classic ones of one band, which has so many bit-planes. */
#define NOMINAL_PLANES 32

/* A header has at most so many TLM or PLT segments. */
#define MOST_LISTS 256

/* Psot lies so far into SOT. */
#define PART_LENGTH_AT 6

struct new_stream {
    struct plan plan;
    struct work work;
    struct frame_params params;
    struct header_copy headers;
    const struct new_block *blocks;
};

static bool allocate_work(struct new_stream *stream, htj2k_error *error) {
    const struct plan *plan = &stream->plan;
    struct work *work = &stream->work;
    work->params = &stream->params;
    work->slots = allocate((plan->slot_units + (size_t)1) * SLOT_UNIT, error);
    work->blocks = allocate((plan->block_count + (size_t)1) * sizeof *work->blocks, error);
    work->nodes = allocate((plan->node_count + (size_t)1) * sizeof *work->nodes, error);
    work->packets = allocate((plan->packet_count + (size_t)1) * sizeof *work->packets, error);
    return work->slots && work->blocks && work->nodes && work->packets;
}

/* A block's head is its first segment, and its tail is HT's refinement segment. That has a length
 * of its own, with one more digit if it holds two passes (T.814, B.3). */
static struct block_header header_with_refinement(const struct plan *plan, const struct work *work,
                                                  uint32_t block) {
    enum { PASSES_FIELD = HEADER_FIELDS - 2, LENGTH_FIELD, LEAST_DIGITS = 3 };
    struct block_header header = block_header_for(plan, work, block);
    const struct coded_block coded = work->blocks[block];
    if (!coded.tail)
        return header;
    const uint32_t extra = coded.passes == PASSES_IN_SET;
    const uint32_t digits =
        max_u32(max_u32(bit_length(coded.head), bit_length(coded.tail >> extra)), LEAST_DIGITS);
    const uint32_t ones = digits - LEAST_DIGITS;
    const struct field passes = header.fields[PASSES_FIELD];
    header.fields[PASSES_FIELD] =
        field_of(passes.bits << (ones + 1) | ((1U << ones) - 1) << 1, passes.length + ones + 1);
    header.fields[LENGTH_FIELD] =
        field_of((uint32_t)coded.head << (digits + extra) | coded.tail, 2 * digits + extra);
    return header;
}

/* The layout counts in 32 bits. This errs on the safe side, by the most that markers can take. */
static bool check_size(const struct new_stream *stream, htj2k_error *error) {
    enum { FOR_PACKET = SOP_SIZE + MARKER_SIZE + PLT_START + MAX_PLT_ENTRY };
    enum { FOR_PART = SOT_SIZE + 2 * MARKER_SIZE + TLM_START + TLM_ENTRY };
    const struct plan *plan = &stream->plan;
    uint64_t size = stream->headers.bytes.count + (uint64_t)plan->slot_units * SLOT_UNIT +
                    (uint64_t)plan->packet_count * FOR_PACKET +
                    (uint64_t)plan->part_count * FOR_PART;
    for (uint32_t block = 0; block < plan->block_count; block++)
        size += stream->blocks[block].size;
    if (size > UINT32_MAX)
        return FAIL(error, HTJ2K_ERROR_LIMIT, "the new code-stream may pass the limit of 4 GiB");
    return true;
}

static void lay_out(struct new_stream *stream, uint32_t more_planes) {
    struct plan *plan = &stream->plan;
    const struct kept_markers markers = stream->headers.markers;
    plan->classic = true;
    plan->sop = markers.sop;
    plan->eph = markers.eph;
    plan->plt = markers.plt && plan->packet_count <= MOST_LISTS * PLT_ENTRIES;
    plan->tlm = markers.tlm && plan->part_count <= MOST_LISTS * MAX_TLM_ENTRIES;
    stream->params.header_size = (uint32_t)stream->headers.tile_starts.at[0];
    stream->params.steps[0].bit_planes = (uint16_t)(NOMINAL_PLANES + more_planes);
    for (uint32_t i = 0; i < plan->block_count; i++) {
        const struct new_block block = stream->blocks[i];
        stream->work.blocks[i] =
            (struct coded_block){.head = block.size - block.refinement_size,
                                 .tail = block.refinement_size,
                                 .bit_planes = NOMINAL_PLANES - block.missing_planes,
                                 .passes = block.passes};
    }
    for (uint32_t packet = 0; packet < plan->packet_count; packet++)
        write_packet_header_by(header_with_refinement, plan, &stream->work, packet);
    sum_packet_sizes(plan, &stream->work);
}

struct new_stream *new_stream_open(struct headers *headers, const struct packet_order *order,
                                   const struct new_block *blocks, struct header_changes changes,
                                   htj2k_error *error) {
    struct new_stream *stream = allocate(sizeof *stream, error);
    if (!stream)
        return NULL;
    stream->blocks = blocks;
    if (!header_copy_make(&stream->headers, headers, order, changes, error) ||
        !plan_new_packets(&stream->plan, headers, order, error) || !check_size(stream, error) ||
        !allocate_work(stream, error)) {
        new_stream_close(stream);
        return NULL;
    }
    lay_out(stream, changes.more_guard_bits);
    return stream;
}

void new_stream_close(struct new_stream *stream) {
    if (!stream)
        return;
    free(stream->work.slots);
    free(stream->work.blocks);
    free(stream->work.nodes);
    free(stream->work.packets);
    plan_free(&stream->plan);
    header_copy_free(&stream->headers);
    free(stream);
}

static size_t tile_segments_size(const struct new_stream *stream) {
    return stream->headers.bytes.count - stream->params.header_size;
}

size_t new_stream_size(const struct new_stream *stream) {
    return stream_size(&stream->plan, &stream->work) + tile_segments_size(stream);
}

static void write_packet(const struct new_stream *stream, uint32_t index, uint8_t *to) {
    const struct plan *plan = &stream->plan;
    const struct work *work = &stream->work;
    write_packet_markers(plan, work, index, to);
    const struct piece header = header_piece(plan, work, index);
    memcpy(to + header.to, header.from, header.size);
    uint8_t *body = to + header.to + header.size + (plan->eph ? MARKER_SIZE : 0);
    for (uint32_t i = plan->packets[index].first_block; i < plan->packets[index].end_block; i++) {
        if (stream->blocks[i].size)
            memcpy(body + work->blocks[i].offset, stream->blocks[i].bytes, stream->blocks[i].size);
    }
}

/* The encoder's layout has no place for a tile's own segments. So the parts move up, from the last
 * to the first, and those go in after SOT. */
static void insert_tile_segments(const struct new_stream *stream, uint8_t *to) {
    const struct plan *plan = &stream->plan;
    const struct work *work = &stream->work;
    size_t shift = tile_segments_size(stream);
    put_number(to + new_stream_size(stream) - MARKER_SIZE, MARKER_EOC, MARKER_SIZE);
    for (uint32_t index = plan->part_count; shift && index--;) {
        const struct tile_part *part = &plan->parts[index];
        const size_t *starts = &stream->headers.tile_starts.at[part->tile];
        const uint32_t added = part->index == 0 ? (uint32_t)(starts[1] - starts[0]) : 0;
        const uint32_t begin = part_offset(plan, work, index);
        const uint32_t size = part_offset(plan, work, index + 1) - begin;
        uint8_t *old = to + begin;
        memmove(old + shift + SOT_SIZE, old + SOT_SIZE, size - SOT_SIZE);
        shift -= added;
        memmove(old + shift, old, SOT_SIZE);
        memcpy(old + shift + SOT_SIZE, stream->headers.bytes.at + starts[0], added);
        put_number(old + shift + PART_LENGTH_AT, size + added, 4);
        if (plan->tlm)
            write_tlm_entry(plan, work, index, size + added, to);
    }
}

void new_stream_write(const struct new_stream *stream, uint8_t *to) {
    memcpy(to, stream->headers.bytes.at, stream->params.header_size);
    for (uint32_t packet = 0; packet < stream->plan.packet_count; packet++)
        write_packet(stream, packet, to);
    insert_tile_segments(stream, to);
}
