/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script_mapping.h"

static bool copy_palette(struct script *script, struct scripted_picture *picture,
                         htj2k_error *error) {
    const struct file_header *file = &picture->channels.file;
    const size_t entries = file->palette_entries;
    picture->first_palette_value = script->palettes.count;
    const size_t end = picture->first_palette_value + file->palette_columns * entries;
    if (!ARRAY_RESIZE(script->palettes, end, error))
        return false;
    for (uint32_t column = 0; column < file->palette_columns; column++) {
        int32_t *values = script->palettes.at + picture->first_palette_value + column * entries;
        for (uint32_t entry = 0; entry < entries; entry++)
            values[entry] = (int32_t)file_palette_value(file, entry, column);
    }
    return true;
}

bool script_route_mapped(struct script *script, struct scripted_picture *picture,
                         const struct decode_plan *plan, htj2k_error *error) {
    for (uint32_t position = 0; position < picture->channels.count; position++) {
        const uint32_t component = channel_at(&picture->channels, position).component;
        const htj2k_component_info *info = &plan->components.at[component].info;
        struct component_output *output = &script->outputs.at[picture->first_output + component];
        if (output->route == OUTPUT_MAPPED)
            continue;
        output->route = OUTPUT_MAPPED;
        output->packed_pitch = round_up(info->width, LEVEL_ALIGN);
        output->packed_at = take_area(&script->spare_size, (uint64_t)output->packed_pitch *
                                                               info->height * sizeof(int32_t));
    }
    return copy_palette(script, picture, error);
}

/* The two starts are the places of first samples, each in its own component's coordinates. */
static struct repetition repetition_of(uint32_t times, uint32_t start, uint32_t count,
                                       uint32_t finer_start) {
    return (struct repetition){(int32_t)(finer_start - start * times), times, count - 1};
}

struct sample_map channel_map(const struct script *script, const struct scripted_picture *picture,
                              uint32_t position, uint32_t like, uintptr_t spare) {
    const struct channel channel = channel_at(&picture->channels, position);
    const struct planned_component *components = picture->plan->components.at;
    const struct planned_component *own = &components[channel.component];
    const struct planned_component *finer =
        &components[channel_at(&picture->channels, like).component];
    const struct component_output *output =
        &script->outputs.at[picture->first_output + channel.component];
    struct sample_map map = {
        .samples = (const int32_t *)(spare + output->packed_at),
        .pitch = output->packed_pitch,
        .columns =
            repetition_of(own->info.dx / finer->info.dx, own->x0, own->info.width, finer->x0),
        .rows = repetition_of(own->info.dy / finer->info.dy, own->y0, own->info.height, finer->y0),
        .factor = 1};
    if (channel.from_palette) {
        map.palette_entries = picture->channels.file.palette_entries;
        map.palette_at = picture->first_palette_value + channel.column * map.palette_entries;
    }
    return map;
}
