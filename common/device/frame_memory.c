/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/device/frame_memory.h"

#include "common/base/error.h"

#include <assert.h>

/* Twice this, for a field, still fits struct plane_rows. */
#define MAX_STRIDE (INT32_MAX / 2)

static void measure_planes(struct caller_planes *planes, const struct picture_shape *shape,
                           size_t skipped) {
    const enum packing packing = shape->format->packing;
    for (uint32_t c = 0; c < min_u32(shape->components, MAX_COMPONENTS); c++) {
        const struct component component = shape->format->component[c];
        struct caller_plane *plane = &planes->planes[component.plane];
        const uint32_t end =
            (planes->left >> component.sub_x) + shift_up(shape->width, component.sub_x);
        plane->x = skipped / PACKING_PERIOD *
                   column_begin(packing, component, PACKING_PERIOD >> component.sub_x);
        plane->bytes = max_u32(plane->bytes, column_end(packing, component, end));
        plane->rows = shift_up(shape->height, component.sub_y);
        planes->plane_count = max_u32(planes->plane_count, component.plane + 1);
    }
}

static void choose_rows(struct caller_plane *plane, const htj2k_frame *frame, uint32_t sub_y) {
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

/* They lie under the fourth component's rows, or fill the rest of each pixel. */
static void add_further_components(struct caller_planes *planes,
                                   const struct picture_shape *shape) {
    const struct component fourth = shape->format->component[MAX_COMPONENTS - 1];
    struct caller_plane *plane = &planes->planes[fourth.plane];
    if (shape->stacked)
        plane->rows += (shape->components - MAX_COMPONENTS) * shape->height;
    else
        plane->bytes = column_begin(shape->format->packing, fourth, planes->left + shape->width);
}

static bool check_frame(const struct picture_shape *shape, const htj2k_frame *frame,
                        htj2k_error *error) {
    if ((unsigned)frame->memory > HTJ2K_MEMORY_CUDA_ARRAY || (unsigned)frame->rows > HTJ2K_ROWS_ODD)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the frame's memory (%d) or rows (%d) is unknown",
                    frame->memory, frame->rows);
    if (frame->rows != HTJ2K_ROWS_ALL && shift_up(frame->frame_height, 1) != shape->height)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "a frame of %u rows does not have fields of the picture's height, %u",
                    frame->frame_height, shape->height);
    if (frame->rows != HTJ2K_ROWS_ALL && shape->stacked)
        return FAIL(error, HTJ2K_ERROR_INVALID, "stacked components have no fields");
    return true;
}

bool caller_planes_measure(struct caller_planes *planes, const struct picture_shape *shape,
                           const htj2k_frame *frame, htj2k_error *error) {
    assert(shape->components <= shape->format->components);
    if (!check_frame(shape, frame, error))
        return false;
    *planes = (struct caller_planes){.memory = frame->memory,
                                     .cuda_stream = frame->cuda_stream,
                                     .left = frame->left % PACKING_PERIOD};
    measure_planes(planes, shape, frame->left);
    for (uint32_t c = 0; c < min_u32(shape->components, MAX_COMPONENTS); c++) {
        const struct component component = shape->format->component[c];
        choose_rows(&planes->planes[component.plane], frame, component.sub_y);
    }
    for (uint32_t p = 1; shape->stacked && p < planes->plane_count; p++)
        planes->planes[p].y += (size_t)p * shape->height;
    if (shape->components > MAX_COMPONENTS)
        add_further_components(planes, shape);
    return true;
}

static bool check_plane(const struct caller_planes *planes, uint32_t p, const char *format,
                        htj2k_error *error) {
    const struct caller_plane *plane = &planes->planes[p];
    if (!plane->base)
        return FAIL(error, HTJ2K_ERROR_INVALID, "plane %u of the %s frame is NULL", p, format);
    if (planes->memory == HTJ2K_MEMORY_CUDA_ARRAY)
        return true;
    const bool upward = plane->stride < 0 && planes->memory == HTJ2K_MEMORY_HOST;
    const size_t distance = upward ? -(size_t)plane->stride : (size_t)plane->stride;
    if (distance < plane->x + plane->bytes || distance > MAX_STRIDE)
        return FAIL(
            error, HTJ2K_ERROR_INVALID,
            "plane %u of the %s frame has a stride of %td bytes, but needs one from %zu to %d", p,
            format, plane->stride, plane->x + plane->bytes, MAX_STRIDE);
    return true;
}

bool caller_planes_find(struct caller_planes *planes, const struct picture_shape *shape,
                        const htj2k_frame *frame, htj2k_error *error) {
    if (!caller_planes_measure(planes, shape, frame, error))
        return false;
    for (uint32_t c = 0; c < min_u32(shape->components, MAX_COMPONENTS); c++) {
        const uint32_t p = shape->format->component[c].plane;
        const uint32_t given = shape->stacked ? 0 : p;
        planes->planes[p].base = frame->planes[given];
        planes->planes[p].stride = frame->strides[given];
        if (!check_plane(planes, p, shape->format->name, error))
            return false;
    }
    return true;
}

struct plane_rows caller_plane_rows(const struct caller_plane *plane) {
    return (struct plane_rows){(uint8_t *)plane->base + (ptrdiff_t)plane->y * plane->stride +
                                   plane->x,
                               (int32_t)(plane->stride * plane->row_step), plane->rows};
}
