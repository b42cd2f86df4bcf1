/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/options.h"

#include "common/base/error.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

static const htj2k_choice backends[] = {
    {"auto", "CUDA if it works and is the faster, else the CPU"},
    {"cuda", "CUDA, or an error"},
    {"cpu", "The CPU"},
    {0},
};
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

struct option {
    htj2k_option_info info;
    size_t offset, size;
};

#define OPTION(field, name, help, type, scope, ...)                                                \
    {                                                                                              \
        {name, help, HTJ2K_OPTION_##type, HTJ2K_SCOPE_##scope, __VA_ARGS__},                       \
            offsetof(struct htj2k_options, field), sizeof(((struct htj2k_options *)NULL)->field)   \
    }
#define RANGE(initial, minimum, maximum) initial, minimum, maximum, NULL
#define ONE_OF(choices) 0, 0, 0, choices

static const struct option table[] = {
    OPTION(backend, "backend", "Where to encode", CHOICE, DEVICE, ONE_OF(backends)),
    OPTION(cuda_device_id, "cuda-device-id",
           "The GPU to use (-1: that of a shared context, else the first)", INTEGER, DEVICE,
           RANGE(-1, -1, INT32_MAX)),
    OPTION(threads, "threads",
           "CPU threads that encode, or that copy frames for CUDA (0: one for each core, or up to "
           "16 with CUDA)",
           INTEGER, DEVICE, RANGE(0, 0, 256)),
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
           TEXT, FRAME, RANGE(0, 0, 0)),
    OPTION(wrapper_bytes, "wrapper-bytes",
           "Bytes of each frame's budget that the caller uses outside the code-stream", INTEGER,
           FRAME, RANGE(0, 0, INT32_MAX)),
    OPTION(alpha, "alpha", "What to do with an alpha channel", CHOICE, ENCODER, ONE_OF(alphas)),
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
           TEXT, ENCODER, RANGE(0, 0, 0)),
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
    OPTION(gpu_timeout, "gpu-timeout",
           "Milliseconds after which a GPU that does not answer counts as failed (0: never)",
           INTEGER, DEVICE, RANGE(10000, 0, INT32_MAX)),
};

#define OPTION_COUNT (sizeof table / sizeof *table)

const htj2k_option_info *htj2k_option_at(size_t index) {
    return index < OPTION_COUNT ? &table[index].info : NULL;
}

const htj2k_option_info *option_named(const char *name, htj2k_error *error) {
    for (size_t i = 0; name && i < OPTION_COUNT; i++) {
        if (strcmp(table[i].info.name, name) == 0)
            return &table[i].info;
    }
    error_set(error, HTJ2K_ERROR_INVALID, "there is no option \"%s\"", name ? name : "");
    return NULL;
}

const char *stage_name(htj2k_stage stage) {
    return stages[stage].name;
}

static void *field_of(htj2k_options *options, const htj2k_option_info *info) {
    return (char *)options + ((const struct option *)info)->offset;
}

static void store_number(htj2k_options *options, const htj2k_option_info *info, double value) {
    if (info->type == HTJ2K_OPTION_NUMBER)
        *(double *)field_of(options, info) = value;
    else
        *(int *)field_of(options, info) = (int)value;
}

struct htj2k_options options_or_defaults(const htj2k_options *options) {
    if (options)
        return *options;
    struct htj2k_options defaults = {0};
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        if (table[i].info.type != HTJ2K_OPTION_TEXT)
            store_number(&defaults, &table[i].info, table[i].info.initial);
    }
    return defaults;
}

bool options_update(struct htj2k_options *options, const struct htj2k_options *opening,
                    const struct htj2k_options *from, htj2k_error *error) {
    for (const struct option *option = table; option < table + OPTION_COUNT; option++) {
        const char *value = (const char *)from + option->offset;
        if (!(from->given >> (option - table) & 1))
            continue;
        if (option->info.scope == HTJ2K_SCOPE_FRAME)
            memcpy((char *)options + option->offset, value, option->size);
        if (option->info.scope == HTJ2K_SCOPE_ENCODER &&
            memcmp((const char *)opening + option->offset, value, option->size) != 0)
            return FAIL(error, HTJ2K_ERROR_INVALID, "%s cannot change once an encoder is open",
                        option->info.name);
    }
    return true;
}

enum rate_control options_rate_control(const struct htj2k_options *options) {
    if (!options_have_rate(options))
        return RATE_CONTROL_QUALITY;
    if (options->rate_control != RATE_CONTROL_AUTO)
        return options->rate_control;
    return options->quality == 0 ? RATE_CONTROL_CAPPED : RATE_CONTROL_QUALITY;
}

htj2k_options *htj2k_options_new(htj2k_error *error) {
    htj2k_options *options = allocate(sizeof *options, error);
    if (options)
        *options = options_or_defaults(NULL);
    return options;
}

void htj2k_options_free(htj2k_options *options) {
    free(options);
}

static bool parse_choice(const char *name, const htj2k_choice *choices, const char *text,
                         double *value, htj2k_error *error) {
    char names[128] = "";
    for (int i = 0; choices[i].name; i++) {
        if (strcmp(choices[i].name, text) == 0) {
            *value = i;
            return true;
        }
        const size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", choices[i].name);
    }
    return FAIL(error, HTJ2K_ERROR_INVALID, "%s must be one of %s, not \"%s\"", name, names, text);
}

static bool parse_number(const htj2k_option_info *info, const char *text, double *value,
                         htj2k_error *error) {
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return FAIL(error, HTJ2K_ERROR_MEMORY, "out of host memory while reading %s", info->name);
    char *end;
    *value = strtod_l(text, &end, plain);
    freelocale(plain);

    const bool whole = info->type == HTJ2K_OPTION_INTEGER;
    if (end != text && !*end && *value >= info->minimum && *value <= info->maximum &&
        (!whole || *value == floor(*value)))
        return true;
    return FAIL(error, HTJ2K_ERROR_INVALID, "%s must be a %snumber from %.0f to %.0f, not \"%s\"",
                info->name, whole ? "whole " : "", info->minimum, info->maximum, text);
}

static bool parse_flags(const htj2k_option_info *info, const char *text, double *value,
                        htj2k_error *error) {
    int mask = 0;
    for (bool more = *text && strcmp(text, "none") != 0; more;) {
        const size_t length = strcspn(text, "+");
        char name[32];
        double index;
        snprintf(name, sizeof name, "%.*s", (int)(length < sizeof name ? length : sizeof name),
                 text);
        if (!parse_choice(info->name, info->choices, name, &index, error))
            return false;
        mask |= 1 << (int)index;
        more = text[length] == '+';
        text += length + more;
    }
    *value = mask;
    return true;
}

static const char *skip_spaces(const char *text) {
    return text + strspn(text, " \t");
}

/* Reads a power of two and moves past it; false if there is none. */
static bool parse_precinct_side(const char **text, uint8_t *log2) {
    char *end;
    const long side = strtol(*text, &end, 10);
    if (side < 2 || side > 1L << MAX_PRECINCT_LOG2 || (side & (side - 1)))
        return false;
    *log2 = (uint8_t)trailing_zeros((uint32_t)side);
    *text = skip_spaces(end);
    return true;
}

static bool parse_precincts(const char *text, struct precincts *result, htj2k_error *error) {
    const char *at = skip_spaces(text);
    struct precincts sizes = {.given = *at != '\0'};
    for (int r = 0; r <= MAX_LEVELS && sizes.given; r++) {
        if (r > 0 && !*at) {
            sizes.width[r] = sizes.width[r - 1];
            sizes.height[r] = sizes.height[r - 1];
        } else if ((r > 0 && *at++ != ',') || !parse_precinct_side(&at, &sizes.width[r]) ||
                   (*at++ | ('x' ^ 'X')) != 'x' || !parse_precinct_side(&at, &sizes.height[r]) ||
                   (r == MAX_LEVELS && *at)) {
            return FAIL(error, HTJ2K_ERROR_INVALID,
                        "precincts must be up to %d sizes such as 128x128,256x256, each side a "
                        "power of two from 2 to %d, not \"%s\"",
                        MAX_LEVELS + 1, 1 << MAX_PRECINCT_LOG2, text);
        }
    }
    *result = sizes;
    return true;
}

/* Empty text, and a numerator of 0, stand for none. */
static bool parse_frame_rate(const char *text, struct fraction *result, htj2k_error *error) {
    char *end;
    const long long numerator = strtoll(text, &end, 10);
    const long long denominator = end != text && *end == '/' ? strtoll(end + 1, &end, 10) : 1;
    if (*skip_spaces(end) || numerator < 0 || numerator > UINT32_MAX || denominator < 1 ||
        denominator > UINT32_MAX)
        return FAIL(
            error, HTJ2K_ERROR_INVALID,
            "frame-rate must be a whole number or a fraction such as 60000/1001, not \"%s\"", text);
    *result = (struct fraction){(uint32_t)numerator, (uint32_t)denominator};
    return true;
}

static bool parse_value(htj2k_options *options, const htj2k_option_info *info, const char *value,
                        htj2k_error *error) {
    static const htj2k_choice booleans[] = {{"false", NULL}, {"true", NULL}, {0}};
    if (field_of(options, info) == &options->precincts)
        return parse_precincts(value, &options->precincts, error);
    if (field_of(options, info) == &options->frame_rate)
        return parse_frame_rate(value, &options->frame_rate, error);

    const htj2k_choice *choices = info->type == HTJ2K_OPTION_BOOLEAN ? booleans : info->choices;
    double number = 0;
    if (info->type == HTJ2K_OPTION_FLAGS ? !parse_flags(info, value, &number, error)
        : choices                        ? !parse_choice(info->name, choices, value, &number, error)
                                         : !parse_number(info, value, &number, error))
        return false;
    store_number(options, info, number);
    return true;
}

bool htj2k_options_set(htj2k_options *options, const char *name, const char *value,
                       htj2k_error *error) {
    const htj2k_option_info *info = option_named(name, error);
    if (!info)
        return false;
    if (!options || !value)
        return FAIL(error, HTJ2K_ERROR_INVALID, "setting %s needs options and a value", name);
    if (!parse_value(options, info, value, error))
        return false;
    options->given |= (uint64_t)1 << ((const struct option *)info - table);
    return true;
}
