/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Syntax that the encoder never writes. It comes from OpenJPH, or from rearranging the encoder's
 * code-streams in ways that leave their pictures as they are. */
#include "tests/support/decode.h"
#include "tests/support/made_stream.h"
#include "tests/support/peers.h"

static htj2k_decoder *decoder, *cpu_decoder;

/* ---- OpenJPH's ---- */

#ifdef HAVE_OPENJPH
static guint draw(GRand *random, guint least, guint most) {
    return g_rand_int_range(random, (gint32)least, (gint32)most + 1);
}

static guint samples_between(guint start, guint size, guint step) {
    g_assert(step > 0);
    return (start + size + step - 1) / step - (start + step - 1) / step;
}

/* No tile is so small that it loses all its samples, which OpenJPEG cannot decode. */
static void draw_grid(GRand *random, guint *start, guint *size, guint *tile_start,
                      guint *tile_size) {
    enum { LEAST = 12 };
    *tile_start = draw(random, 0, 3) ? draw(random, 0, 70) : draw(random, 1 << 20, 1 << 24);
    *tile_size = draw(random, 2 * LEAST, 60);
    *start = *tile_start + draw(random, 0, *tile_size - 2 * LEAST);
    *size = *tile_start + draw(random, 0, 2) * *tile_size + draw(random, LEAST, *tile_size);
    *size = MAX(*size, *start + LEAST) - *start;
}

static struct openjph_layout draw_layout(GRand *random, guint components, gboolean lossless) {
    static const char *const progressions[] = {"LRCP", "RLCP", "RPCL", "PCRL", "CPRL"};
    struct openjph_layout layout = {.progression = progressions[draw(random, 0, 4)],
                                    .colour_transform = components >= 3 && draw(random, 0, 1)};
    /* OpenJPH orders by position only if the subsampling is by powers of two. */
    const guint most_step = layout.progression[1] == 'P' || layout.progression[0] == 'P' ? 2 : 3;
    draw_grid(random, &layout.left, &layout.width, &layout.tile_left, &layout.tile_width);
    draw_grid(random, &layout.top, &layout.height, &layout.tile_top, &layout.tile_height);
    for (guint c = 0; c < components; c++) {
        __auto_type own = &layout.components[c];
        own->dx = draw(random, 1, most_step);
        own->dy = draw(random, 1, most_step);
        own->is_signed = (gboolean)draw(random, 0, 1);
        own->reversible = lossless || draw(random, 0, 2) == 0;
        if (layout.colour_transform && c > 0)
            *own = layout.components[0];
        /* OpenJPEG refuses a colour transform over components of differing levels. */
        if (!layout.colour_transform || c == 0 || lossless)
            own->levels = draw(random, 0, 4);
        own->block_side = 4 << draw(random, 0, 4);
    }
    return layout;
}

static Image *draw_image(GRand *random, const struct openjph_layout *layout, guint components) {
    Image *image = g_new0(Image, 1);
    for (guint c = 0; c < components; c++) {
        const __auto_type own = layout->components[c];
        const int depth =
            layout->colour_transform && c > 0 ? image->at[0].depth : (int)draw(random, 2, 12);
        const struct image_component *added =
            image_add(image, (int)samples_between(layout->left, layout->width, own.dx),
                      (int)samples_between(layout->top, layout->height, own.dy), depth, own.dx > 1,
                      own.dy > 1);
        /* With no wavelet, OpenJPH leaves too few bit-planes for the least value. */
        const gint32 least = own.is_signed ? -(1 << (depth - 1)) : 0;
        for (int i = 0; i < added->width * added->height; i++)
            added->samples[i] = g_rand_int_range(random, least + 1, least + (1 << depth));
    }
    return image;
}

/* Gives the number of reduced pictures that OpenJPEG confirmed. */
static guint check_layout(guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const guint components = draw(random, 1, 4);
    const gboolean lossless = seed % 2;
    const struct openjph_layout layout = draw_layout(random, components, lossless);
    g_autoptr(Image) source = draw_image(random, &layout, components);
    g_autoptr(GBytes) stream = openjph_encode_laid_out(source, &layout);
    htj2k_component_info infos[4];
    guint reductions = 0;
    const guint levels = probe(stream, 0, infos).levels;
    g_assert_cmpint(infos[0].is_signed, ==, layout.components[0].is_signed);
    for (guint reduce = 0; reduce <= MIN(levels, 2); reduce++) {
        g_test_message("seed %u, reduce %u", seed, reduce);
        g_autoptr(Image) ours = decode_components(decoder, stream, reduce, NULL);
        g_autoptr(Image) on_cpu = decode_components(cpu_decoder, stream, reduce, NULL);
        assert_near(ours, on_cpu, 0);
        g_assert_cmpint(
            ours->at[0].height, ==,
            samples_between(layout.top, layout.height, layout.components[0].dy << reduce));
        if (lossless && !reduce) {
            assert_near(ours, source, 0);
            continue;
        }
        g_autoptr(Image) theirs = openjpeg_decode_reduced(stream, reduce);
        /* OpenJPEG may refuse to reduce a picture that starts at an odd place, or give it a row or
         * a column too many. */
        if (reduce && (!theirs || image_difference(ours, theirs) == G_MAXINT))
            continue;
        g_assert_nonnull(theirs);
        assert_near(ours, theirs, !lossless);
        reductions += reduce > 0;
    }
    return reductions;
}
#endif

static void test_layouts(void) {
#ifdef HAVE_OPENJPH
    const guint cases = case_count(on_emulator() ? 60 : 200);
    guint reductions = 0;
    for (guint32 seed = 0; seed < cases; seed++)
        reductions += check_layout(seed);
    g_test_message("%u reductions", reductions);
    g_assert_cmpuint(reductions, >=, cases / 4);
#else
    test_lacks("OpenJPH");
#endif
}

/* ---- The encoder's, rearranged ---- */

/* A code-stream in pieces. */
struct part {
    guint tile;
    GByteArray *segments, *packets;
};

struct pieces {
    GByteArray *main;
    GArray *parts;
    gsize cod, qcd; /* These are places in the main header. */
};

static GByteArray *array_of(const guint8 *data, gsize size) {
    return g_byte_array_append(g_byte_array_new(), data, size);
}

/* The encoder's tile-parts have no segments, unless they are asked for. */
static struct pieces take_apart(GBytes *stream) {
    const guint8 *data = g_bytes_get_data(stream, NULL);
    gsize at = find_marker(stream, MARKER_SOT);
    const struct pieces pieces = {array_of(data, at),
                                  g_array_new(FALSE, FALSE, sizeof(struct part)),
                                  find_marker(stream, MARKER_COD), find_marker(stream, MARKER_QCD)};
    for (; read_16(data + at) == MARKER_SOT; at += read_32(data + at + 6)) {
        const gsize header = SOT_SIZE + MARKER_SIZE;
        const struct part part = {read_16(data + at + 4), g_byte_array_new(),
                                  array_of(data + at + header, read_32(data + at + 6) - header)};
        g_array_append_val(pieces.parts, part);
    }
    return pieces;
}

static struct part *part_at(const struct pieces *pieces, guint index) {
    return &g_array_index(pieces->parts, struct part, index);
}

/* A part with no packets becomes a bare SOT. */
static GBytes *put_together(struct pieces *pieces) {
    for (guint i = 0; i < pieces->parts->len; i++) {
        g_autoptr(GByteArray) segments = part_at(pieces, i)->segments;
        g_autoptr(GByteArray) packets = part_at(pieces, i)->packets;
        append_tile_part(pieces->main, part_at(pieces, i)->tile, segments, packets);
        if (packets)
            continue;
        g_byte_array_set_size(pieces->main, pieces->main->len - MARKER_SIZE);
        put_number(pieces->main->data + pieces->main->len - 6, SOT_SIZE, 4);
    }
    g_array_unref(pieces->parts);
    return made_stream_finish(pieces->main);
}

enum { TILES = 2, PARTS_IN_TILE = 3 };

static void take_turns(struct pieces *pieces) {
    GArray *turns = g_array_new(FALSE, FALSE, sizeof(struct part));
    for (guint i = 0; i < TILES * PARTS_IN_TILE; i++)
        g_array_append_vals(
            turns, part_at(pieces, (TILES - 1 - i % TILES) * PARTS_IN_TILE + i / TILES), 1);
    g_array_unref(pieces->parts);
    pieces->parts = turns;
}

static void add_empty_part(struct pieces *pieces) {
    const struct part empty = {0};
    g_array_append_val(pieces->parts, empty);
}

static void add_comments(struct pieces *pieces) {
    for (guint i = 0; i < pieces->parts->len; i++) {
        start_segment(part_at(pieces, i)->segments, MARKER_COM, 4);
        append_number(part_at(pieces, i)->segments, MARKER_SOD, 4);
    }
}

static void copy_segment(GByteArray *to, const guint8 *segment) {
    g_byte_array_append(to, segment, MARKER_SIZE + read_16(segment + MARKER_SIZE));
}

/* The main header's block width, wavelet and guard bits become wrong. */
static void falsify_main_header(const struct pieces *pieces) {
    pieces->main->data[pieces->cod + 10] ^= 1;
    pieces->main->data[pieces->cod + 13] ^= 1;
    pieces->main->data[pieces->qcd + 4] ^= 0x20;
}

static void code_in_tiles(struct pieces *pieces) {
    for (guint i = 0; i < pieces->parts->len; i++) {
        copy_segment(part_at(pieces, i)->segments, pieces->main->data + pieces->cod);
        copy_segment(part_at(pieces, i)->segments, pieces->main->data + pieces->qcd);
    }
    falsify_main_header(pieces);
}

/* COC and QCC come before COD and QCD, and still prevail. */
static void code_by_component(struct pieces *pieces) {
    const guint8 *cod = pieces->main->data + pieces->cod, *qcd = pieces->main->data + pieces->qcd;
    const guint style_size = read_16(cod + 2) - 7, steps_size = read_16(qcd + 2) - 2;
    GByteArray *main = array_of(pieces->main->data, pieces->cod);
    for (guint c = 0; c < 3; c++) {
        start_segment(main, MARKER_COC, 2 + style_size);
        append_number(main, c << 8 | (cod[4] & 1), 2);
        g_byte_array_append(main, cod + 9, style_size);
        start_segment(main, MARKER_QCC, 1 + steps_size);
        append_number(main, c, 1);
        g_byte_array_append(main, qcd + 4, steps_size);
    }
    falsify_main_header(pieces);
    g_byte_array_append(main, cod, pieces->main->len - pieces->cod);
    g_byte_array_unref(pieces->main);
    pieces->main = main;
}

/* COD says CPRL. Each part has a POC for its own resolution, which overlaps those before. */
static void change_progression(struct pieces *pieces) {
    pieces->main->data[pieces->cod + 5] = 4;
    for (guint i = 0; i < pieces->parts->len; i++) {
        const guint8 volume[] = {0, 0, 0, 1, i % PARTS_IN_TILE + 1, 3, 0};
        start_segment(part_at(pieces, i)->segments, MARKER_POC, sizeof volume);
        g_byte_array_append(part_at(pieces, i)->segments, volume, sizeof volume);
    }
}

/* Gives the place of the next such marker among packets, or their size. */
static guint next_marker(const GByteArray *packets, guint at, enum marker marker) {
    while (at + 1 < packets->len && read_16(packets->data + at) != marker)
        at++;
    return at + 1 < packets->len ? at : packets->len;
}

static void drop_some_sops(struct pieces *pieces) {
    for (guint i = 0; i < pieces->parts->len; i++) {
        GByteArray *packets = part_at(pieces, i)->packets;
        g_byte_array_remove_range(packets, next_marker(packets, i % 2, MARKER_SOP), SOP_SIZE);
    }
}

/* Takes out what lies between each SOP and the end of its EPH. */
static GByteArray *take_packet_headers(GByteArray *packets) {
    GByteArray *headers = g_byte_array_new();
    for (guint at = 0; at < packets->len; at = next_marker(packets, at, MARKER_SOP)) {
        at += SOP_SIZE;
        const guint size = next_marker(packets, at, MARKER_EPH) + MARKER_SIZE - at;
        g_byte_array_append(headers, packets->data + at, size);
        g_byte_array_remove_range(packets, at, size);
    }
    return headers;
}

/* The bytes go into two segments, and the second stands first. */
static void append_packed(GByteArray *to, enum marker marker, const GByteArray *bytes) {
    const guint bounds[] = {0, bytes->len / 2, bytes->len};
    for (guint index = 2; index--;) {
        start_segment(to, marker, 1 + bounds[index + 1] - bounds[index]);
        append_number(to, index, 1);
        g_byte_array_append(to, bytes->data + bounds[index], bounds[index + 1] - bounds[index]);
    }
}

static void pack_in_tiles(struct pieces *pieces) {
    for (guint i = 0; i < pieces->parts->len; i++) {
        g_autoptr(GByteArray) headers = take_packet_headers(part_at(pieces, i)->packets);
        append_packed(part_at(pieces, i)->segments, MARKER_PPT, headers);
    }
}

static void pack_in_main_header(struct pieces *pieces) {
    g_autoptr(GByteArray) all = g_byte_array_new();
    take_turns(pieces);
    for (guint i = 0; i < pieces->parts->len; i++) {
        g_autoptr(GByteArray) headers = take_packet_headers(part_at(pieces, i)->packets);
        append_number(all, headers->len, 4);
        g_byte_array_append(all, headers->data, headers->len);
    }
    append_packed(pieces->main, MARKER_PPM, all);
}

static const struct rearrangement {
    const char *name;
    void (*apply)(struct pieces *pieces);
} rearrangements[] = {
    {"parts-in-turn", take_turns},      {"empty-part", add_empty_part},
    {"comments", add_comments},         {"tile-headers", code_in_tiles},
    {"coc-and-qcc", code_by_component}, {"poc", change_progression},
    {"some-sops", drop_some_sops},      {"ppt", pack_in_tiles},
    {"ppm", pack_in_main_header},
};

static void test_rearranged(gconstpointer data) {
    const struct rearrangement *rearrangement = data;
    g_autoptr(Sample) sample =
        sample_new("I420", 61, 37,
                   "tile-width=32 num-resolutions=3 block-width=8 block-height=8 precincts=16x16 "
                   "progression-order=lrcp tile-parts=resolutions sop=true eph=true");
    struct pieces pieces = take_apart(sample->stream);
    g_assert_cmpuint(pieces.parts->len, ==, TILES * PARTS_IN_TILE);
    rearrangement->apply(&pieces);
    g_autoptr(GBytes) stream = put_together(&pieces);
    for (guint reduce = 0; reduce < 2; reduce++) {
        g_autoptr(Image) expected = decode_components(decoder, sample->stream, reduce, NULL);
        g_autoptr(Image) image = decode_components(decoder, stream, reduce, NULL);
        assert_near(image, expected, 0);
    }
    g_assert_true(probe(stream, 0, NULL).reversible);
}

/* ---- Files ---- */

static htj2k_status decode_file(const Sample *sample, GBytes *file, htj2k_error *error) {
    const htj2k_picture picture = picture_for(file, sample->room);
    return try_decoding(decoder, &picture, NULL, error);
}

static void test_files(void) {
    g_autoptr(Sample) sample = sample_new("Y444", 30, 20, "");
    const gsize size = g_bytes_get_size(sample->stream);
    GByteArray *box = g_byte_array_new();
    start_box(box, "jp2c", size);
    g_byte_array_append(box, g_bytes_get_data(sample->stream, NULL), size);
    /* With Psot = 0 only the box says where the packets end, for an EOC follows in the next. */
    g_autoptr(GBytes) unmeasured =
        with_number(sample->stream, find_marker(sample->stream, MARKER_SOT) + 6, 0, 4);
    GBytes *const files[] = {
        g_byte_array_free_to_bytes(box),
        made_file_new(unmeasured, (struct made_file){.jph = FALSE}),
        made_file_new(sample->stream, (struct made_file){.jph = TRUE, .unmeasured = TRUE}),
        made_file_new(sample->stream, (struct made_file){.jph = TRUE, .channels = "\1\2\3"})};
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        htj2k_error error;
        g_assert_cmpstr(probe(files[i], 0, NULL).format, ==, "Y444");
        ASSERT_OK(decode_file(sample, files[i], &error) == HTJ2K_OK, error);
        sample_assert_exact(sample);
        g_bytes_unref(files[i]);
    }
}

/* Decoding any of these into YUV would give wrong colours. */
static void test_files_that_say_more(void) {
    g_autoptr(Sample) sample = sample_new("Y444", 30, 20, "");
    g_autoptr(GBytes) rgb = made_file_new(sample->stream, (struct made_file){.rgb = TRUE});
    g_autoptr(GBytes) cut = g_bytes_new_from_bytes(rgb, 0, 50);
    htj2k_error error;
    g_assert_cmpstr(probe(rgb, 0, NULL).format, ==, "GBR");
    g_assert_cmpint(decode_file(sample, rgb, &error), ==, HTJ2K_ERROR_INVALID);
    ASSERT_CONTAINS(error.message, "in RGB");
    g_assert_cmpint(decode_file(sample, cut, &error), ==, HTJ2K_ERROR_UNREADABLE);
    sample_assert_untouched(sample);
}

/* The samples are coded alike, so only SIZ tells that they are signed. */
static void test_signed_into_format(void) {
    g_autoptr(Sample) sample = sample_new("GRAY16_LE", 30, 20, "");
    g_autoptr(GBytes) stream = with_number(sample->stream, 42, 0x80 | 15, 1);
    g_assert_cmpint(decode_file(sample, stream, NULL), ==, HTJ2K_OK);
    sample_assert_exact(sample);
    g_autoptr(Image) source = image_of(sample->source);
    g_autoptr(Image) image = decode_components(decoder, stream, 0, NULL);
    for (int i = 0; i < 30 * 20; i++)
        g_assert_cmpint(image->at[0].samples[i], ==, source->at[0].samples[i] - 32768);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    decoder = decoder_open(device, "async-depth=1");
    cpu_decoder = decoder_open(cpu, "");
    g_test_add_func("/decode-syntax/layouts", test_layouts);
    g_test_add_func("/decode-syntax/files", test_files);
    g_test_add_func("/decode-syntax/files-that-say-more", test_files_that_say_more);
    g_test_add_func("/decode-syntax/signed-into-format", test_signed_into_format);
    for (gsize i = 0; i < G_N_ELEMENTS(rearrangements); i++) {
        g_autofree char *path = g_strconcat("/decode-syntax/", rearrangements[i].name, NULL);
        g_test_add_data_func(path, &rearrangements[i], test_rearranged);
    }
    const int status = g_test_run();
    htj2k_decoder_close(decoder);
    htj2k_decoder_close(cpu_decoder);
    return status;
}
