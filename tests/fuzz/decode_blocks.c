/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes, given as a block of any shape under sound headers, must fill every sample.
 *
 * The picture has one wavelet level, and the same block in each of its four bands. LL is always
 * wide, and the others are narrow unless they have many bit-planes. All four must be found damaged,
 * which leaves the picture grey, or none. */
#include "tests/fuzz/seeds.h"
#include "tests/support/decode.h"
#include "tests/support/made_stream.h"

/* An input starts with these, and the rest is the block. */
enum choice { SHAPE, WIDTH_LACKING, HEIGHT_LACKING, WAVELET, BIT_PLANES, PLANES_LEFT_OUT, CHOICES };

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
    const gboolean deep = number % 2;
    g_autoptr(Picture) picture =
        picture_new(deep ? "GRAY16_LE" : "GRAY8", (int)(full_width - lacking_width),
                    (int)(full_height - lacking_height), number % CONTENT_COUNT, random);
    g_autofree char *options = g_strdup_printf(
        "num-resolutions=1 eph=true block-width=%u block-height=%u", full_width, full_height);
    g_autoptr(GBytes) stream = encode(device, picture, options);
    const guint8 *data = g_bytes_get_data(stream, NULL);
    gsize start = find_marker(stream, MARKER_SOT) + SOT_SIZE;
    while (read_16(data + start - MARKER_SIZE) != MARKER_EPH)
        start++;
    const guint8 choices[CHOICES] = {shape, lacking_width, lacking_height, number / 2,
                                     deep ? 20 : 10};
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
    return (struct made_header){.width = 2 * (width - choices[WIDTH_LACKING] % width),
                                .height = 2 * (height - choices[HEIGHT_LACKING] % height),
                                .depth = DEPTH,
                                .levels = 1,
                                .block_width_log2 = width_log2,
                                .block_height_log2 = height_log2,
                                .bit_planes = 1 + choices[BIT_PLANES] % MOST_BIT_PLANES,
                                .irreversible = choices[WAVELET] % 2};
}

static GBytes *stream_for(struct made_header header, guint zero_planes, struct bytes block) {
    g_autoptr(GByteArray) packets = g_byte_array_new();
    append_packet(packets, 1, zero_planes, block.at, block.left);
    append_packet(packets, 3, zero_planes, block.at, block.left);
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
    const guint zero_planes = header.bit_planes - 1 - data[PLANES_LEFT_OUT] % header.bit_planes;
    g_autoptr(GBytes) stream =
        stream_for(header, zero_planes, (struct bytes){data + CHOICES, size - CHOICES});
    const gsize count = (gsize)header.width * header.height;
    guint lost;
    g_autofree guint16 *samples = decode_over(veteran, stream, header, 0xA5, &lost);
    if (lost) {
        g_assert_cmpuint(lost, ==, 4);
        g_assert_cmpuint(samples[0], ==, 1 << (DEPTH - 1));
        g_assert_true(!memcmp(samples, samples + 1, (count - 1) * sizeof *samples));
        return 0;
    }
    /* The other decoder skips the damaged inputs, so its memory holds other leavings. */
    g_autofree guint16 *again = decode_over(other, stream, header, 0x5A, &lost);
    g_assert_cmpuint(lost, ==, 0);
    g_assert_cmpmem(samples, count * sizeof *samples, again, count * sizeof *again);
    return 0;
}
