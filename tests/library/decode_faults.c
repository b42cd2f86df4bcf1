/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Inputs that other decoders have got wrong, and that no random case is likely to bring. */
#include "tests/support/decode.h"
#include "tests/support/made_passes.h"
#include "tests/support/made_stream.h"

static htj2k_device *cpu;
static htj2k_decoder *decoder;

/* These fields lie so far into SOT. */
enum { PSOT = 6, TNSOT = 11 };

static void assert_decodes_exactly(GBytes *stream, const Picture *picture) {
    g_autoptr(Image) source = image_of(picture);
    g_autoptr(Image) ours = decode_components(decoder, stream, 0, NULL);
    assert_near(ours, source, 0);
}

static guint16 flat_light(int component, int x, int y, gpointer data) {
    return 0xC0C0;
}

/* A flat picture's last packets are empty, and each may be a zero. Those are no padding, even where
 * nothing states the tile-part's length and EOC is missing. */
static void test_data_ends_in_zeros(void) {
    g_autoptr(Picture) picture = picture_painted("GRAY8", 40, 30, flat_light, NULL);
    g_autoptr(GBytes) coded = encode(cpu, picture, "");
    const gsize end = g_bytes_get_size(coded) - MARKER_SIZE;
    g_autoptr(GBytes) stream = with_number(coded, end - 4, 0, 4);
    g_autoptr(GBytes) unmeasured =
        with_number(stream, find_marker(stream, MARKER_SOT) + PSOT, 0, 4);
    g_autoptr(GBytes) unended = g_bytes_new_from_bytes(unmeasured, 0, end);
    assert_decodes_exactly(unmeasured, picture);
    assert_decodes_exactly(unended, picture);
}

static void test_one_tile_part_more_than_stated(void) {
    g_autoptr(Sample) sample =
        sample_new("GRAY8", 40, 30, "tile-width=24 num-resolutions=3 tile-parts=resolutions");
    GByteArray *bytes = g_bytes_unref_to_array(g_bytes_ref(sample->stream));
    for (guint8 *sot = bytes->data + find_marker(sample->stream, MARKER_SOT);
         read_16(sot) == MARKER_SOT; sot += read_32(sot + PSOT)) {
        g_assert_cmpuint(sot[TNSOT], ==, 3);
        sot[TNSOT]--;
    }
    g_autoptr(GBytes) stream = g_byte_array_free_to_bytes(bytes);
    assert_decodes_exactly(stream, sample->source);
}

static guint16 light_at_the_end(int component, int x, int y, gpointer data) {
    return y >= 510 && x >= 500 ? 0xF0F0 : 0x8080;
}

/* SOP's count starts again after 65,535. */
static void test_more_packets_than_sop_counts(void) {
    g_autoptr(Picture) picture = picture_painted("GRAY8", 520, 512, light_at_the_end, NULL);
    g_autoptr(GBytes) stream = encode(cpu, picture, "num-resolutions=1 precincts=2x2 sop=true");
    assert_decodes_exactly(stream, picture);
}

static guint16 nearly_white(int component, int x, int y, gpointer random) {
    const int sample = g_rand_int_range(random, 238, 275);
    return MIN(sample, 255) * 0x101;
}

static void test_overshoot(void) {
    static const char *const formats[] = {"GRAY8", "RGB", "UYVY"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(Picture) picture = picture_painted(formats[i], 48, 32, nearly_white, random);
        g_autoptr(GBytes) stream = encode(cpu, picture, "quality=50");
        g_autoptr(Picture) decoded = decode(decoder, stream, formats[i], 0);
        g_autoptr(Image) image = image_of(decoded);
        for (int at = 0; at < 48 * 32; at++)
            g_assert_cmpint(image->at[0].samples[at], >=, 200);
    }
}

static void test_same_samples_every_run(void) {
    static const char *const options[] = {"backend=cpu threads=1", "backend=cpu threads=2",
                                          "backend=cpu threads=8"};
    for (int classic = 0; classic < 2; classic++) {
        g_autofree char *coding = g_strconcat("quality=80 block-width=16 block-height=16 ",
                                              classic ? "block-coder=classic" : "", NULL);
        g_autoptr(Sample) sample = sample_new("GBRA", 70, 50, coding);
        g_autoptr(Image) first = decode_components(decoder, sample->stream, 0, NULL);
        for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
            g_autoptr(htj2k_device) device = device_open(options[i]);
            g_autoptr(htj2k_decoder) own = decoder_open(device, "");
            for (guint run = 0; run < case_count(25); run++) {
                g_autoptr(Image) again = decode_components(own, sample->stream, 0, NULL);
                assert_near(again, first, 0);
            }
        }
    }
}

/* Past 256 components, a segment names one with two bytes. Only the last has samples, and its QCC
 * gives it more bit-planes than the others. */
static void test_most_components(void) {
    enum { COMPONENTS = 16384, WIDTH = 3, BIT_PLANES = 11, ONE_GUARD_BIT = 0x20 };
    static const gint32 samples[WIDTH] = {-100, 7, 90};
    GByteArray *bytes = made_header_new(
        (struct made_header){.width = WIDTH, .height = 1, .components = COMPONENTS});
    start_segment(bytes, MARKER_QCC, 4);
    append_number(bytes, COMPONENTS - 1, 2);
    append_number(bytes, ONE_GUARD_BIT << 8 | BIT_PLANES << 3, 2);
    g_autoptr(GByteArray) packets = g_byte_array_new();
    for (int c = 0; c < COMPONENTS - 1; c++)
        append_number(packets, MARKER_EPH, 1 + MARKER_SIZE);
    g_autoptr(GByteArray) block = made_cleanup(cpu, (struct made_block){WIDTH, 1, samples}, 0);
    struct bit_writer out = {packets, packets->len, 0};
    put_bits(&out, 3, 2);          /* The packet has the block. */
    put_bits(&out, 1, BIT_PLANES); /* These are its zero bit-planes. */
    put_one_pass(&out, block->len);
    end_bits(&out);
    append_number(packets, MARKER_EPH, MARKER_SIZE);
    append_tile_part(bytes, 0, NULL, g_byte_array_append(packets, block->data, block->len));
    g_autoptr(GBytes) stream = made_stream_finish(bytes);

    gint32 first[WIDTH], last[WIDTH];
    g_autofree htj2k_component_plane *planes = g_new0(htj2k_component_plane, COMPONENTS);
    planes[0] = (htj2k_component_plane){first, sizeof first};
    planes[COMPONENTS - 1] = (htj2k_component_plane){last, sizeof last};
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(stream, &picture.size);
    picture.component_planes = planes;
    picture.component_plane_count = COMPONENTS;
    htj2k_error error;
    ASSERT_OK(try_decoding(decoder, &picture, NULL, &error) == HTJ2K_OK, error);
    for (int x = 0; x < WIDTH; x++) {
        g_assert_cmpint(first[x], ==, 128);
        g_assert_cmpint(last[x], ==, 128 + samples[x]);
    }
}

/* The picture's one row falls between two of its component's. A fresh decoder has no tables yet. */
static void test_no_samples(void) {
    enum { FIRST_DY = 44 };
    GByteArray *bytes = made_header_new((struct made_header){.width = 4, .height = 1, .top = 1});
    bytes->data[FIRST_DY] = 2;
    append_tile_part(bytes, 0, NULL, NULL);
    g_autoptr(GBytes) stream = made_stream_finish(bytes);
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) fresh = decoder_open(device, "async-depth=1");
    g_autoptr(Image) image = decode_components(fresh, stream, 0, NULL);
    g_assert_cmpint(image->at[0].height, ==, 0);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    cpu = device_open("backend=cpu");
    g_autoptr(htj2k_device) device = test_device();
    decoder = decoder_open(device, "async-depth=1");
    g_test_add_func("/decode-faults/data-ends-in-zeros", test_data_ends_in_zeros);
    g_test_add_func("/decode-faults/one-tile-part-more", test_one_tile_part_more_than_stated);
    g_test_add_func("/decode-faults/no-samples", test_no_samples);
    g_test_add_func("/decode-faults/overshoot", test_overshoot);
    /* These are about the host, and the emulator would spend long on them. */
    if (!on_emulator()) {
        g_test_add_func("/decode-faults/more-packets-than-sop-counts",
                        test_more_packets_than_sop_counts);
        g_test_add_func("/decode-faults/same-samples-every-run", test_same_samples_every_run);
        g_test_add_func("/decode-faults/most-components", test_most_components);
    }
    const int status = g_test_run();
    htj2k_decoder_close(decoder);
    htj2k_device_close(cpu);
    return status;
}
