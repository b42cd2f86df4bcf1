/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rate control in the library: the cap, the fill, padding, and equal bytes on both back ends. */
#include "tests/support/encode.h"
#include "tests/support/peers.h"

#include <math.h>

#ifdef HAVE_CUDA
#include "tests/support/cuda_calls.h"
#endif

#define LEAST_FILL 0.995

/* At this frame rate, `bitrate` is the number of bytes. */
#define IN_BYTES "frame-rate=125 bitrate"

static htj2k_device *device, *cpu;

static gboolean update(htj2k_encoder *encoder, const char *text, htj2k_error *error) {
    g_autoptr(htj2k_options) options = options_from(text);
    return htj2k_encoder_update(encoder, options, error);
}

/* A rate drawn evenly on a logarithmic scale, in hundredths. */
static int draw_centibits(GRand *random) {
    return (int)lround(5 * pow(160, g_rand_double(random)));
}

/* Black, noise, text, and the photographs; or ramps in their place. */
static GPtrArray *scenes(const char *format, int width, int height, GRand *random) {
    GPtrArray *list = g_ptr_array_new_with_free_func((GDestroyNotify)picture_free);
    g_ptr_array_add(list, picture_new(format, width, height, CONTENT_BLACK, random));
    g_ptr_array_add(list, picture_new(format, width, height, CONTENT_NOISE, random));
    g_ptr_array_add(list, picture_of_text(format, width, height, random));
    g_auto(GStrv) paths = test_photographs();
    for (char **path = paths; *path; path++) {
        g_autoptr(Picture) photograph = picture_load(*path, MIN(width, 1920), MIN(height, 1080));
        g_ptr_array_add(list, picture_repeat(photograph, format, width, height));
    }
    if (!*paths)
        test_lacks("photographs, listed in HTJ2K_TEST_PHOTOS; it ran without");
    return list;
}

/* One encoder meets a new scene and a new rate with every frame. */
static void check_cuts(const char *format, const char *options, gboolean fields, guint32 seed) {
    enum { WIDTH = 640, HEIGHT = 480 };
    static const char *const controls[] = {"capped", "cbr", "quality"};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) pictures = scenes(format, WIDTH, HEIGHT, random);
    g_autofree char *opening = g_strconcat("mode=irreversible ", options, NULL);
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, format, WIDTH, HEIGHT >> fields, opening);
    for (guint i = 0; i < case_count(270) / 15; i++) {
        int centibits = 5;
        if (i >= 3)
            centibits = i == 4 ? 800 : draw_centibits(random);
        const char *control = controls[g_rand_int_range(random, 0, 3)];
        g_autofree char *rate =
            g_strdup_printf("bits-per-pixel=%de-2 rate-control=%s", centibits, control);
        g_test_message("%s %s, frame %u: %s", format, options, i, rate);
        htj2k_error error;
        ASSERT_OK(update(encoder, rate, &error), error);
        htj2k_frame frame = frame_of(pictures->pdata[i % pictures->len]);
        frame.rows = fields ? HTJ2K_ROWS_EVEN + i % 2 : HTJ2K_ROWS_ALL;
        frame.frame_height = HEIGHT;
        g_autoptr(GBytes) stream = encode_frame(encoder, frame);
        const gsize budget = (gsize)centibits * WIDTH * (HEIGHT >> fields) / 800;
        g_assert_cmpuint(g_bytes_get_size(stream), <=, budget);
        g_assert_true(g_bytes_get_size(stream) == budget || !g_str_equal(control, "cbr"));
        assert_decoders_agree(stream);
    }
}

/* At such rates, deep samples have steps that FFmpeg would refuse if they were not held back. */
static void test_deep_samples(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_autoptr(Picture) picture = picture_new("GRAY16_LE", 320, 240, CONTENT_EXTREMES, random);
    for (int bytes = 200; bytes < 2000; bytes *= 2) {
        g_autofree char *options = g_strdup_printf(IN_BYTES "=%d", bytes);
        g_autoptr(GBytes) stream = encode(device, picture, options);
        assert_decoders_agree(stream);
    }
}

static void test_cuts(void) {
    check_cuts("I422_10LE", "", FALSE, 1);
    check_cuts("I420", "effort=best", TRUE, 2);
    check_cuts("RGBA", "tile-width=320 tile-height=200 tlm=true plt=true", FALSE, 3);
    check_cuts("AYUV", "effort=best tile-height=128 eph=true", TRUE, 4);
    check_cuts("v210", "block-coder=classic tile-width=400 plt=true", TRUE, 5);
}

static void assert_fills(const Picture *picture, int centibits, const char *more) {
    g_autofree char *options = g_strdup_printf("bits-per-pixel=%de-2 %s", centibits, more);
    g_autoptr(GBytes) stream = encode(device, picture, options);
    const gsize size = g_bytes_get_size(stream),
                budget = (gsize)centibits * picture->info.width * picture->info.height / 800;
    g_test_message("%s: %zu of %zu bytes", options, size, budget);
    g_assert_cmpuint(size, <=, budget);
    if ((double)size >= LEAST_FILL * (double)budget)
        return;
    g_autofree char *unbounded = g_strconcat("bits-per-pixel=128 ", more, NULL);
    g_autoptr(GBytes) finest = encode(device, picture, unbounded);
    assert_same_bytes(stream, finest);
}

static void test_fill(void) {
    static const char *const ways[] = {"", "effort=best", "tune=visual", "profile=rfc9828",
                                       "block-coder=classic"};
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    g_autoptr(GPtrArray) pictures = scenes("I422_10LE", 1280, 720, random);
    for (guint i = 0; i < case_count(400) / 5; i++)
        assert_fills(pictures->pdata[i % pictures->len], draw_centibits(random),
                     ways[g_rand_int_range(random, 0, G_N_ELEMENTS(ways))]);
}

static guint16 one_bit_noise(int component, int x, int y, gpointer random) {
    return (16 + g_rand_boolean(random)) * 257;
}

/* Its size changes fastest with the weakest bands' steps, just above the finest. */
static void test_fill_with_faint_noise(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) picture = picture_painted("RGB", 1280, 720, one_bit_noise, random);
    for (int centibits = 24; centibits < 40; centibits += 3)
        assert_fills(picture, centibits, "tune=visual");
}

/* Noise at a low rate takes many rounds. A GPU queues the late ones when it is polled or waited
 * for, and for the next frames at once. */
static void test_many_rounds(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Picture) picture = picture_new("GRAY8", 128, 96, CONTENT_NOISE, random);
    g_autoptr(GBytes) expected = encode(cpu, picture, IN_BYTES "=400");
    for (int polled = 0; polled < 2; polled++) {
        g_autoptr(htj2k_encoder) encoder = encoder_open(device, "GRAY8", 128, 96, IN_BYTES "=400");
        for (int i = 0; i < 2; i++) {
            guint8 output[400];
            htj2k_frame frame = frame_of(picture);
            frame.output = output;
            frame.output_capacity = sizeof output;
            htj2k_job *job = submit(encoder, &frame, 1);
            while (polled && !htj2k_job_poll(job))
                g_thread_yield();
            size_t size;
            g_assert_true(htj2k_job_result(job, 0, &size, NULL));
            htj2k_job_release(job);
            g_autoptr(GBytes) stream = g_bytes_new(output, size);
            assert_same_bytes(stream, expected);
        }
    }
}

/* The least budget that the options allow, from the message that refuses a smaller one. */
static int least_budget(htj2k_encoder *encoder, const char *options) {
    g_autofree char *text = g_strconcat(options, " " IN_BYTES "=1", NULL);
    htj2k_error error;
    g_assert_false(update(encoder, text, &error));
    ASSERT_CONTAINS(error.message, "bitrate=1 kbit/s at 125/1 pictures a second allows 1 bytes");
    return (int)g_ascii_strtoll(strrchr(error.message, ' '), NULL, 10);
}

/* Any format and options, down to a budget that has room for nothing but headers. */
static void test_random(void) {
    static const char *const controls[] = {"capped", "cbr", "quality"};
    for (guint32 seed = 0; seed < (on_emulator() ? case_count(120) / 4 : case_count(600)); seed++) {
        struct random_case drawn = random_case_new(seed, on_emulator() ? 60 : 200);
        const GstVideoInfo *info = &drawn.picture->info;
        g_autoptr(GRand) random = g_rand_new_with_seed(~seed);
        const char *control = controls[g_rand_int_range(random, 0, 3)];
        g_autofree char *base =
            g_strdup_printf("async-depth=1 %s mode=irreversible rate-control=%s effort=%s",
                            drawn.options, control, g_rand_boolean(random) ? "fast" : "best");
        g_autoptr(htj2k_encoder) encoder =
            encoder_open(cpu, info->finfo->name, info->width, info->height, base);
        const int budget = least_budget(encoder, base) +
                           (int)pow((double)info->size, g_rand_double_range(random, -0.1, 1));
        g_autofree char *options = g_strdup_printf("%s " IN_BYTES "=%d", base, budget);
        g_test_message("%s", options);

        g_autoptr(GBytes) stream = encode(device, drawn.picture, options);
        g_assert_cmpuint(g_bytes_get_size(stream), <=, budget);
        g_assert_true(g_bytes_get_size(stream) == (gsize)budget || !g_str_equal(control, "cbr"));
        g_autoptr(Image) decoded = openjpeg_decode(stream);
        g_assert_nonnull(decoded);
        g_assert_true(update(encoder, options, NULL));
        g_autoptr(GBytes) from_cpu = encode_frame(encoder, frame_of(drawn.picture));
        assert_same_bytes(stream, from_cpu);
        random_case_clear(&drawn);
    }
}

static void test_ceiling(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    for (gsize i = 0; i < 4; i++) {
        const gsize cut = i % 2;
        const char *base =
            i / 2 ? "quality=95 tune=visual block-coder=classic" : "quality=95 tune=visual";
        g_autoptr(GBytes) free = encode(device, picture, base);
        const gsize budget = g_bytes_get_size(free) - cut;
        g_autofree char *options = g_strdup_printf("%s " IN_BYTES "=%zu", base, budget);
        g_autoptr(GBytes) stream = encode(device, picture, options);
        g_assert_cmpuint(g_bytes_get_size(stream), <=, budget);
        g_assert_cmpuint(g_bytes_get_size(stream), >, budget * 9 / 10);
        g_assert_cmpint(g_bytes_equal(stream, free), ==, !cut);
    }
}

/* The sizes lie around the end of a COM segment, and far beyond any unpadded code-stream. */
static void test_padding(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(htj2k_encoder) encoder =
        encoder_open(device, "GRAY8", 46, 34, "tlm=true bits-per-pixel=128");
    g_autoptr(GBytes) plain = encode_frame(encoder, frame_of(picture));
    g_autoptr(Image) expected = openjpeg_decode(plain);
    static const int paddings[] = {7, 8, 32768, 32774, 32775, 100000};
    for (gsize i = 0; i < G_N_ELEMENTS(paddings); i++) {
        const gsize size = g_bytes_get_size(plain) + paddings[i];
        g_autofree char *options =
            g_strdup_printf("bits-per-pixel=0 rate-control=cbr " IN_BYTES "=%zu", size);
        g_assert_true(update(encoder, options, NULL));
        g_assert_cmpuint(htj2k_encoder_budget(encoder), ==, size);
        g_autoptr(GBytes) stream = encode_frame(encoder, frame_of(picture));
        g_assert_cmpuint(g_bytes_get_size(stream), ==, size);
        assert_exact(stream, expected);
        assert_decoders_agree(stream);
    }
}

static void test_budgets(void) {
    static const struct {
        const char *options;
        gsize budget;
    } cases[] = {
        {"", 0},
        {"bitrate=1000 frame-rate=60000/1001", 2085},
        {"bitrate=100000000 frame-rate=60", 208333333},
        {"bits-per-pixel=0.3", 375},
        {"bits-per-pixel=0.3 wrapper-bytes=8", 367},
        {"bits-per-pixel=2 bitrate=1000 frame-rate=25", 2500},
        {"bits-per-pixel=8 bitrate=1000 frame-rate=25", 5000},
    };
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "GRAY8", 100, 100, "mode=irreversible");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *options =
            g_strconcat("bitrate=0 bits-per-pixel=0 wrapper-bytes=0 ", cases[i].options, NULL);
        g_assert_true(update(encoder, options, NULL));
        g_assert_cmpuint(htj2k_encoder_budget(encoder), ==, cases[i].budget);
    }
    g_assert_true(update(encoder, "tune=visual mode=irreversible", NULL));
    static const char *const refusals[][2] = {
        {"bitrate=0 effort=best", "effort cannot change once an encoder is open"},
        {"bitrate=5000 frame-rate=0", "bitrate=5000 needs a frame rate"},
        {"bits-per-pixel=0.08", "bits-per-pixel=0.08 allows 100 bytes for each 100x100 picture"},
        {"bits-per-pixel=0 bitrate=9000000 frame-rate=1 rate-control=cbr",
         "1125000000 bytes a picture, past"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(refusals); i++) {
        htj2k_error error;
        g_assert_false(update(encoder, refusals[i][0], &error));
        ASSERT_CONTAINS(error.message, refusals[i][1]);
        g_assert_cmpuint(htj2k_encoder_budget(encoder), ==, 5000);
    }
}

#ifdef HAVE_CUDA
/* Each frame is another crop of another scene, at another rate. */
static void test_long_run(void) {
    enum { FRAMES = 10000, WIDTH = 3840, HEIGHT = 2160, MARGIN = 96, DECODED = 25 };
    if (cuda_is_emulated()) {
        g_test_skip("needs a GPU");
        return;
    }
    g_assert_true(cuda_start());
    g_autoptr(GRand) random = g_rand_new_with_seed(6);
    g_autoptr(GPtrArray) pictures = scenes("I422_10LE", WIDTH + MARGIN, HEIGHT + MARGIN, random);
    g_autofree htj2k_frame *frames = g_new(htj2k_frame, pictures->len);
    for (guint i = 0; i < pictures->len; i++)
        frames[i] = frame_on_device(pictures->pdata[i], 256, 0);
    g_autoptr(htj2k_encoder) fast =
        encoder_open(device, "I422_10LE", WIDTH, HEIGHT, "async-depth=1 mode=irreversible");
    g_autoptr(htj2k_encoder) best = encoder_open(device, "I422_10LE", WIDTH, HEIGHT,
                                                 "async-depth=1 mode=irreversible effort=best");
    void *output = htj2k_device_alloc_host(device, htj2k_encoder_max_size(fast), NULL);
    double least_fill = 1;
    for (int i = 0; i < FRAMES; i++) {
        htj2k_encoder *encoder = i % 2 ? best : fast;
        const int centibits = draw_centibits(random),
                  scene = g_rand_int_range(random, 0, (int)pictures->len);
        const gsize budget = (gsize)centibits * WIDTH * HEIGHT / 800;
        g_autofree char *rate = g_strdup_printf("bits-per-pixel=%de-2", centibits);
        g_assert_true(update(encoder, rate, NULL));
        htj2k_frame frame = frames[scene];
        frame.left = 2 * g_rand_int_range(random, 0, MARGIN / 2);
        frame.top = g_rand_int_range(random, 0, MARGIN);
        frame.output = output;
        frame.output_capacity = htj2k_encoder_max_size(encoder);
        const gsize size = run_frame(encoder, &frame);
        g_assert_cmpuint(size, <=, budget);
        if (scene > 0 && centibits <= 400) /* beyond these, the finest step may need less */
            least_fill = MIN(least_fill, (double)size / (double)budget);
        if (i % (FRAMES / DECODED - 1) == 0) {
            g_autoptr(GBytes) stream = g_bytes_new_static(output, size);
            g_autoptr(Image) decoded = openjpeg_decode(stream);
            g_assert_nonnull(decoded);
        }
    }
    g_test_message("the least fill was %.3f %%", 100 * least_fill);
    g_assert_cmpfloat(least_fill, >=, LEAST_FILL);
    htj2k_device_free_host(device, output);
    for (guint i = 0; i < pictures->len; i++)
        frame_on_device_free(&frames[i], 0);
}
#endif

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    cpu = device_open("backend=cpu");
    if (htj2k_device_backend(device) == HTJ2K_BACKEND_CPU) {
        g_test_add_func("/rate/cuts", test_cuts);
        g_test_add_func("/rate/deep-samples", test_deep_samples);
        g_test_add_func("/rate/fill", test_fill);
        g_test_add_func("/rate/fill-with-faint-noise", test_fill_with_faint_noise);
    }
    g_test_add_func("/rate/many-rounds", test_many_rounds);
    g_test_add_func("/rate/random", test_random);
    g_test_add_func("/rate/ceiling", test_ceiling);
    g_test_add_func("/rate/padding", test_padding);
    g_test_add_func("/rate/budgets", test_budgets);
#ifdef HAVE_CUDA
    if (htj2k_device_backend(device) == HTJ2K_BACKEND_CUDA)
        g_test_add_func("/rate/long-run", test_long_run);
#endif
    const int status = g_test_run();
    htj2k_device_close(cpu);
    htj2k_device_close(device);
    return status;
}
