/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU back end: a job is a task on the device's pool of threads, with a phase for each stage of
 * each frame.
 */
#include "common/encode/cpu/cpu_backend.h"

#include "common/base/error.h"
#include "common/base/instruction_sets.h"
#include "common/encode/cpu/packet_writer.h"
#include "common/encode/cpu/quantise.h"
#include "common/encode/math/search.h"
#include "common/encode/params.h"
#include "common/encode/plan.h"
#include "common/encode/run_plan.h"

#include <stdlib.h>

/* A picture's phases, in order. Rate control goes back to earlier ones. */
enum phase {
    PHASE_BEGIN, /* Nothing has been done yet. */
    PHASE_PLANES,
    PHASE_LEVELS, /* Each wavelet level has a phase. */
    PHASE_QUANTISE = PHASE_LEVELS + MAX_LEVELS,
    PHASE_MATCH,
    PHASE_SURVEY,
    PHASE_FIRST_ROUND,
    PHASE_BLOCKS,
    PHASE_OTHER_BLOCKS, /* This stands for the last where the strips have coded their own. */
    PHASE_REVIEW,
    PHASE_CUT,
    PHASE_HEADERS,
    PHASE_SIZES,
    PHASE_GATHER_PACKETS,
    PHASE_GATHER_BLOCKS,
    PHASE_COUNT
};

/* A phase is handed out in at most this many shares, which keeps the pool's lock quiet. A share
 * stands for at least so many coefficients, or waking a thread for it would cost more than it
 * saves. */
#define MAX_SHARES 256
#define LEAST_SHARE 16384

/* Whole runs take turns with the memory for their coefficients and slots. Two large frames at once
 * keep the threads busy, and smaller ones do if they have so many coefs in all. */
#define LEAST_LENT 2
#define COEFS_LENT (32U << 20)

struct cpu_workspace {
    const struct cpu_encoder *encoder;
    struct work own, work; /* The second is the present run's. */
    coef *lent;            /* Only the first encoder.lent_count workspaces have this. */
    bool strips_code;
    struct task task;
    struct run run;
    struct run_plan run_plan;
    size_t picture;
    uint32_t phase;
};

struct cpu_encoder {
    struct pool *pool;
    const struct plan *plan;
    const struct cpu_isa *isa;
    struct strips strips;
    uint32_t pieces[PHASE_COUNT], most_shares;
    uint32_t workspace_count, lent_count;
    atomic_uint whole_runs;
    struct cpu_workspace workspaces[];
};

#define LOOPS_OF(isa)                                                                              \
    transform_strip_##isa, code_block_##isa, code_classic_block_##isa, match_rungs_##isa,          \
        survey_blocks_##isa

const struct cpu_isa *cpu_isa_at(size_t index) {
    static const struct cpu_isa baseline = {"baseline", LOOPS_OF(baseline)};
#ifdef __x86_64__
    static const struct cpu_isa avx2 = {"AVX2", LOOPS_OF(avx2)},
                                avx512 = {"AVX-512", LOOPS_OF(avx512)};
    if (cpu_has_avx512() && index-- == 0)
        return &avx512;
    if (cpu_has_avx2() && index-- == 0)
        return &avx2;
#endif
    return index == 0 ? &baseline : NULL;
}

const char *cpu_backend_name(void) {
    return cpu_isa_at(0)->name;
}

/* ---- Doing a phase ---- */

static enum strip_task strip_task_of(const struct cpu_workspace *workspace) {
    const struct run_plan *run_plan = &workspace->run_plan;
    if (workspace->phase == PHASE_PLANES && !run_plan->unpack)
        return STRIP_COLOUR;
    if (workspace->phase == PHASE_PLANES)
        return run_plan->colour ? STRIP_UNPACK_AND_COLOUR : STRIP_UNPACK;
    if (workspace->phase == PHASE_LEVELS && run_plan->from_pixels)
        return STRIP_FROM_PIXELS;
    return STRIP_FROM_COEFS;
}

static void code_block(const struct cpu_workspace *workspace, uint32_t block) {
    const struct cpu_encoder *encoder = workspace->encoder;
    const struct plan *plan = encoder->plan;
    const struct work *work = &workspace->work;
    const enum quantise_mode mode = workspace->run_plan.quantise_mode;
    if (plan->classic)
        encoder->isa->code_classic_block(plan, work, mode, block);
    else
        encoder->isa->code_block(plan, work, mode, block, stored_block(plan, work, block));
}

static void transform_and_code(const struct cpu_workspace *workspace,
                               const struct cpu_strip *strip) {
    const struct cpu_encoder *encoder = workspace->encoder;
    const struct plan *plan = encoder->plan;
    const struct work *work = &workspace->work;
    struct kept_bands kept;
    _Static_assert(sizeof kept < POOL_STACK_SIZE * 3 / 4, "the block coder needs room too");
    encoder->isa->transform_strip(plan, work, strip_task_of(workspace), strip, &kept);
    for (uint32_t block = strip->first_block; block != NO_BLOCK;) {
        const struct block_place place = encoder->strips.places[block];
        const bool narrow = is_narrow(plan, work->params, plan->blocks[block].step);
        const struct band_rows band = kept_rows(&kept, narrow, place.component, place.band);
        encoder->isa->code_block(plan, work, workspace->run_plan.quantise_mode, block,
                                 rows_from(band, place.x, place.y));
        block = place.next;
    }
}

static void run_strip(const struct cpu_workspace *workspace, uint32_t level_index, uint32_t piece) {
    const struct cpu_encoder *encoder = workspace->encoder;
    const struct cpu_strip *strip = &encoder->strips.of_level[level_index][piece];
    if (workspace->strips_code && level_index < KEPT_LEVELS)
        transform_and_code(workspace, strip);
    else
        encoder->isa->transform_strip(encoder->plan, &workspace->work, strip_task_of(workspace),
                                      strip, NULL);
}

static void run_piece(const struct cpu_workspace *workspace, uint32_t piece) {
    const struct cpu_encoder *encoder = workspace->encoder;
    const struct plan *plan = encoder->plan;
    const struct work *work = &workspace->work;
    const struct run_plan *run_plan = &workspace->run_plan;
    switch (workspace->phase) {
    case PHASE_PLANES:
        run_strip(workspace, 0, piece);
        break;
    case PHASE_QUANTISE:
        quantise_block(plan, work, piece);
        break;
    case PHASE_FIRST_ROUND:
        first_round(plan, work);
        break;
    case PHASE_BLOCKS:
        if (block_is_due(&work->params->round, piece))
            code_block(workspace, piece);
        break;
    case PHASE_OTHER_BLOCKS:
        code_block(workspace, encoder->strips.other_blocks[piece]);
        break;
    case PHASE_REVIEW:
        review_blocks(plan, work);
        break;
    case PHASE_CUT:
        cut_blocks(plan, work);
        break;
    case PHASE_HEADERS:
        write_packet_header(plan, work, piece);
        break;
    case PHASE_SIZES:
        sum_packet_sizes(plan, work);
        if (run_plan->search)
            next_round(plan, work);
        if (!run_plan->search || work->params->round.settled)
            report_size(work->params, stream_size(plan, work));
        break;
    case PHASE_GATHER_PACKETS:
        gather_packet(plan, work, piece, work->params->output);
        break;
    case PHASE_GATHER_BLOCKS:
        gather_block(plan, work, piece, work->params->output);
        break;
    default:
        run_strip(workspace, workspace->phase - PHASE_LEVELS, piece);
    }
}

static uint32_t share_count(const struct cpu_workspace *workspace) {
    return min_u32(workspace->encoder->pieces[workspace->phase], workspace->encoder->most_shares);
}

static void run_share(void *context, uint32_t share) {
    const struct cpu_workspace *workspace = context;
    const uint64_t pieces = workspace->encoder->pieces[workspace->phase],
                   shares = share_count(workspace);
    const uint32_t first = pieces * share / shares, end = pieces * (share + 1) / shares;
    if (workspace->phase == PHASE_MATCH) {
        workspace->encoder->isa->match_rungs(workspace->encoder->plan, &workspace->work,
                                             first * RUNGS_IN_OCTAVE, end * RUNGS_IN_OCTAVE);
    } else if (workspace->phase == PHASE_SURVEY) {
        workspace->encoder->isa->survey_blocks(workspace->encoder->plan, &workspace->work, first,
                                               end);
    } else {
        for (uint32_t i = first; i < end; i++)
            run_piece(workspace, i);
    }
}

/* ---- Choosing the next phase ---- */

static bool phase_is_wanted(const struct cpu_workspace *workspace, uint32_t phase) {
    const struct run_plan *run_plan = &workspace->run_plan;
    const struct frame_params *params = workspace->work.params;
    switch (phase) {
    case PHASE_PLANES:
        return run_plan->unpack || run_plan->colour;
    case PHASE_QUANTISE:
        return run_plan->quantise;
    case PHASE_MATCH:
        return run_plan->search && !run_plan->cut;
    case PHASE_SURVEY:
    case PHASE_FIRST_ROUND:
        return run_plan->search;
    case PHASE_BLOCKS:
        return run_plan->blocks && !workspace->strips_code;
    case PHASE_OTHER_BLOCKS:
        return workspace->strips_code && workspace->encoder->pieces[phase];
    case PHASE_REVIEW:
    case PHASE_CUT:
        return run_plan->cut;
    case PHASE_HEADERS:
    case PHASE_SIZES:
        return run_plan->packets;
    case PHASE_GATHER_PACKETS:
    case PHASE_GATHER_BLOCKS:
        return run_plan->packets && params->outcome->size <= params->capacity;
    default:
        return phase - PHASE_LEVELS < run_plan->levels && workspace->encoder->pieces[phase];
    }
}

static void begin_picture(struct cpu_workspace *workspace, size_t index) {
    struct picture *picture = &workspace->run.pictures[index];
    struct frame_params *params = workspace->work.params;
    workspace->picture = index;
    workspace->phase = PHASE_BEGIN;
    params_for_picture(params, workspace->run.params, picture, &picture->outcome);
    if (workspace->run.first == HTJ2K_STAGE_DEINTERLEAVE) {
        for (uint32_t p = 0; p < picture->input.plane_count; p++)
            params->planes[p] = plane_of_rows(caller_plane_rows(&picture->input.planes[p]));
    }
    *workspace->work.survey = (struct survey){0};
}

/* Gives PHASE_COUNT once the picture is finished. */
static uint32_t phase_to_follow(const struct cpu_workspace *workspace) {
    const struct round *round = &workspace->work.params->round;
    if (workspace->phase == PHASE_REVIEW && !round->same_scale)
        return PHASE_BLOCKS;
    if (workspace->phase == PHASE_SIZES && workspace->run_plan.search && !round->settled)
        return workspace->run_plan.cut ? PHASE_CUT : PHASE_BLOCKS;
    uint32_t phase = workspace->phase + 1;
    while (phase < PHASE_COUNT && !phase_is_wanted(workspace, phase))
        phase++;
    return phase;
}

static uint32_t next_phase(void *context) {
    struct cpu_workspace *workspace = context;
    for (;;) {
        workspace->phase = phase_to_follow(workspace);
        if (workspace->phase != PHASE_COUNT)
            return share_count(workspace);
        if (workspace->picture + 1 == workspace->run.count)
            return 0;
        begin_picture(workspace, workspace->picture + 1);
    }
}

/* ---- The back end ---- */

static void close_encoder(void *state) {
    struct cpu_encoder *encoder = state;
    for (uint32_t i = 0; i < encoder->workspace_count; i++) {
        const struct work *work = &encoder->workspaces[i].own;
        free(encoder->workspaces[i].lent);
        free(work->params);
        free(work->survey);
        free(work->search);
        free(work->truncation);
        free(work->coefs);
        free(work->blocks);
        free(work->nodes);
        free(work->packets);
    }
    strips_free(&encoder->strips);
    free(encoder);
}

static bool plan_phases(struct cpu_encoder *encoder, htj2k_error *error) {
    const struct plan *plan = encoder->plan;
    uint32_t *pieces = encoder->pieces;
    if (!strips_build(&encoder->strips, plan, error))
        return false;
    memcpy(pieces + PHASE_LEVELS, encoder->strips.counts, sizeof encoder->strips.counts);
    pieces[PHASE_OTHER_BLOCKS] = encoder->strips.other_count;
    pieces[PHASE_PLANES] = pieces[PHASE_LEVELS];
    pieces[PHASE_QUANTISE] = pieces[PHASE_SURVEY] = pieces[PHASE_BLOCKS] =
        pieces[PHASE_GATHER_BLOCKS] = plan->block_count;
    pieces[PHASE_MATCH] = rung_count(plan) / RUNGS_IN_OCTAVE;
    pieces[PHASE_HEADERS] = pieces[PHASE_GATHER_PACKETS] = plan->packet_count;
    pieces[PHASE_FIRST_ROUND] = pieces[PHASE_REVIEW] = pieces[PHASE_CUT] = pieces[PHASE_SIZES] = 1;
    encoder->most_shares = min_u32(plan->coef_count / LEAST_SHARE + 1, MAX_SHARES);
    return true;
}

static void *allocate_work(void *unused, size_t size, htj2k_error *error) {
    return allocate_aligned(size, error);
}

/* The stage API looks at what a run leaves, so its runs borrow nothing. */
static uint32_t count_lent(const struct settings *settings, const struct plan *plan) {
    if (settings->keeps_bands || settings->keeps_planes || !plan->transform_count)
        return 0;
    return min_u32(max_u32(COEFS_LENT / plan->coef_count, LEAST_LENT),
                   settings->options.async_depth);
}

/* Strips that code their blocks fill the slots while LL bands still lie there, so theirs come after
 * the coefs. Pages that a way of working never touches cost nothing. */
static size_t lent_size(const struct cpu_encoder *encoder) {
    const struct plan *plan = encoder->plan;
    return plan->coef_count * sizeof(coef) +
           (encoder->strips.places ? (size_t)plan->slot_units * SLOT_UNIT : 0);
}

static void *open_encoder(htj2k_device *device, const struct settings *settings,
                          const struct plan *plan, htj2k_error *error) {
    const uint32_t workspaces = settings->options.async_depth;
    struct cpu_encoder *encoder =
        allocate(sizeof *encoder + workspaces * sizeof *encoder->workspaces, error);
    if (!encoder)
        return NULL;
    *encoder = (struct cpu_encoder){.pool = lazy_pool_get(&device->cpu_threads, error),
                                    .plan = plan,
                                    .isa = cpu_isa_at(0),
                                    .workspace_count = workspaces,
                                    .lent_count = count_lent(settings, plan)};
    bool ready = encoder->pool && plan_phases(encoder, error);
    for (uint32_t i = 0; ready && i < workspaces; i++) {
        struct cpu_workspace *workspace = &encoder->workspaces[i];
        workspace->encoder = encoder;
        workspace->task =
            (struct task){.run = run_share, .next_phase = next_phase, .context = workspace};
        ready = plan_allocate_work(plan, 1, &workspace->own, allocate_work, NULL, error);
        if (ready && i < encoder->lent_count)
            ready = (workspace->lent = allocate_aligned(lent_size(encoder), error));
    }
    if (ready)
        return encoder;
    close_encoder(encoder);
    return NULL;
}

static const struct work *work_of_workspace(void *state, uint32_t index) {
    return &((struct cpu_encoder *)state)->workspaces[index].own;
}

static void choose_memory(struct cpu_encoder *encoder, struct cpu_workspace *workspace) {
    const struct run_plan *run_plan = &workspace->run_plan;
    const bool borrows = encoder->lent_count && workspace->run.first == HTJ2K_STAGE_DEINTERLEAVE &&
                         run_plan->packets;
    workspace->strips_code =
        borrows && encoder->strips.places && !run_plan->search && !run_plan->quantise;
    workspace->work = workspace->own;
    workspace->task.borrowed = NULL;
    if (!borrows)
        return;
    coef *coefs = encoder->workspaces[encoder->whole_runs++ % encoder->lent_count].lent;
    const struct plan *plan = encoder->plan;
    workspace->task.borrowed = workspace->work.coefs = coefs;
    workspace->work.slots =
        (uint8_t *)(coefs + (workspace->strips_code ? plan->coef_count : plan->band_coefs));
}

static bool start(void *state, uint32_t index, const struct run *run, htj2k_error *error) {
    struct cpu_encoder *encoder = state;
    struct cpu_workspace *workspace = &encoder->workspaces[index];
    workspace->run = *run;
    workspace->run_plan = run_plan_for(encoder->plan, run);
    workspace->task.cancelled = run->cancelled;
    choose_memory(encoder, workspace);
    begin_picture(workspace, 0);
    pool_start(encoder->pool, &workspace->task);
    return true;
}

static bool poll_workspace(void *state, uint32_t index) {
    struct cpu_encoder *encoder = state;
    return pool_done(encoder->pool, &encoder->workspaces[index].task);
}

static bool wait_for_workspace(void *state, uint32_t index, htj2k_error *error) {
    struct cpu_encoder *encoder = state;
    pool_wait(encoder->pool, &encoder->workspaces[index].task);
    return true;
}

static void drop_cancelled(void *state) {
    pool_drop_cancelled(((struct cpu_encoder *)state)->pool);
}

const struct encoder_backend cpu_backend = {
    .open = open_encoder,
    .close = close_encoder,
    .work = work_of_workspace,
    .start = start,
    .poll = poll_workspace,
    .wait = wait_for_workspace,
    .drop_cancelled = drop_cancelled,
};
