/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Part of a picture: a region, and fewer layers. */
#include "tests/support/made_stream.h"
#include "tests/support/peers.h"
#include "tests/support/regions.h"

static htj2k_device *cpu, *device;
static htj2k_decoder *decoder, *cpu_decoder;

static htj2k_picture part_of(GBytes *stream, guint reduce, htj2k_region region) {
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(stream, &picture.size);
    picture.reduce = reduce;
    picture.region = region;
    return picture;
}

/* Decodes a region into the format of `like`, and compares it with a crop of that. */
static void assert_pixels_match(GBytes *stream, guint reduce, htj2k_region region,
                                const Picture *like) {
    const int width = (int)(region.width ? region.width : like->info.width - region.x);
    const int height = (int)(region.height ? region.height : like->info.height - region.y);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) into =
        picture_new(like->info.finfo->name, width, height, CONTENT_NOISE, random);
    htj2k_picture picture = picture_for(stream, into);
    picture.reduce = reduce;
    picture.region = region;
    htj2k_report report = HTJ2K_REPORT_INIT;
    htj2k_error error;
    ASSERT_OK(try_decoding(decoder, &picture, &report, &error) == HTJ2K_OK, error);
    g_assert_cmpuint(report.width, ==, width);
    g_assert_cmpuint(report.height, ==, height);
    g_autoptr(Image) whole = image_of(like);
    g_autoptr(Image) expected = image_crop(whole, (int)region.x, (int)region.y, width, height);
    g_autoptr(Image) ours = image_of(into);
    assert_near(ours, expected, 0);
}

static void test_regions(void) {
    for (guint32 seed = 0; seed < case_count(on_emulator() ? 24 : 100); seed++) {
        struct random_case drawn = random_case_new(seed + 410000, seed % 12 ? 120 : 600);
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GBytes) stream = encode(cpu, drawn.picture, drawn.options);
        const guint reduce = MIN(seed % 3, probe(stream, 0, NULL).levels);
        g_test_message("%u: %s", seed, drawn.options);
        g_autoptr(Image) whole = decode_components(cpu_decoder, stream, reduce, NULL);
        g_autoptr(Picture) pixels =
            decode(cpu_decoder, stream, drawn.picture->info.finfo->name, reduce);
        for (int i = 0; i < 3; i++) {
            const htj2k_region region =
                region_draw(random, whole->at[0].width, whole->at[0].height);
            if (i == 0)
                assert_pixels_match(stream, reduce, region, pixels);
            else
                assert_region_matches(decoder, part_of(stream, reduce, region), whole);
        }
        random_case_clear(&drawn);
    }
}

/* Decodes a grey picture's part into new room, and gives the status. */
static htj2k_status try_part(htj2k_decoder *with, htj2k_picture picture, htj2k_error *error) {
    enum { SIDE = 64 };
    static guint8 room[SIDE * SIDE];
    picture.format = "GRAY8";
    picture.planes[0] = room;
    picture.strides[0] = picture.width = picture.height = SIDE;
    return try_decoding(with, &picture, NULL, error);
}

static void test_regions_outside(void) {
    g_autoptr(Sample) sample = sample_new("GRAY8", 40, 30, "");
    const htj2k_region regions[] = {
        {20, 0, 0, 0}, {0, 15, 1, 1}, {1, 0, 20, 1}, {0, 0, 1, 16}, {2, 0, G_MAXUINT32 - 1, 1}};
    for (gsize i = 0; i < G_N_ELEMENTS(regions); i++) {
        htj2k_error error;
        g_assert_cmpint(try_part(decoder, part_of(sample->stream, 1, regions[i]), &error), ==,
                        HTJ2K_ERROR_INVALID);
        ASSERT_CONTAINS(error.message, "within the 20x15 picture");
    }
}

/* Gives a copy in which the packets of every tile but one are junk. */
static GBytes *with_one_tile_sound(GBytes *stream, guint tile) {
    GByteArray *bytes = g_bytes_unref_to_array(g_bytes_ref(stream));
    const guint start = SOT_SIZE + MARKER_SIZE;
    for (guint8 *sot = bytes->data + find_marker(stream, MARKER_SOT); read_16(sot) == MARKER_SOT;
         sot += read_32(sot + 6)) {
        if (read_16(sot + 4) != tile)
            memset(sot + start, 0xFE, read_32(sot + 6) - start);
    }
    return g_byte_array_free_to_bytes(bytes);
}

static void test_other_tiles_are_not_read(void) {
    g_autoptr(Sample) sample = sample_new("GRAY8", 768, 768, "tile-width=64 tile-height=64");
    g_autoptr(Image) source = image_of(sample->source);
    g_autoptr(GBytes) spoilt = with_one_tile_sound(sample->stream, 11 * 12 + 2);
    const guint64 sent = statistic(device, "bytes-to-gpu");
    assert_region_matches(decoder, part_of(spoilt, 0, (htj2k_region){128, 704, 64, 64}), source);
    g_assert_cmpuint(statistic(device, "bytes-to-gpu") - sent, <, g_bytes_get_size(spoilt) / 10);
    g_assert_cmpint(try_part(decoder, part_of(spoilt, 0, (htj2k_region){129, 704, 64, 64}), NULL),
                    ==, HTJ2K_ERROR_DAMAGED);
}

/* With precincts from the top down, the top of a picture is at the start of its code-stream. */
static void test_later_packets_are_not_read(void) {
    g_autoptr(Sample) sample = sample_new("GRAY8", 64, 1024, "profile=rfc9828");
    g_autoptr(Image) source = image_of(sample->source);
    g_autoptr(GBytes) half =
        g_bytes_new_from_bytes(sample->stream, 0, g_bytes_get_size(sample->stream) / 2);
    assert_region_matches(decoder, part_of(half, 0, (htj2k_region){0, 0, 64, 64}), source);
    g_assert_cmpint(try_part(decoder, part_of(half, 0, (htj2k_region){0, 900, 64, 64}), NULL), ==,
                    HTJ2K_ERROR_DAMAGED);
}

/* The header describes 2^30 pixels, and every packet is empty. */
static void test_memory_follows_the_region(void) {
    enum { SIDE = 1 << 15, LEVELS = 5 };
    GByteArray *bytes =
        made_header_new((struct made_header){.width = SIDE, .height = SIDE, .levels = LEVELS});
    g_autoptr(GByteArray) packets = g_byte_array_new();
    for (int r = 0; r <= LEVELS; r++)
        append_number(packets, MARKER_EPH, 1 + MARKER_SIZE);
    append_tile_part(bytes, 0, NULL, packets);
    g_autoptr(GBytes) stream = made_stream_finish(bytes);
    g_autoptr(htj2k_decoder) modest = decoder_open(device, "max-memory=2 max-pixels=4096");
    htj2k_error error;
    ASSERT_OK(try_part(modest, part_of(stream, 0, (htj2k_region){20001, 9999, 64, 64}), &error) ==
                  HTJ2K_OK,
              error);
    g_assert_cmpint(try_part(modest, part_of(stream, 1, (htj2k_region){0, 0, 64, 64}), &error), ==,
                    HTJ2K_ERROR_LIMIT);
    ASSERT_CONTAINS(error.message, "max-pixels");
}

static void test_layers(void) {
    for (guint32 seed = 0; seed < case_count(on_emulator() ? 5 : 20); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(Picture) picture = picture_new("Y42B", 70, 50, CONTENT_NOISE, random);
        g_autoptr(Image) source = image_of(picture);
        const gboolean reversible = seed % 2;
        const guint reduce = seed % 3 == 2;
        g_autoptr(GBytes) stream = openjpeg_encode_layers(source, reversible, (int)seed % 5,
                                                          g_rand_int_range(random, 0, 64));
        for (guint layers = 1; layers <= 5; layers++) {
            g_test_message("%u: %u layers", seed, layers);
            g_autoptr(Image) ours = decode_layers(decoder, stream, reduce, layers, NULL);
            g_autoptr(Image) theirs = openjpeg_decode_layers(stream, reduce, layers);
            assert_near(ours, theirs, !reversible);
            htj2k_picture part =
                part_of(stream, reduce, region_draw(random, 70 >> reduce, 50 >> reduce));
            part.layers = layers;
            assert_region_matches(decoder, part, ours);
        }
    }
}

static void test_later_layers_are_not_read(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) picture = picture_new("GRAY8", 128, 128, CONTENT_NOISE, random);
    g_autoptr(Image) source = image_of(picture);
    g_autoptr(GBytes) stream = openjpeg_encode_layers(source, TRUE, 0, 0);
    g_autoptr(GBytes) start = g_bytes_new_from_bytes(stream, 0, g_bytes_get_size(stream) / 3);
    g_autoptr(Image) ours = decode_layers(decoder, start, 0, 2, NULL);
    g_autoptr(Image) theirs = openjpeg_decode_layers(stream, 0, 2);
    assert_near(ours, theirs, 0);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    cpu = device_open("backend=cpu");
    device = test_device();
    decoder = decoder_open(device, "async-depth=1");
    cpu_decoder = decoder_open(cpu, "async-depth=1");
    g_test_add_func("/decode-parts/regions", test_regions);
    g_test_add_func("/decode-parts/regions-outside", test_regions_outside);
    g_test_add_func("/decode-parts/other-tiles", test_other_tiles_are_not_read);
    g_test_add_func("/decode-parts/later-packets", test_later_packets_are_not_read);
    g_test_add_func("/decode-parts/memory", test_memory_follows_the_region);
    g_test_add_func("/decode-parts/layers", test_layers);
    g_test_add_func("/decode-parts/later-layers", test_later_layers_are_not_read);
    const int status = g_test_run();
    htj2k_decoder_close(cpu_decoder);
    htj2k_decoder_close(decoder);
    htj2k_device_close(device);
    htj2k_device_close(cpu);
    return status;
}
