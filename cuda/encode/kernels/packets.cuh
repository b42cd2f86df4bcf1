/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packet headers, and putting the code-stream together in device memory. */
#pragma once

#include "cuda/encode/kernels/bit_stream.cuh"
#include "cuda/encode/kernels/quantise.cuh"

/* Lowers the nodes over block `index` to `value`, in the tree that starts at `tree`. */
DEVICE_FN void enter_in_tree(const frame_args &args, const block &b, uint32_t index, uint32_t tree,
                             uint32_t value) {
    tag_walk walk = tag_leaf(&args.plan.block_grids[b.block_grid], index);
    do
        atomicMin(&args.work.nodes[tree + tag_node(&walk)], value);
    while (tag_ascend(&walk));
}

/* The block must not be empty. */
DEVICE_FN void enter_in_trees(const frame_args &args, const block &b, uint32_t index) {
    enter_in_tree(args, b, index, 0, index);
    if (bit_planes_differ(&args.plan, &args.work))
        enter_in_tree(args, b, index, bit_planes_tree(&args.plan),
                      missing_bit_planes(&args.plan, &args.work, index));
}

/* A thread takes a classic block. HT blocks are entered as they are finished. */
KERNEL(enter_blocks) {
    const uint32_t index = thread_index(args);
    if (index >= args.plan.block_count || args.work.params->round.settled ||
        !segment_size(args.work.blocks[index]))
        return;
    enter_in_trees(args, args.plan.blocks[index], index);
}

/* Adds a field that is sent highest bit first. */
DEVICE_FN void add_field(header_string &string, uint32_t &at, field more) {
    const uint32_t reversed = __funnelshift_rc(__brev(more.bits), 0, 32 - more.length);
#pragma unroll
    for (uint32_t i = 0; i < 3; i++) {
        const uint32_t spilled = at / 32 + 1 == i ? __funnelshift_l(reversed, 0, at) : 0;
        string.words[i] |= at / 32 == i ? reversed << at % 32 : spilled;
    }
    at += more.length;
}

/* A thread takes a block. */
KERNEL(block_headers) {
    static_assert(MAX_BLOCK_HEADER_BITS <= 96, "three words hold it");
    const uint32_t index = thread_index(args);
    if (index >= args.plan.block_count || args.work.params->round.settled)
        return;
    const block_header header = block_header_for(&args.plan, &args.work, index);
    header_string string = {};
    uint32_t length = 0;
#pragma unroll
    for (const field more : header.fields)
        add_field(string, length, more);
    string.lengths = length << SEGMENT_BITS | header.segment_size;
    args.headers[index] = string;
}

/* These are a lane's blocks in one turn, which lie a warp apart. */
struct lane_headers {
    header_string of[HEADERS_OF_LANE];
};

DEVICE_FN lane_headers load_headers(const header_string *strings, uint32_t first, uint32_t end) {
    lane_headers headers = {};
#pragma unroll
    for (uint32_t i = 0; i < HEADERS_OF_LANE; i++) {
        if (const uint32_t index = first + i * WARP_SIZE + lane_index(); index < end)
            headers.of[i] = strings[index];
    }
    return headers;
}

/* Adds a turn's blocks to their packet's header, and gives them their places in its body. The scans
 * come first, so that their delays overlap. */
DEVICE_FN void join_headers(coded_block *blocks, bit_stream<STUFF_HEADER> &stream, uint32_t &body,
                            const lane_headers &headers, uint32_t first, uint32_t end) {
    scan places[HEADERS_OF_LANE];
#pragma unroll
    for (uint32_t i = 0; i < HEADERS_OF_LANE; i++)
        places[i] = warp_scan(headers.of[i].lengths);
#pragma unroll
    for (uint32_t i = 0; i < HEADERS_OF_LANE; i++) {
        if (const uint32_t index = first + i * WARP_SIZE + lane_index(); index < end)
            blocks[index].offset = body + places[i].before % (1U << SEGMENT_BITS);
        body += places[i].total % (1U << SEGMENT_BITS);

        const uint32_t *words = headers.of[i].words, offset = places[i].before >> SEGMENT_BITS;
        put(stream, offset, words[0]);
        if (lanes_where(words[1] | words[2])) {
            put(stream, offset + 32, words[1]);
            put(stream, offset + 64, words[2]);
        }
        stream.added += places[i].total >> SEGMENT_BITS;
    }
}

/* A warp takes a packet. Shared memory holds the stream's words. */
KERNEL(packet_headers) {
    constexpr uint32_t TURN = HEADERS_OF_LANE * WARP_SIZE;
    const uint32_t index = warp_index(args), lane = lane_index();
    if (index >= args.warps || args.work.params->round.settled)
        return;
    const packet p = args.plan.packets[index];
    const header_string *strings = held(args.headers);
    coded_block *blocks = held(args.work.blocks);
    lane_headers next = load_headers(strings, p.first_block, p.end_block);
    uint8_t *slot = slot_at(&args.work, p.slot);
    auto *words = reinterpret_cast<uint32_t *>(warp_shared(args.shared_per_warp));
    clear_shared(words, args.shared_per_warp);
    auto stream = open_stream<STUFF_HEADER>(words, slot);
    if (lane == 0)
        words[0] = 1; /* The packet has a header. */
    stream.added = 1;
    __syncwarp();

    uint32_t body = 0;
    for (uint32_t first = p.first_block; first < p.end_block; first += TURN) {
        const lane_headers headers = next;
        next = load_headers(strings, first + TURN, p.end_block);
        if (is_crowded(stream))
            drain(stream);
        join_headers(blocks, stream, body, headers, first, p.end_block);
    }
    close_stream(stream);
    if (lane == 0) {
        if (ends_with_ff(stream))
            slot[stream.bytes++] = 0;
        args.work.packets[index].header = stream.bytes;
        args.work.packets[index].body = body;
    }
}

/* There is one warp, and in each turn a lane takes a packet. Under rate control, it ends a round.
 */
KERNEL(sum_packets) {
    if (warp_index(args) >= args.warps || args.work.params->round.settled)
        return;
    const uint32_t count = args.plan.packet_count;
    uint32_t bytes = 0, plt = 0;
    for (uint32_t first = 0; first <= count; first += WARP_SIZE) {
        const uint32_t index = first + lane_index();
        const scan sizes =
            warp_scan(index < count ? packet_size(&args.plan, &args.work, index) : 0);
        const scan entries = warp_scan(index < count ? plt_size(&args.plan, &args.work, index) : 0);
        if (index <= count) {
            args.work.packets[index].bytes_before = bytes + sizes.before;
            args.work.packets[index].plt_before = plt + entries.before;
        }
        bytes += sizes.total;
        plt += entries.total;
    }
    if (args.work.params->budget.bytes)
        next_round(args);
}

/* Moves whole words, each made of two from the slot, and the few bytes at either end one by one. No
 * byte outside the piece is read. All of a batch's loads start before its first store, so that
 * their delays overlap. */
DEVICE_FN void move_piece(uint8_t *stream, piece bytes) {
    uint8_t *to = stream + bytes.to;
    const uint32_t lead = min_u32(4 + -reinterpret_cast<uintptr_t>(to) % 4, bytes.size);
    const uint32_t words = max_u32((bytes.size - lead) / 4, 1) - 1;
    const uint32_t edge = lane_index() < lead ? lane_index() : lane_index() + 4 * words;
    const uint8_t edge_byte = edge < bytes.size ? bytes.from[edge] : 0;

    const uint32_t skew = reinterpret_cast<uintptr_t>(bytes.from + lead) % 4;
    const auto *from_words = reinterpret_cast<const uint32_t *>(bytes.from + lead - skew);
    auto *to_words = reinterpret_cast<uint32_t *>(to + lead);
#pragma unroll 1
    for (uint32_t first = lane_index(); first < words; first += GATHER_BATCH * WARP_SIZE) {
        uint32_t batch[GATHER_BATCH] = {};
#pragma unroll
        for (uint32_t i = 0; i < GATHER_BATCH; i++) {
            if (const uint32_t *from = from_words + first + i * WARP_SIZE;
                first + i * WARP_SIZE < words)
                batch[i] = __funnelshift_r(from[0], from[1], 8 * skew);
        }
#pragma unroll
        for (uint32_t i = 0; i < GATHER_BATCH; i++) {
            if (first + i * WARP_SIZE < words)
                (to_words + first)[size_t{i} * WARP_SIZE] = batch[i];
        }
    }
    if (edge < bytes.size)
        to[edge] = edge_byte;
}

DEVICE_FN void write_padding(const frame_args &args, uint8_t *stream) {
    const uint32_t size = padding_size(&args.plan, &args.work);
    for (uint32_t at = thread_index(args); at < size; at += args.warps * WARP_SIZE)
        stream[args.work.params->header_size + at] = padding_byte(size, at);
}

/* The parameters hold all of the header unless there are more than four components. */
DEVICE_FN void write_main_header(const frame_args &args, uint8_t *stream) {
    const frame_params *params = args.work.params;
    const bool whole = args.plan.components <= MAX_COMPONENTS;
    move_piece(stream, {params->header, 0, whole ? params->header_size : 0});
#pragma unroll 1
    for (uint32_t at = lane_index(); !whole && at < params->header_size; at += WARP_SIZE)
        stream[at] = main_header_byte(&args.plan, params, at);
}

/* The first warps take a block each, and the rest a packet each. All share the padding. */
DEVICE_FN void gather_stream(const frame_args &args) {
    const uint32_t index = warp_index(args), size = stream_size(&args.plan, &args.work);
    if (thread_index(args) == 0)
        report_size(args.work.params, size);
    if (index >= args.warps || size > args.work.params->capacity)
        return;
    uint8_t *stream = args.work.params->output;
    write_padding(args, stream);
    if (index < args.plan.block_count) {
        piece pieces[2];
        block_pieces(&args.plan, &args.work, index, pieces);
        move_piece(stream, pieces[0]);
        move_piece(stream, pieces[1]);
        return;
    }
    const uint32_t p = index - args.plan.block_count;
    if (p == 0)
        write_main_header(args, stream);

    if (lane_index() == 0)
        write_packet_markers(&args.plan, &args.work, p, stream);
    move_piece(stream, header_piece(&args.plan, &args.work, p));
}

/* This follows the early rounds, which may not have settled the frame. */
KERNEL(gather) {
    const frame_params *params = args.work.params;
    if (!params->budget.bytes || params->round.settled)
        gather_stream(args);
    else if (thread_index(args) == 0)
        params->outcome->late = true;
}

KERNEL(gather_late) {
    if (args.work.search->rounds > EARLY_ROUNDS)
        gather_stream(args);
}
