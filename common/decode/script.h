/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A script is all that a back end needs to decode one job: its pictures as tables of tasks, and the
 * sizes of the memory that those work in. It is made in three steps:
 *
 *     script_take_pictures()   checks and copies what the caller gave (script_pictures.h)
 *     script_read_picture()    reads one code-stream, and adds its blocks (script_reading.h)
 *     script_place()           adds the levels and the packing, once there is memory
 * (script_placing.h)
 *
 * Each workspace keeps one script, whose tables only grow. It starts as zeros but for `style`. */
#pragma once

#include "common/decode/channels.h"
#include "common/decode/decode_options.h"
#include "common/decode/math/pass_tasks.h"
#include "common/decode/plan_cache.h"
#include "common/device/frame_memory.h"
#include "common/syntax/packet_reader.h"

/* How a back end wants its work. */
struct script_style {
    bool on_gpu;
    bool blocks_only; /* The transcoder's pictures have no planes, and are never placed. */
    /* A sweep takes the tallest strips, halving from `tallest_strip`, that number `strips_wanted`
     * over all the jobs that may be in flight. */
    uint32_t strip_width, tallest_strip, shortest_strip, strips_wanted;
};

/* A plane of the caller's. */
struct output_plane {
    struct caller_plane place;
    htj2k_memory memory;
    /* The rows that tasks write. A back end that cannot write the caller's own sets them to a
     * copy's, before the script is placed. */
    struct plane_rows written;
};

/* Where a component's samples go: to a plane of the caller's, or to spare memory for packing. */
struct component_output {
    enum { OUTPUT_NOWHERE, OUTPUT_DIRECT, OUTPUT_PACKED, OUTPUT_MAPPED } route;
    uint32_t place;        /* This is the component of the pixel format that it fills. */
    uint32_t plane;        /* This is one of the script's. */
    uint64_t packed_at;    /* This counts bytes. */
    uint32_t packed_pitch; /* This counts samples. */
};

/* What a code-stream's steps make of a planned level. */
struct level_steps {
    float scales[4];
    int16_t bit_planes[4]; /* These include the shift of a region of interest. */
    uint8_t block_style, roi_shift;
    bool reversible, wide;
    uint64_t starts[4]; /* These count bytes from the start of the bands. LL may lie elsewhere. */
};

/* Some bytes of a code-stream, counted from SOC. */
struct byte_range {
    uint32_t start, end;
};

struct scripted_picture {
    htj2k_picture given;
    const struct format *format; /* It is NULL for component planes. */
    size_t first_component_plane;
    /* The code-stream, without the boxes of a file, and the bytes of it that are needed. */
    const uint8_t *stream;
    size_t stream_size, needed_size;
    size_t first_range, range_count; /* For a region on a GPU, these hold its blocks' bytes. */
    struct channels channels;
    bool is_mapped; /* See script_mapping.h. */
    size_t first_palette_value;

    /* `plan` is NULL if nothing of the picture is decoded. */
    const struct decode_plan *plan;
    size_t first_steps, first_block, first_plane, plane_count, first_output;
    uint64_t spare_at;
    htj2k_report report;
    htj2k_error failure;
};

struct sweep {
    uint32_t first_task, task_count;
    uint32_t strip_count, strip_height;
    uint32_t passes; /* All its strips run so many times. Only general levels need more than 1. */
};

struct script {
    struct script_style style;
    const struct decode_options *options;

    ARRAY_OF(struct scripted_picture) pictures;
    ARRAY_OF(htj2k_component_plane) component_planes;
    ARRAY_OF(struct output_plane) planes;
    ARRAY_OF(struct component_output) outputs;
    ARRAY_OF(struct level_steps) steps;
    ARRAY_OF(struct byte_range) ranges;

    ARRAY_OF(struct block_task) blocks;
    /* Each block has one, up to the last block of the last picture that needs any. */
    ARRAY_OF(struct pass_task) passes;
    ARRAY_OF(struct piece_task) pieces;
    ARRAY_OF(struct level_task) levels; /* They go by sweep. */
    ARRAY_OF(struct wavelet_kernel) kernels;
    struct sweep sweeps[MOST_SWEEPS];
    ARRAY_OF(struct pack_task) packs;
    ARRAY_OF(int32_t) palettes; /* Each palette goes column by column. */
    uint32_t pack_strips, widest_block;

    /* These are in bytes. The blocks' scratch, the passes' scratch and the spare memory are used
     * one after another, so the three may be the same. */
    uint64_t bands_size, spare_size, scratch_size, pass_scratch_size;
    /* Each scratch needs at most this, and room for the blocks' bytes. */
    uint64_t empty_scratch_size, empty_pass_scratch_size;
    uint64_t samples;

    struct headers headers;
    struct packet_reader reader;
    struct plan_cache plans;
};

/* Every area of memory starts at a multiple of this many bytes. */
#define AREA_ALIGNMENT 256

/* Makes room at `*end`, and gives its place. */
static inline uint64_t take_area(uint64_t *end, uint64_t size) {
    const uint64_t start = *end;
    *end += (size + AREA_ALIGNMENT - 1) / AREA_ALIGNMENT * AREA_ALIGNMENT;
    return start;
}

void script_free(struct script *script);

/* Counts the blocks that a back end has flagged, with a byte for each, against their pictures. */
void script_take_damage(struct script *script, const uint8_t *damaged);
