/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Options applied to one format and size: checked, with nothing left automatic. */
#pragma once

#include "common/codec/formats.h"
#include "common/encode/options.h"

#define MAX_PIXELS (1U << 28)
#define MAX_TILES 65535U

struct settings {
    struct encode_options options;
    const struct format *format;
    uint32_t width, height;
    uint32_t components; /* the format's, less a dropped alpha */
    uint32_t levels;
    uint32_t tiles_across, tiles_down;
    bool reversible;
    bool keeps_planes; /* a run may stop or start before the wavelet */
};

bool settings_resolve(struct settings *settings, const htj2k_options *options, const char *format,
                      uint32_t width, uint32_t height, htj2k_error *error);

/* In all components. */
uint64_t settings_samples(const struct settings *settings);

/* Whether effort=best is set, and has any effect. */
bool settings_choose_quads(const struct settings *settings);

#define ALL_STAGES 0x3F

/* Whether `stages`, a mask, keeps the last three together where they must be. `what` names it. */
bool settings_check_split(const struct settings *settings, uint32_t stages, const char *what,
                          htj2k_error *error);

/* Checks the options that may change between frames against those that may not. */
bool settings_check_mode(const struct settings *settings, htj2k_error *error);
