/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/input_format.h"

#include "common/base/error.h"
#include "common/base/sized.h"

/* Leaves only the low bits of each sample. In big-endian order, those start later. */
static void keep_low_bits(struct format *format, uint32_t depth) {
    for (uint32_t c = 0; c < min_u32(format->components, MAX_COMPONENTS); c++) {
        struct component *component = &format->component[c];
        if (format->packing == PACKING_BIG)
            component->offset += component->depth - depth;
        component->depth = (uint8_t)depth;
    }
}

static void apply_options(struct settings *settings) {
    const struct encode_options *options = &settings->options;
    if (options->bit_depth && settings->format.component[0].depth == MAX_DEPTH)
        keep_low_bits(&settings->format, options->bit_depth);
    const bool drops = settings->alpha != HTJ2K_ALPHA_NONE && options->alpha == ALPHA_DROP;
    settings->components = settings->format.components - drops;
}

bool input_format_by_name(struct settings *settings, const char *name, htj2k_error *error) {
    const struct format *format = format_named(name, error);
    if (!format)
        return false;
    settings->format = *format;
    settings->colours = format->model == MODEL_GREY ? 1 : 3;
    if (format->components > settings->colours)
        settings->alpha = HTJ2K_ALPHA_STRAIGHT;
    apply_options(settings);
    return true;
}

bool count_colours(htj2k_colour_space space, uint32_t *colours, htj2k_error *error) {
    static const uint32_t counts[] = {[HTJ2K_COLOUR_UNKNOWN] = 0,
                                      [HTJ2K_COLOUR_GREY] = 1,
                                      [HTJ2K_COLOUR_RGB] = 3,
                                      [HTJ2K_COLOUR_YCBCR] = 3};
    if ((unsigned)space >= sizeof counts / sizeof *counts)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the colour space must be grey, RGB, YCbCr or unknown, not number %d", space);
    *colours = counts[space];
    return true;
}

static bool check_storage(const htj2k_samples *samples, htj2k_error *error) {
    if (!samples->components || !samples->depth)
        return FAIL(error, HTJ2K_ERROR_INVALID, "%u components of %u bits are no picture",
                    samples->components, samples->depth);
    if (samples->components > HTJ2K_MAX_COMPONENTS || samples->depth > MAX_DEPTH)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "%u components of %u bits are past the limit of %d components of %d bits",
                    samples->components, samples->depth, HTJ2K_MAX_COMPONENTS, MAX_DEPTH);
    if (samples->sample_bytes > 2 || 8 * samples->sample_bytes < samples->depth)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "sample_bytes must be 1 or 2, and hold %u bits, but is %u", samples->depth,
                    samples->sample_bytes);
    if ((unsigned)samples->layout > HTJ2K_LAYOUT_STACKED)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the samples' layout (%d) is unknown",
                    samples->layout);
    if (samples->layout == HTJ2K_LAYOUT_PLANAR && samples->components > HTJ2K_MAX_PLANES)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "a frame has at most %d planes; give %u components with HTJ2K_LAYOUT_STACKED",
                    HTJ2K_MAX_PLANES, samples->components);
    return true;
}

static bool check_colours(const htj2k_samples *samples, uint32_t colours, htj2k_error *error) {
    if (samples->components < colours)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the colour space needs %u components, but there are %u", colours,
                    samples->components);
    if ((unsigned)samples->alpha > HTJ2K_ALPHA_PREMULTIPLIED)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the samples' alpha (%d) is unknown",
                    samples->alpha);
    if (samples->alpha != HTJ2K_ALPHA_NONE && (!colours || samples->components != colours + 1))
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "alpha must be the one component after grey, RGB or YCbCr");
    return true;
}

static struct format format_of(const htj2k_samples *samples) {
    static const enum colour_model models[] = {[HTJ2K_COLOUR_UNKNOWN] = MODEL_GREY,
                                               [HTJ2K_COLOUR_GREY] = MODEL_GREY,
                                               [HTJ2K_COLOUR_RGB] = MODEL_RGB,
                                               [HTJ2K_COLOUR_YCBCR] = MODEL_YUV};
    static const char *const names[] = {"interleaved", "planar", "stacked"};
    const uint8_t bits = (uint8_t)(8 * samples->sample_bytes);
    struct format format = {.name = names[samples->layout],
                            .model = models[samples->colour_space],
                            .packing =
                                samples->big_endian && bits > 8 ? PACKING_BIG : PACKING_LITTLE,
                            .components = samples->components};
    for (uint32_t c = 0; c < min_u32(samples->components, MAX_COMPONENTS); c++) {
        if (samples->layout == HTJ2K_LAYOUT_INTERLEAVED)
            format.component[c] = (struct component){.step = (int32_t)samples->components * bits,
                                                     .offset = (uint8_t)(c * bits),
                                                     .depth = bits};
        else
            format.component[c] =
                (struct component){.plane = (uint8_t)c, .step = bits, .depth = bits};
    }
    keep_low_bits(&format, samples->depth);
    return format;
}

bool input_format_of_samples(struct settings *settings, const htj2k_samples *given,
                             htj2k_error *error) {
    htj2k_samples samples;
    if (!check_given(given, "htj2k_samples", error) ||
        !sized_read(&samples, sizeof samples, given, 0, "HTJ2K_SAMPLES_INIT", error))
        return false;
    if (!samples.sample_bytes)
        samples.sample_bytes = samples.depth > 8 ? 2 : 1;
    if (!check_storage(&samples, error) ||
        !count_colours(samples.colour_space, &settings->colours, error) ||
        !check_colours(&samples, settings->colours, error))
        return false;
    settings->format = format_of(&samples);
    settings->alpha = samples.alpha;
    settings->is_signed = samples.is_signed;
    settings->stacked = samples.layout == HTJ2K_LAYOUT_STACKED;
    apply_options(settings);
    return true;
}
