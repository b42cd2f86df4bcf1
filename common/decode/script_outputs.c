/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script_outputs.h"

#include "common/base/error.h"
#include "common/decode/math/packing.h"

#include <stdlib.h>

static bool add_plane(struct script *script, struct scripted_picture *picture,
                      struct caller_plane place, htj2k_error *error) {
    struct output_plane plane = {.place = place, .memory = picture->given.memory};
    if (plane.memory != HTJ2K_MEMORY_CUDA_ARRAY)
        plane.written = caller_plane_rows(&place);
    picture->plane_count++;
    return ARRAY_APPEND(script->planes, plane, error);
}

/* ---- A plane for each component ---- */

static bool route_components(struct script *script, struct scripted_picture *picture,
                             const struct decode_plan *plan, htj2k_error *error) {
    if (picture->given.component_plane_count != plan->components.count)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the picture has %zu components, but %zu planes are given",
                    plan->components.count, picture->given.component_plane_count);
    for (size_t c = 0; c < plan->components.count; c++) {
        const htj2k_component_plane given =
            script->component_planes.at[picture->first_component_plane + c];
        const htj2k_component_info *info = &plan->components.at[c].info;
        const struct caller_plane place = {.base = given.data,
                                           .stride = given.stride,
                                           .row_step = 1,
                                           .bytes = info->width * sizeof(int32_t),
                                           .rows = info->height};
        struct component_output *output = &script->outputs.at[picture->first_output + c];
        if (!given.data || !place.bytes || !place.rows)
            continue;
        if (given.stride < place.bytes || given.stride > INT32_MAX)
            return FAIL(
                error, HTJ2K_ERROR_OUTPUT_SIZE,
                "the plane of component %zu has a stride of %td bytes, but needs one from %u to %d",
                c, given.stride, place.bytes, INT32_MAX);
        *output = (struct component_output){OUTPUT_DIRECT, (uint32_t)script->planes.count, 0, 0};
        if (!add_plane(script, picture, place, error))
            return false;
    }
    return true;
}

/* ---- A pixel format ---- */

static bool check_format(const struct scripted_picture *picture, const struct decode_plan *plan,
                         htj2k_error *error) {
    struct component_summary summary = {.count = (uint32_t)plan->components.count};
    summary.rgb = plan->rgb || (picture->rgb_by_box && summary.count >= 3);
    for (uint32_t c = 0; c < min_u32(summary.count, MAX_COMPONENTS); c++)
        summary.first[c] = plan->components.at[c].info;
    return format_holds(picture->format, &summary, error);
}

/* Of two fields, the second may have a row more than its frame has room for. */
static bool find_planes(const struct scripted_picture *picture, struct caller_planes *found,
                        htj2k_error *error) {
    const htj2k_picture *given = &picture->given;
    const uint32_t width = picture->report.width, height = picture->report.height;
    const uint32_t least_rows = given->rows == HTJ2K_ROWS_ALL ? height : 2 * height - 1;
    if (given->width < width || given->height < least_rows)
        return FAIL(error, HTJ2K_ERROR_OUTPUT_SIZE,
                    "the picture needs %ux%u pixels, but its planes have room for %ux%u", width,
                    least_rows, given->width, given->height);
    htj2k_frame frame = HTJ2K_FRAME_INIT;
    frame.memory = given->memory;
    frame.rows = given->rows;
    frame.frame_height = min_u32(given->height, 2 * height);
    for (size_t p = 0; p < HTJ2K_MAX_PLANES; p++) {
        frame.planes[p] = given->planes[p];
        frame.strides[p] = given->strides[p];
    }
    const struct picture_shape shape = {picture->format, width, height,
                                        picture->format->components};
    if (!caller_planes_find(found, &shape, &frame, error))
        return false;
    /* Such a plane is a single row, which belongs to the other field. */
    for (uint32_t p = 0; p < found->plane_count; p++) {
        if (given->rows == HTJ2K_ROWS_ODD && found->planes[p].y == 0)
            found->planes[p].rows = 0;
    }
    return true;
}

/* A row is written up to the end of its last pixel, or word of v210, if its stride has room. */
static void widen_rows(const struct scripted_picture *picture, struct caller_planes *found) {
    const struct format *format = picture->format;
    for (uint32_t c = 0; c < format->components; c++) {
        const struct component layout = format->component[c];
        struct caller_plane *plane = &found->planes[layout.plane];
        uint32_t bytes =
            column_begin(format->packing, layout, shift_up(picture->report.width, layout.sub_x));
        if (format->packing == PACKING_V210)
            bytes = round_up(max_u32(bytes, plane->bytes), sizeof(uint32_t));
        if (found->memory == HTJ2K_MEMORY_CUDA_ARRAY || bytes <= labs(plane->stride))
            plane->bytes = max_u32(plane->bytes, bytes);
    }
}

static bool can_write_directly(const struct format *format, uint32_t c,
                               const struct output_plane *plane) {
    const uintptr_t places = (uintptr_t)plane->place.base | (uintptr_t)plane->place.stride;
    return has_own_plane(format, c) && (plane->memory == HTJ2K_MEMORY_CUDA_ARRAY ||
                                        places % (format->component[c].step / 8) == 0);
}

static bool route_format(struct script *script, struct scripted_picture *picture,
                         const struct decode_plan *plan, htj2k_error *error) {
    const struct format *format = picture->format;
    struct caller_planes found;
    if (!check_format(picture, plan, error) || !find_planes(picture, &found, error))
        return false;
    widen_rows(picture, &found);
    for (uint32_t p = 0; p < found.plane_count; p++) {
        if (!add_plane(script, picture, found.planes[p], error))
            return false;
    }
    for (uint32_t c = 0; c < min_u32(format->components, (uint32_t)plan->components.count); c++) {
        const htj2k_component_info *info = &plan->components.at[c].info;
        struct component_output *output = &script->outputs.at[picture->first_output + c];
        output->plane = (uint32_t)picture->first_plane + format->component[c].plane;
        output->route = OUTPUT_DIRECT;
        if (can_write_directly(format, c, &script->planes.at[output->plane]))
            continue;
        output->route = OUTPUT_PACKED;
        output->packed_pitch = round_up(info->width, LEVEL_ALIGN);
        output->packed_at = take_area(&script->spare_size, (uint64_t)output->packed_pitch *
                                                               info->height * sizeof(uint16_t));
    }
    return true;
}

bool script_route_outputs(struct script *script, struct scripted_picture *picture,
                          const struct decode_plan *plan, htj2k_error *error) {
    picture->first_plane = script->planes.count;
    picture->first_output = script->outputs.count;
    if (!ARRAY_RESIZE(script->outputs, picture->first_output + plan->components.count, error))
        return false;
    for (size_t c = 0; c < plan->components.count; c++)
        script->outputs.at[picture->first_output + c] =
            (struct component_output){.route = OUTPUT_NOWHERE};
    return picture->format ? route_format(script, picture, plan, error)
                           : route_components(script, picture, plan, error);
}

/* ---- Tasks ---- */

/* A sample goes to the top of a deeper format's bits. Alpha is repeated below that, so that what is
 * opaque stays so. */
static void deepen(struct level_target *target, uint32_t depth, uint32_t format_depth, bool alpha) {
    target->factor = 1U << (format_depth - depth);
    if (!alpha)
        return;
    uint32_t bits = depth;
    for (target->factor = 1; bits < format_depth; bits += depth)
        target->factor = target->factor << depth | 1;
    target->drop = (uint8_t)(bits - format_depth);
}

struct level_target component_target(const struct script *script,
                                     const struct scripted_picture *picture, uint32_t component,
                                     uintptr_t spare) {
    const struct component_output *output = &script->outputs.at[picture->first_output + component];
    const htj2k_component_info *info = &picture->plan->components.at[component].info;
    const int32_t half = 1 << (info->depth - 1);
    struct level_target target = {.half = half, .offset = half, .factor = 1, .sample_bytes = 4};
    if (output->route == OUTPUT_NOWHERE)
        return target;
    struct plane_rows rows = script->planes.at[output->plane].written;
    if (output->route == OUTPUT_PACKED) {
        rows.first = (uint8_t *)(spare + output->packed_at);
        rows.stride = (int32_t)(output->packed_pitch * sizeof(uint16_t));
    }
    target.origin = (uintptr_t)rows.first;
    target.stride = rows.stride;
    target.end_row = (int32_t)rows.count;
    if (!picture->format) {
        target.offset = info->is_signed ? 0 : half;
        return target;
    }
    const struct component layout = picture->format->component[component];
    deepen(&target, info->depth, layout.depth, component == ALPHA_COMPONENT);
    target.sample_bytes = sizeof(uint16_t);
    if (output->route == OUTPUT_DIRECT) {
        /* No format has alpha in a plane of its own and above the plane's lowest bit. */
        target.factor <<= layout.offset;
        target.sample_bytes = layout.step / 8;
    }
    return target;
}

/* The unused byte of a format such as RGBx is written as opaque alpha would be. */
static void add_padding(struct pack_task *task) {
    const struct component first = task->sources[0].layout;
    if (task->source_count != 3 || first.step != 32 || first.depth != 8)
        return;
    struct pack_source padding = {.width = task->sources[0].width, .layout = first};
    padding.layout.offset = 0 + 8 + 16 + 24;
    for (uint32_t c = 0; c < 3; c++)
        padding.layout.offset -= task->sources[c].layout.offset;
    task->sources[task->source_count++] = padding;
}

static void add_sources(struct pack_task *task, const struct script *script,
                        const struct scripted_picture *picture, uint32_t plane, uintptr_t spare) {
    for (uint32_t c = 0; c < picture->format->components; c++) {
        const struct component layout = picture->format->component[c];
        struct pack_source source = {.width = shift_up(picture->report.width, layout.sub_x),
                                     .layout = layout};
        if (layout.plane != plane)
            continue;
        if (c < picture->plan->components.count) {
            const struct component_output *output = &script->outputs.at[picture->first_output + c];
            if (output->route != OUTPUT_PACKED)
                continue;
            source.samples = (const uint16_t *)(spare + output->packed_at);
            source.pitch = output->packed_pitch;
        }
        task->sources[task->source_count++] = source;
    }
}

bool script_add_packing(struct script *script, const struct scripted_picture *picture,
                        uintptr_t spare, htj2k_error *error) {
    for (uint32_t p = 0; picture->format && p < picture->plane_count; p++) {
        const struct output_plane *plane = &script->planes.at[picture->first_plane + p];
        const struct plane_rows rows = plane->written;
        const uint32_t strip_bytes = PACK_STRIP_WORDS * sizeof(uint32_t);
        struct pack_task task = {.rows = rows.first,
                                 .stride = rows.stride,
                                 .row_bytes = plane->place.bytes,
                                 .row_count = rows.count,
                                 .first_strip = script->pack_strips,
                                 .strips_across =
                                     (plane->place.bytes + strip_bytes - 1) / strip_bytes,
                                 .packing = picture->format->packing};
        add_sources(&task, script, picture, p, spare);
        if (!task.source_count)
            continue;
        add_padding(&task);
        script->pack_strips +=
            task.strips_across * ((rows.count + PACK_STRIP_ROWS - 1) / PACK_STRIP_ROWS);
        if (!ARRAY_APPEND(script->packs, task, error))
            return false;
    }
    return true;
}
