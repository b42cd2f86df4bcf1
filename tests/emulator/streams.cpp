/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streams, events and graphs. Work waits in its stream's queue until something needs it done. */
#include "tests/emulator/emulator.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <unistd.h>
#include <vector>

namespace {

struct queue {
    CUcontext context;
    bool blocking; /* The legacy stream waits for a blocking one. */
    std::deque<std::function<void()>> work;
    uint64_t done;
    uint64_t queried = 0; /* The furthest point that a query has found unreached. */
};

/* A point in a queue: so many of its items are done. */
struct mark {
    std::shared_ptr<queue> in;
    uint64_t done;
};

/* Queues are filed by handle, and a context's legacy stream under the context. */
std::map<void *, std::shared_ptr<queue>> queues;

bool is_legacy(CUstream stream) {
    return !stream || stream == CU_STREAM_LEGACY;
}

void run_until(const mark &point) {
    while (point.in->done < point.done) {
        while (hung)
            usleep(1000);
        const std::function<void()> item = std::move(point.in->work.front());
        point.in->work.pop_front();
        point.in->done++;
        item();
    }
}

/* The first query of a point lets one more item run, and the second all of them. So polling ends,
 * and the emulator's slowness is never taken for a hang. */
CUresult query(const mark &point) {
    if (!point.in || point.in->done >= point.done)
        return CUDA_SUCCESS;
    if (hung)
        return CUDA_ERROR_NOT_READY;
    if (point.in->queried >= point.done) {
        run_until(point);
        return CUDA_SUCCESS;
    }
    point.in->queried = point.done;
    run_until({point.in, point.in->done + 1});
    return CUDA_ERROR_NOT_READY;
}

mark end_of(const std::shared_ptr<queue> &in) {
    return {in, in->done + in->work.size()};
}

/* Gives null for a stream that is not of the current context. */
std::shared_ptr<queue> queue_of(CUstream stream) {
    CUcontext context = current_context();
    if (!is_legacy(stream)) {
        const auto found = queues.find(stream);
        if (found == queues.end() || found->second->context != context)
            return nullptr;
        return found->second;
    }
    std::shared_ptr<queue> &legacy = queues[context];
    if (!legacy)
        legacy = std::make_shared<queue>(queue{context, false, {}, 0});
    for (const auto &[handle, other] : queues) {
        if (other->blocking && other->context == context)
            legacy->work.emplace_back([point = end_of(other)] { run_until(point); });
    }
    return legacy;
}

kernel_launch launch_of(CUfunction kernel, uint32_t ctas, uint32_t rows, uint32_t threads,
                        uint32_t shared, void **arguments) {
    const auto *argument = static_cast<const uint8_t *>(arguments[0]);
    const uint32_t warps = threads / WARP_SIZE;
    return {kernel, {argument, argument + kernel->argument_size},
            ctas,   rows,
            warps,  warps ? shared / warps : 0};
}

bool is_valid(const kernel_launch &launch) {
    return launch.ctas && launch.ctas <= MAX_GRID_COLUMNS && launch.rows &&
           launch.rows <= MAX_GRID_ROWS && launch.warps_per_cta &&
           launch.warps_per_cta <= MAX_WARPS_PER_CTA &&
           launch.warps_per_cta * launch.shared_per_warp <= 64 * 1024;
}

void run_launches(CUcontext context, const std::vector<kernel_launch> &launches) {
    with_device_memory(context, [&] {
        for (const kernel_launch &launch : launches)
            run_kernel(launch);
    });
}

template <typename T>
CUresult create(T **handle, T value) {
    ENTER_CALL(true);
    *handle = new T(std::move(value));
    note_created(*handle);
    return CUDA_SUCCESS;
}

template <typename T>
CUresult destroy(T *handle) {
    ENTER_RELEASE();
    note_destroyed(handle);
    delete handle;
    return CUDA_SUCCESS;
}

} // namespace

struct CUstream_st {};

struct CUevent_st {
    CUcontext context;
    mark recorded;
};

struct CUgraphNode_st {
    kernel_launch launch;
    std::vector<CUgraphNode> after;
};

struct CUgraph_st {
    std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st {
    CUcontext context;
    std::vector<kernel_launch> in_order;
};

CUresult enqueue(CUstream stream, std::function<void()> work) {
    const std::shared_ptr<queue> in = queue_of(stream);
    if (!in)
        return CUDA_ERROR_INVALID_HANDLE;
    in->work.push_back(std::move(work));
    return CUDA_SUCCESS;
}

CUresult run_now(CUstream stream, const std::function<void()> &work) {
    const std::shared_ptr<queue> in = queue_of(stream);
    if (!in)
        return CUDA_ERROR_INVALID_HANDLE;
    run_until(end_of(in));
    work();
    return CUDA_SUCCESS;
}

void finish_stream(CUstream stream) {
    run_until(end_of(is_legacy(stream) ? queue_of(stream) : queues.at(stream)));
}

void finish_all_streams() {
    for (const auto &[handle, in] : queues)
        run_until(end_of(in));
}

void abandon_all_streams() {
    for (const auto &[handle, in] : queues) {
        in->done += in->work.size();
        in->work.clear();
    }
}

DRIVER_API cuStreamCreate(CUstream *phStream, unsigned Flags) {
    ENTER_RELEASE();
    const CUresult result = create(phStream, {});
    if (result == CUDA_SUCCESS)
        queues[*phStream] = std::make_shared<queue>(
            queue{current_context(), Flags != CU_STREAM_NON_BLOCKING, {}, 0});
    return result;
}

DRIVER_API cuStreamDestroy(CUstream hStream) {
    ENTER_RELEASE();
    run_until(end_of(queues.at(hStream)));
    queues.erase(hStream);
    return destroy(hStream);
}

DRIVER_API cuStreamSynchronize(CUstream hStream) {
    ENTER_CALL(is_legacy(hStream));
    finish_stream(hStream);
    return CUDA_SUCCESS;
}

DRIVER_API cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData) {
    ENTER_CALL(true);
    return enqueue(hStream, [=] { fn(userData); });
}

DRIVER_API cuEventCreate(CUevent *phEvent, unsigned) {
    return create(phEvent, {current_context(), {}});
}

DRIVER_API cuEventDestroy(CUevent hEvent) {
    return destroy(hEvent);
}

DRIVER_API cuEventRecord(CUevent hEvent, CUstream hStream) {
    ENTER_CALL(true);
    const std::shared_ptr<queue> in = queue_of(hStream);
    if (!in || in->context != hEvent->context)
        return CUDA_ERROR_INVALID_HANDLE;
    hEvent->recorded = end_of(in);
    return CUDA_SUCCESS;
}

DRIVER_API cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned) {
    ENTER_CALL(true);
    return hEvent->recorded.in ? enqueue(hStream, [point = hEvent->recorded] { run_until(point); })
                               : CUDA_SUCCESS;
}

DRIVER_API cuEventSynchronize(CUevent hEvent) {
    ENTER_CALL(false);
    if (hEvent->recorded.in)
        run_until(hEvent->recorded);
    return CUDA_SUCCESS;
}

/* Each item of a queue counts as a millisecond. */
DRIVER_API cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
    ENTER_CALL(false);
    const mark &start = hStart->recorded, &end = hEnd->recorded;
    if (!start.in || start.in != end.in || end.in->done < end.done)
        return CUDA_ERROR_NOT_READY;
    *pMilliseconds = static_cast<float>(end.done - start.done);
    return CUDA_SUCCESS;
}

DRIVER_API cuEventQuery(CUevent hEvent) {
    ENTER_CALL(false);
    return query(hEvent->recorded);
}

DRIVER_API cuStreamQuery(CUstream hStream) {
    ENTER_CALL(is_legacy(hStream));
    return query(end_of(is_legacy(hStream) ? queue_of(hStream) : queues.at(hStream)));
}

DRIVER_API cuGraphCreate(CUgraph *phGraph, unsigned) {
    return create(phGraph, {});
}

DRIVER_API cuGraphDestroy(CUgraph hGraph) {
    return destroy(hGraph);
}

DRIVER_API cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                                const CUgraphNode *dependencies, size_t numDependencies,
                                const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
    ENTER_CALL(true);
    const kernel_launch launch =
        launch_of(nodeParams->func, nodeParams->gridDimX, nodeParams->gridDimY,
                  nodeParams->blockDimX, nodeParams->sharedMemBytes, nodeParams->kernelParams);
    if (!is_valid(launch))
        return CUDA_ERROR_INVALID_VALUE;
    hGraph->nodes.push_back({launch, {dependencies, dependencies + numDependencies}});
    *phGraphNode = &hGraph->nodes.back();
    return CUDA_SUCCESS;
}

/* A node goes straight after the last that it depends on, so a missing edge reorders the work. */
DRIVER_API cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                       unsigned long long) {
    std::vector<CUgraphNode> order;
    for (CUgraphNode_st &node : hGraph->nodes)
        order.insert(
            std::find_first_of(order.rbegin(), order.rend(), node.after.begin(), node.after.end())
                .base(),
            &node);
    CUgraphExec_st graph = {current_context(), {}};
    for (CUgraphNode node : order)
        graph.in_order.push_back(node->launch);
    return create(phGraphExec, graph);
}

DRIVER_API cuGraphExecDestroy(CUgraphExec hGraphExec) {
    return destroy(hGraphExec);
}

DRIVER_API cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
    ENTER_CALL(true);
    return enqueue(hStream, [graph = *hGraphExec] { run_launches(graph.context, graph.in_order); });
}

DRIVER_API cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned,
                          unsigned blockDimX, unsigned, unsigned, unsigned sharedMemBytes,
                          CUstream hStream, void **kernelParams, void **) {
    ENTER_CALL(true);
    const kernel_launch launch =
        launch_of(f, gridDimX, gridDimY, blockDimX, sharedMemBytes, kernelParams);
    if (!is_valid(launch))
        return CUDA_ERROR_INVALID_VALUE;
    return enqueue(hStream,
                   [launch, context = current_context()] { run_launches(context, {launch}); });
}
