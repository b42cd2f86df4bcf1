/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/encode/delivery.h"

#include "common/base/error.h"
#include "common/encode/statistics.h"

/* The copy engine is at its best from such addresses. */
#define CODE_STREAM_ALIGNMENT 256

bool delivery_check(const struct gpu *gpu, const struct output *output, htj2k_error *error) {
    if (!output->in_cuda)
        return true;
    return gpu_check_reachable(gpu, output->data, "the output", error) &&
           gpu_check_reachable(gpu, output->size, "output_size", error);
}

/* A lone frame gets room for all that its output can hold, whatever the rate, so that a change of
 * rate allocates nothing. It mostly needs none, since its bands are done with by then. */
size_t delivery_room(const struct cuda_encoder *encoder, const struct run *run,
                     const struct output *output) {
    if (output->in_cuda)
        return 0;
    const struct budget *budget = &run->params->budget;
    uint32_t unpadded = encoder->plan.max_size;
    if (budget->bytes && run->count > 1)
        unpadded = min_u32(budget->bytes, unpadded);
    const size_t size = min_u32(output->capacity, max_u32(unpadded, budget->padded_size));
    if (run->count == 1 && size <= encoder->plan.band_coefs * sizeof(coef))
        return 0;
    return (size + CODE_STREAM_ALIGNMENT - 1) / CODE_STREAM_ALIGNMENT * CODE_STREAM_ALIGNMENT;
}

bool delivery_prepare(struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                      htj2k_error *error) {
    const struct run *run = &workspace->run;
    size_t size = 0;
    for (size_t i = 0; i < run->count; i++) {
        const struct output *output = &run->pictures[i].output;
        if (!delivery_check(encoder->gpu, output, error))
            return fail_for_frame(error, i, run->count);
        size += delivery_room(encoder, run, output);
    }
    return buffer_grow(encoder->gpu, &workspace->code_streams, size, error);
}

/* Copies that go to the driver in one call, which spares the copy engine a pause between them. */
struct deliveries {
    CUdeviceptr to[DELIVERIES_PER_CALL], from[DELIVERIES_PER_CALL];
    size_t sizes[DELIVERIES_PER_CALL], count;
};

static bool send_deliveries(struct deliveries *list, const struct gpu_stream *stream,
                            htj2k_error *error) {
    const struct driver *cu = &stream->gpu->cu;
    const size_t count = list->count;
    list->count = 0;
#if CUDA_VERSION >= 13000
    CUmemcpyAttributes attributes = {.srcAccessOrder = CU_MEMCPY_SRC_ACCESS_ORDER_STREAM};
    size_t first = 0;
    if (count > 1)
        return CU(cu, error, cuMemcpyBatchAsync, list->to, list->from, list->sizes, count,
                  &attributes, &first, 1, stream->handle);
#endif
    for (size_t i = 0; i < count; i++) {
        if (!CU(cu, error, cuMemcpyDtoHAsync, device_pointer(list->to[i]), list->from[i],
                list->sizes[i], stream->handle))
            return false;
    }
    return true;
}

/* A kernel could write to the host with no wait before, but would hold up other frames' kernels. */
static bool queue_copies(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                         htj2k_error *error) {
    const struct mailbox *mailboxes = workspace->mailboxes.data;
    struct deliveries list;
    list.count = 0;
    uint64_t copied = 0;
    for (size_t i = 0; i < workspace->run.count; i++) {
        const struct output *output = &workspace->run.pictures[i].output;
        const uint32_t size = mailboxes[i].outcome.size;
        if (output->in_cuda)
            continue;
        if (output->size)
            *output->size = size;
        if (size > output->capacity)
            continue;
        list.to[list.count] = device_address(output->data);
        list.from[list.count] = device_address(mailboxes[i].params.output);
        list.sizes[list.count++] = size;
        copied += size;
        if (list.count == DELIVERIES_PER_CALL && !send_deliveries(&list, &workspace->stream, error))
            return false;
    }
    if (!send_deliveries(&list, &workspace->stream, error))
        return false;
    counters_add(encoder->counters, STATISTIC_BYTES_FROM_GPU, copied);
    workspace->delivering = copied > 0;
    return true;
}

/* A copy to pageable memory would keep the caller waiting. */
void delivery_begin(const struct cuda_encoder *encoder, struct cuda_workspace *workspace) {
    const struct run *run = &workspace->run;
    enum residence residence = IN_PAGEABLE_MEMORY;
    if (!workspace->delivering && run->count == 1 &&
        gpu_locate(encoder->gpu, run->pictures->output.data, &residence, NULL) &&
        residence == IN_PINNED_MEMORY)
        queue_copies(encoder, workspace, NULL);
}

bool delivery_complete(const struct cuda_encoder *encoder, struct cuda_workspace *workspace,
                       htj2k_error *error) {
    if (!workspace->delivering && !queue_copies(encoder, workspace, error))
        return false;
    return !workspace->delivering || stream_finish(&workspace->stream, error);
}
