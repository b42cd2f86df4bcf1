/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settings are the options applied to one format and size. They are checked, and nothing in them is
 * left automatic; see resolve.h. */
#pragma once

#include "common/codec/formats.h"
#include "common/encode/options.h"
#include "common/syntax/geometry.h"

#define MAX_PIXELS (1U << 28)
#define MAX_TILES 65535U

/* A sample's place in its row is counted in bits, in 32. */
#define MAX_ROW_BYTES (1U << 28)

struct settings {
    struct encode_options options;
    /* The components after the fourth are like the fourth. With unknown colours the model is grey.
     */
    struct format format;
    uint32_t colours; /* The first so many components are colours: 1, 3, or 0 if that is unknown. */
    htj2k_alpha alpha; /* The format has this, whether it is dropped or not. */
    bool is_signed;
    bool stacked; /* The planes lie one under another; see HTJ2K_LAYOUT_STACKED. */
    uint32_t width, height;
    uint32_t components; /* A dropped alpha is not counted. */
    uint32_t levels;
    struct canvas canvas;
    bool reversible;
    bool keeps_planes; /* A run may stop or start before the wavelet. */
    bool keeps_bands;  /* A run may stop or start anywhere before the block coder. */
};

/* Gives the one of the first four components whose layout and steps component `c` has. */
static inline uint32_t component_like(uint32_t c) {
    return min_u32(c, MAX_COMPONENTS - 1);
}

/* So many components have steps of their own. */
static inline uint32_t settings_step_sets(const struct settings *settings) {
    return min_u32(settings->components, MAX_COMPONENTS);
}

static inline struct component settings_component(const struct settings *settings, uint32_t c) {
    return settings->format.component[component_like(c)];
}

/* The GPU's first wavelet level has no register to spare for other samples than pixel formats have.
 */
static inline bool settings_unpack_apart(const struct settings *settings) {
    return settings->is_signed || settings->format.components > MAX_COMPONENTS;
}

static inline bool settings_keep_alpha(const struct settings *settings) {
    return settings->alpha != HTJ2K_ALPHA_NONE && settings->components > settings->colours;
}

/* The result has the size of the whole picture's component. */
htj2k_component_info settings_component_info(const struct settings *settings, uint32_t c);

uint32_t settings_tiles(const struct settings *settings);

/* Says how component `c` is divided, which is the same in every tile. */
struct partition settings_partition(const struct settings *settings, uint32_t c);

static inline enum progression settings_progression(const struct settings *settings) {
    return (enum progression)(settings->options.order - ORDER_LRCP);
}

struct rect settings_band_rect(const struct settings *settings, uint32_t tile, uint32_t c,
                               uint32_t band);

/* Counts the samples of all components. */
uint64_t settings_samples(const struct settings *settings);

/* Tells whether effort=best is set, and has any effect. */
bool settings_choose_quads(const struct settings *settings);

/* These masks have bit n set for stage n. */
#define ALL_STAGES 0x3F
#define FIRST_THREE_STAGES ((1 << HTJ2K_STAGE_QUANTISE) - 1)
#define FIRST_FIVE_STAGES ((1 << HTJ2K_STAGE_PACKETIZE) - 1)
#define LAST_THREE_STAGES (ALL_STAGES & ~FIRST_THREE_STAGES)

/* Checks that the mask `stages` keeps the last three together where they must be. `what` names the
 * mask in the message. */
bool settings_check_split(const struct settings *settings, uint32_t stages, const char *what,
                          htj2k_error *error);
