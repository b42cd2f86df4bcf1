/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quantises a block on the CPU, a row of quads at a time. */
#pragma once

#include "common/encode/cpu/block_reader.h"

#define MAX_QUADS_ACROSS (MAX_BLOCK_SIDE / 2)

/* A row's arrays have a group of zeros on each side. So its first quad is at this place. */
#define FIRST_QUAD LANES
#define ROW_PLACES (MAX_QUADS_ACROSS + 2 * LANES)

/* Arrays are by the sample's number in its quad, and then by the quad's place. */
struct LINE_ALIGNED quad_row {
    uint32_t quantised[4][ROW_PLACES];
    uint32_t values[4][ROW_PLACES]; /* MagSgn takes these. They matter only where significant. */
};

CODEC_FN size_t end_of_groups(const struct block_reader *in) {
    return FIRST_QUAD + round_up(in->width, GROUP_WIDTH) / 2;
}

CODEC_FN void clear_group(uint32_t arrays[4][ROW_PLACES], size_t place) {
    UNROLLED
    for (int n = 0; n < 4; n++)
        memset(&arrays[n][place], 0, sizeof(uint32_t[LANES]));
}

CODEC_FN uint32_t quantise_stored(const struct block_reader *in, enum quantise_mode mode,
                                  uint32_t stored) {
    if (in->rows.narrow && mode == QUANTISE_INTEGERS)
        return quantised_of((int32_t)(stored >> 16 & MAX_NARROW_MAGNITUDE));
    return quantise_by(mode, in->quantiser, coef_of(in, stored));
}

/* Trimming takes long, so it pays to look first at each quad's largest sample alone. */
CODEC_FN bool trims_to_nothing(const struct block_reader *in, const struct stored_group *group) {
    uint32_t quantised[LANES];
    FOR_LANES (q)
        quantised[q] = quantise_stored(in, QUANTISE_UNTRIMMED, largest_stored(group, q));
    return !any_lane_has(quantised, 1);
}

/* Quantises the quads in rows y and y + 1, and ORs the results into `seen`. */
CODEC_FN void quantise_row(struct block_reader reader, uint32_t y, struct quad_row *restrict row,
                           uint32_t *restrict seen) {
    const struct block_reader *in = &reader;
    for (size_t place = FIRST_QUAD; place < end_of_groups(in); place += LANES) {
        struct stored_group group;
        read_group(in, 2 * (place - FIRST_QUAD), y, &group);
        if (in->mode == QUANTISE_TRIMMED && trims_to_nothing(in, &group)) {
            clear_group(row->quantised, place);
            continue;
        }
        FOR_LANES (q) {
            UNROLLED
            for (int n = 0; n < 4; n++) {
                const uint32_t quantised = quantise_stored(in, in->mode, group.samples[n][q]);
                row->quantised[n][place + q] = quantised;
                row->values[n][place + q] = magsgn_value(quantised, (coef)group.samples[n][q]);
                seen[q] |= quantised;
            }
        }
    }
}

CODEC_FN uint32_t rho_at(const struct quad_row *row, size_t place) {
    return quad_rho(row->quantised[0][place], row->quantised[1][place], row->quantised[2][place],
                    row->quantised[3][place]);
}

/* Past the first row, a context asks only whether the left quad's right column has anything. */
CODEC_FN struct quad_neighbours neighbours_at(bool first_row, const struct quad_row *above,
                                              const struct quad_row *row, size_t place) {
    if (first_row)
        return (struct quad_neighbours){rho_at(row, place - 1), 0, 0};
    const uint32_t *left = above->quantised[1], *right = above->quantised[3];
    return (struct quad_neighbours){
        quad_rho(0, 0, row->quantised[2][place - 1] | row->quantised[3][place - 1], 0),
        right[place - 1] | left[place], right[place] | left[place + 1]};
}

/* ---- Choosing at a price ---- */

/* This is a row as choosing needs it. The values of `plain` are the coefficients, and the errors
 * are the bits of floats. */
struct unchosen_row {
    struct quad_row plain;
    uint32_t errors[4][ROW_PLACES];
};

CODEC_FN void read_unchosen_row(struct block_reader reader, uint32_t y,
                                struct unchosen_row *restrict row) {
    const struct block_reader *in = &reader;
    const struct quantiser quantiser = in->quantiser;
    for (size_t place = FIRST_QUAD; place < end_of_groups(in); place += LANES) {
        struct stored_group group;
        read_group(in, 2 * (place - FIRST_QUAD), y, &group);
        UNROLLED
        for (uint32_t n = 0; n < 4; n++) {
            const int32_t columns = y + n % 2 < in->height ? (int32_t)in->width : 0;
            const int32_t inside =
                (columns + 1 - (int32_t)n / 2) / 2 - (int32_t)(place - FIRST_QUAD);
            FOR_LANES (q) {
                const coef value = coef_of(in, group.samples[n][q]) & -((int32_t)q < inside);
                row->plain.values[n][place + q] = value;
                row->plain.quantised[n][place + q] = quantise_by(QUANTISE_CHOSEN, quantiser, value);
                row->errors[n][place + q] =
                    coef_from_float(plain_error(value, quantiser.reciprocal, quantiser.threshold));
            }
        }
    }
}

struct unchosen_rows {
    const struct unchosen_row *above, *own, *below;
};

CODEC_FN float error_at(const struct unchosen_row *row, int n, size_t place) {
    return coef_to_float((coef)row->errors[n][place]);
}

/* Samples past the block's edge have no error and so come to nothing that could be significant. */
CODEC_FN float value_at(struct quantiser quantiser, struct overlap overlap,
                        struct unchosen_rows rows, int n, size_t place) {
    const float beside =
        error_at(rows.own, n ^ 2, place) + error_at(rows.own, n ^ 2, n / 2 ? place + 1 : place - 1);
    const float over_under =
        error_at(rows.own, n ^ 1, place) + error_at(n % 2 ? rows.below : rows.above, n ^ 1, place);
    return value_to_choose((coef)rows.own->plain.values[n][place], quantiser, overlap, beside,
                           over_under);
}

/* Does what quantise_row() does, with chosen magnitudes, and gives their worth. */
CODEC_FN uint32_t choose_row(bool first_row, const struct block_reader *in,
                             const struct vlc_tables *restrict vlc, struct overlap overlap,
                             struct unchosen_rows rows, struct quad_row *restrict row,
                             uint32_t *restrict seen) {
    const struct quantiser quantiser = in->quantiser;
    uint32_t worth = 0;
    for (size_t place = FIRST_QUAD; place < end_of_groups(in); place += LANES) {
        float values[4][LANES];
        uint32_t candidates[LANES], chosen[4][LANES];
        FOR_LANES (q) {
            coef largest = 0; /* Values are not negative, so their bits sort as they do. */
            UNROLLED
            for (int n = 0; n < 4; n++) {
                values[n][q] = value_at(quantiser, overlap, rows, n, place + q);
                largest = max_i32(largest, coef_from_float(values[n][q]));
            }
            candidates[q] = largest >= coef_from_float(NEARER_TO_ONE);
        }
        if (!any_lane_has(candidates, 1)) {
            clear_group(row->quantised, place);
            continue;
        }
        FOR_LANES (q) {
            const float own[4] = {values[0][q], values[1][q], values[2][q], values[3][q]};
            uint32_t quad[4];
            choose_quad(vlc, first_row,
                        neighbours_at(first_row, &rows.above->plain, &rows.own->plain, place + q),
                        quantiser.price, own, quad);
            uint32_t sum = 0;
            UNROLLED
            for (int n = 0; n < 4; n++) {
                chosen[n][q] = quad[n];
                sum += sample_worth(own[n], 1) & -(quad[n] & 1);
            }
            worth += sum;
        }
        FOR_LANES (q) {
            UNROLLED
            for (int n = 0; n < 4; n++) {
                row->quantised[n][place + q] = chosen[n][q];
                row->values[n][place + q] =
                    magsgn_value(chosen[n][q], (coef)rows.own->plain.values[n][place + q]);
                seen[q] |= chosen[n][q];
            }
        }
    }
    return worth;
}

/* ---- A block's rows, in turn ---- */

/* Row r of quads is entry r % RING of a ring. Each is made a turn before it is coded, because a
 * vector that straddles two recent stores has to wait for them. */
#define RING 3

struct block_quads {
    struct quad_row rows[RING];
    struct block_reader in;
    /* Only QUANTISE_CHOSEN uses the rest. */
    const struct vlc_tables *vlc;
    struct overlap overlap;
    uint32_t worth;
    struct unchosen_row unchosen[RING];
};

CODEC_FN void clear_sides(const struct block_reader *in, uint32_t arrays[4][ROW_PLACES]) {
    clear_group(arrays, 0);
    clear_group(arrays, end_of_groups(in));
}

CODEC_FN void open_quads(struct block_quads *quads, const struct plan *plan,
                         const struct block *block, enum quantise_mode mode,
                         struct quantiser quantiser, struct band_rows rows) {
    if (mode == QUANTISE_PLAIN && rows.narrow)
        mode = QUANTISE_INTEGERS;
    else if (mode != QUANTISE_INTEGERS && mode != QUANTISE_PLAIN)
        mode = quantiser.price > 0 ? QUANTISE_CHOSEN : QUANTISE_TRIMMED;
    const struct block_reader in = {mode, rows, block->width, block->height, quantiser};
    quads->in = in;
    quads->worth = 0;
    for (int i = 0; i < RING; i++)
        clear_sides(&in, quads->rows[i].quantised);
    if (mode != QUANTISE_CHOSEN)
        return;
    quads->vlc = plan->vlc;
    quads->overlap = overlap_of(plan, block);
    for (int i = 0; i < RING; i++) {
        clear_sides(&in, quads->unchosen[i].plain.quantised);
        clear_sides(&in, quads->unchosen[i].errors);
    }
    for (size_t place = FIRST_QUAD; place < end_of_groups(&in); place += LANES)
        clear_group(quads->unchosen[RING - 1].errors, place);
}

/* Each call with constants gets its own copy of the loops. */
CODEC_FN struct block_reader reading(struct block_reader in, enum quantise_mode mode, bool narrow) {
    in.mode = mode;
    in.rows.narrow = narrow;
    return in;
}

CODEC_FN void make_chosen_row(struct block_quads *quads, uint32_t r, uint32_t *seen) {
    struct unchosen_row *unchosen = quads->unchosen;
    for (uint32_t next = r ? r + 1 : 0; next <= r + 1; next++) {
        if (quads->in.rows.narrow)
            read_unchosen_row(reading(quads->in, QUANTISE_CHOSEN, true), 2 * next,
                              &unchosen[next % RING]);
        else
            read_unchosen_row(reading(quads->in, QUANTISE_CHOSEN, false), 2 * next,
                              &unchosen[next % RING]);
    }
    const struct unchosen_rows rows = {&unchosen[(r + RING - 1) % RING], &unchosen[r % RING],
                                       &unchosen[(r + 1) % RING]};
    struct quad_row *row = &quads->rows[r % RING];
    if (r == 0)
        quads->worth += choose_row(true, &quads->in, quads->vlc, quads->overlap, rows, row, seen);
    else
        quads->worth += choose_row(false, &quads->in, quads->vlc, quads->overlap, rows, row, seen);
}

/* Makes row `r` of quads, which must be the next. Gives false if a magnitude has more bit-planes
 * than its band. */
CODEC_FN bool make_row(struct block_quads *quads, uint32_t r) {
    const struct block_reader in = quads->in;
    struct quad_row *row = &quads->rows[r % RING];
    uint32_t seen[LANES] = {0};
    if (in.mode == QUANTISE_INTEGERS && in.rows.narrow)
        quantise_row(reading(in, QUANTISE_INTEGERS, true), 2 * r, row, seen);
    else if (in.mode == QUANTISE_INTEGERS)
        quantise_row(reading(in, QUANTISE_INTEGERS, false), 2 * r, row, seen);
    else if (in.mode == QUANTISE_PLAIN)
        quantise_row(reading(in, QUANTISE_PLAIN, false), 2 * r, row, seen);
    else if (in.mode == QUANTISE_TRIMMED && in.rows.narrow)
        quantise_row(reading(in, QUANTISE_TRIMMED, true), 2 * r, row, seen);
    else if (in.mode == QUANTISE_TRIMMED)
        quantise_row(reading(in, QUANTISE_TRIMMED, false), 2 * r, row, seen);
    else
        make_chosen_row(quads, r, seen);
    return !any_lane_has(seen, UINT32_MAX << in.quantiser.bit_planes);
}
