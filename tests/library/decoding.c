/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder's samples, judged by the source pictures as GStreamer unpacks them, and by OpenJPEG.
 */
#include "tests/support/decode.h"
#include "tests/support/peers.h"

static htj2k_device *cpu;
static htj2k_decoder *decoder, *cpu_decoder;

/* One of OpenJPEG's gains is right to only 15 bits, which shows in deeper samples than 12. Those
 * are held to 1 against OpenJPH instead. */
static int tolerance_of(GBytes *stream) {
    const htj2k_header header = probe(stream, 0, NULL);
    if (header.reversible)
        return 0;
    return header.depth > 12 ? 1 << (header.depth - 13) : 1;
}

static Image *decode_like_openjpeg(GBytes *stream, guint reduce) {
    g_autoptr(Image) theirs = openjpeg_decode_reduced(stream, reduce);
    g_autoptr(Image) ours = decode_components(decoder, stream, reduce, NULL);
    g_assert_nonnull(theirs);
    assert_near(ours, theirs, tolerance_of(stream));
    if (decoder != cpu_decoder) {
        g_autoptr(Image) on_cpu = decode_components(cpu_decoder, stream, reduce, NULL);
        assert_near(ours, on_cpu, 0);
    }
    return g_steal_pointer(&ours);
}

static void assert_like_openjpeg(GBytes *stream, guint reduce) {
    image_free(decode_like_openjpeg(stream, reduce));
}

/* Most pictures are small, since small precincts make a block of every few samples, and the
 * emulator runs whole warps for each block. */
static struct random_case draw_case(guint32 seed) {
    const guint one_large_in = on_emulator() ? 12 : 3;
    return random_case_new(seed, seed % one_large_in == 1 ? 300 : 64);
}

/* One decoder takes every case, so nothing may be left over from one to the next. */
static void test_random(void) {
    guint decoded = 0;
    for (guint32 seed = 0; seed < case_count(on_emulator() ? 120 : 300); seed++) {
        struct random_case drawn = draw_case(seed);
        const char *options = drawn.options;
        const char *format = drawn.picture->info.finfo->name;
        g_test_message("%u: %s %dx%d %s", seed, format, drawn.picture->info.width,
                       drawn.picture->info.height, options);
        g_autoptr(GBytes) stream = encode(cpu, drawn.picture, options);
        g_autoptr(Image) planes = decode_like_openjpeg(stream, 0);
        g_autoptr(Picture) picture = decode(decoder, stream, format, 0);
        g_autoptr(Image) unpacked = image_of(picture);
        g_autoptr(Image) source = image_of(drawn.picture);
        if (planes->components < source->components) {
            image_drop_alpha(unpacked);
            image_drop_alpha(source);
        }
        assert_near(unpacked, planes, 0);
        if (drawn.reversible)
            assert_near(unpacked, source, 0);
        decoded++;
        random_case_clear(&drawn);
    }
    g_assert_cmpuint(decoded, >, 0);
}

/* Whether even the last, shortest tile keeps some chroma. */
static gboolean tiles_keep_samples(const struct random_case *drawn, guint reduce) {
    const GstVideoInfo *info = &drawn->picture->info;
    const int across = (info->width - 1) % drawn->tile_width + 1,
              down = (info->height - 1) % drawn->tile_height + 1;
    return MIN(across, down) >= 2 << reduce;
}

static void test_reduce(void) {
    for (guint32 seed = 0; seed < case_count(on_emulator() ? 40 : 150); seed++) {
        struct random_case drawn = draw_case(seed + 100000);
        const char *options = drawn.options;
        g_autoptr(GBytes) stream = encode(cpu, drawn.picture, options);
        const guint levels = probe(stream, 0, NULL).levels;
        g_test_message("%u: %s", seed, options);
        /* OpenJPEG fails where a reduced tile has no samples. */
        guint reduce = levels ? 1 + seed % levels : 0;
        while (probe(stream, 0, NULL).tiles > 1 && reduce > 0 &&
               !tiles_keep_samples(&drawn, reduce))
            reduce--;
        assert_like_openjpeg(stream, reduce);
        random_case_clear(&drawn);
    }
}

/* Blocks of every shape, and samples that need every bit-plane there is. */
static void test_extremes(void) {
    static const struct {
        int width, height;
        const char *options;
    } cases[] = {
        {1031, 9, "block-width=1024 block-height=4 num-resolutions=1"},
        {9, 1031, "block-width=4 block-height=1024 num-resolutions=1"},
        {131, 67, "block-width=128 block-height=32 num-resolutions=2"},
        {19, 11, "block-width=4 block-height=4 precincts=2x2 num-resolutions=3"},
        {131, 67, "num-resolutions=10 quality=100"},
        {131, 67, "num-resolutions=10 quality=1"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (enum content content = 0; content < CONTENT_COUNT; content++) {
            g_autoptr(Picture) picture =
                picture_new(content % 2 ? "GRAY8" : "GRAY16_LE", cases[i].width, cases[i].height,
                            content, random);
            g_autoptr(GBytes) stream = encode(cpu, picture, cases[i].options);
            g_autoptr(Image) ours = decode_like_openjpeg(stream, 0);
            g_autoptr(Image) source = image_of(picture);
            if (probe(stream, 0, NULL).reversible)
                assert_near(ours, source, 0);
        }
    }
}

/* Every format is wider than one strip of each back end, and starts at an odd address too. */
static void test_formats(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (gsize i = 0; known_format_at(i); i++) {
        g_autoptr(Picture) source =
            picture_new(known_format_at(i), 990 + (int)i % 2 * 7, 5, CONTENT_NOISE, random);
        g_autoptr(GBytes) stream = encode(cpu, source, "alpha=keep num-resolutions=2");
        g_autoptr(Image) expected = image_of(source);
        g_autoptr(Picture) same = decode(decoder, stream, known_format_at(i), 0);
        g_autoptr(Image) unpacked = image_of(same);
        g_test_message("%s", known_format_at(i));
        assert_near(unpacked, expected, 0);

        g_autoptr(Picture) moved = room_for(stream, known_format_at(i), 0);
        htj2k_picture picture = picture_for(stream, moved);
        const gsize size = moved->info.size;
        g_autofree guint8 *odd = g_memdup2(moved->data[0], size);
        odd = g_realloc(odd, size + 1);
        for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES(moved); p++)
            picture.planes[p] = odd + 1 + moved->info.offset[p];
        g_assert_cmpint(try_decoding(decoder, &picture, NULL, NULL), ==, HTJ2K_OK);
        memcpy(moved->data[0], odd + 1, size);
        g_autoptr(Image) from_odd = image_of(moved);
        assert_near(from_odd, expected, 0);
    }
}

static void test_chosen_format(void) {
    static const char *const cases[][2] = {
        {"v210", "I422_10LE"}, {"NV12", "I420"},     {"BGRx", "GBR"},
        {"AYUV", "A444"},      {"r210", "GBR_10LE"}, {"GRAY16_BE", "GRAY16_LE"},
        {"Y410", "Y410"},      {"ARGB64", "ARGB64"}, {"P012_LE", "I420_12LE"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Picture) picture = small_picture(cases[i][0], 1);
        g_autoptr(GBytes) stream = encode(cpu, picture, "");
        g_assert_cmpstr(probe(stream, 0, NULL).format, ==, cases[i][1]);
    }
}

static void assert_shifted(const struct image_component *deep, const struct image_component *own) {
    for (int i = 0; i < own->width * own->height; i++)
        g_assert_cmpint(deep->samples[i], ==, own->samples[i] << (deep->depth - own->depth));
}

static void test_deeper_format(void) {
    static const char *const cases[][2] = {
        {"I420", "P010_10LE"}, {"UYVY", "v210"},      {"GRAY8", "GRAY16_BE"},
        {"RGB", "RGBA"},       {"I420", "A420_10LE"}, {"RGB10A2_LE", "RGBA64_BE"},
        {"RGBA", "GBR_12LE"},  {"RGBA", "GBRA_10LE"},
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Picture) picture = picture_new(cases[i][0], 54, 22, CONTENT_NOISE, random);
        g_autoptr(GBytes) stream = encode(cpu, picture, "");
        g_autoptr(Picture) decoded = decode(decoder, stream, cases[i][1], 0);
        g_autoptr(Image) source = image_of(picture);
        g_autoptr(Image) deep = image_of(decoded);
        for (int c = 0; c < MIN(source->components, 3); c++)
            assert_shifted(&deep->at[c], &source->at[c]);
        /* Alpha keeps its meaning: what was opaque, or was missing, is opaque. */
        const struct image_component *own = &source->at[3], *alpha = &deep->at[3];
        for (int at = 0; deep->components == 4 && at < 54 * 22; at++) {
            const double opacity =
                source->components == 4 ? own->samples[at] / ((1 << own->depth) - 1.0) : 1;
            g_assert_cmpfloat_with_epsilon(alpha->samples[at], opacity * ((1 << alpha->depth) - 1),
                                           1);
        }
    }
}

static GBytes *encode_field(const Picture *frame, htj2k_rows rows) {
    g_autoptr(htj2k_encoder) encoder = encoder_open(cpu, frame->info.finfo->name, frame->info.width,
                                                    (frame->info.height + 1) / 2, "");
    htj2k_frame field = frame_of(frame);
    field.rows = rows;
    field.frame_height = frame->info.height;
    return encode_frame(encoder, field);
}

static void test_fields(void) {
    static const char *const formats[] = {"v210", "I420", "NV12", "RGB"};
    static const int heights[] = {1, 2, 3, 6, 37, 40};
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    for (gsize f = 0; f < G_N_ELEMENTS(formats); f++) {
        for (gsize h = 0; h < G_N_ELEMENTS(heights); h++) {
            g_autoptr(Picture) frame =
                picture_new(formats[f], 50, heights[h], CONTENT_NOISE, random);
            g_autoptr(Picture) woven =
                picture_new(formats[f], 50, heights[h], CONTENT_NOISE, random);
            g_autoptr(GBytes) top = encode_field(frame, HTJ2K_ROWS_EVEN);
            g_autoptr(GBytes) bottom = encode_field(frame, HTJ2K_ROWS_ODD);
            htj2k_picture fields[] = {picture_for(top, woven), picture_for(bottom, woven)};
            fields[0].rows = HTJ2K_ROWS_EVEN;
            fields[1].rows = HTJ2K_ROWS_ODD;
            htj2k_job *job = submit_pictures(decoder, fields, 2);
            g_assert_true(htj2k_job_wait(job, NULL));
            htj2k_job_release(job);
            g_autoptr(Image) expected = image_of(frame);
            g_autoptr(Image) got = image_of(woven);
            assert_near(got, expected, 0);
        }
    }
}

/* A picture in the corner of larger planes, stored bottom up, leaves all else as it was. */
static void test_only_its_own_bytes(void) {
    enum { WIDTH = 21, HEIGHT = 9, STRIDE = 4 * WIDTH + 11, ROWS = HEIGHT + 2, JUNK = 0xA5 };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(Picture) source = picture_new("RGB", WIDTH, HEIGHT, CONTENT_NOISE, random);
    g_autoptr(GBytes) stream = encode(cpu, source, "");
    guint8 bytes[ROWS][STRIDE], expected[ROWS][STRIDE];
    memset(bytes, JUNK, sizeof bytes);
    memset(expected, JUNK, sizeof expected);
    for (gsize y = 0; y < HEIGHT; y++) {
        for (gsize x = 0; x < WIDTH; x++) {
            memcpy(&expected[HEIGHT - y][4 * x],
                   (guint8 *)source->data[0] + y * source->info.stride[0] + 3 * x, 3);
            expected[HEIGHT - y][4 * x + 3] = 0xFF;
        }
    }
    htj2k_picture picture = picture_for(stream, source);
    picture.format = "RGBx";
    picture.planes[0] = bytes[HEIGHT];
    picture.strides[0] = -STRIDE;
    picture.width = WIDTH + 2;
    picture.height = HEIGHT + 1;
    g_assert_cmpint(try_decoding(decoder, &picture, NULL, NULL), ==, HTJ2K_OK);
    g_assert_cmpmem(bytes, sizeof bytes, expected, sizeof expected);
}

static void test_openjph_streams(void) {
#ifdef HAVE_OPENJPH
    static const char *const formats[] = {"GBR", "I422_10LE", "I420", "GRAY16_LE"};
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(formats); i++) {
        g_autoptr(Picture) picture = picture_new(formats[i / 2], 301, 142, CONTENT_SMOOTH, random);
        g_autoptr(Image) source = image_of(picture);
        OpenjphEncoder *encoder = openjph_open(source, i / 2 == 0, i % 2 ? 0.003 : 0);
        openjph_encode(encoder);
        g_autoptr(GBytes) stream = openjph_last_stream(encoder);
        openjph_close(encoder);
        assert_like_openjpeg(stream, 2);
        g_autoptr(Image) theirs = openjph_decode(stream);
        g_autoptr(Image) ours = decode_like_openjpeg(stream, 0);
        assert_near(ours, theirs, i % 2);
    }
#else
    test_lacks("OpenJPH");
#endif
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_autoptr(htj2k_device) device = test_device();
    cpu = device_open("backend=cpu");
    cpu_decoder = decoder_open(cpu, "");
    decoder = htj2k_device_backend(device) == HTJ2K_BACKEND_CPU
                  ? cpu_decoder
                  : decoder_open(device, "async-depth=2");
    g_test_add_func("/decoding/random", test_random);
    g_test_add_func("/decoding/reduce", test_reduce);
    g_test_add_func("/decoding/extremes", test_extremes);
    g_test_add_func("/decoding/formats", test_formats);
    g_test_add_func("/decoding/chosen-format", test_chosen_format);
    g_test_add_func("/decoding/deeper-format", test_deeper_format);
    g_test_add_func("/decoding/fields", test_fields);
    g_test_add_func("/decoding/only-its-own-bytes", test_only_its_own_bytes);
    g_test_add_func("/decoding/openjph-streams", test_openjph_streams);
    const int status = g_test_run();
    if (decoder != cpu_decoder)
        htj2k_decoder_close(decoder);
    htj2k_decoder_close(cpu_decoder);
    htj2k_device_close(cpu);
    return status;
}
