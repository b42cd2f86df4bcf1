/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/codec/classic_codes.h"

// clang-format off
const struct mq_state mq_states[MQ_STATES] = {
    {0x5601, 1, 1, 1}, {0x3401, 2, 6, 0}, {0x1801, 3, 9, 0}, {0x0AC1, 4, 12, 0},
    {0x0521, 5, 29, 0}, {0x0221, 38, 33, 0}, {0x5601, 7, 6, 1}, {0x5401, 8, 14, 0},
    {0x4801, 9, 14, 0}, {0x3801, 10, 14, 0}, {0x3001, 11, 17, 0}, {0x2401, 12, 18, 0},
    {0x1C01, 13, 20, 0}, {0x1601, 29, 21, 0}, {0x5601, 15, 14, 1}, {0x5401, 16, 14, 0},
    {0x5101, 17, 15, 0}, {0x4801, 18, 16, 0}, {0x3801, 19, 17, 0}, {0x3401, 20, 18, 0},
    {0x3001, 21, 19, 0}, {0x2801, 22, 19, 0}, {0x2401, 23, 20, 0}, {0x2201, 24, 21, 0},
    {0x1C01, 25, 22, 0}, {0x1801, 26, 23, 0}, {0x1601, 27, 24, 0}, {0x1401, 28, 25, 0},
    {0x1201, 29, 26, 0}, {0x1101, 30, 27, 0}, {0x0AC1, 31, 28, 0}, {0x09C1, 32, 29, 0},
    {0x08A1, 33, 30, 0}, {0x0521, 34, 31, 0}, {0x0441, 35, 32, 0}, {0x02A1, 36, 33, 0},
    {0x0221, 37, 34, 0}, {0x0141, 38, 35, 0}, {0x0111, 39, 36, 0}, {0x0085, 40, 37, 0},
    {0x0049, 41, 38, 0}, {0x0025, 42, 39, 0}, {0x0015, 43, 40, 0}, {0x0009, 44, 41, 0},
    {0x0005, 45, 42, 0}, {0x0001, 45, 43, 0}, {0x5601, 46, 46, 0},
};
// clang-format on

/* These are masks of a 3x3 window. */
#define LEFT_AND_RIGHT 0x028
#define ABOVE_AND_BELOW 0x082
#define CORNERS 0x145

uint32_t significance_context(enum orientation band, uint32_t around) {
    const uint32_t across = count_ones(around & LEFT_AND_RIGHT);
    const uint32_t upright = count_ones(around & ABOVE_AND_BELOW);
    const uint32_t corners = count_ones(around & CORNERS);
    if (band == BAND_HH) {
        if (corners >= 3)
            return 8;
        return 3 * corners + min_u32(across + upright, corners == 2 ? 1 : 2);
    }
    /* Edges run down the columns in HL, and along the rows in the other bands. */
    const uint32_t along = band == BAND_HL ? upright : across;
    const uint32_t other = across + upright - along;
    if (along == 2)
        return 8;
    if (along == 1)
        return other ? 7 : 5 + min_u32(corners, 1);
    return other ? 2 + other : min_u32(corners, 2);
}

/* Gives -1, 0 or 1 for the two neighbours whose bits start at `first` and `second`. */
static int32_t lean_of(uint32_t nearest, int first, int second) {
    static const int32_t signs[] = {0, 0, 1, -1};
    const int32_t sum = signs[nearest >> first & 3] + signs[nearest >> second & 3];
    return max_i32(min_i32(sum, 1), -1);
}

struct sign_context context_of_sign(uint32_t nearest) {
    const int32_t lean = 3 * lean_of(nearest, 2, 4) + lean_of(nearest, 0, 6);
    return (struct sign_context){(uint8_t)(CONTEXT_SIGN + max_i32(lean, -lean)), lean < 0};
}
