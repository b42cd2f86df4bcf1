/* The CPU back end: a frame is a task on the device's pool of threads, with a phase for each stage.
 */
#include "backend.h"

#include "codec/search.h"
#include "error.h"
#include "plan.h"
#include "pool.h"
#include "stages.h"

#include <stdio.h>
#include <stdlib.h>

#define HOST_ALIGNMENT 64

/* The wavelet's levels come first, as phases 0 to MAX_LEVELS - 1. */
enum phase {
    PHASE_SURVEY = MAX_LEVELS,
    PHASE_FIRST_ROUND,
    PHASE_BLOCKS,
    PHASE_HEADERS,
    PHASE_SIZES,
    PHASE_GATHER_PACKETS,
    PHASE_GATHER_BLOCKS,
    PHASE_COUNT
};

/* A phase is handed out in at most this many shares, which keeps the pool's lock quiet. */
#define MAX_SHARES 256

struct cpu_lane {
    const struct cpu_encoder *encoder;
    struct work work;
    struct task task;
    uint32_t phase, next_phase;
};

struct cpu_encoder {
    struct pool *pool;
    const struct plan *plan;
    const struct cpu_isa *isa;
    struct strip *strips[MAX_LEVELS];
    uint32_t pieces[PHASE_COUNT];
    uint32_t lane_count;
    struct cpu_lane lanes[];
};

const struct cpu_isa *cpu_isa_at(size_t index) {
    static const struct cpu_isa baseline = {"baseline", transform_strip_baseline,
                                            code_block_baseline};
#ifdef __x86_64__
    static const struct cpu_isa avx2 = {"AVX2", transform_strip_avx2, code_block_avx2};
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
        __builtin_cpu_supports("bmi2") && index-- == 0)
        return &avx2;
#endif
    return index == 0 ? &baseline : NULL;
}

static void *open_device(const htj2k_options *options, void *cuda_context, char *description,
                         size_t size, htj2k_error *error) {
    const uint32_t threads = pool_thread_count(options->threads);
    snprintf(description, size, "CPU (%s, %u thread%s)", cpu_isa_at(0)->name, threads,
             threads == 1 ? "" : "s");
    return pool_open(threads, error);
}

static void close_device(void *device) {
    pool_close(device);
}

static void *alloc_host(void *device, size_t size, htj2k_error *error) {
    void *memory;
    if (posix_memalign(&memory, HOST_ALIGNMENT, size) == 0)
        return memory;
    error_set(error, HTJ2K_ERROR_MEMORY, "out of host memory: %zu bytes are needed", size);
    return NULL;
}

static void free_host(void *device, void *memory) {
    free(memory);
}

static void run_piece(const struct cpu_lane *lane, uint32_t phase, uint32_t piece) {
    const struct cpu_encoder *encoder = lane->encoder;
    const struct plan *plan = encoder->plan;
    switch (phase) {
    case PHASE_FIRST_ROUND:
        first_round(plan, &lane->work);
        break;
    case PHASE_BLOCKS:
        if (block_is_due(&lane->work.params->round, piece))
            encoder->isa->code_block(plan, &lane->work, piece);
        break;
    case PHASE_HEADERS:
        write_packet_header(plan, &lane->work, piece);
        break;
    case PHASE_SIZES:
        sum_packet_sizes(plan, &lane->work);
        if (lane->work.params->budget.bytes)
            next_round(plan, &lane->work);
        break;
    case PHASE_GATHER_PACKETS:
        gather_packet(plan, &lane->work, piece, lane->work.params->output);
        break;
    case PHASE_GATHER_BLOCKS:
        gather_block(plan, &lane->work, piece, lane->work.params->output);
        break;
    default:
        encoder->isa->transform_strip(plan, &lane->work, phase, encoder->strips[phase][piece]);
    }
}

static void run_share(void *context, uint32_t share) {
    const struct cpu_lane *lane = context;
    const struct cpu_encoder *encoder = lane->encoder;
    const uint64_t pieces = encoder->pieces[lane->phase], shares = min_u32(pieces, MAX_SHARES);
    const uint32_t first = pieces * share / shares, end = pieces * (share + 1) / shares;
    if (lane->phase == PHASE_SURVEY) {
        survey_blocks(encoder->plan, &lane->work, first, end);
        return;
    }
    for (uint32_t i = first; i < end; i++)
        run_piece(lane, lane->phase, i);
}

static uint32_t next_phase(void *context) {
    struct cpu_lane *lane = context;
    const struct cpu_encoder *encoder = lane->encoder;
    const struct frame_params *params = lane->work.params;
    uint32_t phase = lane->next_phase;
    while (phase < PHASE_COUNT && !encoder->pieces[phase])
        phase++;
    if (phase == PHASE_SURVEY && !params->budget.bytes)
        phase = PHASE_BLOCKS;
    if (phase == PHASE_GATHER_PACKETS && params->budget.bytes && !params->round.settled)
        phase = PHASE_BLOCKS;
    if (phase == PHASE_COUNT || (phase == PHASE_GATHER_PACKETS &&
                                 stream_size(encoder->plan, &lane->work) > params->capacity))
        return 0;
    lane->phase = phase;
    lane->next_phase = phase + 1;
    return min_u32(encoder->pieces[phase], MAX_SHARES);
}

static void close_encoder(void *state) {
    struct cpu_encoder *encoder = state;
    for (uint32_t i = 0; i < encoder->lane_count; i++) {
        const struct work *work = &encoder->lanes[i].work;
        free(work->params);
        free(work->survey);
        free(work->search);
        free(work->coefs);
        free(work->slots);
        free(work->blocks);
        free(work->nodes);
        free(work->packets);
    }
    for (uint32_t level = 0; level < MAX_LEVELS; level++)
        free(encoder->strips[level]);
    free(encoder);
}

static bool plan_phases(struct cpu_encoder *encoder, htj2k_error *error) {
    const struct plan *plan = encoder->plan;
    for (uint32_t level = 0; level < plan_passes(plan); level++) {
        encoder->pieces[level] = plan_strips(plan, level, CPU_STRIP_WIDTH, CPU_STRIP_HEIGHT, NULL);
        encoder->strips[level] = allocate(encoder->pieces[level] * sizeof(struct strip), error);
        if (!encoder->strips[level])
            return false;
        plan_strips(plan, level, CPU_STRIP_WIDTH, CPU_STRIP_HEIGHT, encoder->strips[level]);
    }
    encoder->pieces[PHASE_SURVEY] = encoder->pieces[PHASE_BLOCKS] =
        encoder->pieces[PHASE_GATHER_BLOCKS] = plan->block_count;
    encoder->pieces[PHASE_HEADERS] = encoder->pieces[PHASE_GATHER_PACKETS] = plan->packet_count;
    encoder->pieces[PHASE_FIRST_ROUND] = encoder->pieces[PHASE_SIZES] = 1;
    return true;
}

static void *open_encoder(void *device, const struct settings *settings, const struct plan *plan,
                          htj2k_error *error) {
    const uint32_t lanes = settings->options.async_depth;
    struct cpu_encoder *encoder = allocate(sizeof *encoder + lanes * sizeof *encoder->lanes, error);
    if (!encoder)
        return NULL;
    *encoder = (struct cpu_encoder){
        .pool = device, .plan = plan, .isa = cpu_isa_at(0), .lane_count = lanes};
    bool ready = plan_phases(encoder, error);
    for (uint32_t i = 0; ready && i < lanes; i++) {
        struct cpu_lane *lane = &encoder->lanes[i];
        lane->encoder = encoder;
        lane->task = (struct task){.run = run_share, .next_phase = next_phase, .context = lane};
        ready = plan_allocate_work(plan, &lane->work, alloc_host, NULL, error);
    }
    if (ready)
        return encoder;
    close_encoder(encoder);
    return NULL;
}

static bool start(void *state, uint32_t index, const struct input *input,
                  const struct frame_params *params, struct output output, htj2k_error *error) {
    struct cpu_encoder *encoder = state;
    struct cpu_lane *lane = &encoder->lanes[index];
    if (input->memory != HTJ2K_MEMORY_HOST)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the CPU back end cannot read CUDA memory");
    lane->next_phase = 0;
    *lane->work.survey = (struct survey){0};
    *lane->work.params = *params;
    lane->work.params->output = output.data;
    lane->work.params->capacity = output.capacity;
    for (uint32_t p = 0; p < input->plane_count; p++)
        lane->work.params->planes[p] = input_in_place(&input->planes[p]);
    pool_start(encoder->pool, &lane->task);
    return true;
}

static bool poll_lane(void *state, uint32_t index) {
    struct cpu_encoder *encoder = state;
    return pool_done(encoder->pool, &encoder->lanes[index].task);
}

static bool wait_for_lane(void *state, uint32_t index, size_t *size, htj2k_error *error) {
    struct cpu_encoder *encoder = state;
    pool_wait(encoder->pool, &encoder->lanes[index].task);
    *size = stream_size(encoder->plan, &encoder->lanes[index].work);
    return true;
}

const struct backend cpu_backend = {
    .kind = HTJ2K_BACKEND_CPU,
    .open_device = open_device,
    .close_device = close_device,
    .alloc_host = alloc_host,
    .free_host = free_host,
    .open_encoder = open_encoder,
    .close_encoder = close_encoder,
    .start = start,
    .poll = poll_lane,
    .wait = wait_for_lane,
};
