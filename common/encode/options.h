/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The values behind htj2k_options. docs/element.md explains each. */
#pragma once

#include "common/encode/math/tables.h"
#include "htj2k.h"

enum backend_choice { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU };
enum mode { MODE_AUTO, MODE_REVERSIBLE, MODE_IRREVERSIBLE };
enum block_coder { CODER_HT, CODER_CLASSIC };
enum tune { TUNE_PSNR, TUNE_VISUAL };
enum rate_control {
    RATE_CONTROL_AUTO,
    RATE_CONTROL_QUALITY,
    RATE_CONTROL_CAPPED,
    RATE_CONTROL_CBR
};
enum effort { EFFORT_FAST, EFFORT_BEST };
enum alpha { ALPHA_AUTO, ALPHA_KEEP, ALPHA_DROP };
enum order { ORDER_AUTO, ORDER_LRCP, ORDER_RLCP, ORDER_RPCL, ORDER_PCRL, ORDER_CPRL };
enum tile_parts { TILE_PARTS_NONE, TILE_PARTS_RESOLUTIONS, TILE_PARTS_COMPONENTS };
enum profile { PROFILE_NONE, PROFILE_IMF, PROFILE_DICOM_RPCL, PROFILE_RFC9828, PROFILE_BROADCAST };

#define MAX_SIDE 32768
#define MAX_PRECINCT_LOG2 15
#define MAX_PROFILE_LEVEL 11

/* log2 of the size at each resolution, lowest first. */
struct precincts {
    bool given;
    uint8_t width[MAX_LEVELS + 1], height[MAX_LEVELS + 1];
};

struct fraction {
    uint32_t numerator, denominator;
};

/* Choices and booleans are ints, so that one parser serves them all. */
struct htj2k_options {
    uint64_t given; /* a bit for each row of the table that has been set; only updates read it */
    int backend, cuda_device_id, threads, gpu_timeout;
    int async_depth, cpu_stages, collect_timings, max_launch_blocks;
    int block_coder, mode, tune;
    double quality, bits_per_pixel;
    int bitrate, rate_control, effort, wrapper_bytes;
    struct fraction frame_rate;
    int alpha;
    int num_resolutions, tile_width, tile_height, block_width, block_height;
    int order, tile_parts, tlm, plt, sop, eph, profile, profile_level;
    struct precincts precincts;
};

/* A copy of `options`, or the defaults if that is NULL. */
struct htj2k_options options_or_defaults(const htj2k_options *options);

/* Takes over the options of HTJ2K_SCOPE_FRAME that have been set in `from`. Those of
 * HTJ2K_SCOPE_ENCODER that have been set must be as in `opening`. */
bool options_update(struct htj2k_options *options, const struct htj2k_options *opening,
                    const struct htj2k_options *from, htj2k_error *error);

static inline bool options_have_rate(const struct htj2k_options *options) {
    return options->bitrate || options->bits_per_pixel != 0;
}

/* Never automatic. With no rate, it is always RATE_CONTROL_QUALITY. */
enum rate_control options_rate_control(const struct htj2k_options *options);

/* As `cpu-stages` names it. */
const char *stage_name(htj2k_stage stage);

/* NULL and an error if there is none of that name. */
const htj2k_option_info *option_named(const char *name, htj2k_error *error);
