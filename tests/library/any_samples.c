/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples that no pixel format has: any count, depth, sign and layout. */
#include "htj2k_stages.h"
#include "tests/support/decode.h"
#include "tests/support/peers.h"

#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_stages, htj2k_stages_close)

static htj2k_device *device, *cpu;

/* A cube has its components in one image, each under the one before. Its memory has them as
 * `samples` says, with junk in the bits above the depth, and before and after each row. */
typedef struct {
    htj2k_samples samples;
    int width, height;
    Image *values;
    guint8 *memory;
    htj2k_frame frame;
} Cube;

static void cube_free(Cube *cube) {
    image_free(cube->values);
    g_free(cube->memory);
    g_free(cube);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cube, cube_free)

static htj2k_samples samples_of(guint components, guint depth, gboolean is_signed,
                                htj2k_layout layout) {
    htj2k_samples samples = HTJ2K_SAMPLES_INIT;
    samples.components = components;
    samples.depth = depth;
    samples.sample_bytes = depth > 8 ? 2 : 1;
    samples.is_signed = is_signed;
    samples.layout = layout;
    return samples;
}

/* Waves with a little noise, which differ for each component. With `harsh`, there are only the two
 * extremes. */
static void draw(Cube *cube, GRand *random, gboolean harsh) {
    const int depth = (int)cube->samples.depth, most = (1 << depth) - 1;
    cube->values = g_new0(Image, 1);
    gint32 *at = image_add(cube->values, cube->width, cube->height * (int)cube->samples.components,
                           depth, 0, 0)
                     ->samples;
    for (guint c = 0; c < cube->samples.components; c++) {
        for (int y = 0; y < cube->height; y++) {
            for (int x = 0; x < cube->width; x++) {
                const double wave = 0.5 + 0.45 * sin(x * 0.2 + y * 0.13 + c) +
                                    g_rand_double_range(random, -0.04, 0.04);
                const int value =
                    harsh ? most * g_rand_int_range(random, 0, 2) : (int)lround(wave * most);
                *at++ = value - (cube->samples.is_signed ? 1 << (depth - 1) : 0);
            }
        }
    }
}

static void put_sample(const htj2k_samples *samples, guint8 *to, gint32 value, guint32 junk) {
    const guint32 bits = (value & ((1U << samples->depth) - 1)) | junk << samples->depth;
    for (guint i = 0; i < samples->sample_bytes; i++)
        to[samples->big_endian ? samples->sample_bytes - 1 - i : i] = (guint8)(bits >> 8 * i);
}

/* The memory ends with the last sample, so that a sanitiser sees any read beyond it. */
static void lay_out(Cube *cube, GRand *random) {
    const htj2k_samples *samples = &cube->samples;
    htj2k_frame *frame = &cube->frame;
    *frame = (htj2k_frame)HTJ2K_FRAME_INIT;
    frame->left = g_rand_boolean(random) ? g_rand_int_range(random, 0, 30) : 0;
    frame->top = g_rand_int_range(random, 0, 3);
    const gboolean interleaved = samples->layout == HTJ2K_LAYOUT_INTERLEAVED,
                   planar = samples->layout == HTJ2K_LAYOUT_PLANAR;
    const gsize pixel = (gsize)samples->sample_bytes * (interleaved ? samples->components : 1);
    const gsize row = (frame->left + cube->width) * pixel,
                stride = row + g_rand_int_range(random, 0, 4);
    const gsize next =
        interleaved ? samples->sample_bytes : (cube->height + (planar ? 5 : 0)) * stride;
    const gsize size = (frame->top + cube->height - 1) * stride + row +
                       (interleaved ? 0 : (samples->components - 1) * next);
    cube->memory = memset(g_malloc(size), 0xA5, size);
    const gint32 *from = cube->values->at[0].samples;
    for (guint c = 0; c < samples->components; c++) {
        if (c == 0 || planar) {
            frame->planes[c] = cube->memory + c * next;
            frame->strides[c] = (ptrdiff_t)stride;
        }
        for (gsize y = frame->top; y < frame->top + cube->height; y++) {
            for (gsize x = frame->left; x < frame->left + cube->width; x++)
                put_sample(samples, cube->memory + c * next + y * stride + x * pixel, *from++,
                           g_rand_int(random));
        }
    }
}

static Cube *cube_new(htj2k_samples samples, int width, int height, gboolean harsh) {
    g_autoptr(GRand) random = g_rand_new_with_seed(width * height + samples.depth);
    Cube *cube = g_new0(Cube, 1);
    *cube = (Cube){.samples = samples, .width = width, .height = height};
    draw(cube, random, harsh);
    lay_out(cube, random);
    return cube;
}

static htj2k_encoder *try_opening(htj2k_device *on, const Cube *cube, const char *text,
                                  htj2k_error *error) {
    g_autoptr(htj2k_options) options = options_from(text);
    return htj2k_encoder_open_samples(on, &cube->samples, cube->width, cube->height, options,
                                      error);
}

static GBytes *encode_on(htj2k_device *on, const Cube *cube, const char *options) {
    htj2k_error error;
    g_autofree char *text = g_strconcat("async-depth=1 ", options, NULL);
    g_autoptr(htj2k_encoder) encoder = try_opening(on, cube, text, &error);
    ASSERT_OK(encoder, error);
    GBytes *stream = encode_frame(encoder, cube->frame);
    if (htj2k_encoder_budget(encoder))
        g_assert_cmpuint(g_bytes_get_size(stream), <=, htj2k_encoder_budget(encoder));
    return stream;
}

static GBytes *encode_cube(const Cube *cube, const char *options) {
    GBytes *stream = encode_on(device, cube, options);
    if (htj2k_device_backend(device) != HTJ2K_BACKEND_CPU) {
        g_autoptr(GBytes) expected = encode_on(cpu, cube, options);
        assert_same_bytes(stream, expected);
    }
    return stream;
}

static Image *decode_stacked(GBytes *stream, const Cube *cube) {
    const guint count = cube->samples.components;
    Image *image = g_new0(Image, 1);
    gint32 *out =
        image_add(image, cube->width, cube->height * (int)count, (int)cube->samples.depth, 0, 0)
            ->samples;
    g_autofree htj2k_component_plane *planes = g_new(htj2k_component_plane, count);
    for (gsize c = 0; c < count; c++)
        planes[c] = (htj2k_component_plane){out + c * cube->width * cube->height,
                                            (ptrdiff_t)sizeof *out * cube->width};
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(stream, &picture.size);
    picture.width = cube->width;
    picture.height = cube->height;
    picture.component_planes = planes;
    picture.component_plane_count = count;
    g_autoptr(htj2k_decoder) decoder = decoder_open(cpu, "");
    htj2k_error error;
    ASSERT_OK(try_decoding(decoder, &picture, NULL, &error) == HTJ2K_OK, error);
    return image;
}

/* Gives what OpenJPEG decodes, once OpenJPH and our own decoder have agreed with it. */
static Image *judge(GBytes *stream, const Cube *cube) {
    const htj2k_header header = probe(stream, 0, NULL);
    const int tolerance = header.reversible ? 0 : 1 + (1 << cube->samples.depth) / 8192;
    struct stack stack;
    Image *decoded = openjpeg_decode_stacked(stream, &stack);
    g_assert_nonnull(decoded);
    g_assert_cmpint(stack.components, ==, cube->samples.components);
    g_assert_cmpint(stack.is_signed, ==, cube->samples.is_signed);
    g_autoptr(Image) ours = decode_stacked(stream, cube);
    assert_near(ours, decoded, tolerance);
#ifdef HAVE_OPENJPH
    if (header.ht) {
        g_autoptr(Image) other = openjph_decode_stacked(stream, &stack);
        g_assert_nonnull(other);
        assert_near(other, decoded, tolerance);
    }
#endif
    if (header.reversible)
        assert_near(decoded, cube->values, 0);
    return decoded;
}

static htj2k_samples random_samples(GRand *random, guint depth) {
    static const guint counts[] = {1, 2, 3, 3, 4, 5, 6, 9};
    const guint components = counts[g_rand_int_range(random, 0, G_N_ELEMENTS(counts))];
    htj2k_layout layout = g_rand_int_range(random, 0, HTJ2K_LAYOUT_STACKED + 1);
    if (layout == HTJ2K_LAYOUT_PLANAR && components > HTJ2K_MAX_PLANES)
        layout = HTJ2K_LAYOUT_INTERLEAVED;
    htj2k_samples samples = samples_of(components, depth, g_rand_boolean(random), layout);
    samples.sample_bytes = g_rand_int_range(random, (int)samples.sample_bytes, 3);
    samples.big_endian = g_rand_boolean(random);
    const htj2k_colour_space last = components >= 3 ? HTJ2K_COLOUR_YCBCR : HTJ2K_COLOUR_GREY;
    samples.colour_space = g_rand_int_range(random, HTJ2K_COLOUR_UNKNOWN, (int)last + 1);
    return samples;
}

#define PICK(random, list) (list)[g_rand_int_range(random, 0, G_N_ELEMENTS(list))]

static void test_random(void) {
    static const char *const modes[] = {"",
                                        "",
                                        "quality=100",
                                        "quality=90 tune=visual",
                                        "quality=95 effort=best",
                                        "bits-per-pixel=",
                                        "tune=visual rate-control=cbr bits-per-pixel="};
    static const char *const coders[] = {"ht", "ht", "classic"};
    static const char *const shapes[] = {
        "",
        "",
        "num-resolutions=1",
        "num-resolutions=2 progression-order=cprl tile-parts=components tlm=true",
        "num-resolutions=3 tile-width=32 tile-height=32 plt=true",
        "num-resolutions=4 progression-order=pcrl precincts=32x32"};
    for (guint n = 0; n < case_count(on_emulator() ? 48 : 160); n++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(n);
        const htj2k_samples samples = random_samples(random, n % 16 + 1);
        const char *mode = PICK(random, modes), *coder = PICK(random, coders),
                   *shape = PICK(random, shapes);
        const int width = g_rand_int_range(random, 33, n % 7 ? 64 : 300),
                  height = g_rand_int_range(random, 33, 48);
        g_autoptr(GString) options = g_string_new(NULL);
        g_string_printf(options, "block-coder=%s %s %s", coder, shape, mode);
        if (g_str_has_suffix(mode, "="))
            g_string_append_printf(options, "%u", 1 + samples.components * (4 + samples.depth) / 4);
        g_test_message("%u: %dx%d, %u of %u bits, %s", n, width, height, samples.components,
                       samples.depth, options->str);
        const gboolean harsh =
            (!*mode || g_str_equal(mode, "quality=100")) && g_rand_boolean(random);
        g_autoptr(Cube) cube = cube_new(samples, width, height, harsh);
        g_autoptr(GBytes) stream = encode_cube(cube, options->str);
        g_autoptr(Image) decoded = judge(stream, cube);
        g_assert_cmpfloat(image_psnr(decoded, cube->values), >, MIN(20, 4.5 * samples.depth));
    }
}

/* Past 256 components, QCC names one in two bytes. */
static void test_many(void) {
    static const struct {
        guint components;
        int side;
        htj2k_layout layout;
        const char *options;
    } cases[] = {
        {256, 4, HTJ2K_LAYOUT_INTERLEAVED, "num-resolutions=2 quality=95 tune=visual"},
        {257, 4, HTJ2K_LAYOUT_STACKED,
         "num-resolutions=2 quality=95 tune=visual block-coder=classic"},
        {HTJ2K_MAX_COMPONENTS, 2, HTJ2K_LAYOUT_INTERLEAVED, "num-resolutions=1 sop=true"},
        {HTJ2K_MAX_COMPONENTS, 2, HTJ2K_LAYOUT_STACKED, "num-resolutions=2"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const guint components =
            on_emulator() ? MIN(cases[i].components, 300) : cases[i].components;
        htj2k_samples samples = samples_of(components, 12, i % 2 != 0, cases[i].layout);
        samples.colour_space = HTJ2K_COLOUR_RGB;
        g_autoptr(Cube) cube = cube_new(samples, cases[i].side, cases[i].side, FALSE);
        g_autoptr(GBytes) stream = encode_cube(cube, cases[i].options);
        g_autoptr(Image) decoded = judge(stream, cube);
        g_assert_cmpfloat(image_psnr(decoded, cube->values), >, 35);
    }
}

/* The rate counts all of a long header, and is then used. */
static void test_rate(void) {
    g_autoptr(Cube) cube = cube_new(samples_of(40, 14, TRUE, HTJ2K_LAYOUT_STACKED), 32, 32, FALSE);
    static const char *const cases[] = {"bits-per-pixel=80 num-resolutions=3",
                                        "bits-per-pixel=80 num-resolutions=3 block-coder=classic"};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) stream = encode_cube(cube, cases[i]);
        g_assert_cmpfloat(g_bytes_get_size(stream), >, 0.97 * 80 * 32 * 32 / 8);
        g_autoptr(Image) decoded = judge(stream, cube);
        g_assert_cmpfloat(image_psnr(decoded, cube->values), >, 33);
    }
}

static void assert_like_format(const Cube *cube, const char *format, const char *options) {
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, format, cube->width, cube->height, options);
    g_autoptr(GBytes) named = encode_frame(encoder, cube->frame);
    g_autoptr(GBytes) described = encode_on(cpu, cube, options);
    assert_same_bytes(named, described);
}

static void test_true_depth(void) {
    static const struct {
        const char *format;
        guint components, depth;
        htj2k_layout layout;
        htj2k_colour_space space;
    } cases[] = {
        {"GRAY16_LE", 1, 12, HTJ2K_LAYOUT_PLANAR, HTJ2K_COLOUR_GREY},
        {"GRAY16_BE", 1, 7, HTJ2K_LAYOUT_PLANAR, HTJ2K_COLOUR_GREY},
        {"Y444_16BE", 3, 14, HTJ2K_LAYOUT_PLANAR, HTJ2K_COLOUR_YCBCR},
        {"RGBA64_LE", 4, 8, HTJ2K_LAYOUT_INTERLEAVED, HTJ2K_COLOUR_RGB},
        {"GRAY8", 1, 8, HTJ2K_LAYOUT_PLANAR, HTJ2K_COLOUR_GREY},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        const gboolean deep = strstr(cases[i].format, "6") != NULL;
        htj2k_samples samples =
            samples_of(cases[i].components, cases[i].depth, FALSE, cases[i].layout);
        samples.sample_bytes = deep ? 2 : 1;
        samples.big_endian = g_str_has_suffix(cases[i].format, "BE");
        samples.colour_space = cases[i].space;
        g_autoptr(Cube) cube = cube_new(samples, 40, 24, FALSE);
        g_autofree char *options =
            g_strdup_printf("quality=85 bit-depth=%u", deep ? samples.depth : 4);
        assert_like_format(cube, cases[i].format, options);
    }
}

static void test_alpha(void) {
    htj2k_samples samples = samples_of(2, 16, FALSE, HTJ2K_LAYOUT_INTERLEAVED);
    samples.colour_space = HTJ2K_COLOUR_GREY;
    samples.alpha = HTJ2K_ALPHA_STRAIGHT;
    g_autoptr(Cube) cube = cube_new(samples, 40, 24, FALSE);
    g_autoptr(Image) grey = image_crop(cube->values, 0, 0, 40, 24);
    static const char *const cases[] = {"alpha=drop", "profile=dicom-rpcl", "profile=imf"};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GBytes) stream = encode_cube(cube, cases[i]);
        assert_exact(stream, grey);
    }
}

/* The odd field of 9 rows comes short, and repeats its last row. */
static void test_field(void) {
    enum { COMPONENTS = 5, WIDTH = 12, HEIGHT = 9, FIELD_HEIGHT = 5 };
    g_autoptr(Cube) cube =
        cube_new(samples_of(COMPONENTS, 9, TRUE, HTJ2K_LAYOUT_INTERLEAVED), WIDTH, HEIGHT, FALSE);
    cube->frame.rows = HTJ2K_ROWS_ODD;
    cube->frame.frame_height = HEIGHT;
    cube->height = FIELD_HEIGHT;
    struct image_component *values = &cube->values->at[0];
    values->height = COMPONENTS * FIELD_HEIGHT;
    for (gsize row = 0; row < (gsize)values->height; row++) {
        const gsize from =
            row / FIELD_HEIGHT * HEIGHT + MIN(2 * (row % FIELD_HEIGHT) + 1, HEIGHT - 2);
        memcpy(values->samples + row * WIDTH, values->samples + from * WIDTH,
               WIDTH * sizeof(gint32));
    }
    g_autoptr(GBytes) stream = encode_cube(cube, "num-resolutions=2");
    image_free(judge(stream, cube));
}

static void test_routes(void) {
    static const char *const routes[] = {"deinterleave", "colour", "wavelet+packetize"};
    htj2k_samples samples = samples_of(6, 10, TRUE, HTJ2K_LAYOUT_STACKED);
    samples.colour_space = HTJ2K_COLOUR_RGB;
    g_autoptr(Cube) cube = cube_new(samples, 20, 12, FALSE);
    g_autoptr(GBytes) expected = encode_on(cpu, cube, "quality=90");
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
        g_autofree char *options = g_strconcat("quality=90 cpu-stages=", routes[i], NULL);
        g_autoptr(GBytes) stream = encode_on(device, cube, options);
        assert_same_bytes(stream, expected);
    }
}

static void run(htj2k_stages *stages, htj2k_stage first, htj2k_stage last, htj2k_stage_data *data) {
    htj2k_error error;
    ASSERT_OK(htj2k_stages_run(stages, first, last, data, data, &error), error);
}

/* A picture goes out and in again as planes and as bands. Its last component's bands are left out.
 */
static void test_stages(void) {
    enum {
        COMPONENTS = 7,
        WIDTH = 24,
        HEIGHT = 10,
        AREA = WIDTH * HEIGHT,
        TILES = 2,
        BANDS = TILES * COMPONENTS * 7
    };
    g_autoptr(Cube) cube =
        cube_new(samples_of(COMPONENTS, 11, TRUE, HTJ2K_LAYOUT_INTERLEAVED), WIDTH, HEIGHT, FALSE);
    g_autoptr(htj2k_options) options = options_from("num-resolutions=3 tile-width=16");
    htj2k_error error;
    g_autoptr(htj2k_stages) stages =
        htj2k_stages_open_samples(device, &cube->samples, WIDTH, HEIGHT, options, &error);
    ASSERT_OK(stages, error);
    g_assert_cmpuint(htj2k_stages_plane_at(stages, COMPONENTS - 1)->depth, ==, 11);
    g_assert_null(htj2k_stages_plane_at(stages, COMPONENTS));
    g_assert_cmpuint(htj2k_stages_band_count(stages), ==, BANDS);

    static gint32 samples[COMPONENTS][AREA], coefficients[BANDS][AREA];
    htj2k_array planes[COMPONENTS], bands[BANDS];
    for (gsize c = 0; c < COMPONENTS; c++)
        planes[c] = (htj2k_array){samples[c], 0};
    for (gsize i = 0; i < BANDS; i++) {
        const guint c = htj2k_stages_band_at(stages, i)->component;
        g_assert_cmpuint(c, ==, i / 7 % COMPONENTS);
        bands[i] = (htj2k_array){c == COMPONENTS - 1 ? NULL : coefficients[i], 0};
    }
    htj2k_frame frame = cube->frame;
    frame.output_capacity = htj2k_stages_max_size(stages);
    frame.output = g_malloc(frame.output_capacity);
    htj2k_stage_data data = {sizeof data, &frame, 0, planes, COMPONENTS, bands, BANDS, NULL, 0};
    run(stages, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_DEINTERLEAVE, &data);
    gint32 *values = cube->values->at[0].samples;
    g_assert_cmpmem(samples, sizeof samples, values, sizeof samples);
    run(stages, HTJ2K_STAGE_COLOUR, HTJ2K_STAGE_WAVELET, &data);
    run(stages, HTJ2K_STAGE_QUANTISE, HTJ2K_STAGE_PACKETIZE, &data);
    g_autoptr(GBytes) stream = g_bytes_new_take(frame.output, data.size);
    memset(values + (gsize)(COMPONENTS - 1) * AREA, 0, sizeof *samples);
    image_free(judge(stream, cube));
}

static void test_refusals(void) {
    static const struct {
        htj2k_samples samples;
        const char *options, *cause;
    } cases[] = {
        {{.depth = 8}, "", "no picture"},
        {{.components = 1}, "", "no picture"},
        {{.components = HTJ2K_MAX_COMPONENTS + 1, .depth = 8}, "", "limit of 16384"},
        {{.components = 1, .depth = 17}, "", "of 16 bits"},
        {{.components = 1, .depth = 9, .sample_bytes = 1}, "", "sample_bytes"},
        {{.components = 1, .depth = 9, .sample_bytes = 4}, "", "sample_bytes"},
        {{.components = 5, .depth = 8, .layout = HTJ2K_LAYOUT_PLANAR}, "", "STACKED"},
        {{.components = 1, .depth = 8, .layout = 3}, "", "layout"},
        {{.components = 2, .depth = 8, .colour_space = HTJ2K_COLOUR_RGB}, "", "needs 3"},
        {{.components = 4, .depth = 8, .colour_space = HTJ2K_COLOUR_OTHER}, "", "colour space"},
        {{.components = 2, .depth = 8, .alpha = HTJ2K_ALPHA_STRAIGHT}, "", "alpha"},
        {{.components = HTJ2K_MAX_COMPONENTS, .depth = 16}, "", "a row of"},
        {{.components = 256, .depth = 8}, "progression-order=cprl tile-parts=components", "255"},
        {{.components = 5, .depth = 8}, "profile=dicom-rpcl", "one or three"},
        {{.components = 1, .depth = 7}, "profile=imf", "8 bits"},
        {{.components = 1, .depth = 8, .is_signed = true}, "profile=imf", "unsigned"},
    };
    htj2k_error error;
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        Cube cube = {.samples = cases[i].samples, .width = 9000, .height = 1};
        cube.samples.struct_size = sizeof cube.samples;
        g_assert_null(try_opening(device, &cube, cases[i].options, &error));
        ASSERT_CONTAINS(error.message, cases[i].cause);
    }
    g_assert_null(htj2k_encoder_open_samples(device, NULL, 1, 1, NULL, &error));
    g_assert_null(htj2k_stages_open_samples(device, NULL, 1, 1, NULL, &error));

    g_autoptr(Cube) cube = cube_new(samples_of(5, 8, FALSE, HTJ2K_LAYOUT_STACKED), 8, 8, FALSE);
    g_autoptr(htj2k_encoder) encoder = try_opening(device, cube, "", &error);
    cube->frame.rows = HTJ2K_ROWS_ODD;
    cube->frame.frame_height = 16;
    g_assert_null(htj2k_encoder_submit(encoder, &cube->frame, 1, &error));
    ASSERT_CONTAINS(error.message, "no fields");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    cpu = device_open("backend=cpu");
    g_test_add_func("/any-samples/random", test_random);
    g_test_add_func("/any-samples/many", test_many);
    g_test_add_func("/any-samples/rate", test_rate);
    g_test_add_func("/any-samples/true-depth", test_true_depth);
    g_test_add_func("/any-samples/alpha", test_alpha);
    g_test_add_func("/any-samples/field", test_field);
    g_test_add_func("/any-samples/routes", test_routes);
    g_test_add_func("/any-samples/stages", test_stages);
    g_test_add_func("/any-samples/refusals", test_refusals);
    const int result = g_test_run();
    htj2k_device_close(cpu);
    htj2k_device_close(device);
    return result;
}
