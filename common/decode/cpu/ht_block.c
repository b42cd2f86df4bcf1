/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes one HT block. All but the quad reader is in loops over a group's quads, for the compiler
 * to vectorise. */
#include "common/decode/cpu/ht_block.h"

#include "common/codec/lanes.h"
#include "common/decode/math/cleanup_streams.h"
#include "common/decode/math/magnitudes.h"
#include "common/decode/math/quad_reader.h"

#define MOST_QUADS_ACROSS (MOST_GROUPS_ACROSS * GROUP_QUADS)
/* 4,096 samples of 31 bits, and room for two vectors to reach past them. */
#define MOST_MAGSGN_BYTES (4096 * 31 / 8 + 32 + 8 * LANES)

/* A block's rows lie too far apart for the processor to see them coming. */
#define ROWS_PREFETCHED 8

/* Gives a word from the middle of a stream, where stream_byte()'s care is not needed. */
CODEC_FN uint32_t inner_word(enum cleanup_stream stream, const uint8_t *part, uint32_t part_size,
                             ptrdiff_t index) {
    if (stream == STREAM_VLC)
        return __builtin_bswap32(word_at(part + part_size - 5, -index));
    return word_at(part, index);
}

/* Copies LANES inner words to `plain`, after `count` pending bits, and gives how many come before
 * the first that is stuffed. The word before them must not have been. */
CODEC_FN uint32_t copy_plain_words(enum cleanup_stream stream, const uint8_t *part,
                                   uint32_t part_size, ptrdiff_t index, uint32_t count,
                                   uint32_t *restrict plain) {
    uint32_t stuffed[LANES];
    FOR_LANES (i) {
        const uint32_t word = inner_word(stream, part, part_size, index + 4 * i),
                       before = inner_word(stream, part, part_size, index + 4 * i - 4);
        stuffed[i] = stuffed_bytes(stream == STREAM_VLC ? STUFF_VLC : STUFF_MAGSGN,
                                   word << 8 | before >> 24, word);
        plain[i] = word << count | before >> 1 >> (31 - count);
    }
    return trailing_zeros(lanes_with(stuffed, UINT32_MAX) | 1U << LANES);
}

/* Fills `size` bytes, a multiple of 4, with a stream's plain bits. */
CODEC_FN void unstuff(enum cleanup_stream stream, const uint8_t *part, uint32_t part_size,
                      uint32_t *plain, uint32_t size) {
    const uint32_t *const end = plain + size / 4;
    uint32_t before = word_before_stream(stream), count = 0;
    uint64_t bits = 0;
    for (uint32_t index = 0; plain < end; index += 4) {
        const uint32_t word = index == 0 || index + 6 > part_size
                                  ? joined_bytes(stream_bytes_from(stream, part, part_size, index))
                                  : inner_word(stream, part, part_size, index);
        const struct plain_bits more = unstuff_word(stream, before, word);
        before = word;
        bits |= (uint64_t)more.bits << count;
        count += more.count;
        if (count >= 32) {
            *plain++ = (uint32_t)bits;
            bits >>= 32;
            count -= 32;
        }
        if (stream == STREAM_MEL || more.count < 32 || index == 0)
            continue;
        for (uint32_t words = LANES;
             words == LANES && index + 6 + 4 * LANES <= part_size && end - plain > LANES;) {
            words = copy_plain_words(stream, part, part_size, index + 4, count, plain);
            plain += words;
            index += 4 * words;
            before = inner_word(stream, part, part_size, index);
            bits = before >> 1 >> (31 - count);
        }
    }
}

/* The MagSgn values in a row of quads' bottom samples. Entry 0 lies left of the block. */
struct bottom_row {
    uint32_t left[MOST_QUADS_ACROSS + 2], right[MOST_QUADS_ACROSS + 2];
};

struct magsgn_reader {
    const uint8_t *plain;
    uint32_t position, prefix;
};

/* A group's top and bottom rows of coefficients. Narrow ones lie two in a word. */
struct group_samples {
    uint32_t rows[2][2 * GROUP_QUADS];
};

union quad_group {
    uint32_t pairs[GROUP_PAIRS];
    uint16_t quads[GROUP_QUADS];
};

_Static_assert(GROUP_QUADS == LANES, "a lane has a quad");

#ifdef __AVX2__
/* Is read_windows() for one vector. It is false unless the bits lie as close as they mostly do. */
CODEC_FN bool pick_windows(const uint8_t *plain, const uint32_t *restrict positions,
                           uint32_t *restrict low, uint32_t *restrict high) {
    const uint32_t first = positions[0] / 32;
    if (positions[VECTOR_LANES - 1] / 32 + 2 >= first + 2 * VECTOR_LANES)
        return false;
    uint32_t places[VECTOR_LANES], words[3][VECTOR_LANES];
    UNROLLED
    for (uint32_t n = 0; n < 3; n++) {
        UNROLLED_OR_VECTORISED
        for (size_t q = 0; q < VECTOR_LANES; q++)
            places[q] = positions[q] / 32 - first + n;
        pick_words(plain + 4 * (size_t)first, places, words[n]);
    }
    UNROLLED_OR_VECTORISED
    for (size_t q = 0; q < VECTOR_LANES; q++) {
        low[q] = shift_pairs_down(words[0][q], words[1][q], positions[q]);
        high[q] = shift_pairs_down(words[1][q], words[2][q], positions[q]);
    }
    return true;
}
#endif

/* Gives each lane the 64 bits from its position on. Positions do not fall from lane to lane. */
CODEC_FN void read_windows(const uint8_t *plain, const uint32_t *restrict positions,
                           uint32_t *restrict low, uint32_t *restrict high) {
#ifdef __AVX2__
    bool picked = true;
    UNROLLED
    for (size_t q = 0; q < LANES; q += VECTOR_LANES)
        picked = picked && pick_windows(plain, positions + q, low + q, high + q);
    if (picked)
        return;
#endif
    for (size_t q = 0; q < LANES; q++) {
        low[q] = bits_from(plain, positions[q]);
        high[q] = bits_from(plain + 4, positions[q]);
    }
}

/* Where a group's MagSgn bits lie. */
struct measured_group {
    uint32_t quads[LANES], bounds[LANES], lengths[LANES], positions[LANES];
};

/* The group's first quad is entry `first` of the row above. False if the block is damaged. */
CODEC_FN bool measure_group(const struct block_task *task, const union quad_group *group,
                            struct magsgn_reader *reader, const struct bottom_row *restrict above,
                            size_t first, struct measured_group *restrict measured) {
    uint32_t totals[LANES], room[LANES], ends[LANES];
    const uint32_t most_exponent = task->most_exponent, start = reader->position;
    widen_lanes(group->quads, measured->quads);
    FOR_LANES (q) {
        const size_t at = first + q;
        const uint32_t nearest =
            above->right[at - 1] | above->left[at] | above->right[at] | above->left[at + 1];
        const uint32_t bound = exponent_bound(measured->quads[q], nearest);
        room[q] = most_exponent - bound;
        measured->bounds[q] = bound;
        measured->lengths[q] = sample_lengths(measured->quads[q], bound);
        totals[q] = total_length(measured->lengths[q]);
    }
    running_sums(totals, ends);
    FOR_LANES (q)
        measured->positions[q] = start + ends[q] - totals[q];
    reader->position += ends[LANES - 1];
    return !any_lane_has(room, 1U << 31) && !magsgn_overrun(reader->position, reader->prefix);
}

CODEC_FN void decode_narrow_group(const struct block_task *task,
                                  const struct measured_group *restrict measured,
                                  const uint8_t *plain, struct bottom_row *restrict bottom,
                                  size_t first, struct group_samples *restrict out) {
    const struct reconstruction reconstruction =
        reconstruction_for(task->bit_plane, task->reversible);
    uint32_t low[LANES], high[LANES];
    read_windows(plain, measured->positions, low, high);
    FOR_LANES (q) {
        const struct narrow_quad quad =
            decode_narrow_quad(measured->quads[q], measured->bounds[q], measured->lengths[q],
                               (struct magsgn_window){low[q], high[q]}, reconstruction);
        out->rows[0][q] = quad.top.coefficients;
        out->rows[1][q] = quad.bottom.coefficients;
        bottom->left[first + q] = quad.bottom.values & UINT16_MAX;
        bottom->right[first + q] = quad.bottom.values >> 16;
    }
}

CODEC_FN void decode_wide_group(const struct block_task *task,
                                const struct measured_group *restrict measured,
                                const uint8_t *plain, struct bottom_row *restrict bottom,
                                size_t first, struct group_samples *restrict out) {
    const bool reversible = task->reversible;
    const struct reconstruction reconstruction = reconstruction_for(task->bit_plane, reversible);
    uint32_t right_positions[LANES], low[2][LANES], high[2][LANES];
    FOR_LANES (q)
        right_positions[q] = measured->positions[q] + left_column_length(measured->lengths[q]);
    read_windows(plain, measured->positions, low[0], high[0]);
    read_windows(plain, right_positions, low[1], high[1]);
    FOR_LANES (q) {
        struct wide_column columns[2];
        UNROLLED
        for (uint32_t x = 0; x < 2; x++) {
            columns[x] =
                decode_wide_column(measured->quads[q], x, measured->bounds[q], measured->lengths[q],
                                   (struct magsgn_window){low[x][q], high[x][q]}, reconstruction);
            out->rows[0][2 * q + x] = columns[x].top.coefficients;
            out->rows[1][2 * q + x] = columns[x].bottom.coefficients;
        }
        bottom->left[first + q] = columns[0].bottom.values;
        bottom->right[first + q] = columns[1].bottom.values;
    }
}

CODEC_FN void store_row(bool wide, bool reversible, uint8_t *restrict to,
                        const uint32_t *restrict row, uint32_t count) {
    if (!wide) {
        memcpy(to, row, count * sizeof(int16_t));
        return;
    }
    for (uint32_t x = 0; x < count; x++)
        ((coef *)to)[x] = sample_to_coef(reversible, (int32_t)row[x]);
}

CODEC_FN void store_group(bool wide, const struct block_task *task, uint8_t *samples, uint32_t x,
                          uint32_t y, const struct group_samples *group) {
    const size_t size = wide ? sizeof(coef) : sizeof(int16_t);
    for (uint32_t row = 0; row < 2 && y + row < task->height; row++) {
        uint8_t *to = samples + ((size_t)(y + row) * task->pitch + x) * size;
        __builtin_prefetch(to + (size_t)task->pitch * size * ROWS_PREFETCHED, 1);
        /* A whole group has a loop of its own, whose length is a constant. */
        if (x + 2 * GROUP_QUADS <= task->width)
            store_row(wide, task->reversible, to, group->rows[row], 2 * GROUP_QUADS);
        else
            store_row(wide, task->reversible, to, group->rows[row], task->width - x);
    }
}

/* Gives false, and fills in nothing, if all the next group's quads are zeros. */
CODEC_FN bool read_group(struct quad_reader *reader, bool in_first_row, union quad_group *group) {
    if (in_first_row)
        read_first_row_group(reader, group->pairs);
    else if (skip_empty_group(reader))
        return false;
    else
        read_later_group(reader, group->pairs);
    return true;
}

/* Reading a group's quads is a long chain of steps, and so is measuring them. The next group is
 * read between measuring this one and decoding it, so that the processor can overlap the chains. */
CODEC_FN bool decode_rows(bool wide, const struct block_task *task, struct quad_reader *quad_reader,
                          struct magsgn_reader *magsgn, uint8_t *samples) {
    static const struct group_samples zeros;
    struct bottom_row rows[2];
    for (size_t i = 0; i < 2; i++) {
        const size_t size = (quad_reader->groups * GROUP_QUADS + 2) * sizeof(uint32_t);
        memset(rows[i].left, 0, size);
        memset(rows[i].right, 0, size);
    }
    union quad_group group;
    bool any = read_group(quad_reader, true, &group);
    for (uint32_t y = 0; y < task->height; y += 2) {
        struct bottom_row *bottom = &rows[y / 2 % 2];
        const struct bottom_row *above = &rows[(y / 2 + 1) % 2];
        for (uint32_t x = 0; x < task->width; x += 2 * GROUP_QUADS) {
            const size_t first = 1 + x / 2;
            struct measured_group measured;
            if (any && !measure_group(task, &group, magsgn, above, first, &measured))
                return false;

            const bool ends_row = x + 2 * GROUP_QUADS >= task->width;
            const bool ends_block = ends_row && y + 2 >= task->height;
            const bool any_in_next =
                !ends_block && read_group(quad_reader, y == 0 && !ends_row, &group);

            struct group_samples decoded;
            if (any) {
                if (wide)
                    decode_wide_group(task, &measured, magsgn->plain, bottom, first, &decoded);
                else
                    decode_narrow_group(task, &measured, magsgn->plain, bottom, first, &decoded);
                store_group(wide, task, samples, x, y, &decoded);
            } else {
                memset(bottom->left + first, 0, GROUP_QUADS * sizeof(uint32_t));
                memset(bottom->right + first, 0, GROUP_QUADS * sizeof(uint32_t));
                store_group(wide, task, samples, x, y, &zeros);
            }
            any = any_in_next;
        }
    }
    return true;
}

static bool decode_segment(const struct quad_tables *tables, const struct block_task *task,
                           uint8_t *samples) {
    const uint8_t *segment = (const uint8_t *)(uintptr_t)task->bytes;
    const uint32_t suffix = suffix_size(segment, task->size), prefix = task->size - suffix;
    if (!suffix)
        return false;
    uint32_t mel[MOST_MEL_BYTES / 4], vlc[MOST_VLC_BYTES / 4], magsgn[MOST_MAGSGN_BYTES / 4];
    const uint32_t vlc_size = min_u32(plain_size(suffix), sizeof vlc);
    unstuff(STREAM_MEL, segment + prefix, suffix, mel, plain_mel_size(suffix));
    unstuff(STREAM_VLC, segment + prefix, suffix, vlc, vlc_size);
    unstuff(STREAM_MAGSGN, segment, prefix, magsgn, min_u32(plain_size(prefix), sizeof magsgn));
    memset(vlc + vlc_size / 4, 0, sizeof vlc - vlc_size);

    uint32_t above[MOST_GROUPS_ACROSS + 1];
    struct quad_reader quads =
        quad_reader_for(tables, mel, plain_mel_size(suffix), vlc, UINT32_MAX, above, task->width);
    struct magsgn_reader values = {(const uint8_t *)magsgn, 0, prefix};
    return task->wide ? decode_rows(true, task, &quads, &values, samples)
                      : decode_rows(false, task, &quads, &values, samples);
}

bool FOR_THIS_ISA(decode_ht_block)(const struct quad_tables *tables, const struct block_task *task,
                                   uint8_t *bands) {
    uint8_t *samples = bands + task->samples;
    if (task->size && decode_segment(tables, task, samples))
        return true;
    const size_t size = task->wide ? sizeof(coef) : sizeof(int16_t);
    for (size_t y = 0; y < task->height; y++)
        memset(samples + y * task->pitch * size, 0, task->width * size);
    return !task->size;
}
