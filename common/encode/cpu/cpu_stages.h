/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's stages. Each call does one independent piece of a frame. */
#pragma once

#include "common/encode/math/choice.h"
#include "common/encode/math/work.h"

/* A strip's rows stay in the first-level cache; its height makes the overlap with the next small.
 */
#define CPU_STRIP_WIDTH 960
#define CPU_STRIP_HEIGHT 128

/* The wavelet and the block coders are compiled once for each instruction set, with CPU_ISA naming
 * it.
 */
#define ISA_JOIN(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_JOIN(name, isa)
#define FOR_THIS_ISA(name) ISA_EXPAND(name, CPU_ISA)

/* What is done to a strip: the first two stages without the wavelet, or a wavelet level. */
enum strip_task {
    STRIP_UNPACK,
    STRIP_UNPACK_AND_COLOUR,
    STRIP_COLOUR,
    STRIP_FROM_PIXELS,
    STRIP_FROM_COEFS
};

typedef void transform_strip_fn(const struct plan *plan, const struct work *work,
                                enum strip_task task, struct strip strip);
typedef void code_block_fn(const struct plan *plan, const struct work *work, enum quantise_mode way,
                           uint32_t block);

transform_strip_fn transform_strip_baseline, transform_strip_avx2;
code_block_fn code_block_baseline, code_block_avx2, code_classic_block_baseline,
    code_classic_block_avx2;

struct cpu_isa {
    const char *name;
    transform_strip_fn *transform_strip;
    code_block_fn *code_block, *code_classic_block;
};

/* The instruction sets that this processor runs, best first; NULL past the last. */
const struct cpu_isa *cpu_isa_at(size_t index);

void quantise_block(const struct plan *plan, const struct work *work, uint32_t index);

/* Adds the blocks from `first` up to `end` to work.survey's counts. */
void survey_blocks(const struct plan *plan, const struct work *work, uint32_t first, uint32_t end);
void first_round(const struct plan *plan, const struct work *work);
void next_round(const struct plan *plan, const struct work *work);

/* Likewise for the classic coder: after it has coded the blocks, and at the start of each round. */
void review_blocks(const struct plan *plan, const struct work *work);
void cut_blocks(const struct plan *plan, const struct work *work);

void write_packet_header(const struct plan *plan, const struct work *work, uint32_t packet);
void sum_packet_sizes(const struct plan *plan, const struct work *work);

/* `stream` must have room for stream_size(). */
void gather_packet(const struct plan *plan, const struct work *work, uint32_t packet,
                   uint8_t *stream);
void gather_block(const struct plan *plan, const struct work *work, uint32_t block,
                  uint8_t *stream);
