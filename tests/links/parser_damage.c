/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2kparse tells padding and thumbnails from damage and pictures, in chunks of any size. */
#include "tests/links/parser_inputs.h"

#define COM 0xFF64
#define FIELDS HT_CAPS ", interlace-mode=alternate"

static const gsize chunks[] = {3, 61, 512, 1 << 20};
static GBytes *picture, *thumbnail;

static GBytes *bare(void) {
    return g_bytes_ref(picture);
}

static GBytes *in_file(void) {
    return file_of(colour_box(16), bare());
}

static GBytes *comment_with(GBytes *contents) {
    return JOINED(LITERAL("\0\0"), contents);
}

/* Takes `input`, which holds `expected` three times and nothing else that counts. */
static void check_sound(GBytes *input, GBytes *expected) {
    g_autoptr(GBytes) taken = input;
    for (gsize c = 0; c < G_N_ELEMENTS(chunks); c++) {
        g_autoptr(Harness) harness = harness_new("htj2kparse", HT_CAPS, NULL);
        push_in_chunks(harness, g_bytes_ref(taken), chunks[c]);
        harness_push_eos(harness);
        for (int i = 0; i < 3; i++) {
            const guint flags = harness_expect_bytes(harness, expected);
            g_assert_cmpint((flags & GST_BUFFER_FLAG_DISCONT) != 0, ==, i == 0);
        }
        harness_expect_nothing(harness);
        harness_expect_no_warning(harness);
    }
}

static GBytes *thrice(GBytes *bytes) {
    return JOINED(g_bytes_ref(bytes), g_bytes_ref(bytes), bytes);
}

static void test_padding(void) {
    GBytes *paddings[] = {LITERAL("\0"), LITERAL("\xFF"), LITERAL("\x12\xFF\x34"),
                          repeated_byte(0, 5000), repeated_byte(0xFF, 2047)};
    for (gsize i = 0; i < G_N_ELEMENTS(paddings); i++) {
        GBytes *padding = paddings[i];
        check_sound(thrice(JOINED(bare(), g_bytes_ref(padding))), picture);
        check_sound(thrice(JOINED(in_file(), g_bytes_ref(padding))), picture);
        check_sound(thrice(JOINED(file_of(colour_box(16), JOINED(bare(), padding)),
                                  box_of("xml ", LITERAL("<some>words</some>")))),
                    picture);
    }
}

static void test_thumbnails_in_comments(void) {
    GBytes *streams[] = {
        with_main_segment(bare(), COM, comment_with(g_bytes_ref(thumbnail))),
        with_tile_segment(bare(), COM, comment_with(g_bytes_ref(thumbnail))),
        with_tile_segment(bare(), COM, JOINED(LITERAL("\0\0words"), g_bytes_ref(thumbnail))),
        unmeasured(with_tile_segment(bare(), COM, comment_with(g_bytes_ref(thumbnail)))),
    };
    for (gsize i = 0; i < G_N_ELEMENTS(streams); i++) {
        check_sound(thrice(g_bytes_ref(streams[i])), streams[i]);
        g_bytes_unref(streams[i]);
    }
}

static void test_thumbnails_in_boxes(void) {
    g_autoptr(GBytes) small_file = file_of(colour_box(17), g_bytes_ref(thumbnail));
    g_autoptr(GBytes) box = box_of("uuid", JOINED(repeated_byte(7, 16), g_bytes_ref(small_file)));
    g_autoptr(GBytes) file = in_file();
    const gsize header_size = g_bytes_get_size(file) - g_bytes_get_size(picture) - 8;
    check_sound(thrice(JOINED(g_bytes_new_from_bytes(file, 0, header_size), g_bytes_ref(box),
                              box_of("jp2c", bare()))),
                picture);
    check_sound(thrice(JOINED(in_file(), g_bytes_ref(box))), picture);
    check_sound(thrice(JOINED(in_file(), LITERAL("\0\0\0\0xml <to the end of the file/>"))),
                picture);
}

/* Takes `damaged`, which stands for `lost` fields between two whole ones. */
static void check_loss(GBytes *(*whole)(void), GBytes *damaged, guint lost, const char *warning) {
    g_autoptr(GBytes) input = JOINED(whole(), damaged, whole());
    for (gsize c = 0; c < G_N_ELEMENTS(chunks); c++) {
        g_autoptr(Harness) harness = harness_new("htj2kparse", FIELDS, NULL);
        GstSegment segment;
        gst_segment_init(&segment, GST_FORMAT_BYTES);
        gst_harness_push_event(harness->pads, gst_event_new_segment(&segment));
        push_in_chunks(harness, g_bytes_ref(input), chunks[c]);
        harness_push_eos(harness);

        harness_expect_bytes(harness, picture);
        g_autoptr(GstBuffer) next = harness_pull(harness);
        g_assert_cmpuint(gst_buffer_get_size(next), ==, g_bytes_get_size(picture));
        g_assert_true(GST_BUFFER_IS_DISCONT(next));
        g_assert_cmpuint(GST_BUFFER_PTS(next), ==, (1 + lost) * FRAME_TIME / 2);
        g_assert_cmpint(GST_VIDEO_BUFFER_IS_TOP_FIELD(next), ==, lost % 2);
        harness_expect_nothing(harness);
        harness_expect_warning(harness, warning);
        g_assert_cmpuint(harness_counter(harness, "frames-dropped"), ==, lost);
    }
}

static GBytes *first_bytes(GBytes *bytes, gsize count) {
    g_autoptr(GBytes) taken = bytes;
    return g_bytes_new_from_bytes(taken, 0, count);
}

static void test_lost_start(void) {
    check_loss(bare, erased(bare(), 0, 512), 1, "Skipping bytes");
    check_loss(in_file, erased(in_file(), 0, 512), 1, "Skipping bytes");
    check_loss(in_file, erased(in_file(), 40, 512), 1, "Skipping the boxes");
    check_loss(in_file, JOINED(LITERAL("\0\1\0\0junk"), erased(in_file(), 0, 512)), 1, "Skipping");
}

static void test_lost_end(void) {
    check_loss(in_file, first_bytes(in_file(), 36), 1, "Skipping the boxes");
    check_loss(in_file, first_bytes(in_file(), 400), 1, "Dropped");
    check_loss(bare, LITERAL("\xFF\x4F\xFF\x51"), 0, "Skipping bytes");
}

static void test_sector_across_two_pictures(void) {
    const gsize size = g_bytes_get_size(picture);
    check_loss(bare, erased(JOINED(bare(), bare()), size - 256, 512), 2, "Dropped");
}

/* The next file must not vanish in the box's stated length. */
static void test_later_box_cut_short(void) {
    check_loss(in_file, first_bytes(box_of("xml ", repeated_byte('x', 300)), 40), 0, "Skipping");
}

static void test_thumbnail_of_damaged_picture(void) {
    g_autoptr(GBytes) stream = with_tile_segment(bare(), COM, comment_with(g_bytes_ref(thumbnail)));
    check_loss(bare, first_bytes(g_bytes_ref(stream), g_bytes_get_size(stream) - 50), 1, "Dropped");
    check_loss(bare, erased(g_bytes_ref(stream), 0, 20), 1, "Skipping bytes");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    picture = sample_ht("RGB", 46, 34, 0, "");
    thumbnail = sample_ht("GRAY8", 8, 8, 0, "");
    g_test_add_func("/parser-damage/padding", test_padding);
    g_test_add_func("/parser-damage/thumbnails-in-comments", test_thumbnails_in_comments);
    g_test_add_func("/parser-damage/thumbnails-in-boxes", test_thumbnails_in_boxes);
    g_test_add_func("/parser-damage/lost-start", test_lost_start);
    g_test_add_func("/parser-damage/lost-end", test_lost_end);
    g_test_add_func("/parser-damage/sector-across-two-pictures", test_sector_across_two_pictures);
    g_test_add_func("/parser-damage/later-box-cut-short", test_later_box_cut_short);
    g_test_add_func("/parser-damage/thumbnail-of-damaged-picture",
                    test_thumbnail_of_damaged_picture);
    return g_test_run();
}
