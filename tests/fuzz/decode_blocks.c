/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes, given as a block of any shape, coder, style and number of passes under sound headers,
 * must fill every sample.
 *
 * The picture has one wavelet level, and the same block in each of its four bands. LL is always
 * wide, and the others are narrow unless they have many bit-planes. All four HT blocks must be
 * found damaged, which leaves the picture grey, or none. A classic block is read differently in
 * each band. */
#include "common/codec/block_styles.h"
#include "tests/fuzz/seeds.h"
#include "tests/support/decode.h"
#include "tests/support/made_stream.h"

/* An input starts with these, and the rest is the block. */
enum choice {
    SHAPE,
    WIDTH_LACKING,
    HEIGHT_LACKING,
    WAVELET,
    BIT_PLANES,
    PLANES_LEFT_OUT,
    STYLE,
    MORE_PASSES,
    TAIL,
    ROI_SHIFT,
    CHOICES
};

/* STYLE has the classic styles' flags, and this one. */
#define CLASSIC 0x40

#define DEPTH 16
#define MOST_BIT_PLANES 29
/* A block's sides are from 2^2 to 2^10, and its area is 2^12. */
#define SHAPES 9

static htj2k_device *device;
static htj2k_decoder *veteran, *other;
static GPtrArray *seeds;

/* A grey picture with no wavelet is one block, which lies between EPH and EOC. */
static void add_seed(guint number, GRand *random) {
    const guint shape = number % SHAPES, full_width = 4 << shape, full_height = 1024 >> shape;
    const guint8 lacking_width = number % 4, lacking_height = MIN(full_height * 7 / 8, 255);
    const gboolean deep = number % 2, classic = number % 7 < 3;
    g_autoptr(Picture) picture =
        picture_new(deep ? "GRAY16_LE" : "GRAY8", (int)(full_width - lacking_width),
                    (int)(full_height - lacking_height), number % CONTENT_COUNT, random);
    g_autofree char *options =
        g_strdup_printf("num-resolutions=1 eph=true block-width=%u block-height=%u block-coder=%s",
                        full_width, full_height, classic ? "classic" : "ht");
    g_autoptr(GBytes) stream = encode(device, picture, options);
    const guint8 *data = g_bytes_get_data(stream, NULL);
    gsize start = find_marker(stream, MARKER_SOT) + SOT_SIZE;
    while (read_16(data + start - MARKER_SIZE) != MARKER_EPH)
        start++;
    const guint8 choices[CHOICES] = {shape,
                                     lacking_width,
                                     lacking_height,
                                     number / 2,
                                     deep ? 20 : 10,
                                     number % 3,
                                     classic ? CLASSIC | number : 0,
                                     classic ? number : 0,
                                     8};
    GByteArray *seed = g_byte_array_append(g_byte_array_new(), choices, sizeof choices);
    g_byte_array_append(seed, data + start, g_bytes_get_size(stream) - MARKER_SIZE - start);
    g_ptr_array_add(seeds, seed);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    test_init_fuzzer();
    device = device_open("backend=cpu threads=1");
    veteran = decoder_open(device, "async-depth=1");
    other = decoder_open(device, "async-depth=1");
    seeds = g_ptr_array_new();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint number = 0; number < SHAPES * CONTENT_COUNT * 2; number++)
        add_seed(number, random);
    return 0;
}

size_t LLVMFuzzerCustomMutator(guint8 *data, size_t size, size_t room, unsigned seed) {
    return mutate_or_seed(seeds, data, size, room, seed);
}

static struct made_header header_for(const guint8 *choices) {
    const guint width_log2 = 2 + choices[SHAPE] % SHAPES, height_log2 = 12 - width_log2;
    const guint width = 1U << width_log2, height = 1U << height_log2;
    const guint bit_planes = 1 + choices[BIT_PLANES] % MOST_BIT_PLANES;
    const gboolean classic = (choices[STYLE] & CLASSIC) != 0;
    return (struct made_header){
        .width = 2 * (width - choices[WIDTH_LACKING] % width),
        .height = 2 * (height - choices[HEIGHT_LACKING] % height),
        .depth = DEPTH,
        .levels = 1,
        .block_width_log2 = width_log2,
        .block_height_log2 = height_log2,
        .bit_planes = bit_planes,
        .roi_shift = choices[ROI_SHIFT] % (MOST_BIT_PLANES + 1 - bit_planes),
        .classic = classic,
        .block_style = choices[STYLE] & (classic ? CLASSIC - 1 : BLOCKS_CAUSAL),
        .irreversible = choices[WAVELET] % 2};
}

/* The passes of a block, and the sizes of its segments. */
struct passes {
    guint count, zero_planes, segments;
    struct {
        guint passes, size;
    } at[MOST_PASSES];
};

/* The later segments share the tail. There are never more passes than the bit-planes have. */
static struct passes passes_for(const guint8 *choices, struct made_header header, guint size) {
    const guint planes = header.bit_planes + header.roi_shift;
    const guint left_out = choices[PLANES_LEFT_OUT] % planes;
    struct passes passes = {.count = 1 + choices[MORE_PASSES] % PASSES_IN_SET,
                            .zero_planes = planes - 1 - left_out};
    if (header.classic) {
        passes.zero_planes = left_out;
        passes.count = 1 + choices[MORE_PASSES] % (PASSES_IN_SET * (planes - left_out) - 2);
    }
    for (guint pass = 0; pass < passes.count; pass += passes.at[passes.segments++].passes)
        passes.at[passes.segments].passes = MIN(
            passes.count - pass, passes_left_in_segment(pass, header.block_style, !header.classic));
    passes.at[0].size = size;
    for (guint i = 1; i < passes.segments; i++) {
        passes.at[i].size = MIN(choices[TAIL], (size - 1) / (passes.segments - 1));
        passes.at[0].size -= passes.at[i].size;
    }
    return passes;
}

static void append_bands(GByteArray *bytes, guint bands, const struct passes *passes,
                         struct bytes block) {
    enum { LENGTH_BITS = 16 };
    struct bit_writer out = {bytes, bytes->len, 0};
    put_bits(&out, 1, 1); /* The packet is not empty. */
    for (guint band = 0; band < bands; band++) {
        put_bits(&out, 1, 1); /* The block is in it. */
        put_bits(&out, 1, passes->zero_planes + 1);
        put_pass_count(&out, passes->count);
        put_longer_lengths(&out, LENGTH_BITS - FIRST_LENGTH_BITS);
        for (guint i = 0; i < passes->segments; i++)
            put_bits(&out, passes->at[i].size,
                     LENGTH_BITS + g_bit_nth_msf(passes->at[i].passes, -1));
    }
    end_bits(&out);
    append_number(bytes, MARKER_EPH, MARKER_SIZE);
    for (guint band = 0; band < bands; band++)
        g_byte_array_append(bytes, block.at, block.left);
}

static GBytes *stream_for(struct made_header header, const guint8 *choices, struct bytes block) {
    const struct passes passes = passes_for(choices, header, block.left);
    g_autoptr(GByteArray) packets = g_byte_array_new();
    append_bands(packets, 1, &passes, block);
    append_bands(packets, 3, &passes, block);
    GByteArray *bytes = made_header_new(header);
    append_tile_part(bytes, 0, NULL, packets);
    /* With no EOC and no spare room, ASan sees any read past the last block. */
    GBytes *stream = g_bytes_new(bytes->data, bytes->len);
    g_byte_array_unref(bytes);
    return stream;
}

static guint16 *decode_over(htj2k_decoder *decoder, GBytes *stream, struct made_header header,
                            guint8 junk, guint *lost_blocks) {
    const gsize stride = header.width * sizeof(guint16), size = stride * header.height;
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(stream, &picture.size);
    picture.format = "GRAY16_LE";
    picture.planes[0] = memset(g_malloc(size), junk, size);
    picture.strides[0] = (ptrdiff_t)stride;
    picture.width = header.width;
    picture.height = header.height;
    htj2k_report report = HTJ2K_REPORT_INIT;
    const htj2k_status status = try_decoding(decoder, &picture, &report, NULL);
    g_assert_cmpint(status, ==, report.lost_blocks ? HTJ2K_ERROR_DAMAGED : HTJ2K_OK);
    g_assert_cmpuint(report.lost_packets, ==, 0);
    *lost_blocks = report.lost_blocks;
    return picture.planes[0];
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    if (size <= CHOICES || size > G_MAXUINT16)
        return 0;
    const struct made_header header = header_for(data);
    g_autoptr(GBytes) stream =
        stream_for(header, data, (struct bytes){data + CHOICES, size - CHOICES});
    const gsize count = (gsize)header.width * header.height;
    guint lost, lost_again;
    g_autofree guint16 *samples = decode_over(veteran, stream, header, 0xA5, &lost);
    if (lost && !header.classic) {
        g_assert_cmpuint(lost, ==, 4);
        g_assert_cmpuint(samples[0], ==, 1 << (DEPTH - 1));
        g_assert_true(!memcmp(samples, samples + 1, (count - 1) * sizeof *samples));
        return 0;
    }
    /* The other decoder skips the damaged HT blocks, so its memory holds other leavings. */
    g_autofree guint16 *again = decode_over(other, stream, header, 0x5A, &lost_again);
    g_assert_cmpuint(lost_again, ==, lost);
    g_assert_cmpmem(samples, count * sizeof *samples, again, count * sizeof *again);
    return 0;
}
