/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each of the CPU's optimised stages, for each instruction set, against reference/. The kernels are
 * held to the CPU's bytes by cuda_bytes.c. */
#include "common/encode/cpu/cpu_backend.h"
#include "common/encode/cpu/quantise.h"
#include "common/encode/math/codeword.h"
#include "common/encode/math/layout.h"
#include "common/encode/math/survey.h"
#include "common/encode/params.h"
#include "common/encode/plan.h"
#include "common/encode/resolve.h"
#include "common/encode/run_plan.h"
#include "tests/library/reference/reference.h"
#include "tests/support/encode.h"

struct bench {
    struct settings settings;
    struct plan plan;
    struct work work;
    struct strips strips;
    GPtrArray *memory;
};

static void *junk(void *memory, size_t size, htj2k_error *error) {
    g_ptr_array_add(memory, memset(g_malloc(size), 0x5A, size));
    return ((GPtrArray *)memory)->pdata[((GPtrArray *)memory)->len - 1];
}

static void bench_open(struct bench *bench, const struct random_case *drawn, bool wide) {
    const GstVideoInfo *info = &drawn->picture->info;
    g_autoptr(htj2k_options) options = options_from(drawn->options);
    htj2k_error error;
    bench->memory = g_ptr_array_new_with_free_func(g_free);
    ASSERT_OK(settings_resolve(&bench->settings, options, info->finfo->name, info->width,
                               info->height, &error),
              error);
    bench->settings.keeps_bands = wide;
    ASSERT_OK(plan_build(&bench->plan, &bench->settings, &error) &&
                  strips_build(&bench->strips, &bench->plan, &error) &&
                  plan_allocate_work(&bench->plan, 1, &bench->work, junk, bench->memory, &error) &&
                  params_build(bench->work.params, &bench->settings, &bench->plan, &error),
              error);

    struct frame_params *params = bench->work.params;
    for (guint p = 0; p < info->finfo->n_planes; p++)
        params->planes[p] = (struct plane){drawn->picture->data[p], info->stride[p], info->height};
}

static void bench_close(struct bench *bench) {
    strips_free(&bench->strips);
    plan_free(&bench->plan);
    g_ptr_array_unref(bench->memory);
}

static void run_wavelet(const struct bench *bench, const struct cpu_isa *isa) {
    for (uint32_t level = 0; level < plan_transform_levels(&bench->plan); level++) {
        enum strip_task task = level ? STRIP_FROM_COEFS : STRIP_FROM_PIXELS;
        if (!bench->plan.levels)
            task = STRIP_UNPACK_AND_COLOUR;
        for (uint32_t i = 0; i < bench->strips.counts[level]; i++)
            isa->transform_strip(&bench->plan, &bench->work, task,
                                 &bench->strips.of_level[level][i], NULL);
    }
}

static double value_of(const struct bench *bench, uint32_t index) {
    const coef value = bench->work.coefs[index];
    return bench->plan.reversible ? (double)value : coef_to_float(value);
}

/* The reference starts from the picture at the first level, and from the stage's own LL after. */
static void check_transform(const struct bench *bench, const Image *image,
                            const struct transform *t, uint32_t level) {
    const gboolean reversible = bench->plan.reversible;
    const int width = t->x1 - t->x0, count = width * (t->y1 - t->y0),
              halve = bench->plan.levels > 0;
    g_autofree double *samples = g_new(double, count);
    for (int i = 0; i < count; i++) {
        const int x = t->x0 + i % width, y = t->y0 + i / width;
        samples[i] = level ? value_of(bench, area_index(t->source, x, y))
                           : reference_input(image, bench->plan.colour_transform, reversible,
                                             (int)t->component, x, y);
    }
    if (halve)
        reference_wavelet(samples, t->x0, t->y0, t->x1, t->y1, reversible);
    const double tolerance = reversible ? 0 : 1e-5 * (1 << image->at[t->component].depth);
    for (int i = 0; i < count; i++) {
        const int x = t->x0 + i % width, y = t->y0 + i / width,
                  band = halve ? x % 2 + y % 2 * 2 : 0;
        const double actual =
            value_of(bench, area_index(band_area(t, band), x >> halve, y >> halve));
        g_assert_cmpfloat(fabs(actual - samples[i]), <=, tolerance);
    }
}

static void check_wavelet(const struct bench *bench, const struct cpu_isa *isa,
                          const Image *image) {
    for (uint32_t level = 0; level < plan_transform_levels(&bench->plan); level++) {
        for (uint32_t i = bench->plan.level_transforms[level];
             i < bench->plan.level_transforms[level + 1]; i++)
            check_transform(bench, image, &bench->plan.transforms[i], level);
    }
}

static void check_block(const struct bench *bench, uint32_t index) {
    const struct block *block = &bench->plan.blocks[index];
    const struct frame_params *params = bench->work.params;
    const int count = block->width * block->height;
    g_autofree gint32 *samples = g_new(gint32, count);
    for (int i = 0; i < count; i++) {
        const double value =
            value_of(bench, block->samples + i / block->width * block->pitch + i % block->width);
        samples[i] = bench->plan.reversible
                         ? (gint32)value
                         : (gint32)((float)value * params->steps[block->step].reciprocal);
        g_assert_cmpint(ABS(samples[i]), <, 1 << MAX(params->steps[block->step].bit_planes - 1, 0));
    }
    g_autoptr(GByteArray) expected =
        reference_block(bench->plan.vlc->quad, samples, block->width, block->height);

    const struct coded_block coded = bench->work.blocks[index];
    const guint8 *slot = slot_at(&bench->work, block->slot);
    g_assert_cmpuint(coded.head + coded.tail, ==, expected->len);
    g_assert_cmpuint(
        expected->len, <=,
        max_segment_size(block->width, block->height, params->steps[block->step].bit_planes));
    if (expected->len) {
        g_assert_cmpmem(slot + head_offset(block), coded.head, expected->data, coded.head);
        g_assert_cmpmem(slot + block->slot_size - coded.tail, coded.tail,
                        expected->data + coded.head, coded.tail);
    }
}

static void check_blocks(const struct bench *bench, const struct cpu_isa *isa, const Image *image) {
    for (uint32_t i = 0; i < bench->plan.block_count; i++) {
        isa->code_block(&bench->plan, &bench->work,
                        bench->plan.reversible ? QUANTISE_INTEGERS : QUANTISE_PLAIN, i,
                        stored_block(&bench->plan, &bench->work, i));
        check_block(bench, i);
    }
}

typedef void check_fn(const struct bench *bench, const struct cpu_isa *isa, const Image *image);

static void check_case(struct random_case drawn, check_fn *check) {
    g_autoptr(Image) image = image_of(drawn.picture);
    for (gsize i = 0; cpu_isa_at(i); i++) {
        struct bench bench;
        bench_open(&bench, &drawn, true);
        run_wavelet(&bench, cpu_isa_at(i));
        check(&bench, cpu_isa_at(i), image);
        bench_close(&bench);
    }
    random_case_clear(&drawn);
}

static void check_cases(check_fn *check) {
    for (guint32 seed = 0; seed < case_count(200); seed++) {
        struct random_case drawn = random_case_new(seed, 100);
        if (drawn.classic) /* the last of its options; the reference is of the HT coder */
            *strrchr(drawn.options, ' ') = '\0';
        check_case(drawn, check);
    }

    /* More than one strip each way, and the widest block. */
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    for (int lossy = 0; lossy < 2; lossy++) {
        Picture *picture = picture_new("GRAY16_LE", 2 * CPU_STRIP_WIDTH + 201, CPU_STRIP_HEIGHT + 3,
                                       CONTENT_EXTREMES, random);
        check_case(
            (struct random_case){.picture = picture,
                                 .options = g_strdup_printf(
                                     "quality=%d block-width=1024 block-height=4", 100 * lossy)},
            check);
    }
}

static void test_wavelet(void) {
    check_cases(check_wavelet);
}

static void test_block_coder(void) {
    check_cases(check_blocks);
}

static coef largest_in_quad(const struct work *work, const struct block *block, bool narrow,
                            uint32_t left, uint32_t top) {
    float largest = 0;
    for (uint32_t y = top; y < MIN(top + 2, block->height); y++) {
        for (uint32_t x = left; x < MIN(left + 2, block->width); x++)
            largest = fmaxf(largest, fabsf(coef_to_float(float_at(
                                         work, narrow, block->samples + y * block->pitch + x))));
    }
    return coef_from_float(largest);
}

/* The reference takes one quad at a time. */
static void check_survey(const struct bench *bench, const struct cpu_isa *isa) {
    const struct plan *plan = &bench->plan;
    const struct work *work = &bench->work;
    uint32_t quads[SURVEY_BINS] = {0};
    for (uint32_t i = 0; i < plan->block_count; i++) {
        const struct block *block = &plan->blocks[i];
        const bool narrow = is_narrow(plan, work->params, block->step);
        for (uint32_t y = first_surveyed_row(i); y < block->height; y += 2 * SURVEY_STRIDE) {
            for (uint32_t x = 0; x < block->width; x += 2) {
                const int32_t bin = survey_bin(largest_in_quad(work, block, narrow, x, y),
                                               survey_factor(work->params->rules[block->step]));
                quads[MAX(bin, 0)] += bin >= 0;
            }
        }
    }
    *work->survey = (struct survey){0};
    isa->survey_blocks(plan, work, 0, plan->block_count);
    g_assert_cmpmem(work->survey->quads, sizeof quads, quads, sizeof quads);
}

/* Gives all the blocks' bytes. With `fractions`, the picture has been made ready for trimming. */
static GByteArray *bytes_of_blocks(const struct random_case *drawn, const struct cpu_isa *isa,
                                   bool wide, bool fractions, float trim) {
    struct bench bench;
    bench_open(&bench, drawn, wide);
    const struct plan *plan = &bench.plan;
    const struct work *work = &bench.work;
    run_wavelet(&bench, isa);
    enum quantise_mode mode = plan->reversible ? QUANTISE_INTEGERS : QUANTISE_PLAIN;
    if (fractions) {
        for (uint32_t i = 0; wide && work->params->finest.fixed_point && i < plan->block_count; i++)
            quantise_block(plan, work, i);
        check_survey(&bench, isa);
        work->params->round.trim = trim;
        mode = quantise_mode_of_floats(plan, true);
    }
    GByteArray *bytes = g_byte_array_new();
    for (uint32_t i = 0; i < plan->block_count; i++) {
        const struct block *block = &plan->blocks[i];
        isa->code_block(plan, work, mode, i, stored_block(plan, work, i));
        const struct coded_block coded = work->blocks[i];
        const guint8 *slot = slot_at(work, block->slot);
        g_byte_array_append(bytes, slot + head_offset(block), coded.head);
        g_byte_array_append(bytes, slot + block->slot_size - coded.tail, coded.tail);
    }
    bench_close(&bench);
    return bytes;
}

/* With narrow bands, trimming and choosing, each instruction set gives what the best gives with
 * wide bands. That one is held to the release's bytes. */
static void test_narrow_bands(void) {
    static const struct {
        const char *options;
        bool fractions;
    } ways[] = {{"quality=0", false},
                {"quality=85", false},
                {"quality=80 effort=best", true},
                {"bits-per-pixel=60", true}};
    static const char *const formats[] = {"v210", "RGB", "GBR_12LE", "I420", "GRAY16_LE"};
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (guint32 i = 0; i < case_count(60); i++) {
        const int width = g_rand_int_range(random, 24, 300),
                  height = g_rand_int_range(random, 24, 70);
        struct random_case drawn = {
            .picture = picture_new(formats[i % G_N_ELEMENTS(formats)], width, height,
                                   i % 3 ? CONTENT_SMOOTH : CONTENT_NOISE, random),
            .options = g_strdup(ways[i % G_N_ELEMENTS(ways)].options)};
        const bool fractions = ways[i % G_N_ELEMENTS(ways)].fractions;
        const float trim = (float)g_rand_double_range(random, 0, 2);
        g_autoptr(GByteArray) wide = bytes_of_blocks(&drawn, cpu_isa_at(0), true, fractions, trim);
        g_assert_cmpuint(wide->len, >, 0);
        for (gsize n = 0; cpu_isa_at(n); n++) {
            g_autoptr(GByteArray) narrow =
                bytes_of_blocks(&drawn, cpu_isa_at(n), false, fractions, trim);
            g_assert_cmpmem(narrow->data, narrow->len, wide->data, wide->len);
        }
        random_case_clear(&drawn);
    }
}

/* No picture is known to do this, so the MQ coder is fed directly: 100 bytes in each of four
 * passes. */
static void test_codeword_outgrows_room(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int lossy = 0; lossy < 2; lossy++) {
        struct random_case drawn = {
            .picture = picture_new("GRAY8", 12, 12, CONTENT_BLACK, random),
            .options =
                g_strdup_printf("block-coder=classic num-resolutions=1 quality=%d", 100 * lossy)};
        struct bench bench;
        bench_open(&bench, &drawn, true);
        struct outcome outcome = {0};
        bench.work.params->outcome = &outcome;
        const uint32_t *states = bench.plan.classic_tables->states;
        uint32_t contexts[CONTEXTS] = {[CONTEXT_UNIFORM] = first_state(states, CONTEXT_UNIFORM)};
        struct mq mq = open_codeword(&bench.work, bench.plan.blocks);
        for (uint32_t pass = 0; pass < 4; pass++) {
            for (int i = 0; i < 200; i++)
                mq_code_four(&mq, states, contexts, 1,
                             symbol_of(CONTEXT_UNIFORM, 0) * 0x01010101U |
                                 (g_rand_int(random) & 0x01010101U));
            pass_of(&bench.work, bench.plan.blocks, pass)->mark = mq_mark_now(&mq);
        }
        close_codeword(&bench.plan, &bench.work, 0, &mq, 2);
        g_assert_cmpuint(bench.work.blocks->passes, ==, 2);
        g_assert_cmpint(bench.work.blocks->head, <=, mq.room);
        g_assert_cmpuint(outcome.full_block, ==, !lossy);
        bench_close(&bench);
        random_case_clear(&drawn);
    }
}

/* MEL's last bits and VLC's may share a byte, but not if that makes 0xFF. */
static void test_shared_byte(void) {
    const struct bit_writer mel = {NULL, 0xF, 4};
    const struct coded_block coded = {.tail = 3, .tail_bits = 4};
    uint8_t seven = 0x07, fifteen = 0x0F;
    g_assert_true(share_last_byte(&mel, coded, &seven));
    g_assert_cmphex(seven, ==, 0xF7);
    g_assert_false(share_last_byte(&mel, coded, &fifteen));
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/stages/unpack-colour-wavelet", test_wavelet);
    g_test_add_func("/stages/quantise-block-coder", test_block_coder);
    g_test_add_func("/stages/narrow-bands", test_narrow_bands);
    g_test_add_func("/stages/codeword-outgrows-room", test_codeword_outgrows_room);
    g_test_add_func("/stages/shared-byte", test_shared_byte);
    return g_test_run();
}
