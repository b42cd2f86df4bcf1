/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/encode/launches.h"

#include "common/encode/math/rounds.h"
#include "common/encode/plan.h"
#include "common/encode/run_plan.h"

#include <assert.h>

const char *kernel_name(enum kernel kernel) {
#define KERNEL_NAME(name) #name,
    static const char *const names[] = {KERNELS(KERNEL_NAME)};
    return names[kernel];
}

void launcher_init(struct launcher *launcher, const struct plan *plan, struct grid_limits limits,
                   bool alone) {
    assert(limits.columns && limits.rows && limits.total);
    *launcher = (struct launcher){.plan = plan,
                                  .limits = limits,
                                  .strips_wanted = alone ? STRIPS_WANTED_ALONE : STRIPS_WANTED};
    for (uint32_t i = 0; i < plan->block_count; i++)
        launcher->traces_size = max_u32(launcher->traces_size, traces_size(&plan->blocks[i]));
    for (uint32_t level_index = 0; level_index < plan_transform_levels(plan); level_index++) {
        for (uint32_t i = 0; i < STRIP_HEIGHTS; i++)
            launcher->strip_counts[level_index][i] =
                plan_strips(plan, level_index, STRIP_WIDTH, MAX_STRIP_HEIGHT >> i, NULL);
    }
}

static size_t divide_up(size_t value, size_t unit) {
    return (value + unit - 1) / unit;
}

/* The waves are as few as the limits allow, and about equally large. */
uint32_t wave_frames(const struct launcher *launcher, size_t count) {
    assert(count > 0);
    const uint32_t by_size = max_u32(WAVE_COEFS / launcher->plan->coef_count, 1);
    const uint32_t most = min_u32(min_u32(by_size, MAX_WAVE_FRAMES),
                                  min_u32(launcher->limits.rows, launcher->limits.total));
    return (uint32_t)divide_up(count, divide_up(count, most));
}

struct wave {
    const struct launcher *launcher;
    const struct run *run;
    struct run_plan run_plan;
    size_t index, first_frame;
    uint32_t frames;
    launch_fn *visit;
    void *context;
};

static bool emit(const struct wave *wave, struct launch launch) {
    const struct grid_limits limits = wave->launcher->limits;
    assert(launch.shared_per_warp <= MAX_SHARED_PER_CTA);
    launch.wave = wave->index;
    launch.first_frame = wave->first_frame;
    launch.frames = wave->frames;
    launch.warps_per_cta =
        min_u32(launch.warps_per_cta, MAX_SHARED_PER_CTA / max_u32(launch.shared_per_warp, 1));
    const uint32_t ctas = (uint32_t)divide_up(launch.warps, launch.warps_per_cta);
    for (; launch.first_cta < ctas; launch.first_cta += launch.ctas) {
        launch.ctas =
            min_u32(ctas - launch.first_cta, min_u32(limits.columns, limits.total / wave->frames));
        if (!wave->visit(wave->context, &launch))
            return false;
    }
    return true;
}

static struct launch simple(enum kernel kernel, htj2k_stage stage, uint32_t warps,
                            size_t shared_per_warp) {
    return (struct launch){.kernel = kernel,
                           .first_stage = stage,
                           .last_stage = stage,
                           .warps = warps,
                           .shared_per_warp = (uint32_t)shared_per_warp,
                           .warps_per_cta = WARPS_PER_CTA};
}

static uint32_t warps_for(uint32_t threads) {
    return (uint32_t)divide_up(threads, WARP_SIZE);
}

static struct launch on_strips(const struct wave *wave, enum kernel kernel, htj2k_stage stage,
                               uint32_t level_index) {
    const uint32_t *counts = wave->launcher->strip_counts[level_index];
    const bool three_at_once = kernel == KERNEL_first_level_rct || kernel == KERNEL_first_level_ict;
    const uint32_t wanted = wave->launcher->strips_wanted * (three_at_once ? 3 : 1);
    /* Only the wavelet gains from tall strips. */
    uint32_t index = stage == HTJ2K_STAGE_WAVELET ? 0 : STRIP_HEIGHTS - 1;
    while (index + 1 < STRIP_HEIGHTS && (uint64_t)counts[index] * wave->frames < wanted)
        index++;
    struct launch launch = simple(kernel, stage, counts[index], 0);
    launch.level_index = level_index;
    launch.height_index = index;
    return launch;
}

static struct launch planes_launch(const struct wave *wave) {
    if (!wave->run_plan.unpack)
        return on_strips(wave, KERNEL_colour_planes, HTJ2K_STAGE_COLOUR, 0);
    struct launch launch =
        on_strips(wave, wave->run_plan.colour ? KERNEL_unpack_and_colour : KERNEL_unpack_planes,
                  HTJ2K_STAGE_DEINTERLEAVE, 0);
    launch.last_stage += wave->run_plan.colour;
    return launch;
}

static enum kernel wavelet_kernel(const struct plan *plan, bool from_pixels) {
    if (!from_pixels)
        return plan->reversible ? KERNEL_later_level_53 : KERNEL_later_level_97;
    if (plan->colour_transform)
        return plan->reversible ? KERNEL_first_level_rct : KERNEL_first_level_ict;
    return plan->reversible ? KERNEL_first_level_53 : KERNEL_first_level_97;
}

/* Gives the bytes under a strip and its halo in the widest plane. It adds a CHUNK for a start in
 * mid-chunk, and two bytes for a start in mid-byte and a big-endian read of the last sample. */
static uint32_t span_bytes(const struct plan *plan, bool from_pixels) {
    const uint32_t columns = WARP_SIZE * LANE_COLUMNS;
    uint32_t bytes = 0;
    if (from_pixels) {
        for (uint32_t c = 0; c < plan->components; c++)
            bytes = max_u32(bytes, column_end(plan->packing, plan->component[c], columns));
    } else {
        bytes = columns * sizeof(coef);
    }
    return round_up(bytes + CHUNK + 2, CHUNK);
}

static struct launch wavelet_launch(const struct wave *wave, uint32_t level_index) {
    const struct plan *plan = wave->launcher->plan;
    const bool from_pixels = level_index == 0 && wave->run_plan.from_pixels;
    const bool three_planes = from_pixels && plan->colour_transform &&
                              plan->component[0].plane != plan->component[1].plane;
    struct launch launch =
        on_strips(wave, wavelet_kernel(plan, from_pixels), HTJ2K_STAGE_WAVELET, level_index);
    launch.first_stage = from_pixels ? HTJ2K_STAGE_DEINTERLEAVE : HTJ2K_STAGE_WAVELET;
    launch.span_bytes = span_bytes(plan, from_pixels);
    launch.shared_per_warp = 2 * PIPELINE_STAGES * (three_planes ? 3 : 1) * launch.span_bytes;
    return launch;
}

static struct launch coder_launch(const struct launcher *launcher, enum quantise_mode mode) {
    static const enum kernel kernels[] = {[QUANTISE_INTEGERS] = KERNEL_code_integers,
                                          [QUANTISE_PLAIN] = KERNEL_code_floats,
                                          [QUANTISE_TRIMMED] = KERNEL_code_fitted,
                                          [QUANTISE_CHOSEN] = KERNEL_code_fitted};
    /* The first round of effort=fast has no price. */
    const size_t tables = mode == QUANTISE_CHOSEN ? 2 : 1;
    struct launch launch =
        simple(kernels[mode], HTJ2K_STAGE_BLOCK_CODE, launcher->plan->block_count,
               sizeof(struct cleanup_shared) + tables * launcher->traces_size);
    /* Most blocks of a later round are not due, and must not keep their room for one that is. */
    if (mode == QUANTISE_CHOSEN)
        launch.warps_per_cta = 1;
    launch.first_stage = mode == QUANTISE_INTEGERS ? HTJ2K_STAGE_BLOCK_CODE : HTJ2K_STAGE_QUANTISE;
    return launch;
}

static bool emit_headers(const struct wave *wave) {
    const struct plan *plan = wave->launcher->plan;
    const htj2k_stage stage = HTJ2K_STAGE_PACKETIZE;
    return emit(wave, simple(KERNEL_block_headers, stage, warps_for(plan->block_count), 0)) &&
           emit(wave, simple(KERNEL_packet_headers, stage, plan->packet_count,
                             sizeof(uint32_t[HEADER_WORDS]))) &&
           emit(wave, simple(KERNEL_sum_packets, stage, 1, 0));
}

/* finish_blocks also builds the tag trees, so packetizing needs it too. */
static bool emit_ht_round(const struct wave *wave, enum quantise_mode mode) {
    const struct plan *plan = wave->launcher->plan;
    const struct run_plan *run_plan = &wave->run_plan;
    if (run_plan->blocks && !emit(wave, coder_launch(wave->launcher, mode)))
        return false;
    const htj2k_stage stage = run_plan->blocks ? HTJ2K_STAGE_BLOCK_CODE : HTJ2K_STAGE_PACKETIZE;
    if (!emit(wave, simple(KERNEL_finish_blocks, stage, warps_for(plan->block_count),
                           sizeof(struct mel_tables))))
        return false;
    return !run_plan->packets || emit_headers(wave);
}

/* Whatever the effort, a later round may choose at a price. */
static bool emit_later_ht_round(const struct wave *wave) {
    return emit_ht_round(wave, QUANTISE_CHOSEN);
}

static struct launch modeller_launch(const struct wave *wave) {
    struct launch launch =
        simple(KERNEL_model_integers, HTJ2K_STAGE_BLOCK_CODE, wave->launcher->plan->block_count,
               sizeof(struct modeller_shared));
    if (wave->run_plan.quantise_mode != QUANTISE_INTEGERS) {
        launch.kernel = wave->run_plan.cut ? KERNEL_model_capped : KERNEL_model_floats;
        launch.first_stage = HTJ2K_STAGE_QUANTISE;
    }
    return launch;
}

static bool emit_classic_coding(const struct wave *wave) {
    const uint32_t warps = warps_for(wave->launcher->plan->block_count);
    const htj2k_stage stage = HTJ2K_STAGE_BLOCK_CODE;
    struct launch modeller = modeller_launch(wave);
    for (; modeller.sweep < SYMBOL_SWEEPS; modeller.sweep++) {
        if (!emit(wave, modeller) ||
            !emit(wave, simple(KERNEL_code_symbols, stage, warps, sizeof(struct mq_shared))))
            return false;
    }
    return !wave->run_plan.cut || emit(wave, simple(KERNEL_review_blocks, stage, 1, 0));
}

static bool emit_classic_round(const struct wave *wave) {
    const uint32_t warps = warps_for(wave->launcher->plan->block_count);
    const htj2k_stage stage = HTJ2K_STAGE_PACKETIZE;
    if (wave->run_plan.cut && !(emit(wave, simple(KERNEL_cut_blocks, stage, warps, 0)) &&
                                emit(wave, simple(KERNEL_admit_passes, stage, 1, 0))))
        return false;
    return emit(wave, simple(KERNEL_enter_blocks, stage, warps, 0)) && emit_headers(wave);
}

/* A frame with a budget gets the `most` repeats that it could need. The kernels of those that it
 * does not need return at once. */
static bool repeat(const struct wave *wave, bool (*emit_once)(const struct wave *), int most) {
    for (int i = 0; i < (wave->run_plan.search ? most : 1); i++) {
        if (!emit_once(wave))
            return false;
    }
    return true;
}

static bool emit_beginning(const struct wave *wave) {
    const uint32_t words = max_u32(max_u32(SURVEY_BINS, wave->launcher->plan->node_count),
                                   sizeof(struct frame_params) / sizeof(uint32_t));
    return emit(wave, simple(KERNEL_begin_frame, wave->run->first, warps_for(words), 0));
}

static bool emit_transforms(const struct wave *wave) {
    const struct run_plan *run_plan = &wave->run_plan;
    if ((run_plan->unpack || run_plan->colour) && !emit(wave, planes_launch(wave)))
        return false;
    for (uint32_t level_index = 0; level_index < run_plan->levels; level_index++) {
        if (!emit(wave, wavelet_launch(wave, level_index)))
            return false;
    }
    return true;
}

static bool emit_quantising(const struct wave *wave) {
    const uint32_t blocks = wave->launcher->plan->block_count;
    const htj2k_stage stage = HTJ2K_STAGE_QUANTISE;
    if (wave->run_plan.quantise && !emit(wave, simple(KERNEL_quantise_blocks, stage, blocks, 0)))
        return false;
    if (!wave->run_plan.search)
        return true;
    const uint32_t warps = (uint32_t)divide_up(blocks, SURVEY_BLOCKS);
    const uint32_t rung_warps = rung_warp_count(wave->launcher->plan);
    return emit(wave, simple(KERNEL_survey_blocks, stage, rung_warps + warps,
                             sizeof(union survey_shared))) &&
           (!rung_warps || emit(wave, simple(KERNEL_check_rung, stage, warps, 0))) &&
           emit(wave, simple(KERNEL_first_round, stage, 1, round_up(sizeof(struct survey), CHUNK)));
}

static bool emit_rounds(const struct wave *wave) {
    const bool blocks = wave->run_plan.blocks, packets = wave->run_plan.packets;
    if (!blocks && !packets)
        return true;
    if (!wave->launcher->plan->classic)
        return emit_ht_round(wave, wave->run_plan.quantise_mode) &&
               (!wave->run_plan.search || repeat(wave, emit_later_ht_round, EARLY_ROUNDS - 1));
    if (blocks && !repeat(wave, emit_classic_coding, MAX_CODINGS))
        return false;
    return !packets || repeat(wave, emit_classic_round, MAX_CUTS);
}

static bool emit_gathering(const struct wave *wave, enum kernel kernel) {
    const struct plan *plan = wave->launcher->plan;
    const uint32_t warps = plan->block_count + plan->packet_count;
    return !wave->run_plan.packets || emit(wave, simple(kernel, HTJ2K_STAGE_PACKETIZE, warps, 0));
}

static bool emit_early_part(const struct wave *wave) {
    return emit_beginning(wave) && emit_transforms(wave) && emit_quantising(wave) &&
           emit_rounds(wave) && emit_gathering(wave, KERNEL_gather);
}

static bool emit_late_part(const struct wave *wave) {
    return !run_has_late_part(wave->launcher, wave->run) ||
           (repeat(wave, emit_later_ht_round, MAX_ROUNDS - EARLY_ROUNDS) &&
            emit_gathering(wave, KERNEL_gather_late));
}

bool run_has_late_part(const struct launcher *launcher, const struct run *run) {
    return run_plan_for(launcher->plan, run).search && !launcher->plan->classic;
}

bool for_each_launch(const struct launcher *launcher, const struct run *run, enum run_part part,
                     launch_fn *visit, void *context) {
    struct wave wave = {.launcher = launcher,
                        .run = run,
                        .run_plan = run_plan_for(launcher->plan, run),
                        .frames = wave_frames(launcher, run->count),
                        .visit = visit,
                        .context = context};
    for (; wave.first_frame < run->count; wave.first_frame += wave.frames, wave.index++) {
        wave.frames = min_u32(wave.frames, (uint32_t)(run->count - wave.first_frame));
        if ((part & EARLY_PART && !emit_early_part(&wave)) ||
            (part & LATE_PART && !emit_late_part(&wave)))
            return false;
    }
    return true;
}

htj2k_launch describe_launch(const struct launch *launch) {
    const uint32_t warps = min_u32(launch->warps - launch->first_cta * launch->warps_per_cta,
                                   launch->ctas * launch->warps_per_cta);
    return (htj2k_launch){kernel_name(launch->kernel),
                          launch->first_stage,
                          launch->last_stage,
                          launch->wave,
                          launch->first_frame,
                          launch->frames,
                          (uint64_t)warps * launch->frames,
                          (uint64_t)launch->ctas * launch->frames,
                          launch->warps_per_cta * WARP_SIZE};
}
