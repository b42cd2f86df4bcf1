/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script_outputs.h"

#include "common/base/error.h"
#include "common/decode/math/packing.h"
#include "common/decode/script_mapping.h"

#include <stdlib.h>

static bool add_plane(struct script *script, struct scripted_picture *picture,
                      struct caller_plane place, htj2k_error *error) {
    struct output_plane plane = {.place = place, .memory = picture->given.memory};
    if (plane.memory != HTJ2K_MEMORY_CUDA_ARRAY)
        plane.written = caller_plane_rows(&place);
    picture->plane_count++;
    return ARRAY_APPEND(script->planes, plane, error);
}

static htj2k_component_info info_at(const struct scripted_picture *picture,
                                    const struct decode_plan *plan, uint32_t position) {
    const struct channel channel = channel_at(&picture->channels, position);
    return channel_info(&picture->channels, channel, plan->components.at[channel.component].info);
}

static struct component_output *
output_at(const struct script *script, const struct scripted_picture *picture, uint32_t position) {
    const uint32_t component = channel_at(&picture->channels, position).component;
    return &script->outputs.at[picture->first_output + component];
}

/* ---- A plane for each component ---- */

/* A few bytes of a cmap box can make thousands of channels of one component. */
static bool check_mapped_size(const struct script *script, const struct scripted_picture *picture,
                              const struct decode_plan *plan, htj2k_error *error) {
    uint64_t bytes = 0;
    for (uint32_t c = 0; c < picture->channels.count; c++) {
        const htj2k_component_info info = info_at(picture, plan, c);
        bytes += (uint64_t)info.width * info.height * sizeof(int32_t);
    }
    if (bytes >> 20 >= (uint64_t)script->options->max_memory)
        return FAIL(error, HTJ2K_ERROR_LIMIT, "the file's %u channels are past max-memory=%d",
                    picture->channels.count, script->options->max_memory);
    return true;
}

/* Gives a plane of no rows for a component that is left out or empty. */
static struct caller_plane component_place(const struct script *script,
                                           const struct scripted_picture *picture,
                                           const struct decode_plan *plan, uint32_t c) {
    const htj2k_component_plane given =
        script->component_planes.at[picture->first_component_plane + c];
    const htj2k_component_info info = info_at(picture, plan, c);
    return (struct caller_plane){.base = given.data,
                                 .stride = given.stride,
                                 .row_step = 1,
                                 .bytes = info.width * sizeof(int32_t),
                                 .rows = given.data && info.width ? info.height : 0};
}

static bool route_components(struct script *script, struct scripted_picture *picture,
                             const struct decode_plan *plan, htj2k_error *error) {
    if (picture->given.component_plane_count != picture->channels.count)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the picture has %u components, but %zu planes are given",
                    picture->channels.count, picture->given.component_plane_count);
    if (picture->is_mapped && !check_mapped_size(script, picture, plan, error))
        return false;
    for (uint32_t c = 0; c < picture->channels.count; c++) {
        const struct caller_plane place = component_place(script, picture, plan, c);
        if (!place.rows)
            continue;
        if (place.stride < place.bytes || place.stride > INT32_MAX)
            return FAIL(
                error, HTJ2K_ERROR_OUTPUT_SIZE,
                "the plane of component %u has a stride of %td bytes, but needs one from %u to %d",
                c, (ptrdiff_t)place.stride, place.bytes, INT32_MAX);
        if (!picture->is_mapped)
            *output_at(script, picture, c) = (struct component_output){
                .route = OUTPUT_DIRECT, .plane = (uint32_t)script->planes.count};
        if (!add_plane(script, picture, place, error))
            return false;
    }
    return true;
}

/* ---- A pixel format ---- */

static struct component_summary summary_of(const struct scripted_picture *picture,
                                           const struct decode_plan *plan) {
    const struct channels *channels = &picture->channels;
    struct component_summary summary = {.count = channels->count,
                                        .colours = channels->colours,
                                        .has_alpha = channels->alpha != HTJ2K_ALPHA_NONE,
                                        .rgb = channels->rgb};
    for (uint32_t c = 0; c < min_u32(summary.count, MAX_COMPONENTS); c++)
        summary.first[c] = info_at(picture, plan, c);
    return summary;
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
    const struct picture_shape shape = {picture->format, width, height, picture->format->components,
                                        false};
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
    const struct component_summary summary = summary_of(picture, plan);
    if (!format_holds(format, &summary, error) || !find_planes(picture, &found, error))
        return false;
    widen_rows(picture, &found);
    for (uint32_t p = 0; p < found.plane_count; p++) {
        if (!add_plane(script, picture, found.planes[p], error))
            return false;
    }
    picture->is_mapped |= format_repeats(format, &summary);
    for (uint32_t c = 0; !picture->is_mapped && c < format->components; c++) {
        if (component_for(format, &summary, c) == NO_COMPONENT)
            continue;
        const htj2k_component_info *info = &summary.first[c];
        struct component_output *output = output_at(script, picture, c);
        output->place = c;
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
    if (!channels_find(&picture->channels, &script->headers, plan->rgb, picture->given.colour_hint,
                       error))
        return false;
    picture->report.width = info_at(picture, plan, 0).width;
    picture->report.height = info_at(picture, plan, 0).height;
    picture->is_mapped = picture->channels.file.mapped_channels > 0;
    picture->first_plane = script->planes.count;
    picture->first_output = script->outputs.count;
    if (!ARRAY_RESIZE(script->outputs, picture->first_output + plan->components.count, error))
        return false;
    for (size_t c = 0; c < plan->components.count; c++)
        script->outputs.at[picture->first_output + c] =
            (struct component_output){.route = OUTPUT_NOWHERE};
    const bool routed = picture->format ? route_format(script, picture, plan, error)
                                        : route_components(script, picture, plan, error);
    return routed && (!picture->is_mapped || script_route_mapped(script, picture, plan, error));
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
    struct plane_rows rows = {.first = (uint8_t *)(spare + output->packed_at),
                              .stride = (int32_t)(output->packed_pitch * sizeof(int32_t)),
                              .count = info->height};
    if (output->route != OUTPUT_MAPPED)
        rows = script->planes.at[output->plane].written;
    if (output->route == OUTPUT_PACKED) {
        rows.first = (uint8_t *)(spare + output->packed_at);
        rows.stride = (int32_t)(output->packed_pitch * sizeof(uint16_t));
    }
    target.origin = (uintptr_t)rows.first;
    target.stride = rows.stride;
    target.end_row = (int32_t)rows.count;
    if (!picture->format || picture->is_mapped) {
        target.offset = info->is_signed ? 0 : half;
        return target;
    }
    const struct component layout = picture->format->component[output->place];
    deepen(&target, info->depth, layout.depth, output->place == ALPHA_COMPONENT);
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

/* A subsampled place of a format has the sampling of its channel, and any other the first's. */
static struct sample_map map_to_format(const struct script *script,
                                       const struct scripted_picture *picture, uint32_t position,
                                       uint32_t place, uintptr_t spare) {
    const struct component layout = picture->format->component[place];
    const htj2k_component_info info = info_at(picture, picture->plan, position);
    const uint32_t like = layout.sub_x || layout.sub_y ? position : 0;
    struct sample_map map = channel_map(script, picture, position, like, spare);
    struct level_target deepened = {0};
    deepen(&deepened, info.depth, layout.depth, place == ALPHA_COMPONENT);
    map.offset = info.is_signed ? 1U << (info.depth - 1) : 0;
    map.factor = deepened.factor;
    map.drop = deepened.drop;
    return map;
}

static void add_sources(struct pack_task *task, const struct script *script,
                        const struct scripted_picture *picture, uint32_t plane, uintptr_t spare) {
    const struct component_summary summary = summary_of(picture, picture->plan);
    for (uint32_t c = 0; c < picture->format->components; c++) {
        const struct component layout = picture->format->component[c];
        const uint32_t position = component_for(picture->format, &summary, c);
        struct pack_source source = {.width = shift_up(picture->report.width, layout.sub_x),
                                     .layout = layout};
        if (layout.plane != plane)
            continue;
        if (position != NO_COMPONENT && picture->is_mapped) {
            source.map = map_to_format(script, picture, position, c, spare);
        } else if (position != NO_COMPONENT) {
            const struct component_output *output = output_at(script, picture, position);
            if (output->route != OUTPUT_PACKED)
                continue;
            source.samples = (const uint16_t *)(spare + output->packed_at);
            source.pitch = output->packed_pitch;
        }
        task->sources[task->source_count++] = source;
    }
}

/* Completes a task that has its sources, and adds it. */
static bool add_task(struct script *script, const struct scripted_picture *picture, uint32_t plane,
                     struct pack_task *task, htj2k_error *error) {
    const struct output_plane *output = &script->planes.at[picture->first_plane + plane];
    const uint32_t strip_bytes = PACK_STRIP_WORDS * sizeof(uint32_t);
    task->rows = output->written.first;
    task->stride = output->written.stride;
    task->row_bytes = output->place.bytes;
    task->row_count = output->written.count;
    task->first_strip = script->pack_strips;
    task->strips_across = (task->row_bytes + strip_bytes - 1) / strip_bytes;
    task->is_mapped = picture->is_mapped;
    script->pack_strips +=
        task->strips_across * ((task->row_count + PACK_STRIP_ROWS - 1) / PACK_STRIP_ROWS);
    return ARRAY_APPEND(script->packs, *task, error);
}

static bool pack_format(struct script *script, const struct scripted_picture *picture,
                        uintptr_t spare, htj2k_error *error) {
    for (uint32_t plane = 0; plane < picture->plane_count; plane++) {
        struct pack_task task = {.packing = picture->format->packing};
        add_sources(&task, script, picture, plane, spare);
        add_padding(&task);
        if (task.source_count && !add_task(script, picture, plane, &task, error))
            return false;
    }
    return true;
}

static bool pack_components(struct script *script, const struct scripted_picture *picture,
                            uintptr_t spare, htj2k_error *error) {
    for (uint32_t c = 0, plane = 0; c < picture->channels.count; c++) {
        if (!component_place(script, picture, picture->plan, c).rows)
            continue;
        struct pack_task task = {.packing = PACKING_LITTLE, .source_count = 1};
        task.sources[0] = (struct pack_source){.width = info_at(picture, picture->plan, c).width,
                                               .layout = {.step = 32, .depth = 32},
                                               .map = channel_map(script, picture, c, c, spare)};
        if (!add_task(script, picture, plane++, &task, error))
            return false;
    }
    return true;
}

bool script_add_packing(struct script *script, const struct scripted_picture *picture,
                        uintptr_t spare, htj2k_error *error) {
    if (picture->format)
        return pack_format(script, picture, spare, error);
    return !picture->is_mapped || pack_components(script, picture, spare, error);
}
