/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libcudahtj2k's stages, on the caller's own arrays: for transcoders, and for those who need only a
 * transform or a block coder. htj2k.h has the rules for errors. Calls here wait for their work, and
 * one thread at a time may use an htj2k_stages.
 *
 * What lies between the stages, all in host memory but the first and the last:
 *
 *                   pixels        an htj2k_frame
 *     deinterleave
 *                   planes        int32_t, centred on zero: R, G, B or Y, Cb, Cr, then alpha
 *     colour
 *                   planes        int32_t if reversible, else float; RGB has become Y, Cb, Cr
 *     wavelet
 *                   bands         likewise; the 9/7 has the standard's scaling, a gain of 1 in LL
 *     quantise
 *                   bands         int32_t: each coefficient over its band's step, cut toward zero
 *     block-code
 *                   segments      each block's bytes: one HT cleanup segment, or a classic codeword
 *     packetize
 *                   code-stream   the htj2k_frame's output
 */
#ifndef HTJ2K_STAGES_H
#define HTJ2K_STAGES_H

#include "htj2k.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Rows of 32-bit values. */
typedef struct htj2k_array {
    void *data;
    size_t stride; /* bytes to the next row; 0 if there is no gap */
} htj2k_array;

typedef struct htj2k_segment {
    uint8_t *data;
    size_t capacity; /* read only where the segment is written */
    size_t size;     /* 0 for a block of zeros; beyond the capacity, the capacity needed */
    /* The classic coder's: the bit-planes from the highest that is not empty, and the passes that
     * the bytes hold, up to 3 * bit_planes - 2. The HT coder sets both to 1, and reads neither. */
    uint32_t bit_planes, passes;
} htj2k_segment;

/* ---- A picture's stages ---- */

typedef struct htj2k_stages htj2k_stages;

/* Takes what htj2k_encoder_open() takes. Each stage runs where `cpu-stages` puts it. */
HTJ2K_API htj2k_stages *htj2k_stages_open(htj2k_device *device, const char *format, uint32_t width,
                                          uint32_t height, const htj2k_options *options,
                                          htj2k_error *error);
HTJ2K_API void htj2k_stages_close(htj2k_stages *stages);

/* HL is high-pass along rows, LH along columns. */
typedef enum htj2k_orientation { HTJ2K_LL, HTJ2K_HL, HTJ2K_LH, HTJ2K_HH } htj2k_orientation;

/* The library owns these three, and later releases may add fields at the end. */
typedef struct htj2k_plane_info {
    uint32_t width, height, depth;
} htj2k_plane_info;

typedef struct htj2k_band_info {
    uint32_t tile, component;
    uint32_t level; /* 1 for the finest bands; 0 only if there is no wavelet */
    htj2k_orientation orientation;
    uint32_t width, height; /* neither is 0: empty bands are not listed */
    float step;             /* 1 if reversible; under rate control, the finest that it may choose */
    uint32_t bit_planes;    /* Mb. Quantised magnitudes are at most 2^(Mb - 1) */
} htj2k_band_info;

typedef struct htj2k_block_info {
    size_t band;
    uint32_t x, y, width, height; /* within the band's array */
    size_t max_size;              /* of its segment */
} htj2k_block_info;

/* Plane, band or block 0, 1, 2...; NULL past the last. Bands are in order of tile and component,
 * and then from LL to the finest; blocks are in the code-stream's order. */
HTJ2K_API const htj2k_plane_info *htj2k_stages_plane_at(const htj2k_stages *stages, size_t index);
HTJ2K_API const htj2k_band_info *htj2k_stages_band_at(const htj2k_stages *stages, size_t index);
HTJ2K_API const htj2k_block_info *htj2k_stages_block_at(const htj2k_stages *stages, size_t index);

HTJ2K_API size_t htj2k_stages_band_count(const htj2k_stages *stages);
HTJ2K_API size_t htj2k_stages_block_count(const htj2k_stages *stages);

/* As htj2k_encoder_max_size(). */
HTJ2K_API size_t htj2k_stages_max_size(const htj2k_stages *stages);

/* The data on one side of a run. Start from HTJ2K_STAGE_DATA_INIT, and fill in the field that the
 * table above names. Its count must be that of the planes, bands or blocks. An entry whose `data`
 * is NULL is read as zeros, and is not written: so a run may be about one tile, band or block
 * alone. A segment's size is set even so. */
typedef struct htj2k_stage_data {
    size_t struct_size;
    const htj2k_frame *frame;
    size_t size; /* set to the code-stream's length, or to the capacity needed */
    const htj2k_array *planes;
    size_t plane_count;
    const htj2k_array *bands;
    size_t band_count;
    htj2k_segment *segments;
    size_t segment_count;
} htj2k_stage_data;

#define HTJ2K_STAGE_DATA_INIT                                                                      \
    { sizeof(htj2k_stage_data), NULL, 0, NULL, 0, NULL, 0, NULL, 0 }

/* Runs the stages from `first` to `last`. `in` is only read, and all of it before `out` is written,
 * so they may be the same. With a rate or effort=best, a run has all of the last three stages or
 * none. */
HTJ2K_API bool htj2k_stages_run(htj2k_stages *stages, htj2k_stage first, htj2k_stage last,
                                const htj2k_stage_data *in, htj2k_stage_data *out,
                                htj2k_error *error);

/* ---- Blocks that belong to no picture ---- */

#define HTJ2K_MAX_BLOCK_MAGNITUDE (1 << 27)

/* Start from HTJ2K_BLOCK_INIT. */
typedef struct htj2k_block {
    size_t struct_size;
    uint32_t width, height; /* it must fit a code-block: at most 1024 a side, and 4096 samples */
    const int32_t *samples; /* quantised, up to HTJ2K_MAX_BLOCK_MAGNITUDE either side of zero */
    size_t stride;          /* bytes to the next row; 0 if there is no gap */
    htj2k_segment segment;
    htj2k_orientation orientation; /* of its band, which the classic coder needs */
} htj2k_block;

#define HTJ2K_BLOCK_INIT                                                                           \
    { sizeof(htj2k_block), 0, 0, NULL, 0, {NULL, 0, 0, 0, 0}, HTJ2K_LL }

/* No segment of a block of this size is longer, from either coder. */
HTJ2K_API size_t htj2k_block_max_size(uint32_t width, uint32_t height);

/* Codes from one to HTJ2K_MAX_BATCH blocks, together. Of the options, `block-coder`, `cpu-stages`,
 * `collect-timings` and `max-launch-blocks` are read. Each call sets up its own memory, so few
 * large calls are faster than many small ones. */
HTJ2K_API bool htj2k_code_blocks(htj2k_device *device, const htj2k_options *options,
                                 htj2k_block *blocks, size_t count, htj2k_error *error);

#ifdef __cplusplus
}
#endif

#endif
