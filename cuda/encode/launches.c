/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/encode/launches.h"

#include "common/encode/math/truncation.h"
#include "common/encode/plan.h"
#include "common/encode/run_plan.h"

const char *kernel_name(enum kernel kernel) {
#define KERNEL_NAME(name) #name,
    static const char *const names[] = {KERNELS(KERNEL_NAME)};
    return names[kernel];
}

void launcher_init(struct launcher *launcher, const struct plan *plan, struct grid_limits limits) {
    *launcher = (struct launcher){.plan = plan, .limits = limits};
    for (uint32_t level = 0; level < plan_transform_levels(plan); level++) {
        for (uint32_t i = 0; i < STRIP_HEIGHTS; i++)
            launcher->strip_counts[level][i] =
                plan_strips(plan, level, STRIP_WIDTH, MAX_STRIP_HEIGHT >> i, NULL);
    }
}

static size_t divide_up(size_t value, size_t unit) {
    return (value + unit - 1) / unit;
}

/* The waves are as few as the limits allow, and about equally large. */
uint32_t wave_frames(const struct launcher *launcher, size_t count) {
    const uint32_t by_size = max_u32(WAVE_COEFS / launcher->plan->coef_count, 1);
    const uint32_t most = min_u32(min_u32(by_size, MAX_WAVE_FRAMES),
                                  min_u32(launcher->limits.rows, launcher->limits.total));
    return (uint32_t)divide_up(count, divide_up(count, most));
}

struct wave {
    const struct launcher *launcher;
    const struct run *run;
    struct run_plan passes;
    size_t index, first_frame;
    uint32_t frames;
    launch_fn *visit;
    void *context;
};

static bool emit(const struct wave *wave, struct launch launch) {
    const struct grid_limits limits = wave->launcher->limits;
    launch.wave = wave->index;
    launch.first_frame = wave->first_frame;
    launch.frames = wave->frames;
    /* Only the widest blocks, with effort=best, need so much shared memory as to cut this down. */
    launch.warps_per_cta =
        min_u32(WARPS_PER_CTA, MAX_SHARED_PER_CTA / max_u32(launch.shared_per_warp, 1));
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
                           .shared_per_warp = (uint32_t)shared_per_warp};
}

static uint32_t warps_for(uint32_t threads) {
    return (uint32_t)divide_up(threads, WARP_SIZE);
}

static struct launch on_strips(const struct wave *wave, enum kernel kernel, htj2k_stage stage,
                               uint32_t level) {
    const uint32_t *counts = wave->launcher->strip_counts[level];
    const bool three_at_once = kernel == KERNEL_first_level_rct || kernel == KERNEL_first_level_ict;
    const uint32_t wanted = STRIPS_WANTED * (three_at_once ? 3 : 1);
    uint32_t index = 0;
    /* Only the wavelet gains from tall strips. */
    while ((stage != HTJ2K_STAGE_WAVELET || (uint64_t)counts[index] * wave->frames < wanted) &&
           index + 1 < STRIP_HEIGHTS)
        index++;
    struct launch launch = simple(kernel, stage, counts[index], 0);
    launch.level = level;
    launch.height_index = index;
    return launch;
}

static struct launch planes_launch(const struct wave *wave) {
    if (!wave->passes.unpack)
        return on_strips(wave, KERNEL_colour_planes, HTJ2K_STAGE_COLOUR, 0);
    struct launch launch =
        on_strips(wave, wave->passes.colour ? KERNEL_unpack_and_colour : KERNEL_unpack_planes,
                  HTJ2K_STAGE_DEINTERLEAVE, 0);
    launch.last_stage += wave->passes.colour;
    return launch;
}

static enum kernel wavelet_kernel(const struct plan *plan, bool from_pixels) {
    if (!from_pixels)
        return plan->reversible ? KERNEL_later_level_53 : KERNEL_later_level_97;
    if (plan->colour_transform)
        return plan->reversible ? KERNEL_first_level_rct : KERNEL_first_level_ict;
    return plan->reversible ? KERNEL_first_level_53 : KERNEL_first_level_97;
}

/* The bytes under a strip and its halo in the widest plane, with a CHUNK for a start in mid-chunk,
 * and two bytes for a start in mid-byte and a big-endian read of the last sample. */
static uint32_t span_bytes(const struct plan *plan, bool from_pixels) {
    const uint32_t columns = WARP_SIZE * LANE_COLUMNS;
    uint32_t bytes = from_pixels ? 0 : columns * sizeof(coef);
    for (uint32_t c = 0; from_pixels && c < plan->components; c++)
        bytes = max_u32(bytes, column_end(plan->packing, plan->component[c], columns));
    return round_up(bytes + CHUNK + 2, CHUNK);
}

static struct launch wavelet_launch(const struct wave *wave, uint32_t level) {
    const struct plan *plan = wave->launcher->plan;
    const bool from_pixels = level == 0 && wave->passes.from_pixels;
    const bool three_planes = from_pixels && plan->colour_transform &&
                              plan->component[0].plane != plan->component[1].plane;
    struct launch launch =
        on_strips(wave, wavelet_kernel(plan, from_pixels), HTJ2K_STAGE_WAVELET, level);
    launch.first_stage = from_pixels ? HTJ2K_STAGE_DEINTERLEAVE : HTJ2K_STAGE_WAVELET;
    launch.span_bytes = span_bytes(plan, from_pixels);
    launch.shared_per_warp = 2 * PIPELINE_STAGES * (three_planes ? 3 : 1) * launch.span_bytes;
    return launch;
}

static struct launch coder_launch(const struct plan *plan, enum quantise_mode way) {
    static const enum kernel kernels[] = {[QUANTISE_INTEGERS] = KERNEL_code_integers,
                                          [QUANTISE_PLAIN] = KERNEL_code_floats,
                                          [QUANTISE_TRIMMED] = KERNEL_code_capped,
                                          [QUANTISE_CHOSEN] = KERNEL_code_best};
    const size_t lines =
        (way == QUANTISE_CHOSEN ? 2 : 1) * sizeof(uint32_t[4]) * line_ring_size(plan->block_width);
    struct launch launch = simple(kernels[way], HTJ2K_STAGE_BLOCK_CODE, plan->block_count,
                                  sizeof(struct coder_shared) + lines);
    launch.first_stage = way == QUANTISE_INTEGERS ? HTJ2K_STAGE_BLOCK_CODE : HTJ2K_STAGE_QUANTISE;
    return launch;
}

static bool emit_headers(const struct wave *wave) {
    const struct plan *plan = wave->launcher->plan;
    const htj2k_stage stage = HTJ2K_STAGE_PACKETIZE;
    return emit(wave, simple(KERNEL_block_headers, stage, warps_for(plan->block_count), 0)) &&
           emit(wave, simple(KERNEL_packet_headers, stage, plan->packet_count,
                             sizeof(uint32_t[HEADER_RING]))) &&
           emit(wave, simple(KERNEL_sum_packets, stage, 1, 0));
}

/* finish_blocks also builds the tag trees, so packetizing needs it too. */
static bool emit_ht_rounds(const struct wave *wave) {
    const struct plan *plan = wave->launcher->plan;
    const bool blocks = wave->passes.blocks, packets = wave->passes.packets;
    bool going = true;
    for (int round = 0; going && round < (wave->passes.search ? MAX_ROUNDS : 1); round++)
        going = (!blocks || emit(wave, coder_launch(plan, wave->passes.way))) &&
                emit(wave, simple(KERNEL_finish_blocks,
                                  blocks ? HTJ2K_STAGE_BLOCK_CODE : HTJ2K_STAGE_PACKETIZE,
                                  warps_for(plan->block_count), sizeof(struct mel_tables))) &&
                (!packets || emit_headers(wave));
    return going;
}

static bool emit_classic_rounds(const struct wave *wave) {
    const struct run_plan *passes = &wave->passes;
    const uint32_t blocks = wave->launcher->plan->block_count, by_thread = warps_for(blocks);
    const bool integers = passes->way == QUANTISE_INTEGERS;
    const htj2k_stage coding = HTJ2K_STAGE_BLOCK_CODE, packets = HTJ2K_STAGE_PACKETIZE;
    struct launch model = simple(integers      ? KERNEL_model_integers
                                 : passes->cut ? KERNEL_model_capped
                                               : KERNEL_model_floats,
                                 coding, blocks, sizeof(struct modeller_shared));
    model.first_stage = integers ? coding : HTJ2K_STAGE_QUANTISE;
    bool going = true;
    for (int i = 0; going && passes->blocks && i < (passes->cut ? MAX_CODINGS : 1); i++)
        going =
            emit(wave, model) &&
            emit(wave, simple(KERNEL_code_symbols, coding, by_thread, sizeof(struct mq_shared))) &&
            (!passes->cut || emit(wave, simple(KERNEL_review_blocks, coding, 1, 0)));
    for (int i = 0; going && passes->packets && i < (passes->cut ? MAX_CUTS : 1); i++)
        going = (!passes->cut || (emit(wave, simple(KERNEL_cut_blocks, packets, by_thread, 0)) &&
                                  emit(wave, simple(KERNEL_admit_passes, packets, 1, 0)))) &&
                emit(wave, simple(KERNEL_enter_blocks, packets, by_thread, 0)) &&
                emit_headers(wave);
    return going;
}

/* A frame with a budget gets every round that it could need; those that it does not return at once.
 */
static bool emit_wave(const struct wave *wave) {
    const struct plan *plan = wave->launcher->plan;
    const struct run_plan *passes = &wave->passes;
    const uint32_t words = max_u32(max_u32(SURVEY_BINS, plan->node_count),
                                   sizeof(struct frame_params) / sizeof(uint32_t));
    bool going = emit(wave, simple(KERNEL_begin_frame, wave->run->first, warps_for(words), 0)) &&
                 (!(passes->unpack || passes->colour) || emit(wave, planes_launch(wave)));
    for (uint32_t level = 0; going && level < passes->levels; level++)
        going = emit(wave, wavelet_launch(wave, level));
    if (going && passes->quantise)
        going =
            emit(wave, simple(KERNEL_quantise_blocks, HTJ2K_STAGE_QUANTISE, plan->block_count, 0));
    if (going && passes->search)
        going = emit(wave, simple(KERNEL_survey_blocks, HTJ2K_STAGE_QUANTISE,
                                  (uint32_t)divide_up(plan->block_count, SURVEY_BLOCKS),
                                  sizeof(uint32_t[SURVEY_BINS]))) &&
                emit(wave, simple(KERNEL_first_round, HTJ2K_STAGE_QUANTISE, 1, 0));
    if (going && (passes->blocks || passes->packets))
        going = plan->classic ? emit_classic_rounds(wave) : emit_ht_rounds(wave);
    return going &&
           (!passes->packets || emit(wave, simple(KERNEL_gather, HTJ2K_STAGE_PACKETIZE,
                                                  plan->block_count + plan->packet_count, 0)));
}

bool for_each_launch(const struct launcher *launcher, const struct run *run, launch_fn *visit,
                     void *context) {
    struct wave wave = {launcher, run,    run_plan_for(launcher->plan, run),
                        0,        0,      wave_frames(launcher, run->count),
                        visit,    context};
    for (; wave.first_frame < run->count; wave.first_frame += wave.frames, wave.index++) {
        wave.frames = min_u32(wave.frames, (uint32_t)(run->count - wave.first_frame));
        if (!emit_wave(&wave))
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
