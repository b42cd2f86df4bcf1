/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/decode/decode_launches.h"

#include "common/decode/decode_statistics.h"
#include "cuda/runtime/module.h"

#include <stdlib.h>

/* The build compiles kernels/decode_kernels.cu into this array. */
extern const unsigned long long decode_fatbin[];

/* Lists of these are compared byte by byte, so each is cleared before it is filled in. */
struct decode_launch {
    struct decode_args args;
    enum decode_kernel kernel;
    uint32_t ctas;
};

bool decode_kernels_find(struct gpu *gpu, CUfunction kernels[DECODE_KERNEL_COUNT],
                         htj2k_error *error) {
#define DECODE_KERNEL_NAME(name) #name,
    static const char *const names[] = {DECODE_KERNELS(DECODE_KERNEL_NAME)};
    const struct shared_needs shared = {MOST_DECODE_SHARED, DECODE_SHARED_PERCENT};
    bool found = module_load(gpu, decode_fatbin, error);
    for (size_t i = 0; found && i < DECODE_KERNEL_COUNT; i++)
        found = module_find_kernel(gpu, decode_fatbin, names[i], shared, &kernels[i], error);
    return found;
}

/* ---- Listing ---- */

struct listing {
    struct decode_launcher *launcher;
    const struct placed_script *placed;
    uint32_t most_ctas;
    htj2k_error *error;
};

struct kernel_work {
    enum decode_kernel kernel;
    const void *tasks;
    uint32_t task_count, warps, strip_height, shared_per_warp;
};

static bool add_pass(const struct listing *listing, struct kernel_work work, uint32_t pass) {
    struct decode_launcher *launcher = listing->launcher;
    const struct decode_args *memory = &listing->placed->memory;
    const uint32_t ctas = (work.warps + WARPS_PER_CTA - 1) / WARPS_PER_CTA;
    for (uint32_t first = 0; first < ctas; first += listing->most_ctas) {
        if (!ARRAY_RESERVE(launcher->launches, launcher->launches.count + 1, listing->error))
            return false;
        struct decode_launch *launch = &launcher->launches.at[launcher->launches.count++];
        memset(launch, 0, sizeof *launch);
        memcpy(&launch->args, memory, offsetof(struct decode_args, tasks));
        launch->args.tasks = work.tasks;
        launch->args.task_count = work.task_count;
        launch->args.strip_count = work.warps;
        launch->args.strip_height = work.strip_height;
        launch->args.general_pass = pass;
        launch->args.first_cta = first;
        launch->args.shared_per_warp = work.shared_per_warp;
        launch->kernel = work.kernel;
        launch->ctas = min_u32(ctas - first, listing->most_ctas);
    }
    return true;
}

static bool add_launches(const struct listing *listing, struct kernel_work work) {
    return add_pass(listing, work, 0);
}

static bool list_blocks(const struct listing *listing) {
    const struct script *script = listing->placed->script;
    const uint32_t count = (uint32_t)script->blocks.count, widest = script->widest_block;
    const uint32_t passes = (uint32_t)script->passes.count;
    const struct kernel_work steps[] = {
        {KERNEL_unstuff_streams, listing->placed->blocks, count, count, 0, UNSTUFF_SHARED},
        {KERNEL_read_quads, listing->placed->blocks, count, (count + WARP_SIZE - 1) / WARP_SIZE, 0,
         WARP_SIZE * quad_thread_shared(widest)},
        {KERNEL_read_magnitudes, listing->placed->blocks, count, count, 0,
         2 * bottom_row_entries(widest) * sizeof(struct bottom_values)},
        {KERNEL_start_passes, listing->placed->blocks, passes, passes, 0, 0},
        {KERNEL_run_passes, listing->placed->blocks, passes, passes, 0, PASSES_SHARED},
        {KERNEL_finish_passes, listing->placed->blocks, passes, passes, 0, 0},
    };
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++) {
        if (!add_launches(listing, steps[i]))
            return false;
    }
    return true;
}

static bool list_sweeps(const struct listing *listing) {
    static const enum decode_kernel kernels[] = {
        [SWEEP_WITHOUT_WAVELET] = KERNEL_finish_without_wavelet,
        [SWEEP_LAST_WITH_COLOUR] = KERNEL_undo_last_level_and_colour,
        [SWEEP_LAST] = KERNEL_undo_last_level,
        [SWEEP_INNER] = KERNEL_undo_inner_level,
        [SWEEP_GENERAL] = KERNEL_undo_general_level};
    for (uint32_t s = MOST_SWEEPS; s-- > 0;) {
        const struct sweep *sweep = &listing->placed->script->sweeps[s];
        const enum sweep_kind kind = sweep_kind_of(s);
        const struct kernel_work work = {.kernel = kernels[kind],
                                         .tasks = listing->placed->levels + sweep->first_task,
                                         .task_count = sweep->task_count,
                                         .warps = sweep->strip_count,
                                         .strip_height = sweep->strip_height,
                                         .shared_per_warp = level_shared_size(kind)};
        for (uint32_t pass = 0; pass < sweep->passes; pass++) {
            if (!add_pass(listing, work, pass))
                return false;
        }
    }
    return true;
}

static bool list_launches(const struct listing *listing) {
    const struct script *script = listing->placed->script;
    const struct kernel_work packing = {.kernel = KERNEL_pack_planes,
                                        .tasks = listing->placed->packs,
                                        .task_count = (uint32_t)script->packs.count,
                                        .warps = script->pack_strips};
    listing->launcher->launches.count = 0;
    return list_blocks(listing) && list_sweeps(listing) && add_launches(listing, packing);
}

/* ---- Starting ---- */

static struct kernel_call call_of(struct decode_launch *launch, const CUfunction *kernels) {
    return (struct kernel_call){.kernel = kernels[launch->kernel],
                                .columns = launch->ctas,
                                .rows = 1,
                                .threads = WARPS_PER_CTA * WARP_SIZE,
                                .shared_bytes = WARPS_PER_CTA * launch->args.shared_per_warp,
                                .argument = &launch->args};
}

static enum decode_statistic time_of(enum decode_kernel kernel) {
    if (kernel <= KERNEL_finish_passes)
        return DECODE_TIME_BLOCKS;
    return kernel == KERNEL_pack_planes ? DECODE_TIME_PACKING : DECODE_TIME_WAVELET;
}

static bool launch_one_by_one(struct decode_launcher *launcher, struct gpu_stream *stream,
                              const CUfunction *kernels, bool timed, htj2k_error *error) {
    for (size_t i = 0; i < launcher->launches.count; i++) {
        struct decode_launch *launch = &launcher->launches.at[i];
        const struct kernel_call call = call_of(launch, kernels);
        if ((timed && !time_marks_add(&launcher->marks, stream, time_of(launch->kernel), error)) ||
            !stream_launch(stream, &call, error))
            return false;
    }
    return !timed || time_marks_end(&launcher->marks, stream, error);
}

static bool build_graph(struct decode_launcher *launcher, struct gpu *gpu,
                        const CUfunction *kernels, htj2k_error *error) {
    struct graph_draft draft;
    if (!graph_begin(&draft, gpu, error))
        return false;
    bool built = true;
    for (size_t i = 0; built && i < launcher->launches.count; i++) {
        const struct kernel_call call = call_of(&launcher->launches.at[i], kernels);
        built = graph_add(&draft, &call, error);
    }
    built = built && graph_finish(&draft, &launcher->graph, error);
    graph_discard(&draft);
    return built;
}

bool decode_launcher_run(struct decode_launcher *launcher, struct gpu_stream *stream,
                         const CUfunction kernels[DECODE_KERNEL_COUNT],
                         const struct placed_script *placed, struct counters *counters,
                         htj2k_error *error) {
    const bool timed = placed->script->options->collect_timings;
    time_marks_clear(&launcher->marks);
    if (!list_launches(&(struct listing){launcher, placed, stream->gpu->grid_columns, error}))
        return false;
    const size_t count = launcher->launches.count, size = count * sizeof *launcher->launches.at;
    if (!count)
        return true;
    if (timed)
        return launch_one_by_one(launcher, stream, kernels, true, error);

    if (count != launcher->last_launches.count ||
        memcmp(launcher->launches.at, launcher->last_launches.at, size) != 0) {
        graph_free(stream->gpu, &launcher->graph);
        if (!ARRAY_RESIZE(launcher->last_launches, count, error))
            return false;
        memcpy(launcher->last_launches.at, launcher->launches.at, size);
        return launch_one_by_one(launcher, stream, kernels, false, error);
    }
    if (!launcher->graph) {
        if (!build_graph(launcher, stream->gpu, kernels, error))
            return false;
        counters_add(counters, DECODE_GRAPHS, 1);
    }
    return stream_launch_graph(stream, launcher->graph, error);
}

void decode_launcher_free(struct decode_launcher *launcher, struct gpu *gpu) {
    graph_free(gpu, &launcher->graph);
    time_marks_free(&launcher->marks, gpu);
    free(launcher->launches.at);
    free(launcher->last_launches.at);
}
