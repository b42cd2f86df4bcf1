/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Feeds a strip's rows to the wavelet: from device memory through shared memory to registers.
 *
 * The warp copies the raw bytes under its strip, PIPELINE_STAGES pairs of rows ahead, whatever the
 * format. Each lane works out once where its samples lie in such a row. Packing, crops, tile
 * origins and mirrored edges all end up in those places, so the loop over rows knows nothing of
 * them.
 */
#pragma once

#include "common/codec/lifting.h"
#include "cuda/encode/kernels/frame_args.cuh"

constexpr uint32_t HALF_WARP = WARP_SIZE / 2;

/* Gives the offset of the first chunk that a lane copies from a row. */
DEVICE_FN uint32_t first_chunk() {
    return lane_index() % HALF_WARP * CHUNK;
}

enum source { FROM_COEFS, FROM_LITTLE_ENDIAN, FROM_BIG_ENDIAN };

template <source Source>
constexpr uint32_t WORD_BITS = Source == FROM_COEFS ? 32 : 16;

/* `Inputs` is 3 under a colour transform, else 1. */
template <source Source, int Inputs>
struct strip_reader {
    int32_t y; /* This is the next row to fetch. Each half of the warp takes one of a pair. */
    /* For each plane, these are the lane's first chunk in that row, if the plane had the row; the
     * bytes from there to the strip's end; and the plane's stride and end, in the transform's rows.
     */
    const uint8_t *chunk[Inputs];
    int32_t bytes[Inputs], strides[Inputs], ends[Inputs];
    int32_t inner_end; /* The transform or one of the planes ends at this row. */
    uint32_t spans;    /* So many planes are copied: 1 if the inputs are interleaved. */
    uint32_t depth;
    /* A place is a byte offset in the staged row, times 32, plus a shift. */
    uint32_t place[Inputs][LANE_COLUMNS];
    /* The lane's samples are whole words, side by side from the start of a CHUNK. */
    bool straight;
    uint8_t *ring;
    uint32_t span_bytes;
};

template <source Source>
DEVICE_FN uint32_t place_of(uint32_t bit, uint32_t depth) {
    if (Source == FROM_BIG_ENDIAN)
        return bit / 8 * 32 + (16 - depth - bit % 8);
    return bit / 32 * 4 * 32 + bit % 32;
}

/* Gives the sample in the low bits, with whatever lies above it. A little-endian sample never
 * crosses a 32-bit word, given the alignment that the host ensures. */
template <source Source>
DEVICE_FN uint32_t read_place(const uint8_t *row, uint32_t place) {
    const uint8_t *at = row + place / 32;
    const uint32_t word =
        Source == FROM_BIG_ENDIAN ? at[0] << 8 | at[1] : *reinterpret_cast<const uint32_t *>(at);
    return Source == FROM_COEFS ? word : __funnelshift_r(word, 0, place);
}

/* `x` is the lane's first column, and `y` the first row to fetch. */
template <source Source, int Inputs>
DEVICE_FN strip_reader<Source, Inputs> open_reader(const frame_args &args, const transform &t,
                                                   strip area, int32_t x, int32_t y) {
    const int32_t first = max_i32(area.x - LANE_COLUMNS, t.x0);
    const int32_t last = min_i32(area.x + STRIP_WIDTH + LANE_COLUMNS, t.x1);
    const packing packed = Source == FROM_COEFS ? PACKING_LITTLE : args.plan.packing;
    strip_reader<Source, Inputs> reader;
    reader.ring = warp_shared(args.shared_per_warp);
    reader.span_bytes = args.span_bytes;
    reader.spans =
        Inputs == 3 && args.plan.component[0].plane != args.plan.component[1].plane ? 3 : 1;
    reader.straight = Source != FROM_BIG_ENDIAN && x >= first && x + LANE_COLUMNS <= last;
    reader.y = y;
    const int32_t first_row = Source == FROM_COEFS ? t.y0 : 0; /* The planes start with this row. */
    reader.inner_end = t.y1;
#pragma unroll
    for (int i = 0; i < Inputs; i++) {
        component c = {0, 32, 0, 32, 0, 0};
        int32_t shift = -t.x0; /* It leads from the transform's columns to the plane's. */
        plane source;
        if (Source == FROM_COEFS) {
            source = {reinterpret_cast<const uint8_t *>(args.work.coefs +
                                                        area_index(t.source, t.x0, t.y0)),
                      static_cast<int32_t>(t.source.pitch * sizeof(coef)),
                      static_cast<uint32_t>(t.y1 - t.y0)};
        } else {
            c = args.plan.component[Inputs == 3 ? i : t.component];
            shift = static_cast<int32_t>(args.work.params->left >> c.sub_x);
            source = args.work.params->planes[c.plane];
        }
        reader.strides[i] = source.stride;
        reader.ends[i] = first_row + static_cast<int32_t>(source.rows);
        reader.inner_end = min_i32(reader.inner_end, reader.ends[i]);
        const uint32_t begin = column_begin(packed, c, first + shift);
        const uint32_t skew = reinterpret_cast<uintptr_t>(source.data + begin) % CHUNK;
        const int32_t row = y + static_cast<int32_t>(lane_index() / HALF_WARP) - first_row;
        reader.chunk[i] =
            source.data + (int64_t{row} * source.stride + begin - skew + first_chunk());
        reader.bytes[i] = static_cast<int32_t>(column_end(packed, c, last + shift) - begin + skew -
                                               first_chunk());
        if (reader.spans == 1)
            reader.bytes[0] = max_i32(reader.bytes[0], reader.bytes[i]);
        reader.depth = c.depth;
        const uint32_t origin = ((reader.spans == 3 ? i * args.span_bytes : 0) + skew - begin) * 8;
#pragma unroll
        for (int k = 0; k < LANE_COLUMNS; k++) {
            const int32_t column = mirror_within(x + k, t.x0, t.x1, first, last);
            reader.place[i][k] =
                place_of<Source>(origin + sample_bit(packed, c, column + shift), c.depth);
        }
        reader.straight &= packed == PACKING_LITTLE && c.step == WORD_BITS<Source> &&
                           reader.place[i][0] % (32 * CHUNK) + c.depth <= WORD_BITS<Source>;
    }
    return reader;
}

template <source Source, int Inputs>
DEVICE_FN uint8_t *staged_row(const strip_reader<Source, Inputs> &reader, uint32_t row) {
    return reader.ring + row * reader.spans * reader.span_bytes;
}

/* Starts to copy a lane's chunks that begin within `bytes`. Most rows need just the first loop. */
template <source Source>
DEVICE_FN void copy_chunks(uint8_t *to, const uint8_t *from, int32_t bytes) {
    constexpr int32_t ROUND = HALF_WARP * CHUNK,
                      USUAL = WARP_SIZE * LANE_COLUMNS * WORD_BITS<Source> / 8;
#pragma unroll
    for (int32_t at = 0; at < USUAL; at += ROUND) {
        if (at < bytes)
            copy_async(to + at, from + at);
    }
#pragma unroll 1
    for (int32_t at = USUAL; at < bytes; at += ROUND)
        copy_async(to + at, from + at);
}

/* A row's last chunk may reach into its padding, but a plane may end with its last row. */
template <source Source>
DEVICE_FN void copy_last_row(uint8_t *to, const uint8_t *from, int32_t bytes) {
    copy_chunks<Source>(to, from, bytes - (CHUNK - 1));
    const int32_t rest = bytes % static_cast<int32_t>(HALF_WARP * CHUNK);
#pragma unroll 1
    for (int32_t at = bytes - rest; rest < CHUNK && at < bytes; at++)
        to[at] = from[at];
}

/* Starts to copy the next two rows into a stage. */
template <source Source, int Inputs>
DEVICE_FN void fetch_rows(strip_reader<Source, Inputs> &reader, const transform &t,
                          uint32_t stage) {
    const uint32_t second = lane_index() / HALF_WARP;
    const bool inside = reader.y >= t.y0 && reader.y + 2 < reader.inner_end;
#pragma unroll
    for (uint32_t i = 0; i < Inputs; i++) {
        if (i > 0 && reader.spans == 1)
            break;
        uint8_t *to =
            staged_row(reader, 2 * stage + second) + i * reader.span_bytes + first_chunk();
        if (inside) {
            copy_chunks<Source>(to, reader.chunk[i], reader.bytes[i]);
        } else {
            /* A field may have fewer rows than its transform, and then repeats the last. */
            const int32_t y = reader.y + static_cast<int32_t>(second);
            const int32_t row = min_i32(mirror(y, t.y0, t.y1), reader.ends[i] - 1);
            const uint8_t *from = reader.chunk[i] + int64_t{row - y} * reader.strides[i];
            if (row + 1 < reader.ends[i])
                copy_chunks<Source>(to, from, reader.bytes[i]);
            else
                copy_last_row<Source>(to, from, reader.bytes[i]);
        }
        reader.chunk[i] += 2 * int64_t{reader.strides[i]};
    }
    reader.y += 2;
}

/* Does what read_place() does, for all of a lane's columns. Vectors spare shared memory its bank
 * conflicts. */
template <source Source>
DEVICE_FN void read_straight(const uint8_t *row, uint32_t place, uint32_t (&out)[LANE_COLUMNS]) {
    constexpr uint32_t per_word = 32 / WORD_BITS<Source>;
    struct alignas(CHUNK) vector {
        uint32_t words[LANE_COLUMNS / per_word];
    };
    const vector in = *reinterpret_cast<const vector *>(row + place / 32);
#pragma unroll
    for (uint32_t k = 0; k < LANE_COLUMNS; k++)
        out[k] = Source == FROM_COEFS
                     ? in.words[k]
                     : __funnelshift_r(in.words[k / per_word], 0, place + k % per_word * 16);
}

/* Gives the lane's columns of a staged row, as the wavelet's input for each component. */
template <bool Reversible, source Source, int Inputs>
DEVICE_FN void read_row(const strip_reader<Source, Inputs> &reader, const uint8_t *row,
                        coef (&out)[Inputs][LANE_COLUMNS]) {
    uint32_t bits[Inputs][LANE_COLUMNS];
    if (reader.straight) {
#pragma unroll
        for (int i = 0; i < Inputs; i++)
            read_straight<Source>(row, reader.place[i][0], bits[i]);
    } else {
#pragma unroll
        for (int n = 0; n < Inputs * LANE_COLUMNS; n++)
            bits[n / LANE_COLUMNS][n % LANE_COLUMNS] =
                read_place<Source>(row, reader.place[n / LANE_COLUMNS][n % LANE_COLUMNS]);
    }
#pragma unroll
    for (int k = 0; k < LANE_COLUMNS; k++) {
        const auto in = [&](int i) {
            return Source == FROM_COEFS ? static_cast<coef>(bits[i][k])
                                        : bits_to_coef(Reversible, bits[i][k], reader.depth);
        };
#pragma unroll
        for (int c = 0; c < Inputs; c++) {
            if constexpr (Inputs == 3)
                out[c][k] = colour_transform(Reversible, colour_row_for(Reversible, c), in(0),
                                             in(1), in(2));
            else
                out[c][k] = in(0);
        }
    }
}
