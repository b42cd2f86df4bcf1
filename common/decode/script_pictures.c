/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script_pictures.h"

#include "common/base/error.h"
#include "common/base/sized.h"
#include "common/decode/unwrapping.h"

#define INVALID(error, ...) FAIL(error, HTJ2K_ERROR_INVALID, __VA_ARGS__)

static bool check_memory(const struct script *script, const htj2k_picture *given,
                         htj2k_error *error) {
    if ((unsigned)given->memory > HTJ2K_MEMORY_CUDA_ARRAY || (unsigned)given->rows > HTJ2K_ROWS_ODD)
        return INVALID(error, "the picture's memory (%d) or rows (%d) is unknown", given->memory,
                       given->rows);
    if (!script->style.on_gpu && given->memory != HTJ2K_MEMORY_HOST)
        return INVALID(error, "the CPU back end cannot write CUDA memory");
    if (!script->style.on_gpu && given->cuda_stream)
        return INVALID(error, "the CPU back end cannot follow a CUDA stream");
    return true;
}

static bool take_component_planes(struct script *script, struct scripted_picture *picture,
                                  htj2k_error *error) {
    const htj2k_picture *given = &picture->given;
    if (given->format || given->rows != HTJ2K_ROWS_ALL || given->memory == HTJ2K_MEMORY_CUDA_ARRAY)
        return INVALID(error, "component planes go with no format, no field and no CUDA array");
    if (given->component_plane_count > MAX_STREAM_COMPONENTS)
        return INVALID(error, "no picture has %zu components", given->component_plane_count);
    picture->first_component_plane = script->component_planes.count;
    for (size_t c = 0; c < given->component_plane_count; c++) {
        const htj2k_component_plane plane = given->component_planes[c];
        if (((uintptr_t)plane.data | (uintptr_t)plane.stride) % sizeof(int32_t))
            return INVALID(error, "the plane of component %zu is not aligned to 4 bytes", c);
        if (!ARRAY_APPEND(script->component_planes, plane, error))
            return false;
    }
    return true;
}

static bool take_format(struct scripted_picture *picture, htj2k_error *error) {
    const struct format *format = picture->format = format_named(picture->given.format, error);
    for (uint32_t c = 0; format && c < format->components; c++) {
        if (!picture->given.planes[format->component[c].plane])
            return INVALID(error, "plane %u of the %s picture is NULL", format->component[c].plane,
                           format->name);
    }
    return format;
}

static bool take_picture(struct script *script, const htj2k_picture *pictures, size_t index,
                         htj2k_error *error) {
    struct scripted_picture *picture = &script->pictures.at[index];
    *picture = (struct scripted_picture){.report = HTJ2K_REPORT_INIT};
    htj2k_picture *given = &picture->given;
    if (!sized_read(given, sizeof *given, pictures, index, "HTJ2K_PICTURE_INIT", error) ||
        !check_given(given->data, "picture's data", error) || !check_memory(script, given, error))
        return false;
    const bool has_planes = given->component_planes
                                ? take_component_planes(script, picture, error)
                                : script->style.blocks_only || take_format(picture, error);
    struct unwrapped found;
    if (has_planes && unwrap(&found, given->data, given->size, &picture->failure)) {
        picture->stream = found.stream;
        picture->stream_size = found.size;
        picture->channels.file = found.file;
    }
    return has_planes;
}

static void empty(struct script *script) {
    script->component_planes.count = script->planes.count = script->outputs.count = 0;
    script->steps.count = script->blocks.count = script->levels.count = script->packs.count = 0;
    script->bands_size = script->spare_size = script->scratch_size = script->empty_scratch_size = 0;
    script->passes.count = script->pieces.count = script->palettes.count = 0;
    script->pass_scratch_size = script->empty_pass_scratch_size = script->samples = 0;
    script->ranges.count = 0;
    script->widest_block = script->pack_strips = 0;
    memset(script->sweeps, 0, sizeof script->sweeps);
    plan_cache_next_job(&script->plans);
}

bool script_take_pictures(struct script *script, const htj2k_picture *pictures, size_t count,
                          htj2k_error *error) {
    empty(script);
    if (!check_given(pictures, "list of pictures", error) ||
        !ARRAY_RESIZE(script->pictures, count, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!take_picture(script, pictures, i, error))
            return fail_for_frame(error, i, count);
    }
    return true;
}
