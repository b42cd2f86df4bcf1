/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/runtime/time_marks.h"

#include "common/base/error.h"

#include <stdlib.h>

struct time_mark {
    CUevent event;
    size_t counter;
};

void time_marks_clear(struct time_marks *marks) {
    marks->count = 0;
}

static bool make_mark(struct time_marks *marks, const struct gpu *gpu, htj2k_error *error) {
    struct time_mark *longer = realloc(marks->list, (marks->made + 1) * sizeof *longer);
    if (!longer)
        return FAIL(error, HTJ2K_ERROR_MEMORY, "out of host memory while collecting timings");
    marks->list = longer;
    if (!CU(&gpu->cu, error, cuEventCreate, &longer[marks->made].event, 0))
        return false;
    marks->made++;
    return true;
}

bool time_marks_add(struct time_marks *marks, struct gpu_stream *stream, size_t counter,
                    htj2k_error *error) {
    if (marks->count && marks->list[marks->count - 1].counter == counter)
        return true;
    if (marks->count == marks->made && !make_mark(marks, stream->gpu, error))
        return false;
    struct time_mark *mark = &marks->list[marks->count++];
    mark->counter = counter;
    return CU(&stream->gpu->cu, error, cuEventRecord, mark->event, stream->handle);
}

bool time_marks_end(struct time_marks *marks, struct gpu_stream *stream, htj2k_error *error) {
    return time_marks_add(marks, stream, MAX_COUNTERS, error);
}

bool time_marks_collect(const struct time_marks *marks, const struct gpu *gpu,
                        struct counters *counters, htj2k_error *error) {
    for (size_t i = 1; i < marks->count; i++) {
        const struct time_mark *start = &marks->list[i - 1];
        float milliseconds;
        if (!CU(&gpu->cu, error, cuEventElapsedTime, &milliseconds, start->event,
                marks->list[i].event))
            return false;
        counters_add(counters, start->counter, (uint64_t)(milliseconds * 1e6));
    }
    return true;
}

void time_marks_free(struct time_marks *marks, const struct gpu *gpu) {
    for (size_t i = 0; i < marks->made; i++)
        gpu_destroy_event(gpu, marks->list[i].event);
    free(marks->list);
}
