/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder's CPU back end: a job is a task on the device's threads, in phases. */
#pragma once

#include "common/decode/cpu/block_passes.h"
#include "common/decode/cpu/general_wavelet.h"
#include "common/decode/cpu/ht_block.h"
#include "common/decode/cpu/inverse_wavelet.h"
#include "common/decode/cpu/pack_rows.h"
#include "common/decode/decoder_backend.h"

extern const struct decoder_backend cpu_decoder;

/* These are the row loops as they are compiled for one instruction set. */
struct decode_loops {
    decode_block_fn *decode_block;
    run_passes_fn *run_passes;
    undo_level_fn *undo_level;
    undo_general_fn *undo_general;
    pack_strips_fn *pack_strips;
};

/* Gives the best that this processor runs. */
struct decode_loops cpu_decoder_loops(void);
