/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/budget.h"

#include "common/base/error.h"
#include "common/encode/math/layout.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

/* This keeps a rate such as 0.3, which no double holds exactly, from losing a byte. */
#define ROUNDING_ALLOWANCE 1e-5

/* An allowance is the smaller of the two budgets, and the option that it comes from. */
struct allowance {
    uint64_t bytes;
    char source[96];
};

static struct allowance allowance_of(const struct settings *settings) {
    const struct encode_options *options = &settings->options;
    struct allowance allowance = {UINT64_MAX, ""};
    if (options->bits_per_pixel != 0) {
        allowance.bytes =
            (uint64_t)(options->bits_per_pixel * settings->width * settings->height / 8 +
                       ROUNDING_ALLOWANCE);
        snprintf(allowance.source, sizeof allowance.source, "bits-per-pixel=%g",
                 options->bits_per_pixel);
    }
    if (options->bitrate) {
        const struct fraction rate = options->frame_rate;
        assert(rate.numerator);
        const unsigned __int128 bytes =
            (unsigned __int128)options->bitrate * (1000 / 8) * rate.denominator / rate.numerator;
        if (bytes < allowance.bytes) {
            allowance.bytes = (uint64_t)bytes;
            snprintf(allowance.source, sizeof allowance.source,
                     "bitrate=%d kbit/s at %u/%u pictures a second", options->bitrate,
                     rate.numerator, rate.denominator);
        }
    }
    return allowance;
}

uint64_t budget_allowance(const struct settings *settings) {
    return allowance_of(settings).bytes;
}

/* With every block empty, each packet's header is one byte. */
static uint32_t empty_size(const struct plan *plan, uint32_t header_size) {
    uint32_t size = header_size + tlm_size(plan, plan->part_count) + MARKER_SIZE;
    for (const struct tile_part *part = plan->parts; part < plan->parts + plan->part_count;
         part++) {
        const uint32_t packets = part->end_packet - part->first_packet;
        size += SOT_SIZE + MARKER_SIZE + packets * (packet_markers_size(plan) + 1);
        if (plan->plt)
            size += (packets + PLT_ENTRIES - 1) / PLT_ENTRIES * PLT_START + packets;
    }
    return size;
}

bool budget_resolve(struct frame_params *params, const struct settings *settings,
                    const struct plan *plan, htj2k_error *error) {
    const struct encode_options *options = &settings->options;
    params->budget = (struct budget){0};
    if (!options_have_rate(options))
        return true;
    if (options->bitrate && !options->frame_rate.numerator)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "bitrate=%d needs a frame rate, and the video has none: give it one (framerate "
                    "in caps, frame-rate in the library), or set bits-per-pixel instead",
                    options->bitrate);

    const struct allowance allowance = allowance_of(settings);
    const bool padded = options_rate_control(options) == RATE_CONTROL_CBR;
    const uint32_t empty = empty_size(plan, params->header_size);
    const uint64_t apart = (uint64_t)options->wrapper_bytes + (padded ? MIN_PADDING : 0);
    if (allowance.bytes < empty + apart)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "%s allows %" PRIu64
                    " bytes for each %ux%u picture, but its headers alone need %" PRIu64,
                    allowance.source, allowance.bytes, settings->width, settings->height,
                    empty + apart);
    if (padded && allowance.bytes > MAX_PADDED_SIZE)
        return FAIL(error, HTJ2K_ERROR_LIMIT,
                    "%s asks for %" PRIu64 " bytes a picture, past rate-control=cbr's limit of %u",
                    allowance.source, allowance.bytes, MAX_PADDED_SIZE);
    params->budget = (struct budget){
        .bytes =
            (uint32_t)(allowance.bytes - apart < UINT32_MAX ? allowance.bytes - apart : UINT32_MAX),
        .empty = empty,
        .padded_size = padded ? (uint32_t)allowance.bytes - options->wrapper_bytes : 0,
        .ceiling = options_rate_control(options) == RATE_CONTROL_QUALITY};
    return true;
}
