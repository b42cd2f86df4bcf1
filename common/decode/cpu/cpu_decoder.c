/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/cpu/cpu_decoder.h"

#include "common/base/error.h"
#include "common/codec/lanes.h"
#include "common/decode/decode_statistics.h"
#include "common/decode/pass_table_builder.h"
#include "common/decode/quad_table_builder.h"
#include "common/decode/script_placing.h"
#include "common/decode/script_reading.h"

#include <stdlib.h>

/* A thread takes so many at a time. */
#define BLOCKS_IN_SHARE 16
#define PACK_STRIPS_IN_SHARE 128

enum phase { PHASE_NONE, PHASE_READING, PHASE_BLOCKS, PHASE_LEVELS, PHASE_PACKING };

struct host_area {
    uint8_t *data;
    size_t size;
};

struct cpu_workspace {
    const struct cpu_decoding *shared;
    struct decode_job *job;
    struct task task;
    enum phase phase;
    uint32_t sweep, pass;
    htj2k_error failure;
    struct host_area bands, spare, damaged;
};

struct cpu_decoding {
    struct pool *pool;
    struct decode_loops loops;
    struct quad_tables quad_tables;
    struct pass_tables pass_tables;
    uint32_t workspace_count;
    struct cpu_workspace workspaces[];
};

static bool area_grow(struct host_area *area, size_t size, htj2k_error *error) {
    if (area->data && size <= area->size)
        return true;
    free(area->data);
    area->data = allocate_aligned(size, error);
    area->size = size;
    return area->data;
}

/* ---- The phases ---- */

static void read_pictures(struct cpu_workspace *workspace) {
    struct script *script = &workspace->job->script;
    htj2k_error *error = &workspace->failure;
    for (size_t i = 0; i < script->pictures.count; i++)
        counters_add(&workspace->job->job.device->decoding, DECODE_PLANS,
                     script_read_picture(script, i, (uintptr_t)script->pictures.at[i].stream));
    if (area_grow(&workspace->bands, script->bands_size, error) &&
        area_grow(&workspace->spare, script->spare_size, error) &&
        area_grow(&workspace->damaged, script->blocks.count, error))
        script_place(script, (uintptr_t)workspace->bands.data, (uintptr_t)workspace->spare.data,
                     error);
}

static void decode_blocks(const struct cpu_workspace *workspace, size_t share) {
    const struct script *script = &workspace->job->script;
    const struct cpu_decoding *shared = workspace->shared;
    const size_t first = share * BLOCKS_IN_SHARE;
    for (size_t i = first; i < first + BLOCKS_IN_SHARE && i < script->blocks.count; i++) {
        const struct block_task *task = &script->blocks.at[i];
        if (i + 1 < script->blocks.count)
            fetch_ahead((uintptr_t)task[1].bytes, task[1].size);
        bool sound = shared->loops.decode_block(&shared->quad_tables, task, workspace->bands.data);
        if (sound && i < script->passes.count && script->passes.at[i].passes)
            sound = shared->loops.run_passes(&shared->pass_tables, task, &script->passes.at[i],
                                             script->pieces.at, workspace->bands.data);
        workspace->damaged.data[i] = !sound;
    }
}

static void undo_level(const struct cpu_workspace *workspace, uint32_t strip) {
    const struct script *script = &workspace->job->script;
    const struct sweep *sweep = &script->sweeps[workspace->sweep];
    const struct level_task *tasks = script->levels.at + sweep->first_task;
    const uint32_t task =
        task_with_strip(&tasks->first_strip, sizeof *tasks, sweep->task_count, strip);
    const enum sweep_kind kind = sweep_kind_of(workspace->sweep);
    if (kind == SWEEP_GENERAL)
        workspace->shared->loops.undo_general(&tasks[task], &script->kernels.at[tasks[task].kernel],
                                              workspace->pass, strip);
    else
        workspace->shared->loops.undo_level(&tasks[task], kind, strip);
}

static void pack(const struct cpu_workspace *workspace, uint32_t share) {
    const struct script *script = &workspace->job->script;
    const struct pack_task *tasks = script->packs.at;
    const uint32_t first = share * PACK_STRIPS_IN_SHARE;
    const uint32_t end = min_u32(first + PACK_STRIPS_IN_SHARE, script->pack_strips);
    for (uint32_t strip = first; strip < end;) {
        const uint32_t task = task_with_strip(&tasks->first_strip, sizeof *tasks,
                                              (uint32_t)script->packs.count, strip);
        strip += workspace->shared->loops.pack_strips(&tasks[task], script->palettes.at, strip,
                                                      end - strip);
    }
}

static void run_share(void *context, uint32_t share) {
    struct cpu_workspace *workspace = context;
    if (workspace->phase == PHASE_READING)
        read_pictures(workspace);
    else if (workspace->phase == PHASE_BLOCKS)
        decode_blocks(workspace, share);
    else if (workspace->phase == PHASE_LEVELS)
        undo_level(workspace, share);
    else
        pack(workspace, share);
}

static uint32_t shares_of(size_t count, size_t in_share) {
    return (uint32_t)((count + in_share - 1) / in_share);
}

/* Each step falls through to the next if it has no work. */
static uint32_t next_phase(void *context) {
    struct cpu_workspace *workspace = context;
    const struct script *script = &workspace->job->script;
    if (workspace->failure.status != HTJ2K_OK || workspace->phase == PHASE_PACKING)
        return 0;
    if (workspace->phase == PHASE_NONE) {
        workspace->phase = PHASE_READING;
        return 1;
    }
    if (workspace->phase == PHASE_READING && script->blocks.count) {
        workspace->phase = PHASE_BLOCKS;
        return shares_of(script->blocks.count, BLOCKS_IN_SHARE);
    }
    if (workspace->phase == PHASE_LEVELS &&
        ++workspace->pass < script->sweeps[workspace->sweep].passes)
        return script->sweeps[workspace->sweep].strip_count;
    workspace->phase = PHASE_LEVELS;
    workspace->pass = 0;
    while (workspace->sweep > 0) {
        const uint32_t strips = script->sweeps[--workspace->sweep].strip_count;
        if (strips)
            return strips;
    }
    workspace->phase = PHASE_PACKING;
    return shares_of(script->pack_strips, PACK_STRIPS_IN_SHARE);
}

/* ---- The back end ---- */

#define LOOPS_OF(isa)                                                                              \
    ((struct decode_loops){decode_ht_block_##isa, run_passes_##isa, undo_level_##isa,              \
                           undo_general_##isa, pack_strips_##isa})

struct decode_loops cpu_decoder_loops(void) {
#ifdef __x86_64__
    if (cpu_has_avx512())
        return LOOPS_OF(avx512);
    if (cpu_has_avx2())
        return LOOPS_OF(avx2);
#endif
    return LOOPS_OF(baseline);
}

static void *open_decoding(htj2k_device *device, const struct decode_options *options,
                           htj2k_error *error) {
    struct pool *pool = lazy_pool_get(&device->cpu_threads, error);
    if (!pool)
        return NULL;
    struct cpu_decoding *shared =
        allocate(sizeof *shared + options->async_depth * sizeof *shared->workspaces, error);
    if (!shared)
        return NULL;
    shared->pool = pool;
    shared->workspace_count = options->async_depth;
    shared->loops = cpu_decoder_loops();
    quad_tables_build(&shared->quad_tables);
    pass_tables_build(&shared->pass_tables);
    return shared;
}

static void close_decoding(void *state) {
    struct cpu_decoding *shared = state;
    for (uint32_t i = 0; i < shared->workspace_count; i++) {
        free(shared->workspaces[i].bands.data);
        free(shared->workspaces[i].spare.data);
        free(shared->workspaces[i].damaged.data);
    }
    free(shared);
}

static struct cpu_workspace *workspace_of(const struct decode_job *job) {
    return &((struct cpu_decoding *)job->state)->workspaces[job->job.workspace];
}

static bool start(struct decode_job *job, bool alone, htj2k_error *error) {
    struct cpu_workspace *workspace = workspace_of(job);
    workspace->shared = job->state;
    workspace->job = job;
    workspace->phase = PHASE_NONE;
    workspace->sweep = MOST_SWEEPS;
    workspace->failure.status = HTJ2K_OK;
    workspace->task = (struct task){.run = run_share,
                                    .next_phase = next_phase,
                                    .context = workspace,
                                    .cancelled = &job->job.cancelled};
    pool_start(workspace->shared->pool, &workspace->task);
    return true;
}

static bool poll_job(struct decode_job *job) {
    const struct cpu_workspace *workspace = workspace_of(job);
    return pool_done(workspace->shared->pool, &workspace->task);
}

static bool wait_for_job(struct decode_job *job, htj2k_error *error) {
    const struct cpu_workspace *workspace = workspace_of(job);
    pool_wait(workspace->shared->pool, &workspace->task);
    if (workspace->failure.status != HTJ2K_OK)
        return FAIL(error, workspace->failure.status, "%s", workspace->failure.message);
    if (!job->job.cancelled)
        script_take_damage(&job->script, workspace->damaged.data);
    return true;
}

static void drop_cancelled(struct decode_job *job) {
    pool_drop_cancelled(((struct cpu_decoding *)job->state)->pool);
}

const struct decoder_backend cpu_decoder = {
    .style = {.strip_width = CPU_LEVEL_STRIP_WIDTH,
              .tallest_strip = CPU_LEVEL_STRIP_HEIGHT,
              .shortest_strip = CPU_LEVEL_STRIP_HEIGHT},
    .open = open_decoding,
    .close = close_decoding,
    .start = start,
    .poll = poll_job,
    .wait = wait_for_job,
    .drop_cancelled = drop_cancelled,
};
