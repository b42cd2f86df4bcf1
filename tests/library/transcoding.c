/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2k_transcode() changes no sample, in our decoder or in other people's, or it refuses. */
#include "htj2k_transcode.h"
#include "tests/support/decode.h"
#include "tests/support/made_passes.h"
#include "tests/support/made_stream.h"
#include "tests/support/part_2_case.h"
#include "tests/support/pass_case.h"
#include "tests/support/peer_case.h"

#define TO_HT "block-coder=ht"
#define TO_CLASSIC "block-coder=classic"

static htj2k_device *device;
static htj2k_decoder *decoder;

/* Gives NULL after a failure. */
static GBytes *try_transcoding(GBytes *input, const char *options, htj2k_error *error) {
    g_autoptr(htj2k_options) parsed = options_from(options);
    htj2k_transcoding transcoding = HTJ2K_TRANSCODING_INIT;
    transcoding.data = g_bytes_get_data(input, &transcoding.size);
    transcoding.output = &transcoding;
    if (!htj2k_transcode(device, parsed, &transcoding, error)) {
        g_assert_null(transcoding.output);
        g_assert_cmpstr(error->message, !=, "");
        return NULL;
    }
    GBytes *output = g_bytes_new(transcoding.output, transcoding.output_size);
    htj2k_device_free_host(device, transcoding.output);
    return output;
}

static GBytes *transcode(GBytes *input, const char *options) {
    htj2k_error error;
    GBytes *output = try_transcoding(input, options, &error);
    ASSERT_OK(output, error);
    const htj2k_header header = probe(output, 0, NULL);
    g_assert_cmpuint(header.layers, ==, 1);
    g_assert_cmpint(header.ht, ==, g_str_equal(options, TO_HT));
    g_assert_cmpint(header.classic, !=, header.ht);
    return output;
}

static void assert_refused(GBytes *input, const char *options, htj2k_status status,
                           const char *cause) {
    htj2k_error error;
    g_assert_null(try_transcoding(input, options, &error));
    ASSERT_CONTAINS(error.message, cause);
    g_assert_cmpint(error.status, ==, status);
}

/* ---- The same samples ---- */

/* OpenJPEG is held to what it makes of the input, or else to our samples but for rounding. */
static void assert_same_samples(GBytes *input, GBytes *output, gboolean ask_openjpeg) {
    g_autoptr(Image) before = decode_components(decoder, input, 0, NULL);
    g_autoptr(Image) after = decode_components(decoder, output, 0, NULL);
    assert_near(before, after, 0);
    if (!ask_openjpeg)
        return;
    g_autoptr(Image) theirs_before = openjpeg_decode(input);
    g_autoptr(Image) theirs_after = openjpeg_decode(output);
    g_assert_nonnull(theirs_after);
    if (theirs_before)
        assert_near(theirs_before, theirs_after, 0);
    else
        assert_near(before, theirs_after, !probe(input, 0, NULL).reversible);
}

/* Gives the HT form, which a way through the classic coder must not change. */
static GBytes *check_every_way(GBytes *input, gboolean ask_openjpeg) {
    GBytes *ht = transcode(input, TO_HT);
    g_autoptr(GBytes) classic = transcode(input, TO_CLASSIC);
    g_autoptr(GBytes) back = transcode(ht, TO_CLASSIC);
    g_autoptr(GBytes) again = transcode(back, TO_HT);
    assert_same_samples(input, ht, ask_openjpeg);
    assert_same_samples(input, classic, ask_openjpeg);
    assert_same_samples(input, back, ask_openjpeg);
    assert_same_bytes(again, ht);
    return ht;
}

/* FFmpeg is asked only of its own pictures, and of those not 4:4:0, which ffmpeg_decode() lacks. */
static void assert_same_in_ffmpeg(GBytes *input, GBytes *ht, const Image *like) {
    g_autoptr(Image) before = ffmpeg_decode(ffmpeg_program(), input, like);
    g_autoptr(Image) after = ffmpeg_decode(ffmpeg_program(), ht, like);
    g_assert_true(before && after);
    assert_near(before, after, 0);
}

/* With fewer bytes, blocks end with every kind of pass. */
static void check_peer(enum peer peer, guint cases) {
    if (!have_peer(peer))
        return;
    guint written = 0;
    for (guint32 seed = 0; seed < cases; seed++) {
        struct peer_case drawn = peer_case_new(peer, seed, (int)(seed + 1) % 4);
        g_autoptr(GBytes) ht = drawn.stream ? check_every_way(drawn.stream, TRUE) : NULL;
        if (peer == PEER_FFMPEG && drawn.source->at[1].sub_x >= drawn.source->at[1].sub_y)
            assert_same_in_ffmpeg(drawn.stream, ht, drawn.source);
        written += drawn.stream != NULL;
        peer_case_clear(&drawn);
    }
    g_assert_cmpuint(written, >=, cases * 2 / 3);
}

static void test_openjpeg(void) {
    check_peer(PEER_OPENJPEG, case_count(100));
}

static void test_grok(void) {
    check_peer(PEER_GROK, case_count(16));
}

static void test_ffmpeg(void) {
    check_peer(PEER_FFMPEG, case_count(6));
}

#ifdef HAVE_OPENJPH
static void check_openjph(GRand *random, const Image *source) {
    g_autoptr(GBytes) cut = openjpeg_encode(source, g_rand_int_range(random, 600, 6000));
    g_autoptr(GBytes) refined = transcode(cut, TO_HT);
    g_autoptr(Image) by_openjpeg = openjpeg_decode(cut);
    g_autoptr(Image) by_openjph = openjph_decode(refined);
    g_assert_nonnull(by_openjph);
    assert_near(by_openjph, by_openjpeg, 1);

    OpenjphEncoder *encoder = openjph_open(source, TRUE, g_rand_int_range(random, 0, 3) / 200.0);
    openjph_encode(encoder);
    g_autoptr(GBytes) stream = openjph_last_stream(encoder);
    openjph_close(encoder);
    g_autoptr(GBytes) ht = check_every_way(stream, TRUE);
    g_autoptr(Image) before = openjph_decode(stream);
    g_autoptr(Image) after = openjph_decode(ht);
    g_assert_nonnull(after);
    assert_near(before, after, 0);
}

#endif

static void test_openjph(void) {
#ifdef HAVE_OPENJPH
    for (guint32 seed = 0; seed < case_count(6); seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        const int width = g_rand_int_range(random, 40, 150),
                  height = g_rand_int_range(random, 40, 90);
        g_autoptr(Picture) picture = picture_new("RGB", width, height, CONTENT_NOISE, random);
        g_autoptr(Image) source = image_of(picture);
        check_openjph(random, source);
    }
#else
    test_lacks("OpenJPH 0.31");
#endif
}

/* These have placeholder passes, several sets, mixed coders, causal contexts and true regions of
 * interest. OpenJPEG reads few of them, but must read what they become. */
static void test_all_of_ht(void) {
    guint refused = 0;
    for (guint32 seed = 0; seed < case_count(200); seed++) {
        struct pass_case drawn = pass_case_new(device, seed, WITH_EVERYTHING & ~WITH_FEWER_LAYERS);
        htj2k_error error;
        g_autoptr(GBytes) classic = transcode(drawn.stream, TO_CLASSIC);
        g_autoptr(GBytes) ht = try_transcoding(drawn.stream, TO_HT, &error);
        assert_same_samples(drawn.stream, classic, FALSE);
        if (ht) {
            g_bytes_unref(check_every_way(drawn.stream, FALSE));
            g_autoptr(Image) expected = openjpeg_decode(drawn.plain);
            g_autoptr(Image) theirs = openjpeg_decode(ht);
            g_assert_nonnull(theirs);
            assert_near(theirs, expected, !drawn.reversible);
        } else {
            g_assert_false(drawn.reversible);
            ASSERT_CONTAINS(error.message, "region of interest");
            refused++;
        }
        pass_case_clear(&drawn);
    }
    g_assert_cmpuint(refused, >, 0);
}

static void test_part_2(void) {
    for (guint32 seed = 0; seed < case_count(6); seed++) {
        struct part_2_case drawn = part_2_case_new(device, seed, seed % 2, 30, 30);
        g_bytes_unref(check_every_way(drawn.stream, FALSE));
        part_2_case_clear(&drawn);
    }
}

/* ---- Bit-planes ---- */

/* It has one sample, whose HT block has all the bit-planes of its band. */
static GBytes *stream_of_one_sample(gint32 sample, guint bit_planes) {
    g_autoptr(GByteArray) cleanup = made_cleanup(device, (struct made_block){1, 1, &sample}, 0);
    g_autoptr(GByteArray) packet = g_byte_array_new();
    struct bit_writer out = {packet, 0, 0};
    put_bits(&out, 3, 2);          /* The packet has the block. */
    put_bits(&out, 1, bit_planes); /* These are its zero bit-planes. */
    put_one_pass(&out, cleanup->len);
    end_bits(&out);
    append_number(packet, MARKER_EPH, MARKER_SIZE);
    g_byte_array_append(packet, cleanup->data, cleanup->len);
    GByteArray *bytes = made_header_new(
        (struct made_header){.width = 1, .height = 1, .depth = 16, .bit_planes = bit_planes});
    append_tile_part(bytes, 0, NULL, packet);
    return made_stream_finish(bytes);
}

enum { SQCD_AT = 4, GUARD_BITS_SHIFT = 5 };

static guint guard_bits_after(GBytes *input, const char *options) {
    g_autoptr(GBytes) output = transcode(input, options);
    assert_same_samples(input, output, TRUE);
    const guint8 *data = g_bytes_get_data(output, NULL);
    return data[find_marker(output, MARKER_QCD) + SQCD_AT] >> GUARD_BITS_SHIFT;
}

/* HT can hold 2^Mb, which the classic coder cannot. FFmpeg takes no more than half that in HT. */
static void test_guard_bits(void) {
    static const struct {
        gint32 sample;
        guint for_ht, for_classic;
    } cases[] = {{128, 1, 1}, {129, 2, 1}, {255, 2, 1}, {-256, 2, 2}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) stream = stream_of_one_sample(cases[i].sample, 8);
        g_assert_cmpuint(guard_bits_after(stream, TO_HT), ==, cases[i].for_ht);
        g_assert_cmpuint(guard_bits_after(stream, TO_CLASSIC), ==, cases[i].for_classic);
    }
    /* Seven guard bits and an exponent of 2 make as many bit-planes. */
    g_autoptr(GBytes) full = stream_of_one_sample(-256, 8);
    g_autoptr(GBytes) with_seven =
        with_number(full, find_marker(full, MARKER_QCD) + SQCD_AT, 0xE010, 2);
    assert_refused(with_seven, TO_CLASSIC, HTJ2K_ERROR_UNSUPPORTED, "7 guard bits");
}

/* ---- What else is kept ---- */

/* So tile-parts, TLM, PLT, SOP and EPH all come through. */
static void test_same_as_encoding(void) {
    static const char *const layouts[] = {
        "", "tile-width=16 tile-parts=resolutions tlm=true plt=true sop=true eph=true",
        "tile-height=20 tile-parts=components progression-order=cprl tlm=true block-width=4"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) picture = picture_new("I420", 70, 50, CONTENT_NOISE, random);
    for (gsize i = 0; i < G_N_ELEMENTS(layouts); i++) {
        g_autofree char *for_classic = g_strconcat(TO_CLASSIC " ", layouts[i], NULL);
        g_autoptr(GBytes) ht = encode(device, picture, layouts[i]);
        g_autoptr(GBytes) classic = encode(device, picture, for_classic);
        g_autoptr(GBytes) made_classic = transcode(ht, TO_CLASSIC);
        assert_same_bytes(made_classic, classic);

        /* The encoder's bound on magnitudes is for any picture, and the transcoder's for this. */
        g_autoptr(GBytes) made_ht = transcode(classic, TO_HT);
        const gsize bound_at = find_marker(ht, MARKER_CAP) + 9;
        const guint8 bound = ((const guint8 *)g_bytes_get_data(made_ht, NULL))[bound_at];
        g_assert_cmpuint(bound, <=, ((const guint8 *)g_bytes_get_data(ht, NULL))[bound_at]);
        g_autoptr(GBytes) expected = with_number(ht, bound_at, bound, 1);
        assert_same_bytes(made_ht, expected);
    }
}

/* The words are those of T.814, A.3. */
static guint capabilities_of(GBytes *ht) {
    return read_16((const guint8 *)g_bytes_get_data(ht, NULL) + find_marker(ht, MARKER_CAP) + 8);
}

static guint16 one_black_pixel(int component, int x, int y, gpointer data) {
    return x + y ? 0x8000 : 0;
}

static void test_capabilities(void) {
    enum { IRREVERSIBLE = 0x20, BOUND = 0x1F };
    g_autoptr(Picture) picture = picture_painted("GRAY16_LE", 8, 8, one_black_pixel, NULL);
    g_autoptr(GBytes) lossless = encode(device, picture, TO_CLASSIC " num-resolutions=1");
    g_autoptr(GBytes) lossy = encode(device, picture, TO_CLASSIC " quality=50");
    g_autoptr(GBytes) from_lossless = transcode(lossless, TO_HT);
    g_autoptr(GBytes) from_lossy = transcode(lossy, TO_HT);
    g_assert_cmphex(capabilities_of(from_lossless), ==, 16 - 8);
    g_assert_cmphex(capabilities_of(from_lossy) & ~BOUND, ==, IRREVERSIBLE);
}

/* Puts a copy of the main header's COD into the first part of every other tile. */
static GBytes *with_tile_headers(GBytes *stream) {
    enum { ISOT = 4, PSOT = 6, TPSOT = 10 };
    const guint8 *data = g_bytes_get_data(stream, NULL),
                 *cod = data + find_marker(stream, MARKER_COD);
    const guint8 *sot = data + find_marker(stream, MARKER_SOT);
    GByteArray *bytes = g_byte_array_append(g_byte_array_new(), data, sot - data);
    for (; read_16(sot) == MARKER_SOT; sot += read_32(sot + PSOT)) {
        const gboolean gets_one = read_16(sot + ISOT) % 2 && !sot[TPSOT];
        const guint added = gets_one ? MARKER_SIZE + read_16(cod + MARKER_SIZE) : 0;
        g_byte_array_append(bytes, sot, SOT_SIZE);
        put_number(bytes->data + bytes->len - SOT_SIZE + PSOT, read_32(sot + PSOT) + added, 4);
        g_byte_array_append(bytes, cod, added);
        g_byte_array_append(bytes, sot + SOT_SIZE, read_32(sot + PSOT) - SOT_SIZE);
    }
    return made_stream_finish(bytes);
}

/* The input's TLM is out of date, and the output's must not be. */
static void test_tile_headers(void) {
    enum { TILES_DIFFER = 0x800, TLM_ENTRIES_AT = 6, TLM_ENTRY = 6, PSOT = 6 };
    g_autoptr(Sample) sample = sample_new(
        "RGB", 70, 20,
        TO_CLASSIC " tile-width=16 num-resolutions=3 tile-parts=resolutions tlm=true plt=true");
    g_autoptr(GBytes) stream = with_tile_headers(sample->stream);
    g_autoptr(GBytes) ht = check_every_way(stream, TRUE);
    g_assert_true(capabilities_of(ht) & TILES_DIFFER);
    const guint8 *data = g_bytes_get_data(ht, NULL), *sot = data + find_marker(ht, MARKER_SOT);
    const guint8 *entry = data + find_marker(ht, MARKER_TLM) + TLM_ENTRIES_AT;
    for (; read_16(sot) == MARKER_SOT; sot += read_32(sot + PSOT), entry += TLM_ENTRY)
        g_assert_cmpuint(read_32(entry + 2), ==, read_32(sot + PSOT));
    g_assert_true(entry == data + find_marker(ht, MARKER_SOT));
}

static GBytes *joined(GBytes *first, const void *more, gsize size) {
    GByteArray *bytes = g_bytes_unref_to_array(g_bytes_ref(first));
    return g_byte_array_free_to_bytes(g_byte_array_append(bytes, more, size));
}

static void test_files(void) {
    g_autoptr(Sample) sample = sample_new("RGB", 40, 30, TO_CLASSIC);
    g_autoptr(GBytes) ht = transcode(sample->stream, TO_HT);
    const struct made_file as_jp2 = {.rgb = TRUE, .channels = "\3\2\1"};
    struct made_file as_jph = as_jp2;
    as_jph.jph = TRUE;
    g_autoptr(GBytes) jp2 = made_file_new(sample->stream, as_jp2);
    g_autoptr(GBytes) expected = made_file_new(ht, as_jph);
    g_autoptr(GBytes) jph = check_every_way(jp2, TRUE);
    g_autoptr(GBytes) back = transcode(jph, TO_CLASSIC);
    assert_same_bytes(jph, expected);
    assert_same_bytes(back, jp2);

    g_autoptr(GBytes) unmeasured =
        made_file_new(sample->stream, (struct made_file){.unmeasured = TRUE});
    g_bytes_unref(check_every_way(unmeasured, TRUE));
    g_autoptr(GBytes) indexed = joined(jp2, "\0\0\0\10cidx", 8);
    assert_refused(indexed, TO_HT, HTJ2K_ERROR_UNSUPPORTED, "cidx");
    g_autoptr(GBytes) with_two = joined(jp2, "\0\0\0\10jp2c", 8);
    assert_refused(with_two, TO_HT, HTJ2K_ERROR_UNSUPPORTED, "more than one code-stream");
    g_autoptr(GBytes) sequence = joined(ht, g_bytes_get_data(ht, NULL), g_bytes_get_size(ht));
    assert_refused(sequence, TO_CLASSIC, HTJ2K_ERROR_UNSUPPORTED, "a second code-stream");
}

/* ---- Bad input ---- */

/* One byte of the headers changes. */
static GBytes *with_spoilt_header(GBytes *stream, GRand *random) {
    const gint32 end = (gint32)find_marker(stream, MARKER_SOT) + SOT_SIZE;
    return with_number(stream, g_rand_int_range(random, 0, end), g_rand_int(random), 1);
}

#define SMALL " max-pixels=100000 max-blocks=10000"

/* Whatever is not refused decodes with no damage, as it did before. */
static gboolean survives(GBytes *bad, const char *options) {
    htj2k_error error;
    g_autoptr(GBytes) output = try_transcoding(bad, options, &error);
    if (output && probe(bad, 0, NULL).components <= 4)
        assert_same_samples(bad, output, FALSE);
    return output != NULL;
}

static void test_spoilt(void) {
    const guint cases = case_count(300);
    guint survivors = 0;
    for (guint32 seed = 0; seed < cases; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct pass_case drawn = pass_case_new(device, seed + 100000, WITH_EVERYTHING);
        g_autoptr(GBytes) in_packets = with_damage(drawn.stream, random);
        g_autoptr(GBytes) in_header = with_spoilt_header(drawn.stream, random);
        const char *options = seed % 2 ? TO_HT SMALL : TO_CLASSIC SMALL;
        survivors += survives(in_packets, options) + survives(in_header, options);
        pass_case_clear(&drawn);
    }
    g_assert_cmpuint(survivors, >, cases / 10);
    g_assert_cmpuint(survivors, <, cases);
}

static void test_refusals(void) {
    g_autoptr(Sample) sample = sample_new("GRAY8", 40, 30, "");
    const gsize size = g_bytes_get_size(sample->stream);
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(sample->stream, 0, size - 10);
    g_autoptr(GBytes) bad_block = with_number(sample->stream, size - MARKER_SIZE - 1, 0xFF, 1);
    g_autoptr(GBytes) text = g_bytes_new_static("no picture", 10);
    assert_refused(cut, TO_CLASSIC, HTJ2K_ERROR_DAMAGED, "damaged");
    assert_refused(bad_block, TO_CLASSIC, HTJ2K_ERROR_DAMAGED, "code-block");
    assert_refused(text, TO_HT, HTJ2K_ERROR_UNREADABLE, "does not start");
    assert_refused(sample->stream, "max-pixels=1000", HTJ2K_ERROR_LIMIT, "max-pixels");

    htj2k_error error;
    htj2k_transcoding transcoding = HTJ2K_TRANSCODING_INIT;
    g_assert_false(htj2k_transcode(device, NULL, NULL, NULL));
    g_assert_false(htj2k_transcode(device, NULL, &transcoding, &error));
    ASSERT_CONTAINS(error.message, "data is NULL");
    transcoding.data = g_bytes_get_data(sample->stream, &transcoding.size);
    g_assert_false(htj2k_transcode(NULL, NULL, &transcoding, &error));
    ASSERT_CONTAINS(error.message, "device is NULL");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = device_open("backend=cpu threads=2");
    decoder = decoder_open(device, "async-depth=1");
    g_test_add_func("/transcoding/openjpeg", test_openjpeg);
    g_test_add_func("/transcoding/grok", test_grok);
    g_test_add_func("/transcoding/ffmpeg", test_ffmpeg);
    g_test_add_func("/transcoding/openjph", test_openjph);
    g_test_add_func("/transcoding/all-of-ht", test_all_of_ht);
    g_test_add_func("/transcoding/part-2", test_part_2);
    g_test_add_func("/transcoding/guard-bits", test_guard_bits);
    g_test_add_func("/transcoding/same-as-encoding", test_same_as_encoding);
    g_test_add_func("/transcoding/capabilities", test_capabilities);
    g_test_add_func("/transcoding/tile-headers", test_tile_headers);
    g_test_add_func("/transcoding/files", test_files);
    g_test_add_func("/transcoding/spoilt", test_spoilt);
    g_test_add_func("/transcoding/refusals", test_refusals);
    const int status = g_test_run();
    htj2k_decoder_close(decoder);
    htj2k_device_close(device);
    return status;
}
