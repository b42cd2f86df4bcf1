/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The encoder's back end on the CPU. */
#pragma once

#include "common/encode/cpu/classic_block_coder.h"
#include "common/encode/cpu/forward_wavelet.h"
#include "common/encode/cpu/ht_block_coder.h"
#include "common/encode/cpu/surveying.h"
#include "common/encode/encoder_backend.h"

extern const struct encoder_backend cpu_backend;

/* These are the row loops as they are compiled for one instruction set. */
struct cpu_isa {
    const char *name;
    transform_strip_fn *transform_strip;
    code_block_fn *code_block;
    code_classic_block_fn *code_classic_block;
    survey_fn *match_rungs, *survey_blocks;
};

/* Gives the instruction sets that this processor runs, best first, and NULL past the last. */
const struct cpu_isa *cpu_isa_at(size_t index);

/* Names the instruction set that it uses on this processor. */
const char *cpu_backend_name(void);
