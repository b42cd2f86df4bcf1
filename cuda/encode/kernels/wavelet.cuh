/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One wavelet level, for all tiles and components. The first also unpacks and transforms colour.
 *
 * A warp slides down a strip, and a lane holds LANE_COLUMNS adjacent columns. Columns are lifted in
 * registers, rows with one shuffle for each step. Under a colour transform, one warp does all
 * three components, so that each pixel is unpacked once. Shared memory holds strip_reader's
 * pipeline.
 */
#pragma once

#include "cuda/encode/kernels/strip_reader.cuh"

/* This is a lane's share of a row of one band, stored as one vector. */
struct alignas(LANE_COLUMNS / 2 * sizeof(coef)) band_vector {
    coef at[LANE_COLUMNS / 2];
};

template <bool Reversible>
DEVICE_FN void lift_row(coef (&row)[LANE_COLUMNS]) {
#pragma unroll
    for (int step = 0; step < lifting_steps(Reversible); step += 2) {
        const coef right = from_right(row[0]);
#pragma unroll
        for (int k = 1; k < LANE_COLUMNS; k += 2)
            row[k] = lift(Reversible, step, row[k], row[k - 1],
                          k + 1 < LANE_COLUMNS ? row[k + 1] : right);
        const coef left = from_left(row[LANE_COLUMNS - 1]);
#pragma unroll
        for (int k = 0; k < LANE_COLUMNS; k += 2)
            row[k] = lift(Reversible, step + 1, row[k], k > 0 ? row[k - 1] : left, row[k + 1]);
    }
}

/* Lifts a row along its length, and stores it in `low_band` and the band after. `at` is the lane's
 * place in LL. */
template <bool Reversible, bool Thin>
DEVICE_FN void finish_row(const frame_args &args, const transform &t, coef (&row)[LANE_COLUMNS],
                          orientation low_band, uint32_t at, bool stores) {
    const coef lone = lone_high(Reversible, row[0]);
    lift_row<Reversible>(row);
    band_vector low, high;
#pragma unroll
    for (int k = 0; k < LANE_COLUMNS / 2; k++) {
        low.at[k] = scale_band(Reversible, low_band, row[2 * k]);
        high.at[k] = scale_band(Reversible, orientation(low_band + 1),
                                Thin && t.x1 - t.x0 == 1 ? lone : row[2 * k + 1]);
    }
    if (stores) {
        *reinterpret_cast<band_vector *>(args.work.coefs + (at + low_band * t.band_size)) = low;
        *reinterpret_cast<band_vector *>(args.work.coefs + (at + (low_band + 1) * t.band_size)) =
            high;
    }
}

/* Takes two rows of input, and leaves a low-pass and a high-pass row in their place. */
template <bool Reversible, bool Thin>
DEVICE_FN void lift_columns(const transform &t, coef (&state)[LANE_COLUMNS][MAX_LIFTING_STEPS],
                            coef (&upper)[LANE_COLUMNS], coef (&lower)[LANE_COLUMNS]) {
#pragma unroll
    for (int k = 0; k < LANE_COLUMNS; k++) {
        const low_high both = slide(Reversible, state[k], 1, upper[k], lower[k]);
        lower[k] = Thin && t.y1 - t.y0 == 1 ? lone_high(Reversible, upper[k]) : both.high;
        upper[k] = both.low;
    }
}

template <bool Reversible, source Source, int Inputs, bool Thin>
DEVICE_FN void slide_down(const frame_args &args, strip area, const transform &t) {
    const int32_t x = area.x + (static_cast<int32_t>(lane_index()) - 1) * LANE_COLUMNS;
    const bool stores = x >= area.x && x < min_i32(area.x + STRIP_WIDTH, t.x1);
    const auto reader = open_reader<Source, Inputs>(args, t, area, x);
    /* The three transforms follow one another, and differ only in these. */
    uint32_t origins[Inputs];
#pragma unroll
    for (int c = 0; c < Inputs; c++)
        origins[c] = args.plan.transforms[area.transform + c].bands.origin;

    const int32_t warm_up = lifting_steps(Reversible),
                  first_row = slide_first_row(Reversible, area.y);
    const int32_t turns =
        warm_up + (min_i32(static_cast<int32_t>(args.strip_height), t.y1 - area.y) + 1) / 2;
    coef state[Inputs][LANE_COLUMNS][MAX_LIFTING_STEPS] = {};

    /* Each call starts to fetch one more pair of rows, and moves `stage` on to the oldest pair. */
    uint32_t stage = 0;
    int32_t fetched = 0;
    const auto fetch_next = [&] {
        if (fetched < turns)
            fetch_rows(reader, t, first_row + 2 * fetched++, stage);
        commit_copies();
        stage = stage + 1 < PIPELINE_STAGES ? stage + 1 : 0;
    };
#pragma unroll 1
    for (int i = 1; i < PIPELINE_STAGES; i++)
        fetch_next();

        /* Two turns at a time, the state can change registers where it would have to be moved.
         * Three components leave no registers for that. */
#pragma unroll(Inputs == 3 ? 1 : 2)
    for (int32_t turn = 0; turn < turns; turn++) {
        await_copies<PIPELINE_STAGES - 2>();
        __syncwarp(); /* This turn's rows are in, and all lanes are done with the last turn's. */
        fetch_next();

        coef low[Inputs][LANE_COLUMNS], high[Inputs][LANE_COLUMNS];
        read_row<Reversible>(reader, staged_row(reader, 2 * stage), low);
        read_row<Reversible>(reader, staged_row(reader, 2 * stage + 1), high);
#pragma unroll
        for (int c = 0; c < Inputs; c++) {
            lift_columns<Reversible, Thin>(t, state[c], low[c], high[c]);
            if (turn >= warm_up) {
                const uint32_t at =
                    area_index({origins[c], t.bands.pitch}, x / 2, area.y / 2 + turn - warm_up);
                finish_row<Reversible, Thin>(args, t, low[c], BAND_LL, at, stores);
                finish_row<Reversible, Thin>(args, t, high[c], BAND_LH, at, stores);
            }
        }
    }
}

/* Inputs of one row or one column get their own copy of the loop, and cost the others nothing. */
template <bool Reversible, source Source, int Inputs>
DEVICE_FN void transform_strip(const frame_args &args, strip area, const transform &t) {
    if (t.x1 - t.x0 == 1 || t.y1 - t.y0 == 1)
        slide_down<Reversible, Source, Inputs, true>(args, area, t);
    else
        slide_down<Reversible, Source, Inputs, false>(args, area, t);
}

template <bool Reversible, int Inputs>
DEVICE_FN void transform_pixels(const frame_args &args, strip area, const transform &t) {
    if (args.plan.packing == PACKING_BIG)
        transform_strip<Reversible, FROM_BIG_ENDIAN, Inputs>(args, area, t);
    else
        transform_strip<Reversible, FROM_LITTLE_ENDIAN, Inputs>(args, area, t);
}

enum level_kind { FIRST_LEVEL, FIRST_LEVEL_COLOUR, LATER_LEVEL };

template <bool Reversible, level_kind Kind>
DEVICE_FN void transform_level(const frame_args &args) {
    if (warp_index(args) >= args.warps)
        return;
    const strip area = args.strips[warp_index(args)];
    const transform t = args.plan.transforms[area.transform];
    if (Kind == LATER_LEVEL)
        transform_strip<Reversible, FROM_COEFS, 1>(args, area, t);
    else if (Kind == FIRST_LEVEL || t.component == ALPHA_COMPONENT)
        transform_pixels<Reversible, 1>(args, area, t);
    else if (t.component == 0) /* This warp does the other two colours as well. */
        transform_pixels<Reversible, 3>(args, area, t);
}

KERNEL(first_level_53) {
    transform_level<true, FIRST_LEVEL>(args);
}

KERNEL(first_level_97) {
    transform_level<false, FIRST_LEVEL>(args);
}

KERNEL(first_level_rct) {
    transform_level<true, FIRST_LEVEL_COLOUR>(args);
}

KERNEL(first_level_ict) {
    transform_level<false, FIRST_LEVEL_COLOUR>(args);
}

KERNEL(later_level_53) {
    transform_level<true, LATER_LEVEL>(args);
}

KERNEL(later_level_97) {
    transform_level<false, LATER_LEVEL>(args);
}
