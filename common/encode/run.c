/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/run.h"

#include "common/base/error.h"
#include "common/base/sized.h"

bool frame_read(htj2k_frame *frame, const htj2k_frame *frames, size_t index, htj2k_error *error) {
    return check_given(frames, "frame", error) &&
           sized_read(frame, sizeof *frame, frames, index, "HTJ2K_FRAME_INIT", error);
}

static struct picture_shape shape_of(const struct settings *settings) {
    return (struct picture_shape){&settings->format, settings->width, settings->height,
                                  settings->components, settings->stacked};
}

bool input_from_frame(struct caller_planes *input, const struct settings *settings,
                      const htj2k_frame *frame, htj2k_error *error) {
    const struct picture_shape shape = shape_of(settings);
    return caller_planes_find(input, &shape, frame, error);
}

static bool measure_output(struct output *output, const htj2k_frame *frame, htj2k_error *error) {
    if ((unsigned)frame->output_memory > HTJ2K_MEMORY_CUDA)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the frame's output must be in host or CUDA memory, not memory %d",
                    frame->output_memory);
    const size_t capacity = frame->output_capacity;
    *output = (struct output){.in_cuda = frame->output_memory == HTJ2K_MEMORY_CUDA,
                              .capacity = capacity < UINT32_MAX ? (uint32_t)capacity : UINT32_MAX};
    return true;
}

bool output_from_frame(struct output *output, const htj2k_frame *frame, htj2k_error *error) {
    if (!measure_output(output, frame, error))
        return false;
    if (!frame->output && frame->output_capacity)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the frame's output is NULL");
    if ((uintptr_t)frame->output_size % sizeof *frame->output_size)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the frame's output_size is not aligned to 8 bytes");
    output->data = frame->output;
    output->size = frame->output_size;
    return true;
}

bool picture_like_frame(struct picture *picture, const struct settings *settings,
                        const htj2k_frame *frame, htj2k_error *error) {
    const struct picture_shape shape = shape_of(settings);
    *picture = (struct picture){0};
    if (!measure_output(&picture->output, frame, error))
        return false;
    if (!picture->output.capacity)
        picture->output.capacity = UINT32_MAX;
    if (frame->planes[0])
        return caller_planes_find(&picture->input, &shape, frame, error);
    return caller_planes_measure(&picture->input, &shape, frame, error);
}

bool check_outcome(const struct picture *picture, htj2k_error *error) {
    const struct outcome outcome = picture->outcome;
    if (outcome.bad_block)
        return FAIL(error, HTJ2K_ERROR_RANGE, "code-block %u has a magnitude beyond its bit-planes",
                    outcome.bad_block - 1);
    if (outcome.full_block)
        return FAIL(error, HTJ2K_ERROR_RANGE,
                    "code-block %u takes more than the classic coder's 1.25 bits a symbol; use "
                    "block-coder=ht or irreversible coding",
                    outcome.full_block - 1);
    if (outcome.size > picture->output.capacity)
        return FAIL(error, HTJ2K_ERROR_OUTPUT_SIZE,
                    "the code-stream has %u bytes, but the output has room for %u", outcome.size,
                    picture->output.capacity);
    return true;
}
