/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A lane's eight columns of a wavelet level: loading a pair of rows from the four bands, and
 * lifting them along their length with the neighbouring lanes. */
#pragma once

#include "common/decode/math/synthesis.h"
#include "cuda/decode/kernels/decode_kernel.cuh"

constexpr int LANE_WIDTH = LEVEL_ALIGN;

struct lane_row {
    coef at[LANE_WIDTH];
};

/* Half of a lane's columns, as a band holds them. */
template <typename Sample>
struct alignas(sizeof(Sample) * LANE_WIDTH / 2) band_vector {
    uint32_t words[sizeof(Sample) * LANE_WIDTH / 2 / sizeof(uint32_t)];
};

template <bool Reversible>
DEVICE_FN coef coef_at(const band_vector<coef> &vector, int index) {
    return static_cast<coef>(vector.words[index]);
}

template <bool Reversible>
DEVICE_FN coef coef_at(const band_vector<int16_t> &vector, int index) {
    return sample_to_coef(Reversible,
                          static_cast<int16_t>(vector.words[index / 2] >> 16 * (index % 2)));
}

/* A pair of rows that has been asked for. Nothing waits for it until it is used. */
template <typename Sample>
struct loaded_rows {
    band_vector<coef> low;
    band_vector<Sample> high[3];
};

/* What is the same for the components of a colour transform. */
struct lane_place {
    int32_t x;           /* This is the lane's first column. */
    int32_t first, last; /* These are the level's edges, counted from that. */
    lifted_span rows;
    uint32_t pitch, column; /* A lane beyond the level's edge loads any column. */
    uint32_t absent;
    /* It is set in all lanes if an edge may lie within any of them, or if a band is absent. */
    bool ragged;
};

DEVICE_FN lane_place lane_place_in(const level_task &task, int32_t strip_x) {
    const lifted_span columns = lifted_span_of(task.x0, task.x1);
    const int32_t x = strip_x + (static_cast<int32_t>(lane_index()) - 1) * LANE_WIDTH;
    const uint32_t absent = absent_bands(&task);
    const bool left_is_ragged = columns.begin % LANE_WIDTH && strip_x - LANE_WIDTH <= columns.begin;
    const bool right_is_ragged =
        columns.end % LANE_WIDTH && strip_x + GPU_LEVEL_STRIP_WIDTH + LANE_WIDTH > columns.end;
    return {x,
            columns.begin - x,
            columns.end - 1 - x,
            lifted_span_of(task.y0, task.y1),
            task.pitch,
            min_u32(max_i32(x, 0) / 2, task.pitch - LANE_WIDTH / 2),
            absent,
            absent || left_is_ragged || right_is_ragged};
}

/* A lane's parts of rows y and y + 1 lie at these places in the bands. */
struct row_places {
    uint32_t even, odd;
};

DEVICE_FN row_places places_of_rows(const lane_place &place, int32_t y) {
    uint32_t even = y, odd = y + 1;
    /* One test spares most rows the several that mirror() makes. */
    if (y < place.rows.begin || y + 1 >= place.rows.end) {
        even = mirror(y, place.rows.begin, place.rows.end);
        odd = mirror(y + 1, place.rows.begin, place.rows.end);
    }
    return {even / 2 * place.pitch + place.column, odd / 2 * place.pitch + place.column};
}

template <typename Sample>
DEVICE_FN band_vector<Sample> load_vector(const uint8_t *band, uint32_t place) {
    return *reinterpret_cast<const band_vector<Sample> *>(band + size_t{place} * sizeof(Sample));
}

template <typename Sample>
DEVICE_FN loaded_rows<Sample> load_rows(const level_task &task, row_places places) {
    return {load_vector<coef>(task.bands[BAND_LL], places.even),
            {load_vector<Sample>(task.bands[BAND_HL], places.even),
             load_vector<Sample>(task.bands[BAND_LH], places.odd),
             load_vector<Sample>(task.bands[BAND_HH], places.odd)}};
}

/* At an edge, the neighbour that is missing is the other one. Most edges lie between two lanes,
 * which is cheaper, since only the value from the next lane is then missing. */
template <bool Reversible, bool Ragged>
DEVICE_FN void lift_along(lane_row &row, const lane_place &place) {
#pragma unroll
    for (int step = lifting_steps(Reversible) - 1; step >= 0; step--) {
        const bool changes_even = step % 2;
        coef other = changes_even ? from_left(row.at[LANE_WIDTH - 1]) : from_right(row.at[0]);
        const bool other_is_missing =
            changes_even ? place.first == 0 : place.last == LANE_WIDTH - 1;
        if (!Ragged && other_is_missing)
            other = row.at[changes_even ? 1 : LANE_WIDTH - 2];
#pragma unroll
        for (int i = !changes_even; i < LANE_WIDTH; i += 2) {
            const coef left = i > 0 ? row.at[i - 1] : other;
            const coef right = i + 1 < LANE_WIDTH ? row.at[i + 1] : other;
            row.at[i] =
                unlift(Reversible, step, row.at[i], Ragged && i == place.first ? right : left,
                       Ragged && i == place.last ? left : right);
        }
    }
}

template <bool Reversible, typename Sample>
DEVICE_FN void dequantise_rows(const loaded_rows<Sample> &loaded, const level_task &task,
                               lane_row (&rows)[2]) {
#pragma unroll
    for (int i = 0; i < LANE_WIDTH / 2; i++) {
#pragma unroll
        for (int band = BAND_LL; band <= BAND_HH; band++) {
            const coef stored = band == BAND_LL
                                    ? coef_at<Reversible>(loaded.low, i)
                                    : coef_at<Reversible>(loaded.high[max_i32(band - 1, 0)], i);
            rows[band / 2].at[2 * i + band % 2] = dequantise(Reversible, stored, task.scales[band]);
        }
    }
}

template <bool Reversible>
DEVICE_FN void lift_rows(const lane_place &place, lane_row (&rows)[2]) {
    if (!place.ragged) {
        lift_along<Reversible, false>(rows[0], place);
        lift_along<Reversible, false>(rows[1], place);
        return;
    }
    if (place.absent) {
#pragma unroll
        for (int i = 0; i < 2 * LANE_WIDTH; i++) {
            if (place.absent >> (i / LANE_WIDTH * 2 + i % 2) & 1)
                rows[i / LANE_WIDTH].at[i % LANE_WIDTH] = 0;
        }
    }
    lift_along<Reversible, true>(rows[0], place);
    lift_along<Reversible, true>(rows[1], place);
}
