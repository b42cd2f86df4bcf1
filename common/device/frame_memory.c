/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/device/frame_memory.h"

#include "common/base/error.h"

/* Twice this, for a field, still fits struct plane. */
#define MAX_STRIDE (INT32_MAX / 2)

static void measure_planes(struct input *input, const struct settings *settings, size_t skipped) {
    const enum packing packing = settings->format->packing;
    for (uint32_t c = 0; c < settings->components; c++) {
        const struct component component = settings->format->component[c];
        struct input_plane *plane = &input->planes[component.plane];
        const uint32_t end =
            (input->left >> component.sub_x) + shift_up(settings->width, component.sub_x);
        plane->x = skipped / INPUT_PERIOD *
                   column_begin(packing, component, INPUT_PERIOD >> component.sub_x);
        plane->bytes = max_u32(plane->bytes, column_end(packing, component, end));
        plane->rows = shift_up(settings->height, component.sub_y);
        input->plane_count = max_u32(input->plane_count, component.plane + 1);
    }
}

static void choose_rows(struct input_plane *plane, const htj2k_frame *frame, uint32_t sub_y) {
    plane->y = frame->top >> sub_y;
    plane->row_step = 1;
    if (frame->rows == HTJ2K_ROWS_ALL)
        return;
    /* A plane of one row serves both fields. */
    const uint32_t frame_rows = shift_up(frame->frame_height, sub_y);
    const uint32_t odd = frame->rows == HTJ2K_ROWS_ODD && frame_rows > 1;
    plane->y += odd;
    plane->row_step = 2;
    plane->rows = min_u32(plane->rows, shift_up(frame_rows - odd, 1));
}

static bool check_size(const htj2k_frame *frame, htj2k_error *error) {
    if (!frame || frame->struct_size < sizeof *frame)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the frame must start from HTJ2K_FRAME_INIT");
    return frame->struct_size == sizeof *frame ||
           FAIL(error, HTJ2K_ERROR_INVALID,
                "the frame's struct_size is %zu, but this release's is %zu", frame->struct_size,
                sizeof *frame);
}

static bool check_frame(const struct settings *settings, const htj2k_frame *frame,
                        htj2k_error *error) {
    if (!check_size(frame, error))
        return false;
    if ((unsigned)frame->memory > HTJ2K_MEMORY_CUDA_ARRAY || (unsigned)frame->rows > HTJ2K_ROWS_ODD)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the frame's memory (%d) or rows (%d) is unknown",
                    frame->memory, frame->rows);
    if (frame->rows != HTJ2K_ROWS_ALL && shift_up(frame->frame_height, 1) != settings->height)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "a frame of %u rows does not have fields of the encoder's height, %u",
                    frame->frame_height, settings->height);

    return true;
}

bool input_from_frame(struct input *input, const struct settings *settings,
                      const htj2k_frame *frame, htj2k_error *error) {
    if (!check_frame(settings, frame, error))
        return false;
    *input = (struct input){.memory = frame->memory,
                            .cuda_stream = frame->cuda_stream,
                            .left = frame->left % INPUT_PERIOD};
    measure_planes(input, settings, frame->left);
    for (uint32_t c = 0; c < settings->components; c++) {
        const struct component component = settings->format->component[c];
        const uint32_t p = component.plane;
        struct input_plane *plane = &input->planes[p];
        plane->base = frame->planes[p];
        plane->stride = frame->strides[p];
        choose_rows(plane, frame, component.sub_y);
        if (!plane->base)
            return FAIL(error, HTJ2K_ERROR_INVALID, "plane %u of the %s frame is NULL", p,
                        settings->format->name);
        const bool upward = plane->stride < 0 && frame->memory == HTJ2K_MEMORY_HOST;
        const size_t distance = upward ? -(size_t)plane->stride : (size_t)plane->stride;
        if (frame->memory != HTJ2K_MEMORY_CUDA_ARRAY &&
            (distance < plane->x + plane->bytes || distance > MAX_STRIDE))
            return FAIL(
                error, HTJ2K_ERROR_INVALID,
                "plane %u of the %s frame has a stride of %td bytes, but needs one from %zu to %d",
                p, settings->format->name, plane->stride, plane->x + plane->bytes, MAX_STRIDE);
    }
    return true;
}

bool output_from_frame(struct output *output, const htj2k_frame *frame, htj2k_error *error) {
    if (!check_size(frame, error))
        return false;
    if ((unsigned)frame->output_memory > HTJ2K_MEMORY_CUDA)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the frame's output must be in host or CUDA memory, not memory %d",
                    frame->output_memory);
    if (!frame->output && frame->output_capacity)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the frame's output is NULL");
    if ((uintptr_t)frame->output_size % sizeof *frame->output_size)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the frame's output_size is not aligned to 8 bytes");
    *output = (struct output){frame->output_memory == HTJ2K_MEMORY_CUDA, frame->output,
                              frame->output_capacity < UINT32_MAX ? (uint32_t)frame->output_capacity
                                                                  : UINT32_MAX,
                              frame->output_size};
    return true;
}

struct plane input_in_place(const struct input_plane *plane) {
    return (struct plane){(const uint8_t *)plane->base + (ptrdiff_t)plane->y * plane->stride +
                              plane->x,
                          (int32_t)(plane->stride * plane->row_step), plane->rows};
}
