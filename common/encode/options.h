/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The encoder's options. docs/element.md explains each. */
#pragma once

#include "common/base/option_table.h"
#include "common/encode/encode_limits.h"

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

/* This holds log2 of the size at each resolution, from the lowest. */
struct precincts {
    bool given;
    uint8_t width[MAX_LEVELS + 1], height[MAX_LEVELS + 1];
};

struct fraction {
    uint32_t numerator, denominator;
};

/* Choices and booleans are ints, so that one parser serves them all. */
struct encode_options {
    int async_depth, cpu_stages, collect_timings, max_launch_blocks;
    int block_coder, mode, tune;
    double quality, bits_per_pixel;
    int bitrate, rate_control, effort, wrapper_bytes;
    struct fraction frame_rate;
    int alpha, bit_depth;
    int num_resolutions, tile_width, tile_height, block_width, block_height;
    int order, tile_parts, tlm, plt, sop, eph, profile, profile_level;
    struct precincts precincts;
};

extern const struct option_table encode_option_table;

/* Gives the encoder's options as they are set in `options`, which may be NULL. */
struct encode_options options_or_defaults(const htj2k_options *options);

static inline bool options_have_rate(const struct encode_options *options) {
    return options->bitrate || options->bits_per_pixel != 0;
}

/* Gives the rate control in force, which is never automatic. With no rate it is by quality. */
enum rate_control options_rate_control(const struct encode_options *options);

/* These give the names that the options `cpu-stages` and `profile` use. */
const char *stage_name(htj2k_stage stage);
const char *profile_name(enum profile profile);
