/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bounds that quantiser.c and segment.h argue for, and the patterns that reach them. With
 * `-m slow`, all wavelet levels; else the first four. */
#include "htj2k_stages.h"
#include "tests/support/encode.h"
#include "tests/support/peers.h"

#include <math.h>

#define MOST_LEVELS 9

static htj2k_device *device;
static const char *coder;

/* ---- The filters' gains, from the standard's lifting steps in doubles ---- */

/* A signal whose samples are rows of `width` weights, one for each sample of the first input. */
struct signal {
    double *rows;
    int count, width, start;
};

static double *row_of(const struct signal *signal, int index) {
    const int mirrored = index < signal->count ? ABS(index) : 2 * signal->count - 2 - index;
    return signal->rows + (gsize)mirrored * signal->width;
}

static void lift_signal(const struct signal *signal, gboolean reversible) {
    static const double weights[2][4] = {
        {-1.586134342059924, -0.052980118572961, 0.882911075530934, 0.443506852043971},
        {-0.5, 0.25}};
    for (int step = 0; signal->count > 1 && step < (reversible ? 2 : 4); step++) {
        for (int i = (signal->start + step + 1) % 2; i < signal->count; i += 2) {
            double *row = row_of(signal, i);
            const double *before = row_of(signal, i - 1), *after = row_of(signal, i + 1);
            for (int x = 0; x < signal->width; x++)
                row[x] += weights[reversible][step] * (before[x] + after[x]);
        }
    }
}

/* The filter, low-pass or high-pass, that can make the most of samples from -1 to 1. */
struct filter {
    double gain;
    gint8 *signs;
};

static void consider(struct filter *best, const double *row, int width) {
    double gain = 0;
    for (int x = 0; x < width; x++)
        gain += fabs(row[x]);
    for (int x = 0; gain > best->gain && best->signs && x < width; x++)
        best->signs[x] = row[x] < 0 ? -1 : 1;
    best->gain = MAX(best->gain, gain);
}

/* Over every coefficient of one level, of `length` samples from position `start`. */
static void find_filters(struct filter best[2], gboolean reversible, int length, int start,
                         int level) {
    const double k = reversible ? 1 : 1.230174104914001;
    g_autofree double *rows = g_new0(double, (gsize)length *length);
    struct signal signal = {rows, length, length, start};
    for (int i = 0; i < length; i++)
        row_of(&signal, i)[i] = 1;
    for (int n = 1; n <= level; n++) {
        lift_signal(&signal, reversible);
        int lows = 0;
        for (int i = 0; i < signal.count; i++) {
            const int high = (signal.start + i) % 2;
            const double gain = high ? k : 1 / k;
            const double scale = signal.count == 1 ? 1 + high : gain;
            double *row = row_of(&signal, i);
            for (int x = 0; x < length; x++)
                row[x] *= scale;
            if (n == level)
                consider(&best[high], row, length);
            if (!high)
                memmove(row_of(&signal, lows++), row, length * sizeof *row);
        }
        signal.count = lows;
        signal.start = (signal.start + 1) / 2;
    }
}

static int levels_to_try(void) {
    return g_test_slow() ? MOST_LEVELS : 4;
}

/* Long enough to reach the gain to within a few percent. */
static int side_for(int level) {
    return (3 << level) + 1;
}

/* Edges fold a filter onto itself in ways that depend on the length and the start, so all short
 * ones are tried. */
static void test_gains(void) {
    static const double stated[2][3] = {{1.91, 2 * 1.91, 4 * 1.91}, {2.95, 4.92, 8.23}};
    for (int reversible = 0; reversible < 2; reversible++) {
        for (int level = 1; level <= levels_to_try(); level++) {
            struct filter best[2] = {{0, NULL}, {0, NULL}};
            for (int length = 1; length <= (g_test_slow() ? 100 : 40); length++) {
                for (int start = 0; start < MIN(1 << level, 64); start++)
                    find_filters(best, reversible, length, start, level);
            }
            find_filters(best, reversible, side_for(level), 0, level);
            for (int highs = 0; highs < 3; highs++) {
                const double gain = best[highs > 0].gain * best[highs > 1].gain;
                g_assert_cmpfloat(gain, <, stated[reversible][highs]);
                g_assert_cmpfloat(gain, >, 0.45 * stated[reversible][highs]);
            }
        }
    }
}

/* ---- Pictures that have a filter's signs at full swing ---- */

struct pattern {
    const struct filter *across, *down;
    int polarity;
};

/* Green is against red and blue, which drives both colour differences to their ends. */
static guint16 pattern_sample(int component, int x, int y, gpointer data) {
    const struct pattern *pattern = data;
    const int sign = pattern->across->signs[x] * pattern->down->signs[y] * pattern->polarity;
    return (sign > 0) != (component == 1) ? 0xFFFF : 0;
}

/* The largest quantised magnitude in one band of the first component, in steps of that band. */
static double peak_of(const Picture *picture, const char *text, guint level, guint orientation) {
    g_autoptr(htj2k_options) options = options_from(text);
    htj2k_error error;
    htj2k_stages *stages = htj2k_stages_open(device, picture->info.finfo->name, picture->info.width,
                                             picture->info.height, options, &error);
    ASSERT_OK(stages, error);
    const gsize index = orientation, count = htj2k_stages_band_count(stages);
    const htj2k_band_info band = *htj2k_stages_band_at(stages, index);
    g_assert_cmpuint(band.level, ==, level);
    g_autofree htj2k_array *bands = g_new0(htj2k_array, count);
    g_autofree gint32 *values = bands[index].data = g_new(gint32, (gsize)band.width * band.height);
    const htj2k_frame frame = frame_of(picture);
    htj2k_stage_data data = HTJ2K_STAGE_DATA_INIT;
    data.frame = &frame;
    data.bands = bands;
    data.band_count = count;
    ASSERT_OK(htj2k_stages_run(stages, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_QUANTISE, &data, &data,
                               &error),
              error);
    htj2k_stages_close(stages);
    gint32 peak = 0;
    for (gsize i = 0; i < (gsize)band.width * band.height; i++)
        peak = MAX(peak, ABS(values[i]));
    g_assert_cmpint(peak, <=, 1 << (band.bit_planes - 1));
    return peak * (double)band.step;
}

/* The block coder fails a frame that has a magnitude beyond its bit-planes. */
static void assert_survives(const Picture *picture, int levels, int quality, gboolean by_ffmpeg) {
    g_autofree char *options =
        g_strdup_printf("num-resolutions=%d quality=%d block-coder=%s", levels + 1, quality, coder);
    g_autoptr(GBytes) stream = encode(device, picture, options);
    g_autoptr(Image) source = image_of(picture);
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    if (quality == 0 || quality == 100)
        g_assert_cmpint(image_difference(decoded, source), <=, quality ? 6 : 0);
    if (by_ffmpeg && ffmpeg_program()) {
        g_autoptr(Image) other = ffmpeg_decode(ffmpeg_program(), stream, source);
        g_assert_nonnull(other);
        /* Rounding differs by a few; a block that FFmpeg dropped would differ by thousands. */
        g_assert_cmpint(image_difference(other, decoded), <=, quality ? 12 : 0);
    }
}

static void try_pattern(struct pattern *pattern, gboolean reversible, int level, int orientation) {
    static const char *const formats[] = {"GRAY16_LE", "GRAY8",    "RGB",
                                          "GBR_10LE",  "GBR_12LE", "ARGB64"};
    const int side = side_for(level);
    /* Over the levels and bands, every format meets qualities from all over the range. */
    static int turn;
    for (gsize f = 0; f < G_N_ELEMENTS(formats); f++) {
        if (f > 0 && (on_emulator() || level > 6) && f != 1 + turn % (G_N_ELEMENTS(formats) - 1))
            continue;
        g_test_message("%s, level %d, band %d", formats[f], level, orientation);
        g_autoptr(Picture) picture =
            picture_painted(formats[f], side, side, pattern_sample, pattern);
        assert_survives(picture, level, reversible ? 0 : 100, level == 2 && f % 5 == 0);
        if (!reversible)
            assert_survives(picture, level, 1 + (turn * 37 + (int)f * 17) % 99, FALSE);
        if (f > 0)
            continue;
        g_autofree char *options =
            g_strdup_printf("num-resolutions=%d quality=%d", level + 1, reversible ? 0 : 100);
        const double bound = pattern->across->gain * pattern->down->gain * 32768;
        g_assert_cmpfloat_with_epsilon(peak_of(picture, options, level, orientation), bound,
                                       0.001 * bound);
    }
    turn++;
}

static void test_patterns(void) {
    for (int reversible = 0; reversible < 2; reversible++) {
        for (int level = 1; level <= levels_to_try(); level++) {
            g_autofree gint8 *signs = g_new(gint8, (gsize)2 * side_for(level));
            struct filter best[2] = {{0, signs}, {0, signs + side_for(level)}};
            find_filters(best, reversible, side_for(level), 0, level);
            for (int band = 0; band < 4; band++)
                try_pattern(&(struct pattern){&best[band % 2], &best[band / 2], level % 2 ? -1 : 1},
                            reversible, level, band);
        }
    }
}

/* The stage API keeps every band in 32 bits. */
static GBytes *encode_wide(const Picture *picture, const char *text) {
    g_autoptr(htj2k_options) options = options_from(text);
    htj2k_error error;
    htj2k_stages *stages = htj2k_stages_open(device, picture->info.finfo->name, picture->info.width,
                                             picture->info.height, options, &error);
    ASSERT_OK(stages, error);
    htj2k_frame frame = frame_of(picture);
    frame.output_capacity = htj2k_stages_max_size(stages);
    frame.output = g_malloc(frame.output_capacity);
    htj2k_stage_data data = HTJ2K_STAGE_DATA_INIT;
    data.frame = &frame;
    ASSERT_OK(htj2k_stages_run(stages, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_PACKETIZE, &data,
                               &data, &error),
              error);
    htj2k_stages_close(stages);
    return g_bytes_new_take(frame.output, data.size);
}

static void assert_as_if_wide(const Picture *picture, const char *options) {
    g_test_message("%s with %s", picture->info.finfo->name, options);
    g_autoptr(GBytes) wide = encode_wide(picture, options),
                      stream = encode(device, picture, options);
    assert_same_bytes(stream, wide);
}

/* The finest bands take 16 bits only where they fit. At 16 bits a sample, that ends between the
 * qualities 99.7 and 100. */
static void test_narrow_bands(void) {
    static const char *const formats[] = {"GRAY8", "GBR_10LE", "GBR_12LE", "GRAY16_LE"};
    static const char *const lossy[] = {"quality=99.7",      "quality=99.8",
                                        "quality=99.9",      "quality=99.95",
                                        "quality=100",       "quality=100 effort=best",
                                        "bits-per-pixel=100"};
    const int side = side_for(2);
    g_autofree gint8 *signs = g_new(gint8, (gsize)2 * side);
    for (int reversible = 0; reversible < 2; reversible++) {
        struct filter best[2] = {{0, signs}, {0, signs + side}};
        find_filters(best, reversible, side, 0, 1);
        for (gsize i = 0; i < 3 * G_N_ELEMENTS(formats); i++) {
            const gsize band = 1 + i % 3;
            struct pattern pattern = {&best[band % 2], &best[band / 2], i % 2 ? -1 : 1};
            g_autoptr(Picture) picture =
                picture_painted(formats[i / 3], side, side, pattern_sample, &pattern);
            for (gsize n = 0; n < (reversible ? 1 : G_N_ELEMENTS(lossy)); n++)
                assert_as_if_wide(picture, reversible ? "" : lossy[n]);
        }
    }
}

/* With no wavelet, black is the largest magnitude that the depth allows. */
static void test_black_at_every_quality(void) {
    static const char *const formats[] = {"GRAY8", "Y444_10LE", "GBR_12LE", "GRAY16_LE"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize f = 0; f < G_N_ELEMENTS(formats); f++) {
        g_autoptr(Picture) picture = picture_new(formats[f], 4, 4, CONTENT_BLACK, random);
        for (int quality = 0; quality <= 100; quality++)
            assert_survives(picture, 0, quality, quality % 100 == 0);
    }
}

/* ---- Buffers ---- */

/* Every MagSgn bit is a one, so every other byte is stuffed. MagSgn has nine tenths of the bound.
 */
static void test_largest_segments(void) {
    g_autofree gint32 *samples = g_new(gint32, 4096);
    for (int i = 0; i < 4096; i++)
        samples[i] = -HTJ2K_MAX_BLOCK_MAGNITUDE;
    for (guint32 width = 4; width <= 1024; width *= 2) {
        htj2k_block block = HTJ2K_BLOCK_INIT;
        block.width = width;
        block.height = 4096 / width;
        block.samples = samples;
        block.segment.capacity = htj2k_block_max_size(block.width, block.height);
        block.segment.data = g_malloc(block.segment.capacity);
        htj2k_error error;
        ASSERT_OK(htj2k_code_blocks(device, NULL, &block, 1, &error), error);
        g_assert_cmpuint(block.segment.size, >, block.segment.capacity * 8 / 10);
        g_free(block.segment.data);
    }
}

/* Noise grows when it is coded. Tiny blocks and precincts add the most in headers. */
static void test_largest_streams(void) {
    static const char *const formats[] = {"GRAY8", "RGB", "ARGB64"};
    static const char *const options[] = {
        "", "quality=100 num-resolutions=10 tune=visual",
        "block-width=4 block-height=4 precincts=4x4 sop=true eph=true plt=true tlm=true",
        "block-coder=classic block-width=4 block-height=4"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (gsize i = 0; i < G_N_ELEMENTS(formats) * G_N_ELEMENTS(options) * 2; i++) {
        g_autoptr(Picture) picture =
            picture_new(formats[i % 3], 64, 48, i < 12 ? CONTENT_NOISE : CONTENT_EXTREMES, random);
        g_autoptr(Image) source = image_of(picture);
        g_autoptr(GBytes) stream = encode(device, picture, options[i / 3 % 4]);
        g_autoptr(Image) decoded = openjpeg_decode(stream);
        g_assert_cmpuint(g_bytes_get_size(stream), >, picture->info.size);
        g_assert_nonnull(decoded);
        g_assert_cmpint(image_difference(decoded, source), <=, i / 3 % 4 == 1 ? 6 : 0);
    }
}

/* They share their bit-planes, and the classic coder is slow to emulate. */
static void with_each_coder(gconstpointer test) {
    for (int classic = 0; classic <= !on_emulator(); classic++) {
        coder = classic ? "classic" : "ht";
        ((GTestFunc)test)();
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    if (g_str_equal(test_backend(), "cpu"))
        g_test_add_func("/bounds/gains", test_gains);
    g_test_add_data_func("/bounds/patterns", test_patterns, with_each_coder);
    g_test_add_func("/bounds/narrow-bands", test_narrow_bands);
    g_test_add_data_func("/bounds/black-at-every-quality", test_black_at_every_quality,
                         with_each_coder);
    g_test_add_func("/bounds/largest-segments", test_largest_segments);
    g_test_add_func("/bounds/largest-streams", test_largest_streams);
    const int status = g_test_run();
    htj2k_device_close(device);
    return status;
}
