/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A part of a band on the CPU, which may be in the frame's working memory or in a thread's own. */
#pragma once

#include "common/encode/math/narrow.h"

struct band_rows {
    void *first;
    uint32_t pitch; /* This counts coefficients. */
    bool narrow;
};

CODEC_FN size_t coef_size(bool narrow) {
    return narrow ? sizeof(narrow_coef) : sizeof(coef);
}

/* Gives the rows that start at (x, y) of these. */
CODEC_FN struct band_rows rows_from(struct band_rows rows, size_t x, size_t y) {
    rows.first = (uint8_t *)rows.first + (y * rows.pitch + x) * coef_size(rows.narrow);
    return rows;
}

CODEC_FN struct band_rows stored_rows(const struct work *work, bool narrow, uint32_t index,
                                      uint32_t pitch) {
    return rows_from((struct band_rows){work->coefs, pitch, narrow}, index, 0);
}

CODEC_FN struct band_rows stored_block(const struct plan *plan, const struct work *work,
                                       uint32_t index) {
    const struct block *block = &plan->blocks[index];
    return stored_rows(work, is_narrow(plan, work->params, block->step), block->samples,
                       block->pitch);
}
