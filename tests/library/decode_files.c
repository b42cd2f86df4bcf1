/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The boxes of JP2 and JPH files: palettes, the order of channels, alpha and colour spaces.
 * OpenJPEG applies the same boxes, and is the judge. Last come the pictures whose samples are
 * repeated. */
#include "tests/support/decode.h"
#include "tests/support/made_stream.h"
#include "tests/support/peers.h"
#include "tests/support/regions.h"

enum { WIDTH = 141, HEIGHT = 37 };
enum { CMYK = 12, SRGB = 16, GREY = 17, SYCC = 18 };
enum { RSIZ_AT = 6, FIRST_DEPTH_AT = 42 };

static htj2k_decoder *decoder;
static GRand *rng;

/* ---- Making files ---- */

/* Each component is given by three digits: its depth in hex less one, and log2 of its subsampling.
 */
static Image *noise(const char *components) {
    Image *image = g_new0(Image, 1);
    for (gsize at = 0; at < strlen(components); at += 4) {
        const int depth = g_ascii_xdigit_value(components[at]) + 1;
        const int sub_x = components[at + 1] - '0', sub_y = components[at + 2] - '0';
        const struct image_component *added =
            image_add(image, GST_VIDEO_SUB_SCALE(sub_x, WIDTH), GST_VIDEO_SUB_SCALE(sub_y, HEIGHT),
                      depth, sub_x, sub_y);
        for (int i = 0; i < added->width * added->height; i++)
            added->samples[i] = g_rand_int_range(rng, 0, 1 << depth);
    }
    return image;
}

static GBytes *noise_stream(const char *components) {
    g_autoptr(Image) image = noise(components);
    return openjpeg_encode(image, 0);
}

struct boxes {
    guint space;
    guint entries;       /* A palette has so many, of random values. */
    const char *columns; /* Each byte is the depth of one of the palette's columns. */
    const char *mapping; /* A channel is a component's digit, and a column's or "-". */
    /* A channel is a colour's digit, a(lpha), p(remultiplied) or x (other). */
    const char *channels;
};

static void append_palette(GByteArray *bytes, struct boxes boxes) {
    g_autoptr(GByteArray) box = g_byte_array_new();
    append_number(box, boxes.entries, 2);
    append_number(box, strlen(boxes.columns), 1);
    for (const char *depth = boxes.columns; *depth; depth++)
        append_number(box, *depth - 1, 1);
    for (guint entry = 0; entry < boxes.entries; entry++) {
        for (const char *depth = boxes.columns; *depth; depth++)
            append_number(box, g_rand_int(rng) >> (32 - *depth), (*depth + 7) / 8);
    }
    start_box(bytes, "pclr", box->len);
    g_byte_array_append(bytes, box->data, box->len);
}

static void append_mapping(GByteArray *bytes, const char *mapping) {
    start_box(bytes, "cmap", 2 * strlen(mapping));
    for (; *mapping; mapping += 2) {
        append_number(bytes, mapping[0] - '0', 2);
        append_number(bytes, mapping[1] == '-' ? 0 : 0x100 + mapping[1] - '0', 2);
    }
}

static void append_definitions(GByteArray *bytes, const char *channels) {
    start_box(bytes, "cdef", 2 + 6 * strlen(channels));
    append_number(bytes, strlen(channels), 2);
    for (guint c = 0; channels[c]; c++) {
        append_number(bytes, c, 2);
        if (channels[c] == 'x')
            append_number(bytes, G_MAXUINT32, 4);
        else if (g_ascii_isdigit(channels[c]))
            append_number(bytes, channels[c] - '0', 4);
        else
            append_number(bytes, channels[c] == 'a' ? 0x10000 : 0x20000, 4);
    }
}

static GBytes *file_around(GBytes *stream, struct boxes boxes) {
    static const char start[] = "\0\0\0\x0CjP  \r\n\x87\n\0\0\0\x14"
                                "ftypjp2 \0\0\0\0jp2 ";
    gsize size;
    const guint8 *data = g_bytes_get_data(stream, &size);
    g_autoptr(GByteArray) inner = g_byte_array_new();
    start_box(inner, "ihdr", 14);
    append_number(inner, HEIGHT, 4);
    append_number(inner, WIDTH, 4);
    g_byte_array_append(inner, data + FIRST_DEPTH_AT - 2, 3);
    append_number(inner, 0x070000, 3);
    start_box(inner, "colr", 7);
    append_number(inner, 0x010000, 3);
    append_number(inner, boxes.space, 4);
    if (boxes.entries)
        append_palette(inner, boxes);
    if (boxes.mapping)
        append_mapping(inner, boxes.mapping);
    if (boxes.channels)
        append_definitions(inner, boxes.channels);

    GByteArray *file = g_byte_array_new();
    g_byte_array_append(file, (const guint8 *)start, sizeof start - 1);
    start_box(file, "jp2h", inner->len);
    g_byte_array_append(file, inner->data, inner->len);
    start_box(file, "jp2c", size);
    return g_byte_array_free_to_bytes(g_byte_array_append(file, data, size));
}

static GBytes *noise_file(const char *components, struct boxes boxes) {
    g_autoptr(GBytes) stream = noise_stream(components);
    return file_around(stream, boxes);
}

/* ---- Files ---- */

struct file_case {
    const char *components;
    struct boxes boxes;
    const char *formats[3]; /* The first is the probe's choice. */
};

static const struct file_case file_cases[] = {
    {"700", {SRGB, 256, "\x8\x8\x8", "000102", NULL}, {"GBR", "RGB", "xBGR"}},
    /* Most samples lie beyond the end of this palette. */
    {"300", {SRGB, 5, "\xA\xA\xA", "000102", NULL}, {"GBR_10LE", "r210"}},
    {"900", {SRGB, 1024, "\x8\x8\x8\x8", "00010203", "321a"}, {"GBRA", "ARGB"}},
    {"700 700", {SRGB, 200, "\x8\x8\x8\x8", "0001021-", "123a"}, {"GBRA", "BGRA"}},
    {"000", {GREY, 2, "\x10", "00", NULL}, {"GRAY16_LE", "GRAY16_BE"}},
    {"900 910 910", {SYCC, 700, "\xA\xA\xA", "001122", NULL}, {"I422_10LE", "v210"}},
    {"700 700 700", {SRGB, .channels = "231"}, {"GBR", "BGRx"}},
    {"700 700 700 700", {SRGB, .channels = "a123"}, {"GBRA", "RGBA"}},
    {"711 711 700", {SYCC, .channels = "321"}, {"I420", "NV12"}},
};

static void check_file(const struct file_case *c, guint reduce) {
    g_autoptr(GBytes) file = noise_file(c->components, c->boxes);
    g_autoptr(Image) expected = openjpeg_decode_reduced(file, reduce);
    g_assert_nonnull(expected);
    g_assert_cmpstr(probe(file, reduce, NULL).format, ==, c->formats[0]);
    g_autoptr(Image) planes = decode_components(decoder, file, reduce, NULL);
    assert_near(planes, expected, 0);
    for (int i = 0; i < 3; i++) {
        htj2k_picture part = HTJ2K_PICTURE_INIT;
        part.data = g_bytes_get_data(file, &part.size);
        part.reduce = reduce;
        part.region = region_draw(rng, expected->at[0].width, expected->at[0].height);
        assert_region_matches(decoder, part, expected);
    }
    for (gsize f = 0; f < G_N_ELEMENTS(c->formats) && c->formats[f]; f++) {
        g_autoptr(Picture) picture = decode(decoder, file, c->formats[f], reduce);
        g_autoptr(Image) image = image_of(picture);
        assert_near(image, expected, 0);
    }
}

static void test_like_openjpeg(void) {
    for (gsize i = 0; i < G_N_ELEMENTS(file_cases); i++) {
        g_test_message("case %zu", i);
        check_file(&file_cases[i], i % 2);
    }
}

static void test_two_palettes_in_a_job(void) {
    g_autoptr(GBytes) first = noise_file(file_cases[0].components, file_cases[0].boxes);
    g_autoptr(GBytes) second = noise_file(file_cases[1].components, file_cases[1].boxes);
    g_autoptr(Picture) first_room = room_for(first, NULL, 0);
    g_autoptr(Picture) second_room = room_for(second, NULL, 0);
    const htj2k_picture pictures[] = {picture_for(first, first_room),
                                      picture_for(second, second_room)};
    htj2k_job *job = submit_pictures(decoder, pictures, 2);
    g_assert_true(htj2k_job_wait(job, NULL));
    htj2k_job_release(job);
    g_autoptr(Image) expected = openjpeg_decode(second);
    g_autoptr(Image) image = image_of(second_room);
    assert_near(image, expected, 0);
}

static void expect_colours(const char *components, struct boxes boxes, htj2k_colour_space space,
                           guint colours, htj2k_alpha alpha) {
    g_autoptr(GBytes) file = noise_file(components, boxes);
    const htj2k_header header = probe(file, 0, NULL);
    g_assert_cmpint(header.colour_space, ==, space);
    g_assert_cmpuint(header.colours, ==, colours);
    g_assert_cmpint(header.alpha, ==, alpha);
    g_assert_cmpint(header.palette, ==, boxes.entries > 0);
}

static void test_probe(void) {
    const char *three = "700 700 700", *four = "700 700 700 700";
    expect_colours("700", file_cases[0].boxes, HTJ2K_COLOUR_RGB, 3, HTJ2K_ALPHA_NONE);
    expect_colours("700 700", (struct boxes){GREY, .channels = "a1"}, HTJ2K_COLOUR_GREY, 1,
                   HTJ2K_ALPHA_STRAIGHT);
    expect_colours(four, (struct boxes){SRGB, .channels = "123p"}, HTJ2K_COLOUR_RGB, 3,
                   HTJ2K_ALPHA_PREMULTIPLIED);
    expect_colours(four, (struct boxes){SRGB, .channels = "x123"}, HTJ2K_COLOUR_RGB, 3,
                   HTJ2K_ALPHA_NONE);
    expect_colours(four, (struct boxes){.space = CMYK}, HTJ2K_COLOUR_OTHER, 4, HTJ2K_ALPHA_NONE);
    expect_colours(three, (struct boxes){.space = SYCC}, HTJ2K_COLOUR_YCBCR, 3, HTJ2K_ALPHA_NONE);
    expect_colours("700 710 710", (struct boxes){.space = SRGB}, HTJ2K_COLOUR_YCBCR, 3,
                   HTJ2K_ALPHA_NONE);

    g_autoptr(GBytes) stream = noise_stream("B00 B00 B00");
    g_assert_cmpint(probe(stream, 0, NULL).colour_space, ==, HTJ2K_COLOUR_UNKNOWN);
    g_autoptr(GBytes) cinema = with_number(stream, RSIZ_AT, 3, 2);
    g_assert_cmpint(probe(cinema, 0, NULL).colour_space, ==, HTJ2K_COLOUR_XYZ);
    g_assert_cmpstr(probe(cinema, 0, NULL).format, ==, "GBR_12LE");
}

/* OpenJPEG leaves channels that are no colours in no certain order. */
static void test_others_come_last(void) {
    g_autoptr(Image) source = noise("100 200 300 400");
    g_autoptr(GBytes) stream = openjpeg_encode(source, 0);
    g_autoptr(GBytes) file = file_around(stream, (struct boxes){GREY, .channels = "xax1"});
    const Image expected = {4, {source->at[3], source->at[1], source->at[0], source->at[2]}};
    g_autoptr(Image) planes = decode_components(decoder, file, 0, NULL);
    assert_near(planes, &expected, 0);
}

static void expect_refusal(struct boxes boxes, htj2k_status status, const char *text) {
    g_autoptr(GBytes) file = noise_file("700", boxes);
    g_autoptr(Picture) room = picture_new("RGB", WIDTH, HEIGHT, CONTENT_BLACK, rng);
    const htj2k_picture picture = picture_for(file, room);
    htj2k_header header = HTJ2K_HEADER_INIT;
    htj2k_error error;
    g_assert_false(htj2k_probe(picture.data, picture.size, &header, NULL));
    g_assert_cmpint(try_decoding(decoder, &picture, NULL, &error), ==, status);
    ASSERT_CONTAINS(error.message, text);
}

static void test_bad_boxes(void) {
    expect_refusal((struct boxes){SRGB, 4, "\x8", "001000", NULL}, HTJ2K_ERROR_UNREADABLE,
                   "component 1");
    expect_refusal((struct boxes){SRGB, 4, "\x8", "000100", NULL}, HTJ2K_ERROR_UNREADABLE,
                   "column");
    expect_refusal((struct boxes){SRGB, .channels = "123"}, HTJ2K_ERROR_UNREADABLE, "channel 1");
    expect_refusal((struct boxes){GREY, 4, "\x20", "00", NULL}, HTJ2K_ERROR_UNSUPPORTED, "30 bits");
}

static void test_hints(void) {
    g_autoptr(Sample) sample = sample_new("RGB", 30, 20, "");
    g_autoptr(Image) source = image_of(sample->source);
    htj2k_picture picture = sample_picture(sample);
    picture.colour_hint = HTJ2K_HINT_BGR;
    picture.format = "BGR";
    g_assert_cmpint(try_decoding(decoder, &picture, NULL, NULL), ==, HTJ2K_OK);
    sample_assert_exact(sample);

    g_autoptr(Picture) yuv = room_for(sample->stream, "Y444", 0);
    picture = picture_for(sample->stream, yuv);
    g_assert_cmpint(try_decoding(decoder, &picture, NULL, NULL), ==, HTJ2K_ERROR_INVALID);
    picture.colour_hint = HTJ2K_HINT_YCBCR;
    g_assert_cmpint(try_decoding(decoder, &picture, NULL, NULL), ==, HTJ2K_OK);
    g_autoptr(Image) image = image_of(yuv);
    assert_near(image, source, 0);
}

/* ---- Repeated samples ---- */

/* Each digit of `sources` names the component that the format's next one repeats. */
static void check_repeated(const char *components, const char *format, const char *sources) {
    g_autoptr(Image) source = noise(components);
    g_autoptr(GBytes) stream = openjpeg_encode(source, 0);
    g_autoptr(Picture) picture = decode(decoder, stream, format, 0);
    g_autoptr(Image) image = image_of(picture);
    for (int c = 0; sources[c]; c++) {
        const struct image_component *from = &source->at[sources[c] - '0'], *to = &image->at[c];
        for (int y = 0; y < HEIGHT; y++) {
            const gint32 *row = from->samples + (y >> from->sub_y) * from->width;
            for (int x = 0; x < WIDTH; x++)
                g_assert_cmpint(to->samples[y * WIDTH + x] >> (to->depth - from->depth), ==,
                                row[x >> from->sub_x]);
        }
    }
}

static void test_repeated(void) {
    check_repeated("700 720 720", "Y444", "012");
    check_repeated("600 622 622", "AYUV", "012");
    check_repeated("900 901 910 911", "AYUV64", "0123");
    check_repeated("700 700", "ARGB", "0001");
    check_repeated("B00 300", "RGBA64_BE", "0001");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_autoptr(htj2k_device) device = test_device();
    rng = g_rand_new_with_seed(1);
    decoder = decoder_open(device, "async-depth=1");
    g_test_add_func("/decode-files/like-openjpeg", test_like_openjpeg);
    g_test_add_func("/decode-files/two-palettes-in-a-job", test_two_palettes_in_a_job);
    g_test_add_func("/decode-files/probe", test_probe);
    g_test_add_func("/decode-files/others-come-last", test_others_come_last);
    g_test_add_func("/decode-files/bad-boxes", test_bad_boxes);
    g_test_add_func("/decode-files/hints", test_hints);
    g_test_add_func("/decode-files/repeated", test_repeated);
    const int status = g_test_run();
    htj2k_decoder_close(decoder);
    g_rand_free(rng);
    return status;
}
