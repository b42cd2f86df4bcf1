/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes one HT block on the CPU. It is compiled once for each instruction set. */
#pragma once

#include "common/base/instruction_sets.h"
#include "common/decode/math/decode_tasks.h"
#include "common/decode/math/quad_tables.h"

/* False if the block is damaged. Its samples are then zeros. */
typedef bool decode_block_fn(const struct quad_tables *tables, const struct block_task *task,
                             uint8_t *bands);

decode_block_fn decode_ht_block_baseline, decode_ht_block_avx2, decode_ht_block_avx512;
