/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a GPU keeps what one kernel hands to the next about a block. Places are in bytes from the
 * start of the block's scratch, and multiples of SCRATCH_UNIT.
 *
 *     | quads | plain MEL | plain MagSgn | plain VLC |
 */
#pragma once

#include "common/decode/math/cleanup_streams.h"
#include "common/decode/math/decode_tasks.h"
#include "common/decode/math/quad_reader.h"

/* What scratch_size() may add to the quads and the segment's own size. */
#define MOST_SCRATCH_PADDING (MOST_MEL_BYTES + 4 * SCRATCH_UNIT)

CODEC_FN uint32_t quads_size(const struct block_task *task) {
    return group_count(task->width, task->height) * GROUP_QUADS * sizeof(uint16_t);
}

/* The host does not read the suffix's length, so MEL gets room for the whole segment. */
CODEC_FN uint32_t plain_magsgn_place(const struct block_task *task) {
    return quads_size(task) + plain_mel_size(task->size);
}

CODEC_FN uint32_t plain_vlc_place(const struct block_task *task, uint32_t suffix) {
    return plain_magsgn_place(task) + plain_size(task->size - suffix);
}

CODEC_FN uint32_t scratch_size(const struct block_task *task) {
    return plain_magsgn_place(task) + plain_size(task->size) + 2 * SCRATCH_UNIT;
}
