/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/options.h"

#include "common/base/error.h"

#include <assert.h>
#include <stdlib.h>

static const htj2k_choice stages[] = {
    {"deinterleave", "Unpacking pixels"},
    {"colour", "The colour transform"},
    {"wavelet", "The wavelet transform"},
    {"quantise", "Quantising"},
    {"block-code", "Coding blocks"},
    {"packetize", "Packet headers and markers"},
    {0},
};
static const htj2k_choice block_coders[] = {
    {"ht", "High-Throughput (Part 15): the fastest"},
    {"classic", "Part 1: for older receivers, and a better picture for the bytes"},
    {0},
};
static const htj2k_choice modes[] = {
    {"auto", "Irreversible if a quality or a rate is set, else reversible"},
    {"reversible", "Bit-exact: 5/3 wavelet"},
    {"irreversible", "Lossy: 9/7 wavelet"},
    {0},
};
static const htj2k_choice tunes[] = {
    {"psnr", "Flat weights: the highest PSNR"},
    {"visual", "Weights that follow the eye's sensitivity"},
    {0},
};
static const htj2k_choice rate_controls[] = {
    {"auto", "Capped if there is a rate and no quality, else quality"},
    {"quality", "Hold the quality, with the rate as a ceiling"},
    {"capped", "The best picture within the rate"},
    {"cbr", "As capped, and padded to exactly the rate"},
    {0},
};
static const htj2k_choice efforts[] = {
    {"fast", "Plain quantising"},
    {"best", "Weigh each quad's error against its bits"},
    {0},
};
static const htj2k_choice alphas[] = {
    {"auto", "Keep it where it can be carried"},
    {"keep", "Code it as a fourth component"},
    {"drop", "Leave it out"},
    {0},
};
static const htj2k_choice orders[] = {
    {"auto", "The profile's order, else LRCP"},
    {"lrcp", "Layer, resolution, component, position"},
    {"rlcp", "Resolution, layer, component, position"},
    {"rpcl", "Resolution, position, component, layer"},
    {"pcrl", "Position, component, resolution, layer"},
    {"cprl", "Component, position, resolution, layer"},
    {0},
};
static const htj2k_choice tile_parts[] = {
    {"none", "One tile-part for each tile"},
    {"resolutions", "One tile-part for each resolution"},
    {"components", "One tile-part for each component"},
    {0},
};
static const htj2k_choice profiles[] = {
    {"none", "No constraints"},
    {"imf", "IMF Application 2E, HT"},
    {"dicom-rpcl", "DICOM HTJ2K lossless with RPCL options"},
    {"rfc9828", "RTP with resynchronisation points, top to bottom"},
    {"broadcast", "Part 1 broadcast contribution, single tile"},
    {0},
};

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

/* Moves past one of the characters in `any`, if that comes next. */
static bool skip_one_of(const char **text, const char *any) {
    if (!**text || !strchr(any, **text))
        return false;
    ++*text;
    return true;
}

/* Reads a power of two and moves past it, if that comes next. */
static bool parse_precinct_side(const char **text, uint8_t *log2) {
    char *end;
    const long side = strtol(*text, &end, 10);
    if (side < 2 || side > 1L << MAX_PRECINCT_LOG2 || (side & (side - 1)))
        return false;
    *log2 = (uint8_t)trailing_zeros((uint32_t)side);
    *text = skip_spaces(end);
    return true;
}

static bool parse_precinct_sizes(const char *text, struct precincts *sizes) {
    for (int r = 0; r <= MAX_LEVELS; r++) {
        if (r > 0 && !*text) {
            sizes->width[r] = sizes->width[r - 1];
            sizes->height[r] = sizes->height[r - 1];
            continue;
        }
        if (r > 0 && !skip_one_of(&text, ","))
            return false;
        if (!parse_precinct_side(&text, &sizes->width[r]) || !skip_one_of(&text, "xX") ||
            !parse_precinct_side(&text, &sizes->height[r]))
            return false;
    }
    return !*text;
}

static bool parse_precincts(const char *text, void *value, htj2k_error *error) {
    struct precincts *sizes = value;
    sizes->given = *skip_spaces(text) != '\0';
    if (sizes->given && !parse_precinct_sizes(text, sizes))
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "precincts must be up to %d sizes such as 128x128,256x256, each side a "
                    "power of two from 2 to %d, not \"%s\"",
                    MAX_LEVELS + 1, 1 << MAX_PRECINCT_LOG2, text);
    return true;
}

/* Empty text, and a numerator of 0, stand for none. */
static bool parse_frame_rate(const char *text, void *value, htj2k_error *error) {
    char *end;
    const long long numerator = strtoll(text, &end, 10);
    const long long denominator = end != text && *end == '/' ? strtoll(end + 1, &end, 10) : 1;
    if (*skip_spaces(end) || numerator < 0 || numerator > UINT32_MAX || denominator < 1 ||
        denominator > UINT32_MAX)
        return FAIL(
            error, HTJ2K_ERROR_INVALID,
            "frame-rate must be a whole number or a fraction such as 60000/1001, not \"%s\"", text);
    *(struct fraction *)value = (struct fraction){(uint32_t)numerator, (uint32_t)denominator};
    return true;
}

#define OPTION(...) OPTION_ROW(struct encode_options, __VA_ARGS__)

static const struct option_row rows[] = {
    OPTION(async_depth, "async-depth", "The most frames in flight; in the library, jobs", INTEGER,
           ENCODER, RANGE(4, 1, 128)),
    OPTION(cpu_stages, "cpu-stages", "Stages that run on the CPU though there is a GPU", FLAGS,
           ENCODER, ONE_OF(stages)),
    OPTION(collect_timings, "collect-timings", "Add up the GPU's time for each stage", BOOLEAN,
           FRAME, RANGE(0, 0, 1)),
    OPTION(max_launch_blocks, "max-launch-blocks",
           "The most thread blocks in one kernel launch (0: the GPU's limit)", INTEGER, ENCODER,
           RANGE(0, 0, INT32_MAX)),
    OPTION(block_coder, "block-coder", "How code-blocks are coded", CHOICE, ENCODER,
           ONE_OF(block_coders)),
    OPTION(mode, "mode", "Reversible (bit-exact) or irreversible coding", CHOICE, ENCODER,
           ONE_OF(modes)),
    OPTION(quality, "quality", "Qfactor from 1 to 100 for irreversible coding (0: automatic, 85)",
           NUMBER, FRAME, RANGE(0, 0, 100)),
    OPTION(tune, "tune", "What irreversible coding spends its bytes on", CHOICE, FRAME,
           ONE_OF(tunes)),
    OPTION(bitrate, "bitrate", "The most kbit/s, which holds for every frame (0: no limit)",
           INTEGER, FRAME, RANGE(0, 0, INT32_MAX)),
    OPTION(bits_per_pixel, "bits-per-pixel",
           "The most bits for each pixel of a frame (0: no limit)", NUMBER, FRAME,
           RANGE(0, 0, 128)),
    OPTION(rate_control, "rate-control", "What to do with bitrate and bits-per-pixel", CHOICE,
           FRAME, ONE_OF(rate_controls)),
    OPTION(effort, "effort", "How hard irreversible HT coding works for each byte", CHOICE, ENCODER,
           ONE_OF(efforts)),
    OPTION(frame_rate, "frame-rate", "Code-streams a second, such as 50 or 60000/1001, for bitrate",
           TEXT, FRAME, PARSED_BY(parse_frame_rate)),
    OPTION(wrapper_bytes, "wrapper-bytes",
           "Bytes of each frame's budget that the caller uses outside the code-stream", INTEGER,
           FRAME, RANGE(0, 0, INT32_MAX)),
    OPTION(alpha, "alpha", "What to do with an alpha channel", CHOICE, ENCODER, ONE_OF(alphas)),
    OPTION(bit_depth, "bit-depth",
           "The low bits of 16-bit samples that hold the picture; the rest are not read (0: all)",
           INTEGER, ENCODER, RANGE(0, 0, MAX_DEPTH)),
    OPTION(num_resolutions, "num-resolutions",
           "Wavelet levels plus one (0: automatic, 6 unless the profile needs more)", INTEGER,
           ENCODER, RANGE(0, 0, MAX_LEVELS + 1)),
    OPTION(tile_width, "tile-width", "Tile width (0: the picture's)", INTEGER, ENCODER,
           RANGE(0, 0, INT32_MAX)),
    OPTION(tile_height, "tile-height", "Tile height (0: the picture's)", INTEGER, ENCODER,
           RANGE(0, 0, INT32_MAX)),
    OPTION(block_width, "block-width",
           "Code-block width: a power of two; a block has at most 4096 samples", INTEGER, ENCODER,
           RANGE(64, 4, 1024)),
    OPTION(block_height, "block-height",
           "Code-block height: a power of two; a block has at most 4096 samples", INTEGER, ENCODER,
           RANGE(64, 4, 1024)),
    OPTION(order, "progression-order", "The order of packets", CHOICE, ENCODER, ONE_OF(orders)),
    OPTION(precincts, "precincts",
           "Precinct sizes such as 128x128,256x256: lowest resolution first, the last repeating "
           "(empty: the profile's, else one for each resolution)",
           TEXT, ENCODER, PARSED_BY(parse_precincts)),
    OPTION(tile_parts, "tile-parts", "How tiles are divided", CHOICE, ENCODER, ONE_OF(tile_parts)),
    OPTION(tlm, "tlm", "Write tile-part lengths (TLM)", BOOLEAN, ENCODER, RANGE(0, 0, 1)),
    OPTION(plt, "plt", "Write packet lengths (PLT)", BOOLEAN, ENCODER, RANGE(0, 0, 1)),
    OPTION(sop, "sop", "Write a marker before each packet (SOP)", BOOLEAN, ENCODER, RANGE(0, 0, 1)),
    OPTION(eph, "eph", "Write a marker after each packet header (EPH)", BOOLEAN, ENCODER,
           RANGE(0, 0, 1)),
    OPTION(profile, "profile",
           "A delivery profile: sets what it needs, and refuses what it forbids", CHOICE, ENCODER,
           ONE_OF(profiles)),
    OPTION(profile_level, "profile-level",
           "The level of profile=broadcast (0: the lowest that the first rate allows)", INTEGER,
           ENCODER, RANGE(0, 0, MAX_PROFILE_LEVEL)),
};

const struct option_table encode_option_table = {rows, sizeof rows / sizeof *rows};

const char *stage_name(htj2k_stage stage) {
    assert(stage <= HTJ2K_STAGE_PACKETIZE);
    return stages[stage].name;
}

const char *profile_name(enum profile profile) {
    assert(profile <= PROFILE_BROADCAST);
    return profiles[profile].name;
}

struct encode_options options_or_defaults(const htj2k_options *options) {
    struct encode_options values = {0};
    options_read(options, &encode_option_table, &values);
    return values;
}

enum rate_control options_rate_control(const struct encode_options *options) {
    if (!options_have_rate(options))
        return RATE_CONTROL_QUALITY;
    if (options->rate_control != RATE_CONTROL_AUTO)
        return options->rate_control;
    return options->quality == 0 ? RATE_CONTROL_CAPPED : RATE_CONTROL_QUALITY;
}
