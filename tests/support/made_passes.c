/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/made_passes.h"

static GByteArray *code_block(htj2k_device *cpu, const char *options, htj2k_block *block) {
    g_autoptr(htj2k_options) parsed = options_from(options);
    block->segment.capacity = htj2k_block_max_size(block->width, block->height);
    block->segment.data = g_malloc(block->segment.capacity);
    htj2k_error error;
    ASSERT_OK(htj2k_code_blocks(cpu, parsed, block, 1, &error), error);
    return g_byte_array_new_take(block->segment.data, block->segment.size);
}

GByteArray *made_cleanup(htj2k_device *cpu, struct made_block block, int plane) {
    g_autofree gint32 *coarse = g_new(gint32, block.width * block.height);
    for (int i = 0; i < block.width * block.height; i++)
        coarse[i] = block.samples[i] / (1 << plane);
    htj2k_block given = HTJ2K_BLOCK_INIT;
    given.width = block.width;
    given.height = block.height;
    given.samples = coarse;
    return code_block(cpu, "block-coder=ht", &given);
}

GByteArray *made_classic(htj2k_device *cpu, struct made_block block, htj2k_orientation orientation,
                         int *planes) {
    htj2k_block given = HTJ2K_BLOCK_INIT;
    given.width = block.width;
    given.height = block.height;
    given.samples = block.samples;
    given.orientation = orientation;
    GByteArray *bytes = code_block(cpu, "block-coder=classic", &given);
    *planes = (int)given.segment.bit_planes;
    return bytes;
}

/* ---- Raw bits, the lowest first ---- */

struct raw_bits {
    GByteArray *bytes;
    guint used, room; /* The last byte has so many bits, and room for so many more. */
};

static guint8 from_end(const GByteArray *bytes, guint back, guint8 otherwise) {
    return bytes->len > back ? bytes->data[bytes->len - 1 - back] : otherwise;
}

static void start_byte(struct raw_bits *out, guint room) {
    g_byte_array_append(out->bytes, (const guint8[]){0}, 1);
    out->used = 0;
    out->room = room;
}

static void put_in_last_byte(struct raw_bits *out, guint bit) {
    out->bytes->data[out->bytes->len - 1] |= bit << out->used++;
    out->room--;
}

/* A byte of seven bits follows 0xFF, even at the end. */
static void put_propagation_bit(struct raw_bits *out, guint bit) {
    if (!out->room)
        start_byte(out, 8);
    put_in_last_byte(out, bit);
    if (from_end(out->bytes, 0, 0) == 0xFF)
        start_byte(out, 7);
}

/* Seven ones fill a byte that follows one over 0x8F, or that is the first. */
static void put_refinement_bit(struct raw_bits *out, guint bit) {
    if (!out->room)
        start_byte(out, 8);
    put_in_last_byte(out, bit);
    if (from_end(out->bytes, 0, 0) == 0x7F && out->used == 7 &&
        from_end(out->bytes, 1, 0xFF) > 0x8F) {
        out->used = 8;
        out->room = 0;
    }
}

/* MagRef's bytes follow in reverse. The two last bytes become one where their bits agree. */
static void join(const struct raw_bits *forward, const struct raw_bits *backward) {
    const guint8 first = from_end(forward->bytes, 0, 0), second = from_end(backward->bytes, 0, 0);
    const guint overlap = (1U << MIN(forward->used, backward->used)) - 1;
    const guint most = from_end(forward->bytes, 1, 0) == 0xFF ? 0x8F : 0xFE;
    guint left = backward->bytes->len;
    if (forward->bytes->len && left && !((first ^ second) & overlap) && (first | second) <= most)
        forward->bytes->data[forward->bytes->len - 1] |= backward->bytes->data[--left];
    while (left)
        g_byte_array_append(forward->bytes, &backward->bytes->data[--left], 1);
}

/* ---- SigProp and MagRef ---- */

enum { STRIPE = 4, COLUMNS_BEFORE_SIGNS = 4 };

struct refiner {
    struct made_block block;
    int cleanup_plane;
    gboolean causal;
    gboolean *propagated;
    struct raw_bits propagation, refinement;
};

static gboolean in_cleanup(const struct refiner *refiner, int at) {
    return ABS(refiner->block.samples[at]) >> refiner->cleanup_plane != 0;
}

static gboolean has_significant_neighbour(const struct refiner *refiner, int x, int y) {
    const gboolean looks_down = !refiner->causal || y % STRIPE != STRIPE - 1;
    for (int row = MAX(y - 1, 0); row <= MIN(y + looks_down, refiner->block.height - 1); row++) {
        for (int column = MAX(x - 1, 0); column <= MIN(x + 1, refiner->block.width - 1); column++) {
            const int at = row * refiner->block.width + column;
            if (in_cleanup(refiner, at) || refiner->propagated[at])
                return TRUE;
        }
    }
    return FALSE;
}

static void code_group(struct refiner *refiner, int left, int top) {
    const struct made_block block = refiner->block;
    gboolean negative[STRIPE * COLUMNS_BEFORE_SIGNS];
    int found = 0;
    for (int x = left; x < MIN(left + COLUMNS_BEFORE_SIGNS, block.width); x++) {
        for (int y = top; y < MIN(top + STRIPE, block.height); y++) {
            const int at = y * block.width + x;
            const int bit = ABS(block.samples[at]) >> (refiner->cleanup_plane - 1) & 1;
            if (in_cleanup(refiner, at)) {
                put_refinement_bit(&refiner->refinement, bit);
            } else if (has_significant_neighbour(refiner, x, y)) {
                put_propagation_bit(&refiner->propagation, bit);
                refiner->propagated[at] = bit;
                if (bit)
                    negative[found++] = block.samples[at] < 0;
            }
        }
    }
    for (int i = 0; i < found; i++)
        put_propagation_bit(&refiner->propagation, negative[i]);
}

struct made_refinement made_refinement_new(struct made_block block, int cleanup_plane,
                                           gboolean causal) {
    g_autoptr(GByteArray) backward = g_byte_array_new();
    struct made_refinement made = {.bytes = g_byte_array_new(),
                                   .propagated = g_new0(gboolean, block.width * block.height)};
    struct refiner refiner = {block,           cleanup_plane,         causal,
                              made.propagated, {.bytes = made.bytes}, {.bytes = backward}};
    for (int top = 0; top < block.height; top += STRIPE) {
        for (int left = 0; left < block.width; left += COLUMNS_BEFORE_SIGNS)
            code_group(&refiner, left, top);
    }
    made.propagation_size = made.bytes->len;
    join(&refiner.propagation, &refiner.refinement);
    return made;
}

void made_refinement_clear(struct made_refinement *refinement) {
    g_byte_array_unref(refinement->bytes);
    g_free(refinement->propagated);
}
