/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options that a decoder reads. docs/library-decoder.md explains each. */
#pragma once

#include "common/base/option_table.h"

struct decode_options {
    int async_depth, collect_timings;
    int max_pixels, max_blocks, max_memory;
};

extern const struct option_table decode_option_table;
