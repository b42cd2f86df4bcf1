/* The values behind htj2k_options. docs/element.md explains each. */
#pragma once

#include "codec/tables.h"
#include "htj2k.h"

enum backend_choice { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU };
enum mode { MODE_AUTO, MODE_REVERSIBLE, MODE_IRREVERSIBLE };
enum tune { TUNE_PSNR, TUNE_VISUAL };
enum alpha { ALPHA_AUTO, ALPHA_KEEP, ALPHA_DROP };
enum order { ORDER_AUTO, ORDER_LRCP, ORDER_RLCP, ORDER_RPCL, ORDER_PCRL, ORDER_CPRL };
enum tile_parts { TILE_PARTS_NONE, TILE_PARTS_RESOLUTIONS };
enum profile { PROFILE_NONE, PROFILE_IMF, PROFILE_DICOM_RPCL, PROFILE_RFC9828 };

#define MAX_SIDE 32768
#define MAX_PRECINCT_LOG2 15

/* log2 of the size at each resolution, lowest first. */
struct precincts {
    bool given;
    uint8_t width[MAX_LEVELS + 1], height[MAX_LEVELS + 1];
};

/* Choices and booleans are ints, so that one parser serves them all. */
struct htj2k_options {
    int backend, cuda_device_id, threads;
    int async_depth;
    int mode, tune;
    double quality;
    int alpha;
    int num_resolutions, tile_width, tile_height, block_width, block_height;
    int order, tile_parts, tlm, plt, sop, eph, profile;
    struct precincts precincts;
};

/* A copy of `options`, or the defaults if that is NULL. */
struct htj2k_options options_or_defaults(const htj2k_options *options);

/* NULL and an error if there is none of that name. */
const htj2k_option_info *option_named(const char *name, htj2k_error *error);
