/* The CUDA back end. Each lane has a stream, its own working memory, and a graph that codes a
 * frame. */
#include "backend.h"

#include "error.h"
#include "launches.h"
#include "plan.h"
#include "upload.h"

#include <stdlib.h>

/* The most device allocations of a lane, and of the tables that lanes share. */
#define MAX_ALLOCATIONS (9 + MAX_LEVELS)

/* Device memory that is freed together. */
struct allocations {
    const struct gpu *gpu;
    void *items[MAX_ALLOCATIONS];
    uint32_t count;
};

struct cuda_lane {
    struct allocations memory;
    struct mailbox *mailbox;
    struct upload upload;
    CUstream stream;
    CUevent input_ready, done;
    struct kernel_args args;
    CUgraphExec graphs[2]; /* without and with a budget; each is built when first needed */
    uint8_t *code_stream;  /* on the device */
    size_t code_stream_size;
    struct output output;
};

struct cuda_encoder {
    struct gpu *gpu;
    struct pool *pool;
    struct allocations memory;
    struct plan plan; /* with device addresses */
    struct launch launches[2][MAX_LAUNCHES];
    const struct strip *strips[MAX_LAUNCHES];
    uint32_t launch_count[2], lane_count;
    struct cuda_lane lanes[];
};

static void *allocations_add(void *context, size_t size, htj2k_error *error) {
    struct allocations *memory = context;
    void *item = gpu_alloc(memory->gpu, size, error);
    if (item)
        memory->items[memory->count++] = item;
    return item;
}

static void allocations_free(struct allocations *memory) {
    while (memory->count)
        memory->gpu->cu.cuMemFree(device_address(memory->items[--memory->count]));
}

/* The first lane's stream carries the copy; the legacy stream would wait for other users' work. */
static void *upload_table(struct cuda_encoder *encoder, const void *table, size_t size,
                          htj2k_error *error) {
    const struct driver *cu = &encoder->gpu->cu;
    CUstream stream = encoder->lanes[0].stream;
    void *copy = allocations_add(&encoder->memory, size, error);
    return copy && CU(cu, error, cuMemcpyHtoDAsync, device_address(copy), table, size, stream) &&
                   CU(cu, error, cuStreamSynchronize, stream)
               ? copy
               : NULL;
}

static bool upload_strips(struct cuda_encoder *encoder, const struct plan *plan, uint32_t level,
                          htj2k_error *error) {
    const uint32_t index = FIRST_LEVEL_LAUNCH + level;
    const struct launch *launch = &encoder->launches[0][index];
    struct strip *strips = allocate(launch->warps * sizeof *strips, error);
    if (!strips)
        return false;
    plan_strips(plan, level, STRIP_WIDTH, launch->strip_height, strips);
    encoder->strips[index] = upload_table(encoder, strips, launch->warps * sizeof *strips, error);
    free(strips);
    return encoder->strips[index];
}

static bool upload_plan(struct cuda_encoder *encoder, const struct plan *plan, htj2k_error *error) {
    for (uint32_t level = 0; level < plan_passes(plan); level++) {
        if (!upload_strips(encoder, plan, level, error))
            return false;
    }
    encoder->plan = *plan;
#define UPLOAD(table, count)                                                                       \
    (encoder->plan.table = upload_table(encoder, plan->table, (count) * sizeof *plan->table, error))
    return UPLOAD(vlc, 1) && UPLOAD(transforms, plan->transform_count) &&
           UPLOAD(blocks, plan->block_count) && UPLOAD(grids, plan->grid_count) &&
           UPLOAD(packets, plan->packet_count) && UPLOAD(parts, plan->part_count);
}

/* Adds launch `index` to the graph after `*node`, and makes it the new `*node`. */
static bool add_launch(const struct cuda_encoder *encoder, bool budgeted, uint32_t index,
                       struct kernel_args args, CUgraph graph, CUgraphNode *node,
                       htj2k_error *error) {
    const struct driver *cu = &encoder->gpu->cu;
    const struct launch *launch = &encoder->launches[budgeted][index];
    args.warps = launch->warps;
    args.shared_per_warp = launch->shared_per_warp;
    args.strips = encoder->strips[index];
    args.strip_height = launch->strip_height;
    args.span_bytes = launch->span_bytes;
    void *arguments[] = {&args};
    const uint32_t warps = warps_per_cta(launch);
    CUDA_KERNEL_NODE_PARAMS kernel = {.gridDimX = (launch->warps + warps - 1) / warps,
                                      .gridDimY = 1,
                                      .gridDimZ = 1,
                                      .blockDimX = warps * WARP_SIZE,
                                      .blockDimY = 1,
                                      .blockDimZ = 1,
                                      .sharedMemBytes = warps * launch->shared_per_warp,
                                      .kernelParams = arguments};
    CUgraphNode before = *node;
    return CU(cu, error, cuModuleGetFunction, &kernel.func, encoder->gpu->module, launch->kernel) &&
           CU(cu, error, cuFuncSetAttribute, kernel.func,
              CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, MAX_SHARED_PER_CTA) &&
           CU(cu, error, cuGraphAddKernelNode, node, graph, &before, before != NULL, &kernel);
}

static bool build_graph(const struct cuda_encoder *encoder, struct cuda_lane *lane, bool budgeted,
                        htj2k_error *error) {
    const struct driver *cu = &encoder->gpu->cu;
    CUgraph graph;
    if (!CU(cu, error, cuGraphCreate, &graph, 0))
        return false;
    CUgraphNode node = NULL;
    bool built = true;
    for (uint32_t i = 0; built && i < encoder->launch_count[budgeted]; i++)
        built = add_launch(encoder, budgeted, i, lane->args, graph, &node, error);
    built = built && CU(cu, error, cuGraphInstantiateWithFlags, &lane->graphs[budgeted], graph, 0);
    cu->cuGraphDestroy(graph);
    return built;
}

static bool open_queue(const struct driver *cu, struct cuda_lane *lane, htj2k_error *error) {
    return CU(cu, error, cuStreamCreate, &lane->stream, CU_STREAM_NON_BLOCKING) &&
           CU(cu, error, cuEventCreate, &lane->input_ready, CU_EVENT_DISABLE_TIMING) &&
           CU(cu, error, cuEventCreate, &lane->done,
              CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC);
}

static bool make_room(const struct gpu *gpu, struct cuda_lane *lane, size_t size,
                      htj2k_error *error) {
    if (size > lane->code_stream_size) {
        if (lane->code_stream)
            gpu->cu.cuMemFree(device_address(lane->code_stream));
        lane->code_stream = gpu_alloc(gpu, size, error);
        lane->code_stream_size = lane->code_stream ? size : 0;
    }
    return lane->code_stream;
}

static bool fill_lane(struct cuda_encoder *encoder, struct cuda_lane *lane, htj2k_error *error) {
    const struct plan *plan = &encoder->plan;
    lane->memory.gpu = encoder->gpu;
    struct kernel_args *args = &lane->args;
    args->plan = *plan;
    /* With unified addressing, kernels see pinned memory at its host address. */
    args->mailbox = lane->mailbox = gpu_alloc_host(encoder->gpu, sizeof *lane->mailbox, error);
    args->headers =
        allocations_add(&lane->memory, plan->block_count * sizeof *args->headers, error);
    return args->mailbox && args->headers && make_room(encoder->gpu, lane, plan->max_size, error) &&
           plan_allocate_work(plan, &args->work, allocations_add, &lane->memory, error);
}

static void close_lane(struct gpu *gpu, struct cuda_lane *lane) {
    for (int budgeted = 0; budgeted < 2; budgeted++) {
        if (lane->graphs[budgeted])
            gpu->cu.cuGraphExecDestroy(lane->graphs[budgeted]);
    }
    if (lane->code_stream)
        gpu->cu.cuMemFree(device_address(lane->code_stream));
    if (lane->done)
        gpu->cu.cuEventDestroy(lane->done);
    if (lane->input_ready)
        gpu->cu.cuEventDestroy(lane->input_ready);
    if (lane->stream)
        gpu->cu.cuStreamDestroy(lane->stream);
    upload_free(gpu, &lane->upload);
    gpu_free_host(gpu, lane->mailbox);
    allocations_free(&lane->memory);
}

static void close_encoder(void *state) {
    struct cuda_encoder *encoder = state;
    if (gpu_enter(encoder->gpu, NULL)) {
        for (uint32_t i = 0; i < encoder->lane_count; i++)
            close_lane(encoder->gpu, &encoder->lanes[i]);
        allocations_free(&encoder->memory);
        gpu_leave(encoder->gpu);
    }
    pool_close(encoder->pool);
    free(encoder);
}

static void *open_encoder(void *device, const struct settings *settings, const struct plan *plan,
                          htj2k_error *error) {
    const uint32_t lanes = settings->options.async_depth;
    struct cuda_encoder *encoder =
        allocate(sizeof *encoder + lanes * sizeof *encoder->lanes, error);
    if (!encoder)
        return NULL;
    encoder->memory.gpu = encoder->gpu = device;
    encoder->lane_count = lanes;
    for (int budgeted = 0; budgeted < 2; budgeted++)
        encoder->launch_count[budgeted] =
            list_launches(plan, budgeted, encoder->launches[budgeted]);
    bool ready = gpu_enter(encoder->gpu, error);
    if (ready) {
        for (uint32_t i = 0; ready && i < lanes; i++)
            ready = open_queue(&encoder->gpu->cu, &encoder->lanes[i], error);
        ready = ready && upload_plan(encoder, plan, error);
        for (uint32_t i = 0; ready && i < lanes; i++)
            ready = fill_lane(encoder, &encoder->lanes[i], error);
        gpu_leave(encoder->gpu);
    }
    if (ready)
        return encoder;
    close_encoder(encoder);
    return NULL;
}

static bool await_producer(const struct driver *cu, const struct cuda_lane *lane, CUstream producer,
                           htj2k_error *error) {
    return !producer || (CU(cu, error, cuEventRecord, lane->input_ready, producer) &&
                         CU(cu, error, cuStreamWaitEvent, lane->stream, lane->input_ready, 0));
}

static bool start(void *state, uint32_t index, const struct input *input,
                  const struct frame_params *params, struct output output, htj2k_error *error) {
    struct cuda_encoder *encoder = state;
    struct cuda_lane *lane = &encoder->lanes[index];
    struct gpu *gpu = encoder->gpu;
    if (!gpu_enter(gpu, error))
        return false;
    lane->output = output;
    lane->mailbox->params = *params;
    const bool budgeted = params->budget.bytes,
               ready =
                   make_room(gpu, lane, max_u32(params->budget.padded_size, encoder->plan.max_size),
                             error) &&
                   (lane->graphs[budgeted] || build_graph(encoder, lane, budgeted, error));
    lane->mailbox->params.output = lane->code_stream;
    lane->mailbox->params.capacity = output.capacity;
    const bool started = ready && await_producer(&gpu->cu, lane, input->cuda_stream, error) &&
                         upload_frame(gpu, &encoder->pool, &lane->upload, &encoder->plan, input,
                                      lane->stream, lane->mailbox->params.planes, error) &&
                         CU(&gpu->cu, error, cuGraphLaunch, lane->graphs[budgeted], lane->stream) &&
                         CU(&gpu->cu, error, cuEventRecord, lane->done, lane->stream);
    if (!started)
        gpu->cu.cuStreamSynchronize(lane->stream);
    gpu_leave(gpu);
    return started;
}

static bool poll_lane(void *state, uint32_t index) {
    const struct cuda_encoder *encoder = state;
    if (!gpu_enter(encoder->gpu, NULL))
        return true;
    const CUresult result = encoder->gpu->cu.cuEventQuery(encoder->lanes[index].done);
    gpu_leave(encoder->gpu);
    return result != CUDA_ERROR_NOT_READY;
}

/* Only the device knows the size, so the copy to the host can start only now. A kernel that wrote
 * to the host instead would hold up other frames' kernels. */
static bool wait_for_lane(void *state, uint32_t index, size_t *size, htj2k_error *error) {
    const struct cuda_encoder *encoder = state;
    const struct cuda_lane *lane = &encoder->lanes[index];
    const struct driver *cu = &encoder->gpu->cu;
    if (!gpu_enter(encoder->gpu, error))
        return false;
    bool done = CU(cu, error, cuEventSynchronize, lane->done);
    if (done)
        *size = lane->mailbox->size;
    if (done && *size <= lane->output.capacity)
        done = CU(cu, error, cuMemcpyDtoHAsync, lane->output.data,
                  device_address(lane->code_stream), *size, lane->stream) &&
               CU(cu, error, cuStreamSynchronize, lane->stream);
    if (!done)
        cu->cuStreamSynchronize(lane->stream);
    gpu_leave(encoder->gpu);
    return done;
}

const struct backend cuda_backend = {
    .kind = HTJ2K_BACKEND_CUDA,
    .open_device = gpu_open,
    .close_device = gpu_close,
    .alloc_host = gpu_alloc_host,
    .free_host = gpu_free_host,
    .open_encoder = open_encoder,
    .close_encoder = close_encoder,
    .start = start,
    .poll = poll_lane,
    .wait = wait_for_lane,
};
