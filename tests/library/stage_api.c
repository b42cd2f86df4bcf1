/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2k_stages.h: runs of stages on plain arrays, and blocks on their own. */
#include "common/encode/vlc_tables.h"
#include "htj2k_stages.h"
#include "tests/library/reference/reference.h"
#include "tests/support/encode.h"
#include "tests/support/peers.h"

#include <math.h>

static htj2k_device *device, *cpu;

/* Stages, and room for everything between them. Rows have gaps. */
typedef struct {
    htj2k_stages *stages;
    htj2k_frame frame;
    htj2k_array planes[4], *bands;
    htj2k_stage_data data;
    GPtrArray *memory;
} Table;

static void *room(Table *table, gsize size) {
    g_ptr_array_add(table->memory, memset(g_malloc(size), 0x5A, size));
    return table->memory->pdata[table->memory->len - 1];
}

static htj2k_array array_for(Table *table, gsize width, gsize height) {
    return (htj2k_array){room(table, (width + 3) * height * 4), (width + 3) * 4};
}

static Table *table_new(const Picture *picture, const char *text) {
    g_autoptr(htj2k_options) options = options_from(text);
    htj2k_error error;
    Table *table = g_new0(Table, 1);
    table->memory = g_ptr_array_new_with_free_func(g_free);
    htj2k_stages *stages = table->stages =
        htj2k_stages_open(device, picture->info.finfo->name, picture->info.width,
                          picture->info.height, options, &error);
    ASSERT_OK(stages, error);
    htj2k_stage_data data = HTJ2K_STAGE_DATA_INIT;
    table->frame = frame_of(picture);
    table->frame.output_capacity = htj2k_stages_max_size(stages);
    table->frame.output = room(table, table->frame.output_capacity);
    data.frame = &table->frame;
    data.planes = table->planes;
    for (const htj2k_plane_info *plane; (plane = htj2k_stages_plane_at(stages, data.plane_count));
         data.plane_count++)
        table->planes[data.plane_count] = array_for(table, plane->width, plane->height);
    data.bands = table->bands = room(table, htj2k_stages_band_count(stages) * sizeof *table->bands);
    for (const htj2k_band_info *band; (band = htj2k_stages_band_at(stages, data.band_count));
         data.band_count++)
        table->bands[data.band_count] = array_for(table, band->width, band->height);
    data.segments = room(table, htj2k_stages_block_count(stages) * sizeof *data.segments);
    for (const htj2k_block_info *block; (block = htj2k_stages_block_at(stages, data.segment_count));
         data.segment_count++)
        data.segments[data.segment_count] =
            (htj2k_segment){room(table, block->max_size), block->max_size, 0, 0, 0};
    table->data = data;
    return table;
}

static void table_free(Table *table) {
    htj2k_stages_close(table->stages);
    g_ptr_array_unref(table->memory);
    g_free(table);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

static void run(Table *table, htj2k_stage first, htj2k_stage last) {
    htj2k_error error;
    ASSERT_OK(htj2k_stages_run(table->stages, first, last, &table->data, &table->data, &error),
              error);
}

static void assert_refused(Table *table, htj2k_stage first, htj2k_stage last, htj2k_status status,
                           const char *text) {
    htj2k_error error;
    g_assert_false(
        htj2k_stages_run(table->stages, first, last, &table->data, &table->data, &error));
    ASSERT_CONTAINS(error.message, text);
    g_assert_cmpint(error.status, ==, status);
}

static void *cell(htj2k_array array, gsize x, gsize y) {
    return (char *)array.data + y * array.stride + 4 * x;
}

static double value_at(htj2k_array array, gsize x, gsize y, gboolean floats) {
    return floats ? (double)*(float *)cell(array, x, y) : *(gint32 *)cell(array, x, y);
}

/* Bit n of the seed cuts after stage n. Each run has stages of its own, so that nothing reaches the
 * next but through the arrays. */
static void test_any_cuts(void) {
    for (guint32 seed = 0; seed < case_count(96); seed++) {
        struct random_case drawn = random_case_new(seed, 50);
        g_autoptr(Table) table = table_new(drawn.picture, drawn.options);
        for (htj2k_stage first = 0, last = 0; last <= HTJ2K_STAGE_PACKETIZE; last++) {
            if (last < HTJ2K_STAGE_PACKETIZE && !(seed >> last & 1))
                continue;
            g_autoptr(Table) fresh = table_new(drawn.picture, drawn.options);
            htj2k_error error;
            ASSERT_OK(
                htj2k_stages_run(fresh->stages, first, last, &table->data, &table->data, &error),
                error);
            first = last + 1;
        }
        g_autoptr(GBytes) expected = encode(cpu, drawn.picture, drawn.options);
        g_assert_cmpmem(table->frame.output, table->data.size, g_bytes_get_data(expected, NULL),
                        g_bytes_get_size(expected));
        random_case_clear(&drawn);
    }
}

static void check_planes(const Table *table, const Image *image, gboolean coloured,
                         gboolean reversible) {
    for (int i = 0; i < 3 * 46 * 34; i++) {
        const int c = i / (46 * 34), x = i % 46, y = i / 46 % 34;
        g_assert_cmpfloat_with_epsilon(value_at(table->planes[c], x, y, coloured && !reversible),
                                       reference_input(image, coloured, reversible, c, x, y), 1e-3);
    }
}

static void check_bands(const Table *table, const Image *image, gboolean reversible) {
    for (int c = 0; c < 3; c++) {
        double samples[34][46];
        for (int i = 0; i < 46 * 34; i++)
            samples[i / 46][i % 46] = reference_input(image, TRUE, reversible, c, i % 46, i / 46);
        reference_wavelet(&samples[0][0], 0, 0, 46, 34, reversible);
        for (int i = 0; i < 46 * 34; i++) {
            const int x = i % 46, y = i / 46, index = 4 * c + x % 2 + y % 2 * 2;
            const htj2k_band_info *band = htj2k_stages_band_at(table->stages, index);
            g_assert_true((int)band->component == c && (int)band->orientation == index % 4 &&
                          band->level == 1 && band->width == 23 && band->height == 17);
            g_assert_cmpfloat_with_epsilon(value_at(table->bands[index], x / 2, y / 2, !reversible),
                                           samples[y][x], 1e-2);
        }
    }
}

/* The arrays hold what the header says, by the plain code in reference/. */
static void test_arrays(void) {
    g_autoptr(Picture) picture = small_picture("BGR", 0);
    g_autoptr(Image) image = image_of(picture);
    for (int reversible = 0; reversible < 2; reversible++) {
        g_autoptr(Table) table =
            table_new(picture, reversible ? "num-resolutions=2" : "num-resolutions=2 quality=99");
        run(table, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_DEINTERLEAVE);
        check_planes(table, image, FALSE, reversible);
        run(table, HTJ2K_STAGE_COLOUR, HTJ2K_STAGE_COLOUR);
        check_planes(table, image, TRUE, reversible);
        run(table, HTJ2K_STAGE_WAVELET, HTJ2K_STAGE_WAVELET);
        check_bands(table, image, reversible);
    }
}

static GByteArray *expected_segment(htj2k_array array, int x, int y, int width, int height) {
    static struct vlc_tables tables;
    vlc_tables_build(&tables);
    g_autofree gint32 *samples = g_new(gint32, (gsize)width * height);
    for (int i = 0; i < width * height; i++)
        samples[i] = *(gint32 *)cell(array, x + i % width, y + i / width);
    return reference_block(tables.quad, samples, width, height);
}

/* One band is quantised and coded, with no other given. */
static void test_one_band(void) {
    enum { BAND = 9 };
    g_autoptr(Picture) picture = small_picture("GRAY16_LE", 0);
    g_autoptr(Table) table = table_new(
        picture,
        "quality=90 num-resolutions=3 tile-width=21 block-width=4 block-height=8 precincts=8x16");
    const htj2k_band_info *band = htj2k_stages_band_at(table->stages, BAND);
    g_assert_true(band->tile == 1 && band->level == 2 && band->orientation == HTJ2K_LH);
    for (gsize i = 0; i < table->data.band_count; i++)
        table->bands[i].data = i == BAND ? table->bands[i].data : NULL;
    const htj2k_array array = table->bands[BAND];
    for (int i = 0; i < (int)(band->width * band->height); i++)
        *(float *)cell(array, i % band->width, i / band->width) =
            band->step * ((float)(i % 11) - 4.75F);
    run(table, HTJ2K_STAGE_QUANTISE, HTJ2K_STAGE_QUANTISE);
    for (int i = 0; i < (int)(band->width * band->height); i++)
        g_assert_cmpfloat(value_at(array, i % band->width, i / band->width, FALSE), ==,
                          trunc(i % 11 - 4.75));

    run(table, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_STAGE_BLOCK_CODE);
    guint covered = 0;
    for (gsize i = 0; i < table->data.segment_count; i++) {
        const htj2k_block_info *block = htj2k_stages_block_at(table->stages, i);
        const htj2k_segment *segment = &table->data.segments[i];
        g_autoptr(GByteArray) expected =
            block->band == BAND ? expected_segment(array, (int)block->x, (int)block->y,
                                                   (int)block->width, (int)block->height)
                                : g_byte_array_new();
        g_assert_cmpmem(segment->data, segment->size, expected->data, expected->len);
        covered += block->band == BAND ? block->width * block->height : 0;
    }
    g_assert_cmpuint(covered, ==, (gsize)band->width * band->height);
}

static void test_rate_from_coefficients(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    g_autoptr(Table) table = table_new(picture, "bits-per-pixel=2");
    run(table, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_WAVELET);
    run(table, HTJ2K_STAGE_QUANTISE, HTJ2K_STAGE_PACKETIZE);
    g_autoptr(GBytes) expected = encode(cpu, picture, "bits-per-pixel=2");
    g_assert_cmpmem(table->frame.output, table->data.size, g_bytes_get_data(expected, NULL),
                    g_bytes_get_size(expected));
    assert_refused(table, HTJ2K_STAGE_WAVELET, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_ERROR_INVALID,
                   "this run has quantise but not packetize");
}

/* The block coder's own status: the largest magnitude passes, and one more does not. */
static void check_too_many_bit_planes(const char *options) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(Table) table = table_new(picture, options);
    run(table, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_QUANTISE);
    gint32 *sample = cell(table->bands[2], 22, 16);
    *sample = -(1 << (htj2k_stages_band_at(table->stages, 2)->bit_planes - 1));
    run(table, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_STAGE_PACKETIZE);
    g_autoptr(GBytes) stream = g_bytes_new(table->frame.output, table->data.size);
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    --*sample;
    assert_refused(table, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_STAGE_PACKETIZE, HTJ2K_ERROR_RANGE,
                   "code-block 2 has a magnitude beyond");
    for (int i = 0; i < 23 * 17; i++)
        *(gint32 *)cell(table->bands[2], i % 23, i / 23) = 1 << 29;
    assert_refused(table, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_ERROR_RANGE,
                   "code-block 2");
    *sample = G_MININT32;
    assert_refused(table, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_ERROR_RANGE,
                   "band 2: it holds -2147483648");
}

static void test_too_many_bit_planes(void) {
    check_too_many_bit_planes("num-resolutions=2");
    check_too_many_bit_planes("num-resolutions=2 block-coder=classic");
}

static void test_refusals(void) {
    g_autoptr(Picture) picture = small_picture("RGB", 0);
    g_autoptr(Table) table = table_new(picture, "quality=99 num-resolutions=2");
    assert_refused(table, HTJ2K_STAGE_WAVELET, HTJ2K_STAGE_COLOUR, HTJ2K_ERROR_INVALID,
                   "no run of stages from 2 to 1");
    run(table, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_DEINTERLEAVE);
    *(gint32 *)cell(table->planes[1], 3, 3) = 255;
    assert_refused(table, HTJ2K_STAGE_COLOUR, HTJ2K_STAGE_COLOUR, HTJ2K_ERROR_RANGE,
                   "plane 1: it holds 255, but its integers must lie from -128 to 128");
    *(float *)cell(table->planes[0], 0, 0) = NAN;
    assert_refused(table, HTJ2K_STAGE_WAVELET, HTJ2K_STAGE_WAVELET, HTJ2K_ERROR_RANGE,
                   "plane 0: it holds nan");
    table->planes[2].stride = 46;
    assert_refused(table, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_COLOUR, HTJ2K_ERROR_INVALID,
                   "plane 2: its stride is 46 bytes");
    table->data.band_count--;
    assert_refused(table, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_WAVELET, HTJ2K_ERROR_INVALID,
                   "output is 12 bands, but 11 are given");

    htj2k_segment *segment = &table->data.segments[0];
    segment->capacity = 1;
    assert_refused(table, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_BLOCK_CODE, HTJ2K_ERROR_OUTPUT_SIZE,
                   "block 0: its segment has");
    g_assert_cmphex(segment->data[0], ==, 0x5A);
    segment->capacity = segment->size;
    run(table, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_BLOCK_CODE);
    table->frame.output_capacity = 10;
    assert_refused(table, HTJ2K_STAGE_PACKETIZE, HTJ2K_STAGE_PACKETIZE, HTJ2K_ERROR_OUTPUT_SIZE,
                   "has room for 10");
    g_assert_cmpuint(table->data.size, >, segment->size);
    memset(segment->data, 0xFF, 2);
    assert_refused(table, HTJ2K_STAGE_PACKETIZE, HTJ2K_STAGE_PACKETIZE, HTJ2K_ERROR_INVALID,
                   "like a marker at byte 0");
    segment->size = 2;
    assert_refused(table, HTJ2K_STAGE_PACKETIZE, HTJ2K_STAGE_PACKETIZE, HTJ2K_ERROR_INVALID,
                   "suffix of 4095");
    segment->size = 100000;
    assert_refused(table, HTJ2K_STAGE_PACKETIZE, HTJ2K_STAGE_PACKETIZE, HTJ2K_ERROR_INVALID,
                   "has 100000 bytes");
}

/* Every shape, and every depth up to the largest magnitude. */
static void test_lone_blocks(void) {
    enum { BLOCKS = 56 };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    htj2k_block blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        const int widest = 4 << i % 9, width = g_rand_int_range(random, 1, widest + 1),
                  height = g_rand_int_range(random, 1, 4096 / widest + 1), most = 1 << i / 2;
        gint32 *samples = g_new(gint32, (gsize)width * height);
        for (int n = 0; n < width * height; n++) {
            const int sparse = n % 5 ? 0 : -most;
            samples[n] = i % 2 ? g_rand_int_range(random, -most, most + 1) : sparse;
        }
        const gsize size = htj2k_block_max_size(width, height);
        blocks[i] = (htj2k_block){sizeof(htj2k_block),
                                  width,
                                  height,
                                  samples,
                                  0,
                                  {g_malloc(size), size, 0, 0, 0},
                                  HTJ2K_LL};
    }
    htj2k_error error;
    ASSERT_OK(htj2k_code_blocks(device, NULL, blocks, 1, &error) &&
                  htj2k_code_blocks(device, NULL, blocks + 1, BLOCKS - 1, &error),
              error);
    for (htj2k_block *block = blocks; block < blocks + BLOCKS; block++) {
        g_autoptr(GByteArray) expected =
            expected_segment((htj2k_array){(void *)block->samples, 4 * (gsize)block->width}, 0, 0,
                             (int)block->width, (int)block->height);
        g_assert_cmpmem(block->segment.data, block->segment.size, expected->data, expected->len);
        g_free((void *)block->samples);
        g_free(block->segment.data);
    }

    const gint32 too_large = HTJ2K_MAX_BLOCK_MAGNITUDE + 1;
    htj2k_block bad = {sizeof bad, 1, 1, &too_large, 0, {NULL, 0, 0, 0, 0}, HTJ2K_LL};
    g_assert_false(htj2k_code_blocks(device, NULL, &bad, 1, &error));
    ASSERT_CONTAINS(error.message, "block 0: it holds 134217729");
    bad.width = bad.height = 65;
    g_assert_false(htj2k_code_blocks(device, NULL, &bad, 1, &error));
    ASSERT_CONTAINS(error.message, "65x65 fits no code-block");
}

/* A length of 255 ends the header with eight ones, and each missing bit-plane moves them on by one.
 * A header that ends in 0xFF must get a byte more (B.10.1). */
static void test_header_ends_with_ones(void) {
    g_autoptr(Picture) picture = small_picture("GRAY16_LE", 0);
    g_autoptr(Table) table = table_new(picture, "block-coder=classic num-resolutions=1 eph=true");
    htj2k_segment *segment = table->data.segments;
    segment->size = 255;
    segment->passes = 1;
    int stuffed = 0;
    for (segment->bit_planes = 1; segment->bit_planes <= 8; segment->bit_planes++) {
        run(table, HTJ2K_STAGE_PACKETIZE, HTJ2K_STAGE_PACKETIZE);
        const guint8 *eph = (guint8 *)table->frame.output + table->data.size - 2 - 255 - 2;
        g_assert_cmphex(read_16(eph), ==, 0xFF92);
        g_assert_cmphex(eph[-1], !=, 0xFF);
        stuffed += read_16(eph - 2) == 0xFF00;
    }
    g_assert_cmpint(stuffed, ==, 1);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    cpu = device_open("backend=cpu");
    g_test_add_func("/stage-api/any-cuts", test_any_cuts);
    g_test_add_func("/stage-api/arrays", test_arrays);
    g_test_add_func("/stage-api/one-band", test_one_band);
    g_test_add_func("/stage-api/rate-from-coefficients", test_rate_from_coefficients);
    g_test_add_func("/stage-api/too-many-bit-planes", test_too_many_bit_planes);
    g_test_add_func("/stage-api/refusals", test_refusals);
    g_test_add_func("/stage-api/header-ends-with-ones", test_header_ends_with_ones);
    g_test_add_func("/stage-api/lone-blocks", test_lone_blocks);
    const int status = g_test_run();
    htj2k_device_close(cpu);
    htj2k_device_close(device);
    return status;
}
