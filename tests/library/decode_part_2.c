/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Part 2's DFS and ATK are decoded, and its other extensions are refused by name. */
#include "tests/support/made_stream.h"
#include "tests/support/part_2_case.h"
#include "tests/support/peers.h"
#include "tests/support/regions.h"

static htj2k_device *cpu;
static htj2k_decoder *decoder, *cpu_decoder;

static void check_regions(GBytes *stream, guint reduce, const Image *whole, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(stream, &picture.size);
    picture.reduce = reduce;
    for (int i = 0; i < (on_emulator() ? 1 : 4); i++) {
        picture.region = region_draw(random, whole->at[0].width, whole->at[0].height);
        assert_region_matches(decoder, picture, whole);
    }
}

/* A few pictures are wider or taller than a strip. */
static void test_round_trips(void) {
    for (guint32 seed = 0; seed < case_count(on_emulator() ? MADE_KERNELS : 8 * MADE_KERNELS);
         seed++) {
        g_test_message("seed %u", seed);
        struct part_2_case drawn = part_2_case_new(
            cpu, seed, seed % MADE_KERNELS, seed % 29 == 5 ? 520 : 32, seed % 29 == 6 ? 520 : 32);
        g_autoptr(Image) ours = decode_components(decoder, drawn.stream, 0, NULL);
        g_autoptr(Image) on_cpu = decode_components(cpu_decoder, drawn.stream, 0, NULL);
        assert_near(ours, on_cpu, 0);
        assert_near(ours, drawn.source, !drawn.reversible);
        check_regions(drawn.stream, 0, ours, seed);
        part_2_case_clear(&drawn);
    }
}

#ifdef HAVE_OPENJPH
static gboolean has_samples_everywhere(const Image *image) {
    for (int c = 0; c < image->components; c++) {
        if (!image->at[c].width || !image->at[c].height)
            return FALSE;
    }
    return TRUE;
}
#endif

/* A reduction is refused if it gives the components of a colour transform different sizes. */
static void test_beside_openjph(void) {
#ifdef HAVE_OPENJPH
    guint reductions = 0;
    for (guint32 seed = 0; seed < case_count(on_emulator() ? 8 : 120); seed++) {
        struct part_2_case drawn =
            part_2_case_new(cpu, seed + 1000, seed % FIRST_RARE_KERNEL, 48, 48);
        for (guint reduce = 0; reduce <= MIN(drawn.levels, 2); reduce++) {
            g_test_message("seed %u, reduce %u", seed, reduce);
            htj2k_status status;
            g_autoptr(Image) ours = decode_components(decoder, drawn.stream, reduce, &status);
            if (status == HTJ2K_ERROR_INVALID && reduce &&
                probe(drawn.stream, 0, NULL).colour_transform)
                continue;
            g_assert_cmpint(status, ==, HTJ2K_OK);
            if (!has_samples_everywhere(ours))
                continue;
            g_autoptr(Image) theirs = openjph_decode_reduced(drawn.stream, reduce);
            g_assert_nonnull(theirs);
            assert_near(ours, theirs, !drawn.reversible);
            if (reduce)
                check_regions(drawn.stream, reduce, ours, seed);
            reductions += reduce > 0;
        }
        part_2_case_clear(&drawn);
    }
    g_assert_cmpuint(reductions, >, 0);
#else
    test_lacks("OpenJPH");
#endif
}

/* Gives a copy with one more segment, at the end of the main header or in the only tile-part's. */
static GBytes *with_segment(GBytes *stream, gboolean in_tile, const GByteArray *segment) {
    gsize size;
    const guint8 *data = g_bytes_get_data(stream, &size);
    const gsize sot = find_marker(stream, MARKER_SOT), at = in_tile ? sot + SOT_SIZE : sot;
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), data, at);
    g_byte_array_append(bytes, segment->data, segment->len);
    g_byte_array_append(bytes, data + at, size - at);
    if (in_tile)
        put_number(bytes->data + sot + 6, read_32(data + sot + 6) + segment->len, 4);
    return g_byte_array_free_to_bytes(bytes);
}

static GBytes *with_body(GBytes *stream, gboolean in_tile, enum marker marker, const char *body,
                         gsize size) {
    g_autoptr(GByteArray) segment = g_byte_array_new();
    start_segment(segment, marker, size);
    return with_segment(stream, in_tile, g_byte_array_append(segment, (const guint8 *)body, size));
}

/* COD's number for the wavelet lies so far from its marker. */
#define WAVELET_IN_COD 13
#define BODY(text) text, sizeof(text) - 1

/* The same number stands for one wavelet after another, so a plan must not outlive its ATK. The
 * 5/3 has a residue of 8 bits, then one of 16, and then is an arbitrary kernel. */
static void test_ways_to_write_a_kernel(void) {
    static const struct {
        const char *body;
        gsize size;
        gboolean is_5_3;
    } cases[] = {
        {BODY("\x58\2\2"
              "\2\2\1\1"
              "\1\1\1\xFF"),
         TRUE},
        {BODY("\x58\2\2"
              "\2\2\1\1"
              "\2\1\1\xFF"),
         FALSE},
        {BODY("\x58\2\2"
              "\2\0\2\1\1"
              "\1\0\1\1\xFF"),
         TRUE},
        {BODY("\x50\2\2"
              "\xFF\2\2\2\1\1"
              "\0\1\1\2\xFF\xFF"),
         TRUE},
    };
    g_autoptr(Sample) sample = sample_new("GRAY8", 37, 21, "");
    g_autoptr(Image) source = image_of(sample->source);
    g_autoptr(GBytes) named =
        with_number(sample->stream, find_marker(sample->stream, MARKER_COD) + WAVELET_IN_COD, 2, 1);
    g_autoptr(GBytes) other = with_body(named, FALSE, MARKER_ATK, cases[1].body, cases[1].size);
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(cases); i++) {
        const gboolean in_tile = i >= G_N_ELEMENTS(cases);
        const __auto_type own = &cases[i % G_N_ELEMENTS(cases)];
        g_autoptr(GBytes) stream =
            with_body(in_tile ? other : named, in_tile, MARKER_ATK, own->body, own->size);
        g_autoptr(Image) ours = decode_components(decoder, stream, 0, NULL);
        g_assert_cmpint(image_difference(ours, source) == 0, ==, own->is_5_3);
        g_assert_true(probe(stream, 0, NULL).reversible);
    }
}

/* Such weights would make infinities, and then NaNs that differ between processors. */
static void test_wild_weights(void) {
    const struct made_kernel wild = {
        .type = 2,
        .gain = 6e4,
        .step_count = 4,
        .steps = {STEP(1, {6e4}), STEP(1, {-6e4}), STEP(2, {6e4, -6e4}), STEP(1, {6e4})}};
    g_autoptr(Sample) sample = sample_new("RGB", 37, 21, "quality=50");
    g_autoptr(GBytes) named =
        with_number(sample->stream, find_marker(sample->stream, MARKER_COD) + WAVELET_IN_COD, 2, 1);
    g_autoptr(GByteArray) atk = g_byte_array_new();
    append_atk(atk, &wild, 2);
    g_autoptr(GBytes) stream = with_segment(named, FALSE, atk);
    g_autoptr(Image) ours = decode_components(decoder, stream, 0, NULL);
    g_autoptr(Image) on_cpu = decode_components(cpu_decoder, stream, 0, NULL);
    assert_near(ours, on_cpu, 0);
}

/* It frees the code-stream, which takes the place of the sample's own. */
static void assert_refused(const Sample *sample, GBytes *stream, htj2k_status status,
                           const char *text) {
    const htj2k_picture picture = picture_for(stream, sample->room);
    htj2k_error error;
    g_assert_cmpint(try_decoding(decoder, &picture, NULL, &error), ==, status);
    ASSERT_CONTAINS(error.message, text);
    sample_assert_untouched(sample);
    g_bytes_unref(stream);
}

static void test_other_extensions(void) {
    static const struct {
        guint code;
        const char *name;
    } markers[] = {{0xFF5A, "QPD"}, {0xFF5B, "QPC"}, {0xFF70, "DCO"}, {0xFF71, "VMS"},
                   {0xFF73, "ADS"}, {0xFF74, "MCT"}, {0xFF75, "MCC"}, {0xFF76, "NLT"},
                   {0xFF77, "MCO"}, {0xFF78, "CBD"}},
      flags[] = {{0x001, "DCO"},    {0x002, "variable scalar"},       {0x004, "trellis"},
                 {0x008, "VMS"},    {0x010, "single-sample overlap"}, {0x100, "MCT"},
                 {0x200, "NLT"},    {0x400, "region of interest"},    {0x800, "QPD"},
                 {0x1000, "0x1000"}};
    const htj2k_status unsupported = HTJ2K_ERROR_UNSUPPORTED;
    g_autoptr(Sample) sample = sample_new("GRAY8", 16, 16, "");
    GBytes *stream = sample->stream;
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(markers); i++)
        assert_refused(sample, with_body(stream, i % 2, markers[i / 2].code, BODY("\0\0")),
                       unsupported, markers[i / 2].name);
    for (gsize i = 0; i < G_N_ELEMENTS(flags); i++)
        assert_refused(sample, with_number(stream, 6, 0xC000 | flags[i].code, 2), unsupported,
                       flags[i].name);
    assert_refused(sample, with_body(stream, FALSE, MARKER_CAP, BODY("\0\x40\0\0\0\0")),
                   unsupported, "Part 10");
    assert_refused(sample, with_body(stream, FALSE, MARKER_CAP, BODY("\x40\0\0\0\x80\0")),
                   unsupported, "0x8000 of Part 2");
    assert_refused(sample, with_body(stream, TRUE, MARKER_COC, BODY("\0\0\x81\4\4\x40\1")),
                   unsupported, "ADS");
}

static void test_broken_segments(void) {
    static const struct {
        const char *body;
        gsize size;
        htj2k_status status;
        const char *text;
    } kernels[] = {
        {BODY("\x58\3\0"), HTJ2K_ERROR_UNREADABLE, "no ATK segment defines"},
        {BODY("\x5D\2\0"), HTJ2K_ERROR_UNREADABLE, "type of coefficient"},
        {BODY("\x58\2\1\2\2\1"), HTJ2K_ERROR_UNREADABLE, "length"},
        {BODY("\x58\2\0\0"), HTJ2K_ERROR_UNREADABLE, "length"},
        {BODY("\x58\2\x11"), HTJ2K_ERROR_UNSUPPORTED, "more than 16 lifting steps"},
        {BODY("\x4A\2\0\0\0\0\0"), HTJ2K_ERROR_UNSUPPORTED, "gain"},
        {BODY("\x4A\2\x7F\xC0\0\0\0"), HTJ2K_ERROR_UNSUPPORTED, "coefficient past"},
    };
    g_autoptr(Sample) sample = sample_new("GRAY8", 16, 16, "");
    g_autoptr(GBytes) named =
        with_number(sample->stream, find_marker(sample->stream, MARKER_COD) + WAVELET_IN_COD, 2, 1);
    for (gsize i = 0; i < G_N_ELEMENTS(kernels); i++)
        assert_refused(sample,
                       with_body(named, FALSE, MARKER_ATK, kernels[i].body, kernels[i].size),
                       kernels[i].status, kernels[i].text);
    g_autoptr(GBytes) styled =
        with_body(sample->stream, FALSE, MARKER_COC, BODY("\0\0\x81\4\4\x40\1"));
    assert_refused(sample, with_body(styled, FALSE, MARKER_DFS, BODY("\0\2\1\x40")),
                   HTJ2K_ERROR_UNREADABLE, "main header lacks");
    assert_refused(sample, with_body(styled, FALSE, MARKER_DFS, BODY("\0\1\5\x55")),
                   HTJ2K_ERROR_UNREADABLE, "DFS segment is too short");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    cpu = device_open("backend=cpu threads=1");
    g_autoptr(htj2k_device) device = test_device();
    decoder = decoder_open(device, "async-depth=1");
    cpu_decoder = decoder_open(cpu, "async-depth=1");
    g_test_add_func("/decode-part-2/round-trips", test_round_trips);
    g_test_add_func("/decode-part-2/beside-openjph", test_beside_openjph);
    g_test_add_func("/decode-part-2/ways-to-write-a-kernel", test_ways_to_write_a_kernel);
    g_test_add_func("/decode-part-2/wild-weights", test_wild_weights);
    g_test_add_func("/decode-part-2/other-extensions", test_other_extensions);
    g_test_add_func("/decode-part-2/broken-segments", test_broken_segments);
    const int status = g_test_run();
    htj2k_decoder_close(cpu_decoder);
    htj2k_decoder_close(decoder);
    htj2k_device_close(cpu);
    return status;
}
