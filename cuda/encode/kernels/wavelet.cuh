/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One wavelet level, for all tiles and components. The first also unpacks and transforms colour.
 *
 * A warp slides down a strip, and a lane holds LANE_COLUMNS adjacent columns. Columns are lifted in
 * registers, rows with one shuffle for each step. Under a colour transform, one warp does all
 * three components, so that each pixel is unpacked once. Shared memory holds strip_reader's
 * pipeline.
 */
#pragma once

#include "common/encode/math/narrow.h"
#include "cuda/encode/kernels/strip_reader.cuh"

static_assert(LANE_COLUMNS == 8, "a lane's share of a row of one band is a vector of four");

enum storage { STORED_WIDE, STORED_QUANTISED, STORED_FIXED_POINT };

/* This says where one component's bands go. */
struct band_writer {
    coef *coefs;
    uint32_t low, details; /* These are the origins of LL and HL. */
    uint32_t band_size;
    storage details_stored;
    const float *factors;
};

/* Stores the even or the odd columns of a lifted row. `at` is the lane's place within a band. */
template <bool Reversible, storage Stored, orientation Band>
DEVICE_FN void store_band(const band_writer &writer, uint32_t at, const coef (&row)[LANE_COLUMNS]) {
    coef values[4];
#pragma unroll
    for (int k = 0; k < 4; k++)
        values[k] = scale_band(Reversible, Band, row[2 * k + (Band & BAND_HL)]);
    const uint32_t index =
        at + (Band == BAND_LL ? writer.low : writer.details + (Band - BAND_HL) * writer.band_size);
    if (Stored == STORED_WIDE) {
        *reinterpret_cast<int4 *>(writer.coefs + index) = {values[0], values[1], values[2],
                                                           values[3]};
        return;
    }
    const float factor = Reversible ? 0 : __ldg(&writer.factors[Band]);
    /* This does what narrowed() does, for two at a time. */
    const auto two = [&](coef a, coef b) {
        constexpr bool fixed_point = Stored == STORED_FIXED_POINT;
        const uint32_t magnitudes = narrow_magnitude(Reversible, fixed_point, a, factor) +
                                    (narrow_magnitude(Reversible, fixed_point, b, factor) << 16);
        return magnitudes | (__byte_perm(a, b, 0x7632) & (NARROW_SIGN << 16 | NARROW_SIGN));
    };
    *reinterpret_cast<uint2 *>(reinterpret_cast<uint16_t *>(writer.coefs) +
                               index) = {two(values[0], values[1]), two(values[2], values[3])};
}

template <bool Reversible, storage Stored>
DEVICE_FN void store_bands(const band_writer &writer, uint32_t at, const coef (&low)[LANE_COLUMNS],
                           const coef (&high)[LANE_COLUMNS]) {
    store_band<Reversible, STORED_WIDE, BAND_LL>(writer, at, low);
    store_band<Reversible, Stored, BAND_HL>(writer, at, low);
    store_band<Reversible, Stored, BAND_LH>(writer, at, high);
    store_band<Reversible, Stored, BAND_HH>(writer, at, high);
}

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

/* Lifts a low-pass and a high-pass row along their length, and stores them in the four bands. */
template <bool Reversible, bool Thin>
DEVICE_FN void finish_rows(const band_writer &writer, const transform &t, coef (&low)[LANE_COLUMNS],
                           coef (&high)[LANE_COLUMNS], uint32_t at, bool stores) {
    const coef lone_low = lone_high(Reversible, low[0]), lone = lone_high(Reversible, high[0]);
    lift_row<Reversible>(low);
    lift_row<Reversible>(high);
    if (Thin && t.x1 - t.x0 == 1) {
#pragma unroll
        for (int k = 1; k < LANE_COLUMNS; k += 2)
            low[k] = lone_low, high[k] = lone;
    }
    if (!stores)
        return;
    if (writer.details_stored == STORED_QUANTISED)
        store_bands<Reversible, STORED_QUANTISED>(writer, at, low, high);
    else if (!Reversible && writer.details_stored == STORED_FIXED_POINT)
        store_bands<Reversible, STORED_FIXED_POINT>(writer, at, low, high);
    else
        store_bands<Reversible, STORED_WIDE>(writer, at, low, high);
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
    const int32_t first_row = slide_first_row(Reversible, area.y);
    auto reader = open_reader<Source, Inputs>(args, t, area, x, first_row);
    coef *const coefs = held(args.work.coefs);
    const finest_bands &finest = args.work.params->finest;
    storage stored = STORED_WIDE;
    if (Source != FROM_COEFS && finest.narrow)
        stored = finest.fixed_point ? STORED_FIXED_POINT : STORED_QUANTISED;
    /* The three transforms follow one another, and have one shape. */
    band_writer writers[Inputs];
#pragma unroll
    for (int c = 0; c < Inputs; c++) {
        const transform &own = args.plan.transforms[area.transform + c];
        writers[c] = {coefs,       own.low.origin, own.details.origin,
                      t.band_size, stored,         finest.factors[t.component + c]};
    }

    const int32_t warm_up = lifting_steps(Reversible);
    const int32_t turns =
        warm_up + (min_i32(static_cast<int32_t>(args.strip_height), t.y1 - area.y) + 1) / 2;
    coef state[Inputs][LANE_COLUMNS][MAX_LIFTING_STEPS] = {};

    /* Each call starts to fetch one more pair of rows, and moves `stage` on to the oldest pair. */
    uint32_t stage = 0;
    const auto fetch_next = [&] {
        if (reader.y < first_row + 2 * turns)
            fetch_rows(reader, t, stage);
        commit_copies();
        stage = stage + 1 < PIPELINE_STAGES ? stage + 1 : 0;
    };
#pragma unroll 1
    for (int i = 1; i < PIPELINE_STAGES; i++)
        fetch_next();

#pragma unroll 1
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
            if (turn >= warm_up)
                finish_rows<Reversible, Thin>(
                    writers[c], t, low[c], high[c],
                    area_index({0, t.low.pitch}, x / 2, area.y / 2 + turn - warm_up), stores);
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
