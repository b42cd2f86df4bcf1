/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code-streams that are spoilt, cut short or too demanding. Whatever comes of one, it is the same
 * on both back ends, and owes nothing to the picture before it. */
#include "tests/support/decode.h"
#include "tests/support/made_stream.h"

static htj2k_device *cpu, *device;
static htj2k_decoder *decoder;

static GBytes *sample_stream(const char *format, int width, int height, const char *options) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) picture = picture_new(format, width, height, CONTENT_SMOOTH, random);
    return encode(cpu, picture, options);
}

/* A fresh decoder on the CPU is the yardstick, since it can have nothing left over. */
static htj2k_status assert_like_fresh_decoder(GBytes *stream) {
    g_autoptr(htj2k_decoder) fresh = decoder_open(cpu, "async-depth=1");
    htj2k_status ours, theirs;
    g_autoptr(Image) expected = decode_components(fresh, stream, 0, &theirs);
    g_autoptr(Image) image = decode_components(decoder, stream, 0, &ours);
    g_assert_cmpint(ours, ==, theirs);
    if (!image)
        return ours;
    assert_near(image, expected, 0);
    for (int c = 0; c < image->components; c++) {
        for (int i = 0; i < image->at[c].width * image->at[c].height; i++)
            g_assert_cmpuint((guint32)image->at[c].samples[i] >> image->at[c].depth, ==, 0);
    }
    return ours;
}

static void test_spoilt(void) {
    guint damaged = 0;
    const guint cases = case_count(on_emulator() ? 120 : 500);
    for (guint32 seed = 0; seed < cases; seed++) {
        struct random_case drawn = random_case_new(seed + 200000, seed % 4 ? 60 : 150);
        const char *options = drawn.options;
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GBytes) stream = encode(cpu, drawn.picture, options);
        g_autoptr(GBytes) bad = with_damage(stream, random);
        g_test_message("%u: %s", seed, options);
        damaged += assert_like_fresh_decoder(bad) == HTJ2K_ERROR_DAMAGED;
        if (seed % 8 == 0)
            g_assert_cmpint(assert_like_fresh_decoder(stream), ==, HTJ2K_OK);
        random_case_clear(&drawn);
    }
    g_assert_cmpuint(damaged, >, cases / 2);
}

/* With one block and no wavelet, the segment ends just before EOC. */
static void test_lost_block(void) {
    g_autoptr(GBytes) stream = sample_stream("GRAY8", 40, 30, "num-resolutions=1");
    g_autoptr(GBytes) bad = with_number(stream, g_bytes_get_size(stream) - 4, 0, 2);
    g_autoptr(Picture) into = room_for(bad, NULL, 0);
    const htj2k_picture picture = picture_for(bad, into);
    htj2k_report report = HTJ2K_REPORT_INIT;
    htj2k_error error;
    const guint64 before = statistic(device, "damaged-frames");
    g_assert_cmpint(try_decoding(decoder, &picture, &report, &error), ==, HTJ2K_ERROR_DAMAGED);
    ASSERT_CONTAINS(error.message, "1 of its 1 code-blocks");
    g_assert_cmpuint(report.lost_blocks, ==, 1);
    g_assert_cmpuint(report.lost_packets, ==, 0);
    g_assert_cmpuint(statistic(device, "damaged-frames"), ==, before + 1);
    g_autoptr(Image) image = image_of(into);
    for (int i = 0; i < 40 * 30; i++)
        g_assert_cmpint(image->at[0].samples[i], ==, 128);
}

/* The copy is exactly as long as the cut, so that a sanitizer sees any read beyond it. */
static void test_cut_short(void) {
    g_autoptr(GBytes) stream =
        sample_stream("I420", 24, 20, "tile-width=16 num-resolutions=3 sop=true eph=true");
    const gsize size = g_bytes_get_size(stream), main_end = find_marker(stream, MARKER_SOT);
    for (gsize cut = 0; cut <= size; cut += on_emulator() && cut > 0 && cut + 9 < size ? 7 : 1) {
        g_autoptr(GBytes) part = g_bytes_new(g_bytes_get_data(stream, NULL), cut);
        htj2k_status expected = cut < size - MARKER_SIZE ? HTJ2K_ERROR_DAMAGED : HTJ2K_OK;
        if (cut < main_end)
            expected = HTJ2K_ERROR_UNREADABLE;
        g_assert_cmpint(assert_like_fresh_decoder(part), ==, expected);
    }
}

/* In LRCP, losing the end loses only the finest detail. */
static void test_decodes_as_far_as_it_goes(void) {
    g_autoptr(GBytes) stream = sample_stream("GRAY8", 200, 120, "");
    g_autoptr(GBytes) half = g_bytes_new_from_bytes(stream, 0, g_bytes_get_size(stream) / 2);
    htj2k_status status;
    g_autoptr(Image) whole = decode_components(decoder, stream, 0, NULL);
    g_autoptr(Image) blurred = decode_components(decoder, half, 0, &status);
    g_assert_cmpint(status, ==, HTJ2K_ERROR_DAMAGED);
    g_assert_cmpfloat(image_psnr(blurred, whole), >, 25);
    g_autoptr(Image) small = decode_components(decoder, stream, 1, NULL);
    g_autoptr(Image) small_of_half = decode_components(decoder, half, 1, NULL);
    assert_near(small, small_of_half, 0);
}

/* A tile-part of unstated length, and bytes after EOC, are no damage. */
static void test_ordinary_variations(void) {
    g_autoptr(GBytes) stream = sample_stream("RGB", 33, 21, "");
    g_autoptr(Image) expected = decode_components(decoder, stream, 0, NULL);
    g_autoptr(GBytes) unmeasured = with_number(stream, find_marker(stream, MARKER_SOT) + 6, 0, 4);
    GBytes *const forms[] = {stream, unmeasured};
    for (guint i = 0; i < 2 * 2 * 4; i++) {
        const guint8 padding[] = {i & 2 ? 0xFF : 0, 0, 0};
        GByteArray *bytes = g_bytes_unref_to_array(g_bytes_ref(forms[i % 2]));
        g_autoptr(GBytes) padded =
            g_byte_array_free_to_bytes(g_byte_array_append(bytes, padding, i / 4));
        g_autoptr(Image) image = decode_components(decoder, padded, 0, NULL);
        assert_near(image, expected, 0);
    }
}

static void assert_refused(const char *options, GBytes *stream, htj2k_status status,
                           const char *text) {
    g_autoptr(htj2k_decoder) own = decoder_open(device, options);
    g_autoptr(Picture) into = small_picture("GRAY8", 1);
    g_autoptr(Image) before = image_of(into);
    const htj2k_picture picture = picture_for(stream, into);
    const int allocations = emulator_allocations_made();
    htj2k_error error;
    g_assert_cmpint(try_decoding(own, &picture, NULL, &error), ==, status);
    ASSERT_CONTAINS(error.message, text);
    /* The workspace's first job gives it its buffers for input and for flags, and no more. */
    g_assert_cmpint(emulator_allocations_made(), <=, allocations + 3);
    g_autoptr(Image) after = image_of(into);
    assert_near(before, after, 0);
}

static GBytes *with_size(GBytes *stream, guint32 side, guint32 tile_side) {
    GBytes *changed = g_bytes_ref(stream);
    const guint32 fields[][2] = {{8, side}, {12, side}, {24, tile_side}, {28, tile_side}};
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autoptr(GBytes) old = changed;
        changed = with_number(old, fields[i][0], fields[i][1], 4);
    }
    return changed;
}

static void test_limits(void) {
    g_autoptr(GBytes) small =
        sample_stream("GRAY8", 16, 16, "block-width=4 block-height=4 num-resolutions=1");
    assert_refused("max-pixels=255", small, HTJ2K_ERROR_LIMIT,
                   "16x16 picture is past max-pixels=255");
    assert_refused("max-blocks=15", small, HTJ2K_ERROR_LIMIT, "max-blocks=15");
    g_autoptr(htj2k_decoder) just =
        decoder_open(device, "max-pixels=256 max-blocks=16 max-memory=1");
    picture_free(decode(just, small, NULL, 0));

    g_autoptr(GBytes) vast = with_size(small, G_MAXUINT32, G_MAXUINT32);
    assert_refused("", vast, HTJ2K_ERROR_LIMIT, "max-pixels");
    g_autoptr(GBytes) large = with_size(small, 16384, 16384);
    assert_refused("", large, HTJ2K_ERROR_LIMIT, "max-blocks");
    assert_refused("max-memory=500", large, HTJ2K_ERROR_LIMIT, "max-memory=500");
    g_autoptr(GBytes) tiled = with_size(small, 256, 1);
    assert_refused("", tiled, HTJ2K_ERROR_UNREADABLE, "more than 65535 tiles");
    g_autoptr(GBytes) medium = with_size(small, 1024, 1024);
    g_autoptr(GBytes) layered = with_number(medium, find_marker(small, MARKER_COD) + 6, 65535, 2);
    assert_refused("", layered, HTJ2K_ERROR_LIMIT, "code-blocks times layers");
}

/* The first `own_tiles` tiles have a COD of their own, which says what `own` does. */
struct demanding_header {
    const char *refusal;
    struct made_header main, own;
    guint own_tiles, volumes;
};

static GBytes *demanding_stream(const struct demanding_header *header) {
    static const guint8 volume[] = {0, 0, 0xFF, 0xFF, 33, 0, 0};
    GByteArray *bytes = made_header_new(header->main);
    for (guint i = 0; i < header->volumes; i++) {
        start_segment(bytes, MARKER_POC, sizeof volume);
        g_byte_array_append(bytes, volume, sizeof volume);
    }
    g_autoptr(GByteArray) cod = g_byte_array_new();
    append_cod(cod, header->own);
    for (guint tile = 0; tile < header->own_tiles; tile++)
        append_tile_part(bytes, tile, cod, NULL);
    return made_stream_finish(bytes);
}

#define MOST_TILES .width = 255, .height = 257, .tile_width = 1, .tile_height = 1

/* Each of these is small, and would take seconds or gigabytes to plan. */
static void test_demanding_headers(void) {
    static const struct demanding_header headers[] = {
        {"4194304 precincts", {MOST_TILES, .components = 2, .levels = 32}, .volumes = 0},
        {"times layers", {MOST_TILES, .layers = 65535}, .volumes = 0},
        {"changes of progression", {MOST_TILES}, .volumes = 65},
        {"precincts times layers", {8, 8, .components = 200, .layers = 65535}, .volumes = 200},
        {"4194304 code-blocks", {16384, 16384, .levels = 5, .precinct_log2 = 1}, .volumes = 0},
        {"4194304 code-blocks", {16384, 16384, .tile_width = 8192}, {.precinct_log2 = 1}, 1, 0},
        {"times resolutions", {8, 8, .components = 16384, .levels = 32}, .volumes = 0},
        {"times resolutions", {8, 8, .components = 16384}, {.levels = 32}, 1, 0},
        {"headers of their own", {MOST_TILES, .components = 64}, .own_tiles = 1000},
        {"headers of their own", {MOST_TILES}, .own_tiles = 1000, .volumes = 64},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(headers); i++) {
        g_autoptr(GBytes) stream = demanding_stream(&headers[i]);
        g_test_message("header %zu", i);
        assert_refused("", stream, HTJ2K_ERROR_LIMIT, headers[i].refusal);
    }
}

/* Tiles never make a picture count for more blocks than it has: here 9 times 4. */
static void test_limit_with_tiles(void) {
    g_autoptr(GBytes) stream = sample_stream(
        "GRAY8", 33, 16, "tile-width=16 block-width=4 block-height=4 num-resolutions=1");
    assert_refused("max-blocks=35", stream, HTJ2K_ERROR_LIMIT, "max-blocks=35");
    g_autoptr(htj2k_decoder) just = decoder_open(device, "max-blocks=36");
    picture_free(decode(just, stream, NULL, 0));
}

static void test_refusals(void) {
    g_autoptr(GBytes) stream = sample_stream("GRAY8", 16, 16, "");
    const gsize cod = find_marker(stream, MARKER_COD), qcd = find_marker(stream, MARKER_QCD);
    const struct {
        gsize at;
        guint value;
        htj2k_status status;
        const char *text;
    } cases[] = {
        {1, 0x4E, HTJ2K_ERROR_UNREADABLE, "does not start as"},
        {41, 2, HTJ2K_ERROR_UNREADABLE, "number of components"},
        {43, 0, HTJ2K_ERROR_UNREADABLE, "subsampling of 0x1"},
        {42, 31, HTJ2K_ERROR_UNSUPPORTED, "32 bits"},
        {cod + 5, 5, HTJ2K_ERROR_UNREADABLE, "unknown progression"},
        {cod + 9, 33, HTJ2K_ERROR_UNREADABLE, "33 wavelet levels"},
        {cod + 9, 6, HTJ2K_ERROR_UNREADABLE, "fewer steps"},
        {cod + 9, 0x81, HTJ2K_ERROR_UNREADABLE, "DFS"},
        {cod + 10, 5, HTJ2K_ERROR_UNREADABLE, "more than 4096 samples"},
        {cod + 13, 2, HTJ2K_ERROR_UNREADABLE, "ATK"},
        {qcd + 5, 0xF8, HTJ2K_ERROR_UNSUPPORTED, "33 bit-planes"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) changed = with_number(stream, cases[i].at, cases[i].value, 1);
        assert_refused("", changed, cases[i].status, cases[i].text);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    cpu = device_open("backend=cpu");
    device = test_device();
    decoder = decoder_open(device, "async-depth=1");
    g_test_add_func("/decode-damage/spoilt", test_spoilt);
    g_test_add_func("/decode-damage/lost-block", test_lost_block);
    g_test_add_func("/decode-damage/cut-short", test_cut_short);
    g_test_add_func("/decode-damage/as-far-as-it-goes", test_decodes_as_far_as_it_goes);
    g_test_add_func("/decode-damage/ordinary-variations", test_ordinary_variations);
    g_test_add_func("/decode-damage/limits", test_limits);
    g_test_add_func("/decode-damage/demanding-headers", test_demanding_headers);
    g_test_add_func("/decode-damage/limit-with-tiles", test_limit_with_tiles);
    g_test_add_func("/decode-damage/refusals", test_refusals);
    const int status = g_test_run();
    htj2k_decoder_close(decoder);
    htj2k_device_close(device);
    htj2k_device_close(cpu);
    return status;
}
