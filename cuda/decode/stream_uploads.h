/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gets a job's code-streams to the GPU, one after another in one buffer. The GPU's context must be
 * current. */
#pragma once

#include "common/decode/script.h"
#include "cuda/runtime/gpu_memory.h"
#include "cuda/runtime/stager.h"
#include "cuda/runtime/stream.h"

/* It starts as zeros but for `staged.pinned`. */
struct stream_uploads {
    struct buffer device, staged;
    ARRAY_OF(struct row_copy) copies;
    ARRAY_OF(struct upload_span) spans;
};

/* The room that a picture's code-stream takes in the buffer. */
size_t upload_room(const struct scripted_picture *picture);

/* Makes the device's buffer large enough for the script's code-streams, once they are read. */
bool uploads_make_room(struct stream_uploads *uploads, struct gpu *gpu, const struct script *script,
                       htj2k_error *error);

/* Queues the copies, and adds their bytes to `*sent`. Code-streams that have not been read yet are
 * sent `whole`, and the others as far as they are needed. */
bool uploads_queue(struct stream_uploads *uploads, struct gpu_stream *stream, struct stager *stager,
                   const struct script *script, bool whole, uint64_t *sent, htj2k_error *error);

void uploads_free(struct stream_uploads *uploads, struct gpu *gpu);
