/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The work of decoding, as rows of tables that either back end can carry out. A row knows nothing
 * of tiles or pictures, so the pictures of a batch simply share the tables.
 *
 *     blocks --> bands --> a wavelet level --> ... --> the last level --> samples (--> packing)
 *
 * Bands are narrow wherever their bit-planes allow, and hold int16_t. A wide band holds a `coef`.
 * Reversible bands hold coefficients. Irreversible bands count in halves of the band's step. */
#pragma once

#include "common/codec/pixels.h"

/* With more bit-planes than these, a magnitude of 2^Mb and its half step would not fit. */
#define MOST_NARROW_REVERSIBLE_PLANES 14
#define MOST_NARROW_IRREVERSIBLE_PLANES 13
#define MOST_REVERSIBLE_PLANES 30
#define MOST_IRREVERSIBLE_PLANES 29

#define SCRATCH_UNIT 16

/* One code-block. If it has no bytes, or they prove to be damaged, its samples become zeros. */
struct __attribute__((aligned(16))) block_task {
    uint64_t bytes;   /* The cleanup segment's address, on a GPU, counts from the job's input. */
    uint64_t samples; /* The first sample goes so many bytes from the start of the bands. */
    uint32_t pitch;   /* Its band's rows are so many samples apart. */
    uint32_t scratch; /* Its working memory on a GPU starts at so many SCRATCH_UNITs. */
    uint16_t size;    /* The segment has so many bytes. */
    uint16_t width, height;
    uint8_t most_exponent; /* No sound quad has a higher exponent bound. */
    uint8_t bit_plane : 5; /* The cleanup pass codes down to this. */
    uint8_t wide : 1, reversible : 1;
};

/* Where a wavelet level's results go. The last level of a component writes samples. Any other
 * writes the next level's LL band, and only the first two fields count. */
struct level_target {
    uintptr_t origin; /* Column 0 of row 0 would have this address. */
    ptrdiff_t stride;
    int32_t end_row;      /* Rows from here on have no place. */
    int32_t half;         /* Samples are clamped to this range around zero: 2^(depth - 1). */
    int32_t offset;       /* Then this is added. */
    uint32_t factor;      /* The sum is multiplied by this. */
    uint8_t drop;         /* Last, so many low bits are dropped. */
    uint8_t sample_bytes; /* It is 1, 2 or 4. */
};

/* A level is moved by a multiple of this many columns, and of two rows, to lie next to the origin.
 * Rows of bands are padded to match, so that they can be read in whole vectors. */
#define LEVEL_ALIGN 8

/* One inverse wavelet level of one tile-component. The value at column x and row y of the result is
 * made from those around column x / 2 and row y / 2 of each band. */
struct level_task {
    const uint8_t *bands[4]; /* LL is always wide. */
    float scales[4];         /* Each is a band's half step, times the wavelet's gain. */
    int32_t x0, y0, x1, y1;  /* These bound what is lifted. */
    /* Only this is written. It is less where a region of the picture needs a margin. */
    struct {
        int32_t x0, y0, x1, y1;
    } result;
    uint32_t pitch; /* All four bands' rows are so many samples apart. */
    /* The result is cut into strips, which are numbered through all the tasks of a sweep. */
    uint32_t first_strip, strips_across;
    bool reversible, wide;
    /* This task and the next two make a colour transform, and share this one's strips. */
    bool colour;
    /* These two are for a general level. The second counts in the script's table of kernels. */
    uint8_t split;
    uint32_t kernel;
    struct level_target target;
};

/* A sweep is the level tasks that can run at the same time. Sweeps run from the highest number
 * down: SWEEP_INNER + 2 * n and SWEEP_GENERAL + 2 * n have the levels that n + 1 more follow. */
enum sweep_kind {
    /* For a tile-component that has no wavelet level left to undo, or whose last level is a general
     * one, or whose colour transform has such a component. Its LL band lies at x and y, not at
     * their halves, and goes straight to samples. */
    SWEEP_WITHOUT_WAVELET,
    SWEEP_LAST_WITH_COLOUR,
    SWEEP_LAST,
    SWEEP_INNER,
    /* For a level that has a wavelet from an ATK segment, or does not halve both sides. */
    SWEEP_GENERAL,
};

/* Place n of a row or a column shows sample (n + shift) / times, or the nearest that there is. */
struct repetition {
    int32_t shift;
    uint32_t times, last;
};

/* How a channel is made from a component's samples, where it is not just those. */
struct sample_map {
    const int32_t *samples; /* It is NULL for all ones. */
    uint32_t pitch;
    struct repetition columns, rows;
    /* Unless there are no entries, a sample is looked up from this place in the job's palettes. */
    uint32_t palette_entries;
    uint64_t palette_at;
    uint32_t offset, factor, drop; /* These then work as in a level_target. */
};

CODEC_FN enum sweep_kind sweep_kind_of(uint32_t sweep) {
    return (enum sweep_kind)(sweep < SWEEP_INNER ? sweep : SWEEP_INNER + (sweep - SWEEP_INNER) % 2);
}

/* One component of a plane that is being packed. */
struct pack_source {
    const uint16_t *samples; /* It is NULL for all ones: opaque alpha, or padding. */
    uint32_t pitch, width;
    struct component layout;
    struct sample_map map; /* In a mapped task, this takes the place of `samples` and `pitch`. */
};

/* One plane of a format whose samples are interleaved, or are not whole little-endian numbers. */
struct pack_task {
    uint8_t *rows;
    ptrdiff_t stride;
    uint32_t row_bytes, row_count;
    uint32_t first_strip, strips_across;
    enum packing packing;
    bool is_mapped;
    uint32_t source_count;
    struct pack_source sources[MAX_COMPONENTS];
};

/* Finds the task that has a strip: the last that starts by it. `first` is the first task's
 * `first_strip`, and tasks are `size` bytes apart. */
CODEC_FN uint32_t task_with_strip(const uint32_t *first, size_t size, uint32_t count,
                                  uint32_t strip) {
    uint32_t task = 0;
    for (; count > 1; count -= count / 2) {
        if (first[(task + count / 2) * (size / sizeof *first)] <= strip)
            task += count / 2;
    }
    return task;
}
