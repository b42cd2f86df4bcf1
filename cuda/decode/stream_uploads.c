/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/decode/stream_uploads.h"

#include <stdlib.h>

#define STREAM_ALIGNMENT 16

/* In a batch, copying a smaller code-stream takes less time than a call to the driver. */
#define LEAST_SIZE_SENT_ALONE (32 * 1024)

/* The stager shares out rows, so a code-stream is given to it as rows of this size. */
#define STAGED_ROW (64 * 1024)

/* Bytes that one call to the driver copies. */
struct upload_span {
    const uint8_t *from;
    size_t place, size;
    bool staged;
};

size_t upload_room(const struct scripted_picture *picture) {
    /* A longer one is refused when it is read. */
    const size_t size = picture->stream_size <= UINT32_MAX ? picture->stream_size : 0;
    return (size + STREAM_ALIGNMENT - 1) / STREAM_ALIGNMENT * STREAM_ALIGNMENT;
}

/* Sizes vary from frame to frame, so a buffer that must grow gets half as much again, and at least
 * four bits for each sample. */
bool uploads_make_room(struct stream_uploads *uploads, struct gpu *gpu, const struct script *script,
                       htj2k_error *error) {
    size_t size = STREAM_ALIGNMENT;
    for (size_t i = 0; i < script->pictures.count; i++)
        size += upload_room(&script->pictures.at[i]);
    if (size <= uploads->device.size)
        return true;
    size += size / 2;
    return buffer_grow(gpu, &uploads->device,
                       size > script->samples / 2 ? size : script->samples / 2, error);
}

static bool add_staging(struct stream_uploads *uploads, struct upload_span span,
                        htj2k_error *error) {
    const size_t rest = span.size % STAGED_ROW, in_rows = span.size - rest;
    uint8_t *to = (uint8_t *)uploads->staged.data + span.place;
    const struct row_copy rows = {.to = to,
                                  .from = span.from,
                                  .to_stride = STAGED_ROW,
                                  .from_stride = STAGED_ROW,
                                  .bytes = STAGED_ROW,
                                  .rows = (uint32_t)(in_rows / STAGED_ROW)};
    const struct row_copy last = {
        .to = to + in_rows, .from = span.from + in_rows, .bytes = (uint32_t)rest, .rows = 1};
    return (!in_rows || ARRAY_APPEND(uploads->copies, rows, error)) &&
           (!rest || ARRAY_APPEND(uploads->copies, last, error));
}

/* Staged code-streams that lie one after another go in one span. */
static bool add_span(struct stream_uploads *uploads, struct gpu *gpu, struct upload_span span,
                     htj2k_error *error) {
    if (!span.staged)
        return ARRAY_APPEND(uploads->spans, span, error);
    if (!buffer_grow(gpu, &uploads->staged, uploads->device.size, error) ||
        !add_staging(uploads, span, error))
        return false;
    span.from = (const uint8_t *)uploads->staged.data + span.place;
    if (!uploads->spans.count)
        return ARRAY_APPEND(uploads->spans, span, error);
    struct upload_span *last = &uploads->spans.at[uploads->spans.count - 1];
    if (!last->staged || span.place - (last->place + last->size) >= LEAST_SIZE_SENT_ALONE)
        return ARRAY_APPEND(uploads->spans, span, error);
    last->size = span.place + span.size - last->place;
    return true;
}

/* `all` starts with the code-stream. A region needs only some ranges of it. */
static bool add_needed_spans(struct stream_uploads *uploads, struct gpu *gpu,
                             const struct script *script, const struct scripted_picture *picture,
                             struct upload_span all, htj2k_error *error) {
    if (!picture->range_count)
        return add_span(uploads, gpu, all, error);
    for (size_t i = 0; i < picture->range_count; i++) {
        const struct byte_range range = script->ranges.at[picture->first_range + i];
        const struct upload_span span = {all.from + range.start, all.place + range.start,
                                         range.end - range.start, all.staged};
        if (span.size && !add_span(uploads, gpu, span, error))
            return false;
    }
    return true;
}

static bool list_spans(struct stream_uploads *uploads, struct gpu *gpu, const struct script *script,
                       bool whole, htj2k_error *error) {
    uploads->spans.count = uploads->copies.count = 0;
    size_t place = 0;
    for (size_t i = 0; i < script->pictures.count; i++) {
        const struct scripted_picture *picture = &script->pictures.at[i];
        struct upload_span span = {picture->stream, place,
                                   whole ? picture->stream_size : picture->needed_size, true};
        place += upload_room(picture);
        if (!span.size || !upload_room(picture))
            continue;
        enum residence residence = IN_PAGEABLE_MEMORY;
        const bool small = script->pictures.count > 1 && span.size < LEAST_SIZE_SENT_ALONE;
        if (!small && !gpu_locate(gpu, span.from, &residence, error))
            return false;
        span.staged = residence != IN_PINNED_MEMORY;
        if (!add_needed_spans(uploads, gpu, script, picture, span, error))
            return false;
    }
    return true;
}

bool uploads_queue(struct stream_uploads *uploads, struct gpu_stream *stream, struct stager *stager,
                   const struct script *script, bool whole, uint64_t *sent, htj2k_error *error) {
    if (!list_spans(uploads, stream->gpu, script, whole, error) ||
        (uploads->copies.count &&
         !stager_copy(stager, uploads->copies.at, uploads->copies.count, error)))
        return false;
    for (size_t i = 0; i < uploads->spans.count; i++) {
        const struct upload_span span = uploads->spans.at[i];
        *sent += span.size;
        if (!CU(&stream->gpu->cu, error, cuMemcpyHtoDAsync,
                device_address(uploads->device.data) + span.place, span.from, span.size,
                stream->handle))
            return false;
    }
    return true;
}

void uploads_free(struct stream_uploads *uploads, struct gpu *gpu) {
    buffer_free(gpu, &uploads->device);
    buffer_free(gpu, &uploads->staged);
    free(uploads->copies.at);
    free(uploads->spans.at);
}
