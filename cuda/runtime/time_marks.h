/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Timing the kernels on a stream, with events between them. The GPU's context must be current. */
#pragma once

#include "common/base/counters.h"
#include "cuda/runtime/stream.h"

/* It starts zeroed. Events are kept from one job to the next. */
struct time_marks {
    struct time_mark *list;
    size_t count, made;
};

/* Forgets the last job's marks. */
void time_marks_clear(struct time_marks *marks);

/* From here to the next mark, the stream's time goes to this counter. */
bool time_marks_add(struct time_marks *marks, struct gpu_stream *stream, size_t counter,
                    htj2k_error *error);

/* Ends the last stretch of time. */
bool time_marks_end(struct time_marks *marks, struct gpu_stream *stream, htj2k_error *error);

/* Once the stream has passed the marks, adds their times to the counters, in nanoseconds. */
bool time_marks_collect(const struct time_marks *marks, const struct gpu *gpu,
                        struct counters *counters, htj2k_error *error);

void time_marks_free(struct time_marks *marks, const struct gpu *gpu);
