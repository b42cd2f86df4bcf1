/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/cpu/packet_writer.h"

#include "common/encode/math/layout.h"

/* Blocks come in order, so the first to reach a node is its top left one, which sets it afresh. */
static void enter_in_tree(const struct plan *plan, uint32_t *nodes, uint32_t block,
                          uint32_t value) {
    struct tag_walk walk = tag_leaf(&plan->block_grids[plan->blocks[block].block_grid], block);
    bool top_left = true;
    do {
        uint32_t *node = &nodes[tag_node(&walk)];
        *node = top_left ? value : min_u32(*node, value);
        top_left = top_left && ((walk.x | walk.y) & 1) == 0;
    } while (tag_ascend(&walk));
}

static void build_tag_trees(const struct plan *plan, const struct work *work,
                            const struct packet *packet) {
    for (uint32_t block = packet->first_block; block < packet->end_block; block++) {
        const bool empty = !segment_size(work->blocks[block]);
        enter_in_tree(plan, work->nodes, block, empty ? EMPTY_NODE : block);
        if (bit_planes_differ(plan, work))
            enter_in_tree(plan, work->nodes + bit_planes_tree(plan), block,
                          empty ? EMPTY_NODE : missing_bit_planes(plan, work, block));
    }
}

CODEC_FN void write_header(block_header_fn *header_for, const struct plan *plan,
                           const struct work *work, uint32_t index) {
    const struct packet *packet = &plan->packets[index];
    build_tag_trees(plan, work, packet);

    uint8_t *slot = slot_at(work, packet->slot);
    struct bit_writer writer = {slot, 0, 0};
    uint32_t body = 0;
    put_bits(&writer, 1, 1); /* The packet has a header. */
    for (uint32_t block = packet->first_block; block < packet->end_block; block++) {
        const struct block_header header = header_for(plan, work, block);
        for (int i = 0; i < HEADER_FIELDS; i++)
            put_bits(&writer, header.fields[i].bits, header.fields[i].length);
        work->blocks[block].offset = body;
        body += header.segment_size;
    }
    flush_bits(&writer);
    work->packets[index].header = (uint32_t)(writer.at - slot);
    work->packets[index].body = body;
}

void write_packet_header(const struct plan *plan, const struct work *work, uint32_t index) {
    write_header(block_header_for, plan, work, index);
}

void write_packet_header_by(block_header_fn *header_for, const struct plan *plan,
                            const struct work *work, uint32_t index) {
    write_header(header_for, plan, work, index);
}

void sum_packet_sizes(const struct plan *plan, const struct work *work) {
    struct coded_packet *packets = work->packets;
    packets[0].bytes_before = packets[0].plt_before = 0;
    for (uint32_t i = 0; i < plan->packet_count; i++) {
        packets[i + 1].bytes_before = packets[i].bytes_before + packet_size(plan, work, i);
        packets[i + 1].plt_before = packets[i].plt_before + plt_size(plan, work, i);
    }
}

static void move_piece(uint8_t *stream, struct piece piece) {
    memcpy(stream + piece.to, piece.from, piece.size);
}

static void write_main_header(const struct plan *plan, const struct work *work, uint8_t *stream) {
    const uint32_t size = work->params->header_size, padding = padding_size(plan, work);
    for (uint32_t at = 0; at < size; at++)
        stream[at] = main_header_byte(plan, work->params, at);
    for (size_t at = 0; at < padding; at++)
        stream[size + at] = padding_byte(padding, (uint32_t)at);
}

void gather_packet(const struct plan *plan, const struct work *work, uint32_t packet,
                   uint8_t *stream) {
    if (packet == 0)
        write_main_header(plan, work, stream);
    write_packet_markers(plan, work, packet, stream);
    move_piece(stream, header_piece(plan, work, packet));
}

void gather_block(const struct plan *plan, const struct work *work, uint32_t block,
                  uint8_t *stream) {
    struct piece pieces[2];
    block_pieces(plan, work, block, pieces);
    move_piece(stream, pieces[0]);
    move_piece(stream, pieces[1]);
}
