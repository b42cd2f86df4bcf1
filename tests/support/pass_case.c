/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/pass_case.h"

#include "common/codec/block_styles.h"
#include "tests/support/made_passes.h"
#include "tests/support/made_stream.h"

enum { BANDS = 4, MOST_COMPONENTS = 4, MOST_LAYERS = 5, MOST_SETS = 4 };

/* An irreversible plain code-stream has so many more bit-planes, to hold parts of a step. */
#define FINER_PLANES 8

struct block {
    GByteArray *bytes;
    guint ends[MOST_PASSES + 1];   /* So many passes have so many of the bytes. */
    guint layers[MOST_LAYERS + 1]; /* So many layers have so many of the passes. */
    guint zero_planes, length_bits;
    gboolean classic;
    guint first_cleanup; /* The passes before it are placeholders. */
};

struct writer {
    htj2k_device *cpu;
    GRand *random;
    enum pass_feature features;
    struct made_header header;
    guint kept_layers;
    int magnitude_bits;
};

static int draw(const struct writer *writer, int least, int most) {
    return g_rand_int_range(writer->random, least, most + 1);
}

/* ---- Blocks ---- */

/* Gives the number of bits that the largest has, which is never 0. */
static int draw_samples(const struct writer *writer, gint32 *samples, int count) {
    const int bits = draw(writer, 1, writer->magnitude_bits), rarity = 1 << draw(writer, 0, 4);
    const gboolean all_ones = draw(writer, 0, 5) == 0; /* Those make for many stuffed bits. */
    guint32 all = 0;
    for (int i = 0; i < count; i++) {
        const int most = (1 << bits) - 1, dropped = draw(writer, 0, rarity - 1) ? 1 : 0;
        gint32 magnitude = (all_ones ? most : draw(writer, i == 0, most)) >> (i > 0 ? dropped : 0);
        if (draw(writer, 0, 1))
            magnitude <<= writer->header.roi_shift;
        samples[i] = all_ones || draw(writer, 0, 1) ? -magnitude : magnitude;
        all |= magnitude;
    }
    return (int)g_bit_storage(all);
}

/* Shares out the passes among the first so many layers. */
static void draw_layers(const struct writer *writer, struct block *block, guint layers,
                        guint passes) {
    for (guint layer = 1; layer <= writer->header.layers; layer++) {
        const guint before = block->layers[layer - 1];
        guint end = layer < layers ? (guint)draw(writer, (int)before, (int)passes) : passes;
        /* The first cleanup pass is the last one in its packet (T.814, B.3). */
        if (!block->classic && before <= block->first_cleanup)
            end = MIN(end, block->first_cleanup + PASSES_IN_SET);
        block->layers[layer] = end;
    }
}

/* Gives the middle of what a sample's bit-planes from `plane` up leave open, in the plain
 * code-stream's steps (E.1.1 and H.1). */
static gint32 rebuilt(const struct writer *writer, gint32 sample, int plane) {
    const int shift = (int)writer->header.roi_shift;
    gint32 known = ABS(sample) >> plane << plane;
    if (known >> shift) {
        known >>= shift;
        plane = MAX(plane - shift, 0);
    }
    const gint32 halves = known ? 2 * known + (1 << plane) : 0;
    const gint32 magnitude =
        writer->header.irreversible ? halves << (FINER_PLANES - 1) : halves / 2;
    return sample < 0 ? -magnitude : magnitude;
}

static void add_pass(struct block *block, guint pass, const guint8 *bytes, guint size) {
    g_byte_array_append(block->bytes, bytes, size);
    block->ends[pass + 1] = block->bytes->len;
}

/* If the layers that are kept reach the set, it replaces what is expected. */
static void add_set(const struct writer *writer, struct block *block, struct made_block source,
                    guint first_pass, int plane, gint32 *expected) {
    const int kept = (int)block->layers[writer->kept_layers] - (int)first_pass;
    g_autoptr(GByteArray) cleanup = made_cleanup(writer->cpu, source, plane);
    add_pass(block, first_pass, cleanup->data, cleanup->len);
    for (int i = 0; kept > CLEANUP_PASS && i < source.width * source.height; i++)
        expected[i] = rebuilt(writer, source.samples[i], plane);
    if (!plane)
        return;
    struct made_refinement more =
        made_refinement_new(source, plane, (writer->header.block_style & BLOCKS_CAUSAL) != 0);
    add_pass(block, first_pass + PROPAGATION_PASS, more.bytes->data, more.bytes->len);
    block->ends[first_pass + REFINEMENT_PASS + 1] = block->bytes->len;
    block->ends[first_pass + PROPAGATION_PASS + 1] -= more.bytes->len - more.propagation_size;
    for (int i = 0; kept > PROPAGATION_PASS && i < source.width * source.height; i++) {
        if (more.propagated[i] || (expected[i] && kept > REFINEMENT_PASS))
            expected[i] = rebuilt(writer, source.samples[i], plane - 1);
    }
    made_refinement_clear(&more);
}

static int bit_planes(const struct writer *writer) {
    return (int)(writer->header.bit_planes + writer->header.roi_shift);
}

static void code_ht(const struct writer *writer, struct block *block, struct made_block source,
                    int bits, gint32 *expected) {
    const int plane = draw(writer, 0, 1) ? bits - 1 : draw(writer, 0, bits - 1);
    const int missing = bit_planes(writer) - 1 - plane;
    const int placeholders = writer->features & WITH_PLACEHOLDERS ? draw(writer, 0, missing) : 0;
    const int most_passes = PASSES_IN_SET * (writer->features & WITH_SETS ? MOST_SETS : 1);
    block->bytes = g_byte_array_new();
    block->zero_planes = missing - placeholders;
    block->first_cleanup = PASSES_IN_SET * placeholders;
    const guint passes =
        block->first_cleanup + draw(writer, 1, MIN(most_passes, PASSES_IN_SET * plane + 1));
    draw_layers(writer, block, writer->header.layers, passes);
    for (guint set = 0, pass = block->first_cleanup; pass < passes; set++, pass += PASSES_IN_SET) {
        for (guint i = 0; i < PASSES_IN_SET; i++)
            block->ends[pass + i + 1] = block->bytes->len;
        if (set == 0 || draw(writer, 0, 2))
            add_set(writer, block, source, pass, plane - (int)set, expected);
    }
}

/* Its bytes are cut at any places, so all must be in the layers that are kept. */
static void code_classic(const struct writer *writer, struct block *block, struct made_block source,
                         htj2k_orientation band, gint32 *expected) {
    int planes;
    block->classic = TRUE;
    block->bytes = made_classic(writer->cpu, source, band, &planes);
    block->zero_planes = bit_planes(writer) - planes;
    const guint passes = PASSES_IN_SET * planes - 2;
    for (guint pass = 1; pass <= passes; pass++)
        block->ends[pass] = (block->bytes->len * pass + passes - 1) / passes;
    draw_layers(writer, block, writer->kept_layers, passes);
    for (int i = 0; i < source.width * source.height; i++)
        expected[i] = rebuilt(writer, source.samples[i], 0);
}

static struct made_header plain_header(const struct writer *writer) {
    struct made_header header = writer->header;
    header.bit_planes += header.irreversible ? FINER_PLANES : 0;
    header.layers = 1;
    header.block_style = header.roi_shift = header.capabilities = 0;
    return header;
}

static void draw_block(const struct writer *writer, htj2k_orientation band, struct block *block,
                       struct block *plain) {
    const int width = (int)(writer->header.width + 1 - band % 2) / 2,
              height = (int)(writer->header.height + 1 - band / 2) / 2;
    g_autofree gint32 *samples = g_new(gint32, width * height);
    g_autofree gint32 *expected = g_new0(gint32, width * height);
    const int bits = draw_samples(writer, samples, width * height);
    const struct made_block source = {width, height, samples};
    if (writer->header.block_style & BLOCKS_MIXED && draw(writer, 0, 1))
        code_classic(writer, block, source, band, expected);
    else
        code_ht(writer, block, source, bits, expected);
    plain->bytes = made_cleanup(writer->cpu, (struct made_block){width, height, expected}, 0);
    plain->ends[1] = plain->bytes->len;
    plain->layers[1] = plain->bytes->len > 0;
    plain->zero_planes = plain_header(writer).bit_planes - 1;
}

/* ---- Packets ---- */

/* Gives the end of the passes from `pass` on that share a length, in a packet that ends at `end`.
 */
static guint end_of_piece(const struct block *block, guint pass, guint end) {
    if (block->classic)
        return end;
    if (pass <= block->first_cleanup)
        return MIN(end, block->first_cleanup + 1);
    return MIN(end, pass % PASSES_IN_SET == PROPAGATION_PASS ? pass + 2 : pass + 1);
}

/* Among mixed blocks, the first length of an HT block is longer than it need be, and than at first,
 * and that of a classic block is not. */
static void put_lengths(struct bit_writer *out, struct block *block, guint first, guint end,
                        gboolean mixed) {
    const int spare = mixed && !block->classic;
    int needed = spare && block->ends[end] ? FIRST_LENGTH_BITS + 1 : FIRST_LENGTH_BITS;
    for (guint pass = first, next; pass < end; pass = next) {
        next = end_of_piece(block, pass, end);
        const guint size = block->ends[next] - block->ends[pass];
        needed = MAX(needed, (int)g_bit_storage(size) + spare - g_bit_nth_msf(next - pass, -1));
    }
    const guint more_bits = MAX(needed - (int)block->length_bits, 0);
    put_longer_lengths(out, more_bits);
    block->length_bits += more_bits;
    for (guint pass = first, next; pass < end; pass = next) {
        next = end_of_piece(block, pass, end);
        put_bits(out, block->ends[next] - block->ends[pass],
                 block->length_bits + g_bit_nth_msf(next - pass, -1));
    }
}

/* With one block in each band, a tag tree is a row of zeros and a one. */
static void append_layer(GByteArray *bytes, struct block *blocks, guint count, guint layer,
                         gboolean mixed) {
    struct bit_writer out = {bytes, bytes->len, 0};
    g_autoptr(GByteArray) body = g_byte_array_new();
    put_bits(&out, 1, 1);
    for (struct block *block = blocks; block < blocks + count; block++) {
        const guint first = block->layers[layer], end = block->layers[layer + 1];
        put_bits(&out, end > first, 1);
        if (end == first)
            continue;
        if (!first) {
            put_bits(&out, 1, block->zero_planes + 1);
            block->length_bits = FIRST_LENGTH_BITS;
        }
        put_pass_count(&out, end - first);
        put_lengths(&out, block, first, end, mixed);
        g_byte_array_append(body, block->bytes->data + block->ends[first],
                            block->ends[end] - block->ends[first]);
    }
    end_bits(&out);
    append_number(bytes, MARKER_EPH, MARKER_SIZE);
    g_byte_array_append(bytes, body->data, body->len);
}

/* It frees the blocks' bytes. */
static GBytes *stream_of(struct made_header header, struct block *blocks) {
    const gboolean mixed = (header.block_style & BLOCKS_MIXED) != 0;
    g_autoptr(GByteArray) packets = g_byte_array_new();
    for (guint layer = 0; layer < header.layers; layer++) {
        for (guint c = 0; c < header.components; c++)
            append_layer(packets, blocks + c * BANDS, 1, layer, mixed);
        for (guint c = 0; c < header.components; c++)
            append_layer(packets, blocks + c * BANDS + 1, BANDS - 1, layer, mixed);
    }
    for (guint i = 0; i < header.components * BANDS; i++)
        g_byte_array_unref(blocks[i].bytes);
    GByteArray *bytes = made_header_new(header);
    append_tile_part(bytes, 0, NULL, packets);
    return made_stream_finish(bytes);
}

/* ---- The case ---- */

/* T.814, Table A.2. */
static guint capabilities_of(const struct writer *writer) {
    enum { MIXED = 0xC000, SETS = 0x2000, ROI = 0x1000, IRREVERSIBLE = 0x20, UP_TO_31_PLANES = 20 };
    guint word = UP_TO_31_PLANES;
    word |= writer->header.block_style & BLOCKS_MIXED ? MIXED : 0;
    word |= writer->features & WITH_SETS ? SETS : 0;
    word |= writer->header.roi_shift ? ROI : 0;
    word |= writer->header.irreversible ? IRREVERSIBLE : 0;
    return word;
}

static gboolean uses(const struct writer *writer, enum pass_feature feature) {
    return writer->features & feature && draw(writer, 0, 2);
}

static guint draw_side(const struct writer *writer, guint block_log2) {
    const int most = 2 << block_log2;
    return draw(writer, 0, 3) ? draw(writer, 2, MIN(most, 40)) : most - draw(writer, 0, 2);
}

/* The coefficients are so small that few samples are clamped. */
static void draw_header(struct writer *writer) {
    struct made_header *header = &writer->header;
    header->levels = 1;
    header->block_width_log2 = draw(writer, 2, 10);
    header->block_height_log2 = draw(writer, 2, 12 - (int)header->block_width_log2);
    header->width = draw_side(writer, header->block_width_log2);
    header->height = draw_side(writer, header->block_height_log2);
    header->components = uses(writer, WITH_COMPONENTS) ? draw(writer, 2, MOST_COMPONENTS) : 1;
    header->layers = writer->features & WITH_LAYERS ? draw(writer, 2, MOST_LAYERS) : 1;
    header->irreversible = draw(writer, 0, 2) == 0;
    const gboolean has_roi = uses(writer, WITH_ROI);
    const gboolean deep = !header->irreversible && !has_roi && uses(writer, WITH_DEEP_SAMPLES);
    header->depth = deep ? draw(writer, 13, 28) : draw(writer, 8, 12);
    header->bit_planes = header->depth;
    writer->magnitude_bits = (int)header->depth - (header->irreversible ? 4 : 2);
    header->roi_shift = has_roi ? writer->magnitude_bits : 0;
    if (uses(writer, WITH_CLASSIC))
        header->block_style = BLOCKS_MIXED;
    else if (draw(writer, 0, 2) == 0)
        header->block_style = BLOCKS_CAUSAL;
    header->capabilities = capabilities_of(writer);
    writer->kept_layers = header->layers;
    if (uses(writer, WITH_FEWER_LAYERS))
        writer->kept_layers = draw(writer, 1, (int)header->layers);
}

struct pass_case pass_case_new(htj2k_device *cpu, guint32 seed, enum pass_feature features) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct writer writer = {.cpu = cpu, .random = random, .features = features};
    draw_header(&writer);
    const struct made_header header = writer.header;
    g_test_message("seed %u: %ux%u, %u bits, style %#x, shift %u, %u of %u layers", seed,
                   header.width, header.height, header.depth, header.block_style, header.roi_shift,
                   writer.kept_layers, header.layers);
    struct block blocks[MOST_COMPONENTS * BANDS] = {0}, plain[MOST_COMPONENTS * BANDS] = {0};
    for (guint i = 0; i < header.components * BANDS; i++)
        draw_block(&writer, i % BANDS, &blocks[i], &plain[i]);
    return (struct pass_case){stream_of(header, blocks), writer.kept_layers,
                              stream_of(plain_header(&writer), plain), !header.irreversible};
}

void pass_case_clear(struct pass_case *drawn) {
    g_bytes_unref(drawn->stream);
    g_bytes_unref(drawn->plain);
}
