/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/packet_reader.h"

#include "common/syntax/header_bits.h"

#include <stdlib.h>

#define FIRST_LENGTH_BITS 3
#define MOST_LENGTH_BITS 32
#define MOST_ZERO_PLANES 255
/* A precinct has at most 2^15 blocks a side. */
#define MOST_TREE_LEVELS 16

/* An HT block, or one that may be either, is undecided until its first bytes come. */
enum block_coder_state { CODER_UNDECIDED, CODER_IS_HT, CODER_IS_CLASSIC };

void packet_reader_free(struct packet_reader *reader) {
    free(reader->pieces.at);
    free(reader->places.at);
    free(reader->blocks.at);
    free(reader->nodes.at);
}

bool packet_reader_start(struct packet_reader *reader, const struct packet_order *order,
                         htj2k_error *error) {
    reader->pieces.count = 0;
    /* The spare entries give a code-stream without blocks something to clear. */
    if (!ARRAY_RESIZE(reader->blocks, order->block_count + 1, error) ||
        !ARRAY_RESIZE(reader->nodes, order->node_count + 1, error) ||
        !ARRAY_RESERVE(reader->pieces, order->block_count + MOST_PASSES, error))
        return false;
    memset(reader->blocks.at, 0, reader->blocks.count * sizeof *reader->blocks.at);
    memset(reader->nodes.at, 0, reader->nodes.count * sizeof *reader->nodes.at);
    return true;
}

/* ---- Tag trees (B.10.2) ---- */

/* Level 0 has a node for each block, and each further level one for every four nodes below. Above
 * the root lies a node whose values are known to be 0, which ends every climb. */
struct tag_tree {
    uint32_t levels;
    struct tag_node *first[MOST_TREE_LEVELS];
    uint32_t across[MOST_TREE_LEVELS];
    struct tag_node *row[MOST_TREE_LEVELS + 1]; /* These lie over the row that is being read. */
    struct tag_node above_root;
};

/* Gives the place after the tree's nodes. */
static struct tag_node *place_tree(struct tag_tree *tree, struct tag_node *nodes,
                                   struct block_count size) {
    for (tree->levels = 0;;
         size = (struct block_count){(size.across + 1) / 2, (size.down + 1) / 2}) {
        tree->first[tree->levels] = nodes;
        tree->across[tree->levels++] = size.across;
        nodes += size.across * size.down;
        if (size.across * size.down <= 1)
            break;
    }
    tree->above_root = (struct tag_node){1, 1};
    tree->row[tree->levels] = &tree->above_root;
    return nodes;
}

static void enter_row(struct tag_tree *tree, uint32_t y) {
    for (uint32_t level = 0; level < tree->levels; level++)
        tree->row[level] = tree->first[level] + (y >> level) * tree->across[level];
}

enum tag { TAG_FIRST_LAYER, TAG_ZERO_PLANES };

CODEC_FN uint32_t *tag_at(const struct tag_tree *tree, enum tag tag, size_t level, size_t x) {
    struct tag_node *node = tree->row[level] + (x >> level);
    return tag == TAG_FIRST_LAYER ? &node->first_layer : &node->zero_planes;
}

/* Reads on from the least that a node's parent and its past allow, until its value is known or has
 * reached `limit`. */
CODEC_FN uint32_t read_node(struct header_bits *bits, uint32_t *node, uint32_t value,
                            uint32_t limit) {
    for (value = max_u32(value, *node / 2); value < limit; value++) {
        if (take_bit(bits))
            break;
    }
    *node = 2 * value + (value < limit);
    return value;
}

/* Gives a block's value if that is under `limit`, and otherwise at least `limit`. Most of a block's
 * ancestors have been read for an earlier block, so it climbs only as far as it must. */
CODEC_FN uint32_t read_tag(struct header_bits *bits, const struct tag_tree *tree, enum tag tag,
                           size_t x, uint32_t limit) {
    size_t level = 1;
    uint32_t above = *tag_at(tree, tag, level, x);
    while (!(above & 1) && above / 2 < limit)
        above = *tag_at(tree, tag, ++level, x);
    uint32_t value = above / 2;
    while (--level)
        value = read_node(bits, tag_at(tree, tag, level, x), value, limit);
    return read_node(bits, tag_at(tree, tag, 0, x), value, limit);
}

/* ---- One block's part of a packet header ---- */

struct header_reader {
    struct header_bits bits;
    struct block_piece *next_piece;
    struct block_progress block; /* This block is being read. */
    uint32_t layer, style;
    bool broken; /* A value was impossible. */
};

/* Table B.4: a field of all ones leads on to the next. */
CODEC_FN uint32_t read_pass_count(struct header_bits *bits) {
    static const uint8_t widths[] = {1, 2, 5, 7};
    if (!take_bit(bits))
        return 1;
    uint32_t passes = 2;
    for (size_t i = 0; i < sizeof widths; i++) {
        const uint32_t value = take_bits(bits, widths[i]);
        passes += value;
        if (value != (1U << widths[i]) - 1)
            break;
    }
    return passes;
}

CODEC_FN uint32_t log2_of(uint32_t passes) {
    return 31 - leading_zeros(passes);
}

/* Reads `count` more bits of a length. */
CODEC_FN uint32_t read_length(struct header_reader *in, uint32_t so_far, uint32_t count) {
    const uint64_t length = (uint64_t)so_far << min_u32(count, MOST_LENGTH_BITS) |
                            take_bits(&in->bits, min_u32(count, MOST_LENGTH_BITS));
    in->broken |= count > MOST_LENGTH_BITS || length > UINT32_MAX;
    return (uint32_t)length;
}

CODEC_FN uint32_t length_bits(const struct block_progress *block, uint32_t passes) {
    return FIRST_LENGTH_BITS + block->more_length_bits + log2_of(passes);
}

/* There is room for the piece. */
CODEC_FN void add_piece(struct header_reader *in, uint32_t index, uint32_t passes, uint32_t size) {
    struct block_progress *block = &in->block;
    *in->next_piece++ = (struct block_piece){.block = index,
                                             .size = size,
                                             .first_pass = block->passes,
                                             .passes = (uint8_t)passes,
                                             .zero_planes = block->zero_planes,
                                             .ht = block->coder == CODER_IS_HT};
    block->passes += passes;
}

/* Reads the first length of a block that has had no bytes yet (T.814, B.3). Placeholder passes
 * share the length of the cleanup pass that ends them. In a code-stream of mixed blocks, an HT
 * block's length has more than three bits, and the top one is 0. */
CODEC_FN void read_deciding_length(struct header_reader *in, uint32_t index, uint32_t end) {
    struct block_progress *block = &in->block;
    const bool mixed = in->style & BLOCKS_MIXED;
    const uint32_t last_cleanup = (end - 1) / PASSES_IN_SET * PASSES_IN_SET;
    uint32_t bits = 0, length = 0;
    if (last_cleanup >= block->passes) {
        bits = length_bits(block, last_cleanup + 1 - block->passes);
        length = read_length(in, 0, bits);
        const bool looks_ht = block->more_length_bits && length > 1 && log2_of(length) + 1 < bits;
        if (length && (!mixed || looks_ht)) {
            block->coder = CODER_IS_HT;
            block->passes = (uint8_t)last_cleanup;
            add_piece(in, index, 1, length);
            return;
        }
    }
    length = read_length(in, length, length_bits(block, end - block->passes) - bits);
    if (!length) {
        block->passes = (uint8_t)end;
        return;
    }
    in->broken |= !mixed;
    block->coder = CODER_IS_CLASSIC;
    add_piece(in, index, end - block->passes, length);
}

/* Reads what follows the news that a block is in this packet. */
CODEC_FN void read_block(struct header_reader *in, uint32_t index) {
    struct block_progress *block = &in->block;
    const uint32_t end = block->passes + read_pass_count(&in->bits);
    const uint32_t more_bits = block->more_length_bits + take_ones(&in->bits);
    in->broken |= end > MOST_PASSES || FIRST_LENGTH_BITS + more_bits > MOST_LENGTH_BITS;
    if (in->broken)
        return;
    block->more_length_bits = (uint8_t)more_bits;
    if (!(in->style & BLOCKS_HT))
        block->coder = CODER_IS_CLASSIC;
    /* Most HT blocks are one cleanup pass, and this is all that there is to those. */
    if (end == 1 && block->coder == CODER_UNDECIDED && !(in->style & BLOCKS_MIXED)) {
        const uint32_t length = take_bits(&in->bits, length_bits(block, 1));
        block->coder = length ? CODER_IS_HT : CODER_UNDECIDED;
        if (length)
            add_piece(in, index, 1, length);
        block->passes = 1;
        return;
    }
    if (block->coder == CODER_UNDECIDED)
        read_deciding_length(in, index, end);
    while (block->passes < end) {
        const uint32_t passes =
            min_u32(end - block->passes,
                    passes_left_in_segment(block->passes, in->style, block->coder == CODER_IS_HT));
        add_piece(in, index, passes, read_length(in, 0, length_bits(block, passes)));
    }
}

/* Gives whether the block is in this packet, and reads its zero bit-planes if it is new. */
CODEC_FN bool read_inclusion(struct header_reader *in, const struct tag_tree *tree, uint32_t x) {
    if (in->block.passes)
        return take_bit(&in->bits);
    if (read_tag(&in->bits, tree, TAG_FIRST_LAYER, x, in->layer + 1) > in->layer)
        return false;
    const uint32_t zero_planes = read_tag(&in->bits, tree, TAG_ZERO_PLANES, x, MOST_ZERO_PLANES);
    in->broken |= zero_planes >= MOST_ZERO_PLANES;
    in->block.zero_planes = (uint8_t)zero_planes;
    return true;
}

/* ---- Packets ---- */

/* Reads a row of a band's blocks, of which the first has the number `first`. */
CODEC_FN bool read_row(struct packet_reader *reader, struct header_reader *in,
                       const struct tag_tree *tree, uint32_t first, htj2k_error *error) {
    for (uint32_t x = 0; x < tree->across[0] && !in->broken; x++) {
        in->block = reader->blocks.at[first + x];
        if (!read_inclusion(in, tree, x))
            continue;
        if (!ARRAY_RESERVE(reader->pieces, reader->pieces.count + MOST_PASSES, error))
            return false;
        in->next_piece = reader->pieces.at + reader->pieces.count;
        read_block(in, first + x);
        reader->pieces.count = in->next_piece - reader->pieces.at;
        reader->blocks.at[first + x] = in->block;
    }
    return true;
}

CODEC_FN bool read_header(struct packet_reader *reader, struct header_reader *in,
                          const struct ordered_precinct *precinct, htj2k_error *error) {
    struct tag_node *nodes = reader->nodes.at + precinct->first_node;
    uint32_t first = precinct->first_block;
    if (!take_bit(&in->bits))
        return true;
    for (uint32_t b = 0; b < precinct_band_count(&precinct->precinct); b++) {
        const struct block_count size = precinct->bands[b];
        struct tag_tree tree;
        nodes = place_tree(&tree, nodes, size);
        for (uint32_t y = 0; y < size.down && size.across && !in->broken; y++) {
            enter_row(&tree, y);
            if (!read_row(reader, in, &tree, first, error))
                return false;
            first += size.across;
        }
    }
    return true;
}

/* Where a tile's packets come from. Their headers lie among the data, unless they are packed. */
struct tile_source {
    const struct headers *headers;
    uint32_t part;
    struct segment_walk data, packed;
    bool is_packed;
};

static void enter_part(struct tile_source *source, uint32_t part) {
    const struct tile_part_place *place = &source->headers->parts.at[part];
    source->part = part;
    source->data = (struct segment_walk){source->headers->data + place->data,
                                         source->headers->data + place->end};
}

/* Moves on to the tile's next part while the present one is used up. */
static void find_data(struct tile_source *source) {
    while (source->data.at == source->data.end &&
           source->headers->parts.at[source->part].next != NO_TILE_PART)
        enter_part(source, source->headers->parts.at[source->part].next);
}

static void skip_marker(struct segment_walk *walk, enum marker marker, uint32_t size) {
    if (walk->end - walk->at >= size && walk_is_at(walk, marker))
        walk->at += size;
}

static uint32_t position(const struct tile_source *source) {
    return (uint32_t)(source->data.at - source->headers->data);
}

/* Gives the pieces from `first` on their places in the packet's body, and drops those that lack
 * one. */
static bool place_pieces(struct packet_reader *reader, size_t first, struct tile_source *source) {
    for (size_t i = first; i < reader->pieces.count; i++) {
        struct block_piece *piece = &reader->pieces.at[i];
        if (piece->size > (size_t)(source->data.end - source->data.at)) {
            reader->pieces.count = i;
            return false;
        }
        piece->offset = position(source);
        source->data.at += piece->size;
    }
    return true;
}

static bool read_packet(struct packet_reader *reader, struct tile_source *source,
                        const struct ordered_precinct *precinct, uint32_t layer,
                        htj2k_error *error) {
    find_data(source);
    struct packet_place place = {.start = position(source)};
    skip_marker(&source->data, MARKER_SOP, SOP_SIZE);
    place.header = position(source);

    struct segment_walk *header = source->is_packed ? &source->packed : &source->data;
    struct header_reader in = {.bits = {.data = header->at, .size = header->end - header->at},
                               .layer = layer,
                               .style = precinct->block_style};
    const size_t first_piece = reader->pieces.count;
    if (!read_header(reader, &in, precinct, error))
        return false;
    const size_t header_size = header_bits_end(&in.bits);
    if (in.broken || header_size > in.bits.size) {
        reader->fault = header_size > in.bits.size ? "the packets of a tile end too soon"
                                                   : "a packet's header has an impossible value";
        reader->pieces.count = first_piece;
        return true;
    }
    header->at += header_size;
    skip_marker(header, MARKER_EPH, MARKER_SIZE);
    if (!place_pieces(reader, first_piece, source)) {
        reader->fault = "a packet is longer than what is left of its tile-part";
        return true;
    }
    place.end = position(source);
    return ARRAY_APPEND(reader->places, place, error);
}

/* Some encoders keep a constant rate with zeros after the last packet. */
static bool only_zeros_are_left(struct tile_source *source) {
    for (find_data(source); source->data.at < source->data.end; find_data(source)) {
        if (*source->data.at++)
            return false;
    }
    return true;
}

bool packet_reader_read(struct packet_reader *reader, struct headers *headers,
                        const struct packet_order *order, uint32_t tile, uint32_t end_packet,
                        htj2k_error *error) {
    const struct tile_places *places = &headers->tiles.at[tile];
    const struct ordered_tile *packets = &order->tiles.at[tile];
    reader->places.count = 0;
    reader->fault = NULL;
    if (packets->left_out)
        return true;
    if (places->first_part == NO_TILE_PART) {
        reader->fault = packets->first_packet < end_packet ? "a tile is missing" : NULL;
        return true;
    }
    struct tile_source source = {.headers = headers,
                                 .is_packed = headers->has_ppm || places->has_ppt};
    enter_part(&source, places->first_part);
    if (source.is_packed) {
        size_t start;
        if (!ARRAY_RESERVE(headers->packed, 1, error) ||
            !headers_gather_packed(headers, tile, &start, error))
            return false;
        source.packed = (struct segment_walk){headers->packed.at + start,
                                              headers->packed.at + headers->packed.count};
    }
    for (uint32_t i = packets->first_packet; i < end_packet && !reader->fault; i++) {
        const struct ordered_packet packet = order->packets.at[i];
        const size_t earlier_pieces = reader->pieces.count;
        if (!read_packet(reader, &source, &order->precincts.at[packet.precinct], packet.layer,
                         error))
            return false;
        if (packet.layer >= order->scope.layers)
            reader->pieces.count = earlier_pieces;
    }
    if (!reader->fault && end_packet == packets->end_packet && !only_zeros_are_left(&source))
        reader->fault = "a tile has more bytes than its packets account for";
    return true;
}
