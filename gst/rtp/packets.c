/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/packets.h"

#include <string.h>

enum { BLOCKS_BYPASS = 0x01, BLOCKS_TERMINATED = 0x04, BLOCKS_HT = 0x40, BLOCKS_MIXED = 0x80 };

#define FIRST_LENGTH_BITS 3
#define MAX_LENGTH_BITS 32
#define PASSES_BEFORE_BYPASS 10
#define MAX_ZERO_PLANES 255
/* A precinct is at most 2^15 blocks a side. */
#define MAX_TREE_LEVELS 16

struct reader {
    const guint8 *data;
    gsize at, end; /* within a tile-part */
    guint byte, bits_left;
    gboolean failed; /* then every bit is 1, which ends every tag tree */
    guint block_style;
    GByteArray *nodes;
};

static guint read_bit(struct reader *reader) {
    if (!reader->bits_left) {
        reader->failed |= reader->at >= reader->end;
        if (reader->failed)
            return 1;
        reader->bits_left = reader->byte == 0xFF ? 7 : 8;
        reader->byte = reader->data[reader->at++];
    }
    return reader->byte >> --reader->bits_left & 1;
}

static guint32 read_bits(struct reader *reader, guint count) {
    guint32 value = 0;
    reader->failed |= count > MAX_LENGTH_BITS;
    while (count-- && !reader->failed)
        value = value << 1 | read_bit(reader);
    return value;
}

/* With one layer no value in a tag tree matters, only which nodes have been read. */
enum { INCLUSION_READ = 1, EXCLUDED = 2, PLANES_READ = 4 };

struct tree {
    guint levels;
    guint8 *nodes;
    gsize first[MAX_TREE_LEVELS], across[MAX_TREE_LEVELS];
};

static void tree_start(struct tree *tree, GByteArray *nodes, guint across, guint down) {
    gsize count = 0;
    tree->levels = 0;
    for (gboolean root = FALSE; !root; across = (across + 1) / 2, down = (down + 1) / 2) {
        tree->first[tree->levels] = count;
        tree->across[tree->levels++] = across;
        count += (gsize)across * down;
        root = across == 1 && down == 1;
    }
    tree->nodes = memset(g_byte_array_set_size(nodes, (guint)count)->data, 0, count);
}

static guint8 *node_of(const struct tree *tree, guint level, guint x, guint y) {
    return tree->nodes + tree->first[level] + (y >> level) * tree->across[level] + (x >> level);
}

static gboolean read_inclusion(struct reader *reader, const struct tree *tree, guint x, guint y) {
    for (guint level = tree->levels; level--;) {
        guint8 *node = node_of(tree, level, x, y);
        if (!(*node & INCLUSION_READ))
            *node |= INCLUSION_READ | (read_bit(reader) ? 0 : EXCLUDED);
        if (*node & EXCLUDED)
            return FALSE;
    }
    return TRUE;
}

static void pass_zero_planes(struct reader *reader, const struct tree *tree, guint x, guint y) {
    for (guint level = tree->levels; level--;) {
        guint8 *node = node_of(tree, level, x, y);
        for (guint zeros = 0; !(*node & PLANES_READ) && !read_bit(reader); zeros++)
            reader->failed |= zeros > MAX_ZERO_PLANES;
        *node |= PLANES_READ;
    }
}

/* Table B.4: a field of all ones leads to the next. */
static guint read_passes(struct reader *reader) {
    static const guint widths[] = {1, 1, 2, 5, 7};
    guint passes = 1;
    for (gsize i = 0; i < G_N_ELEMENTS(widths); i++) {
        const guint value = read_bits(reader, widths[i]);
        passes += value;
        if (value != (1u << widths[i]) - 1)
            break;
    }
    return passes;
}

/* How many of the passes from number `done` on share a length. */
static guint passes_in_segment(guint style, guint done, guint passes) {
    const guint left = passes - done;
    if (style & BLOCKS_HT) /* placeholders and the cleanup pass; then the refinement passes */
        return done ? left : passes - (passes - 1) % 3;
    if (style & BLOCKS_TERMINATED)
        return 1;
    if (!(style & BLOCKS_BYPASS))
        return left;
    const guint raw_or_cleanup = (done - PASSES_BEFORE_BYPASS) % 3 ? 1 : 2;
    return MIN(left, done ? raw_or_cleanup : PASSES_BEFORE_BYPASS);
}

static guint64 read_block_size(struct reader *reader) {
    const guint passes = read_passes(reader);
    guint bits = FIRST_LENGTH_BITS;
    while (bits <= MAX_LENGTH_BITS && read_bit(reader))
        bits++;
    guint64 size = 0;
    for (guint done = 0, count; done < passes; done += count) {
        count = passes_in_segment(reader->block_style, done, passes);
        size += read_bits(reader, bits + g_bit_storage(count) - 1);
    }
    return size;
}

static guint64 read_band_size(struct reader *reader, guint across, guint down) {
    struct tree tree;
    guint64 size = 0;
    tree_start(&tree, reader->nodes, across, down);
    for (guint y = 0; y < down; y++) {
        for (guint x = 0; x < across && !reader->failed; x++) {
            if (!read_inclusion(reader, &tree, x, y))
                continue;
            pass_zero_planes(reader, &tree, x, y);
            size += read_block_size(reader);
        }
    }
    return size;
}

static void pass_marker(struct reader *reader, guint marker, gsize size) {
    if (reader->at + size <= reader->end && big_16(reader->data + reader->at) == marker)
        reader->at += size;
}

static gboolean read_packet(struct reader *reader, struct precinct *precinct) {
    precinct->start = reader->at;
    pass_marker(reader, MARKER_SOP, SOP_SIZE);
    precinct->header = reader->at;
    reader->byte = reader->bits_left = 0;
    guint64 size = 0;
    const gboolean empty = !read_bit(reader);
    for (gsize b = 0; !empty && b < G_N_ELEMENTS(precinct->blocks); b++) {
        if (precinct->blocks[b].across && precinct->blocks[b].down)
            size += read_band_size(reader, precinct->blocks[b].across, precinct->blocks[b].down);
    }
    reader->at += reader->byte == 0xFF; /* a header does not end in 0xFF */
    pass_marker(reader, MARKER_EPH, MARKER_SIZE);
    if (reader->failed || reader->at + size > reader->end)
        return FALSE;
    precinct->end = reader->at += size;
    return TRUE;
}

/* From an SOT to the data after it. The scan has checked these lengths. */
static void enter_tile_part(struct reader *reader, const struct code_stream *stream) {
    const guint32 length = big_32(reader->data + reader->at + 6);
    reader->end = length ? reader->at + length : stream->size - MARKER_SIZE;
    reader->at += SOT_SIZE;
    for (guint marker = 0; marker != MARKER_SOD && reader->at < reader->end;) {
        marker = big_16(reader->data + reader->at);
        reader->at += MARKER_SIZE;
        if (marker != MARKER_SOD && marker >= FIRST_SEGMENT)
            reader->at += big_16(reader->data + reader->at);
    }
}

gboolean packets_locate(GArray *precincts, const struct code_stream *stream) {
    if (stream->style[STYLE_BLOCKS] & BLOCKS_MIXED || !precincts_list(precincts, stream))
        return FALSE;
    g_autoptr(GByteArray) nodes = g_byte_array_new();
    struct reader reader = {.data = stream->data,
                            .at = stream->first_part,
                            .block_style = stream->style[STYLE_BLOCKS],
                            .nodes = nodes};
    guint found = 0;
    while (reader.at < stream->size - MARKER_SIZE) {
        enter_tile_part(&reader, stream);
        while (reader.at < reader.end && found < precincts->len) {
            if (!read_packet(&reader, &g_array_index(precincts, struct precinct, found++)))
                return FALSE;
        }
        /* Some encoders keep a constant rate with zeros after the last packet. */
        if (!all_zeros(reader.data + reader.at, reader.end - reader.at))
            return FALSE;
        reader.at = reader.end;
    }
    return found == precincts->len;
}
