/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/stage_arrays.h"

#include "common/base/error.h"
#include "common/encode/math/codeword.h"

#define MAX_SUFFIX_LENGTH 4079

htj2k_array array_from(htj2k_array array, uint32_t width, uint32_t x, uint32_t y) {
    if (!array.stride)
        array.stride = width * sizeof(coef);
    if (array.data)
        array.data = (char *)array.data + y * array.stride + x * sizeof(coef);
    return array;
}

bool check_array(htj2k_array array, uint32_t width, htj2k_error *error) {
    if (array.data && array.stride &&
        (array.stride < width * sizeof(coef) || array.stride > INT32_MAX))
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "its stride is %zu bytes, but must be 0 or from %zu to %d", array.stride,
                    width * sizeof(coef), INT32_MAX);
    return true;
}

bool load_array(struct region to, htj2k_array from, struct value_range range, htj2k_error *error) {
    for (size_t y = 0; y < to.height; y++) {
        coef *row = to.first + y * to.pitch;
        if (!from.data) {
            memset(row, 0, to.width * sizeof *row);
            continue;
        }
        memcpy(row, (const char *)from.data + y * from.stride, to.width * sizeof *row);
        for (size_t x = 0; x < to.width; x++) {
            const double value = range.floats ? (double)coef_to_float(row[x]) : row[x];
            if (!(fabs(value) <= range.most))
                return FAIL(error, HTJ2K_ERROR_RANGE,
                            "it holds %.10g, but its %s must lie from -%.10g to %.10g", value,
                            range.floats ? "floats" : "integers", range.most, range.most);
        }
    }
    return true;
}

void store_array(htj2k_array to, struct region from) {
    for (size_t y = 0; to.data && y < from.height; y++)
        memcpy((char *)to.data + y * to.stride, from.first + y * from.pitch,
               from.width * sizeof(coef));
}

/* An HT segment ends with the length of its suffix (T.814, 7.1.1). */
static bool check_suffix(const htj2k_segment *segment, htj2k_error *error) {
    const uint8_t *end = segment->data + segment->size;
    const size_t suffix = (size_t)end[-1] << 4 | (end[-2] & 15);
    if (suffix < 2 || suffix > segment->size || suffix > MAX_SUFFIX_LENGTH)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "its segment of %zu bytes cannot have the suffix of %zu that it names",
                    segment->size, suffix);
    return true;
}

static bool check_passes(const htj2k_segment *segment, uint32_t bit_planes, htj2k_error *error) {
    if (segment->bit_planes > bit_planes || !segment->passes ||
        segment->passes > pass_count(segment->bit_planes))
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "its segment cannot have %u passes over %u of its band's %u bit-planes",
                    segment->passes, segment->bit_planes, bit_planes);
    if (segment->data[segment->size - 1] == 0xFF)
        return FAIL(error, HTJ2K_ERROR_INVALID, "its segment ends with 0xFF");
    return true;
}

/* Checks only what a packet needs of the segment, and not whether it decodes. */
static bool check_segment(const htj2k_segment *segment, bool classic, size_t most,
                          uint32_t bit_planes, htj2k_error *error) {
    const size_t least = classic ? 1 : 2;
    if (segment->size < least || segment->size > most)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "its segment has %zu bytes, but must have none or from %zu to %zu",
                    segment->size, least, most);
    if (classic && !check_passes(segment, bit_planes, error))
        return false;
    if (!classic && !check_suffix(segment, error))
        return false;
    for (size_t at = 0; at + 1 < segment->size; at++) {
        if (segment->data[at] == 0xFF && segment->data[at + 1] > 0x8F)
            return FAIL(error, HTJ2K_ERROR_INVALID,
                        "its segment has what looks like a marker at byte %zu", at);
    }
    return true;
}

/* Where the head ends and the tail begins does not matter, so the tail is the last byte. */
bool load_segment(const struct plan *plan, const struct work *work, uint32_t index,
                  const htj2k_segment *from, size_t most, uint32_t bit_planes, htj2k_error *error) {
    const struct block *block = &plan->blocks[index];
    uint8_t *slot = slot_at(work, block->slot);
    work->blocks[index] = empty_block();
    if (!from->data || !from->size)
        return true;
    if (!check_segment(from, plan->classic, most, bit_planes, error))
        return false;
    memcpy(slot + head_offset(block), from->data, from->size - 1);
    slot[block->slot_size - 1] = from->data[from->size - 1];
    work->blocks[index] = (struct coded_block){.head = (uint16_t)(from->size - 1),
                                               .tail = 1,
                                               .bit_planes = (uint8_t)from->bit_planes,
                                               .passes = (uint8_t)from->passes};
    return true;
}

bool store_segment(htj2k_segment *to, const struct plan *plan, const struct work *work,
                   uint32_t index, htj2k_error *error) {
    const struct block *block = &plan->blocks[index];
    const struct coded_block coded = work->blocks[index];
    const uint8_t *slot = slot_at(work, block->slot);
    to->size = segment_size(coded);
    to->bit_planes = plan->classic ? coded.bit_planes : to->size > 0;
    to->passes = plan->classic ? coded.passes : to->size > 0;
    if (!to->data)
        return true;
    if (to->size > to->capacity)
        return FAIL(error, HTJ2K_ERROR_OUTPUT_SIZE,
                    "block %u: its segment has %zu bytes, but there is room for %zu", index,
                    to->size, to->capacity);
    memcpy(to->data, slot + head_offset(block), coded.head);
    memcpy(to->data + coded.head, slot + block->slot_size - coded.tail, coded.tail);
    return true;
}
