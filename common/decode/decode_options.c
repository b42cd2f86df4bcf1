/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/decode_options.h"

#define OPTION(...) OPTION_ROW(struct decode_options, __VA_ARGS__)

/* The default limits let through the largest picture that the encoder writes. */
static const struct option_row rows[] = {
    OPTION(async_depth, "async-depth", "The most frames in flight; in the library, jobs", INTEGER,
           ENCODER, RANGE(8, 1, 128)),
    OPTION(collect_timings, "collect-timings", "Add up the GPU's time for each stage", BOOLEAN,
           ENCODER, RANGE(0, 0, 1)),
    OPTION(max_pixels, "max-pixels", "Refuse a picture of more pixels", INTEGER, ENCODER,
           RANGE(1 << 28, 1, 1 << 30)),
    OPTION(max_blocks, "max-blocks", "Refuse a picture of more code-blocks, or more precincts",
           INTEGER, ENCODER, RANGE(1 << 22, 1, 1 << 26)),
    OPTION(max_memory, "max-memory", "Refuse a picture whose coefficients need more MiB", INTEGER,
           ENCODER, RANGE(8192, 1, INT32_MAX)),
};

const struct option_table decode_option_table = {rows, sizeof rows / sizeof *rows};
