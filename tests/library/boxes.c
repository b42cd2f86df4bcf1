/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The reader and the writer of JP2's and JPH's boxes. */
#include "common/syntax/boxes.h"

#include "tests/support/encode.h"

static const htj2k_component_info with_short_alpha[] = {
    {.depth = 10}, {.depth = 10}, {.depth = 10}, {.depth = 2}};

static htj2k_file file_with_aspect(struct pixel_aspect aspect) {
    htj2k_file file = HTJ2K_FILE_INIT;
    file.width = 720;
    file.height = 576;
    file.components = G_N_ELEMENTS(with_short_alpha);
    file.component = with_short_alpha;
    file.colour_space = HTJ2K_COLOUR_YCBCR;
    file.alpha = HTJ2K_ALPHA_STRAIGHT;
    file.x_resolution = 1e4;
    file.y_resolution = 1e4 * aspect.width / aspect.height;
    return file;
}

static size_t write_header(uint8_t *to, const htj2k_file *file) {
    g_assert_true(htj2k_file_write_header(file, 1000, to, MAX_WRITTEN_HEADER, NULL));
    return htj2k_file_header_size(file, NULL);
}

static void test_longest_header(void) {
    htj2k_file file = file_with_aspect((struct pixel_aspect){64, 45});
    file.has_code_points = file.full_range = true;
    file.primaries = file.matrix = 9;
    file.transfer = 16;
    uint8_t data[MAX_WRITTEN_HEADER];
    const size_t size = write_header(data, &file);
    static const char resolution[] = "\0\0\0\x1Ares \0\0\0\x12resd\0\x40\0\x2D\0\1\0\1\4\4";
    g_assert_nonnull(memmem(data, size, resolution, sizeof resolution - 1));

    struct file_header header;
    for (size_t part = 0; part < size; part++)
        g_assert_cmpint(file_read_header(&header, data, part), ==, SCAN_INCOMPLETE);
    g_assert_cmpint(file_read_header(&header, data, size), ==, SCAN_WHOLE);
    g_assert_true(header.jph);
    g_assert_cmpuint(header.size, ==, size);
    g_assert_cmpuint(header.code_stream_size, ==, 1000);
    g_assert_cmpint(header.colour.method, ==, COLOUR_H273);
    g_assert_cmpuint(header.colour.h273.transfer, ==, 16);
    g_assert_true(header.colour.h273.full_range);
    g_assert_cmpuint(file_channel(&header, 2).colour, ==, 3);
    g_assert_cmpint(file_channel(&header, 3).type, ==, CHANNEL_OPACITY);
}

static void test_pixel_aspects(void) {
    static const struct pixel_aspect cases[][2] = {
        {{1, 1}, {1, 1}},         {{32, 30}, {16, 15}},         {{65535, 65534}, {65535, 65534}},
        {{1, 65535}, {1, 65535}}, {{2000001, 1000000}, {2, 1}}, {{INT32_MAX, 1}, {0, 0}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const htj2k_file file = file_with_aspect(cases[i][0]);
        uint8_t data[MAX_WRITTEN_HEADER];
        struct file_header header;
        g_assert_cmpint(file_read_header(&header, data, write_header(data, &file)), ==, SCAN_WHOLE);
        g_assert_cmpuint(header.aspect.width, ==, cases[i][1].width);
        g_assert_cmpuint(header.aspect.height, ==, cases[i][1].height);
    }
}

/* The palette has two entries, with a column of 8 bits and a signed one of 12. The code-stream's
 * box has a 64-bit length. */
static const char with_palette[] = FILE_SIGNATURE "\0\0\0\x2Fjp2h"
                                                  "\0\0\0\x13pclr\0\2\2\7\x8B"
                                                  "\x10\0\5"
                                                  "\x20\x0F\xFE"
                                                  "\0\0\0\x14"
                                                  "cmap\0\0\1\1\0\0\1\0\0\1\0\0"
                                                  "\0\0\0\1jp2c\0\0\0\1\0\0\0\x10";

static void test_palette(void) {
    struct file_header header;
    const size_t size = sizeof with_palette - 1;
    g_assert_cmpint(file_read_header(&header, (const uint8_t *)with_palette, size), ==, SCAN_WHOLE);
    g_assert_cmpuint(header.size, ==, size);
    g_assert_cmpuint(header.code_stream_size, ==, (uint64_t)1 << 32);
    g_assert_cmpuint(header.mapped_channels, ==, 3);
    g_assert_true(file_channel(&header, 0).from_palette);
    g_assert_cmpuint(file_channel(&header, 0).column, ==, 1);
    g_assert_false(file_channel(&header, 2).from_palette);
    g_assert_cmpuint(file_channel(&header, 2).component, ==, 1);
    g_assert_cmpuint(file_palette_column(&header, 1).depth, ==, 12);
    g_assert_cmpint(file_palette_value(&header, 0, 1), ==, 5);
    g_assert_cmpint(file_palette_value(&header, 1, 0), ==, 0x20);
    g_assert_cmpint(file_palette_value(&header, 1, 1), ==, -2);
}

/* Whatever one byte becomes, a header that is accepted can be used within the file's bytes. */
static void test_any_damaged_byte(void) {
    const size_t size = sizeof with_palette - 1;
    for (size_t i = 0; i < size * 256; i++) {
        g_autofree uint8_t *data = g_memdup2(with_palette, size);
        data[i / 256] = (uint8_t)i;
        struct file_header header;
        if (file_read_header(&header, data, size) != SCAN_WHOLE) {
            g_assert_nonnull(header.fault);
            continue;
        }
        g_assert_cmpuint(header.size, <=, size);
        for (uint32_t c = 0; c < header.mapped_channels; c++) {
            const struct channel channel = file_channel(&header, c);
            if (!channel.from_palette)
                continue;
            g_assert_cmpuint(channel.column, <, header.palette_columns);
            const uint32_t depth = file_palette_column(&header, channel.column).depth;
            g_assert_cmpint(file_palette_value(&header, header.palette_entries - 1, channel.column),
                            <, (int64_t)1 << depth);
        }
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/boxes/longest-header", test_longest_header);
    g_test_add_func("/boxes/pixel-aspects", test_pixel_aspects);
    g_test_add_func("/boxes/palette", test_palette);
    g_test_add_func("/boxes/any-damaged-byte", test_any_damaged_byte);
    return g_test_run();
}
