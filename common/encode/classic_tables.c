/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/classic_tables.h"

#include "common/encode/math/mq.h"

/* Table C.2: Qe, the states after the likely and the unlikely decision, and whether the two swap.
 */
// clang-format off
static const struct {
    uint16_t estimate;
    uint8_t likely, unlikely, swap;
} mq_rows[MQ_STATES] = {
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

/* Table D.1, by the significant neighbours: across, up and down, and at the corners. */
static uint32_t zero_context(enum orientation band, uint32_t around) {
    const uint32_t across = count_ones(around & 0x28), upright = count_ones(around & 0x82),
                   corners = count_ones(around & 0x145), sides = across + upright;
    if (band == BAND_HH)
        return corners >= 3 ? 8 : 3 * corners + min_u32(sides, corners == 2 ? 1 : 2);
    const uint32_t along = band == BAND_HL ? upright : across, other = sides - along;
    if (along)
        return along == 2 ? 8 : other ? 7 : 5 + min_u32(corners, 1);
    return other ? 2 + other : min_u32(corners, 2);
}

/* Table D.2. In an index, each neighbour's sign lies just below whether it is significant. */
static int32_t lean_of(uint32_t index, int first, int second) {
    const int32_t signs[] = {0, 0, 1, -1},
                  sum = signs[index >> first & 3] + signs[index >> second & 3];
    return max_i32(min_i32(sum, 1), -1);
}

/* Table D.3: the symbol of a positive sample. */
static uint8_t sign_symbol(uint32_t index) {
    const int32_t lean = 3 * lean_of(index, 2, 4) + lean_of(index, 0, 6);
    return symbol_of(CONTEXT_SIGN + max_i32(lean, -lean), lean < 0);
}

void classic_tables_build(struct classic_tables *tables) {
    for (uint32_t i = 0; i < 2 * MQ_STATES; i++) {
        const uint32_t likely = i % 2, row = i / 2;
        tables->states[i] = (uint32_t)mq_rows[row].estimate << 16 |
                            (2 * mq_rows[row].unlikely + (likely ^ mq_rows[row].swap)) << 8 |
                            (2 * mq_rows[row].likely + likely) << 1 | likely;
    }
    for (enum orientation band = BAND_LL; band <= BAND_HH; band++) {
        for (uint32_t around = 0; around < sizeof tables->zero[band]; around++)
            tables->zero[band][around] = symbol_of(zero_context(band, around), 0);
    }
    for (uint32_t index = 0; index < sizeof tables->sign; index++)
        tables->sign[index] = sign_symbol(index);
}
