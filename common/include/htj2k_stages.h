/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libcudahtj2k's stages, on the caller's own arrays: for transcoders, and for those who need only a
 * transform or a block coder. The rules at the top of htj2k.h hold here too.
 *
 * This is what lies between the stages. All but the first and the last is in host memory.
 *
 *                   pixels        an htj2k_frame
 *     deinterleave
 *                   planes        int32_t, centred on zero: R, G, B or Y, Cb, Cr, then others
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

/* An array is rows of 32-bit values, in host memory that the caller owns. */
typedef struct htj2k_array {
    void *data;
    size_t stride; /* Rows are so many bytes apart. It may be 0 if there is no gap between them. */
} htj2k_array;

/* A segment is the coded bytes of one code-block, in host memory that the caller owns. */
typedef struct htj2k_segment {
    uint8_t *data;
    /* `data` has room for so many bytes. This is read only where the segment is written. */
    size_t capacity;
    /* The size is 0 for a block of zeros. A size beyond the capacity is the capacity needed. */
    size_t size;
    /* A classic block has so many bit-planes from the highest that is not empty. The HT coder sets
     * this to 1, and does not read it. */
    uint32_t bit_planes;
    /* A classic block's bytes hold so many coding passes, up to 3 * bit_planes - 2. The HT coder
     * sets this to 1, and does not read it. */
    uint32_t passes;
} htj2k_segment;

/* ---- A picture's stages ---- */

/* This runs stages of the encoder for one format and size. One thread at a time may use it. */
typedef struct htj2k_stages htj2k_stages;

/* Opens the stages for the same arguments as htj2k_encoder_open(). Each stage runs where the option
 * `cpu-stages` puts it. Close them with htj2k_stages_close(). They keep their device alive. */
HTJ2K_API htj2k_stages *htj2k_stages_open(htj2k_device *device, const char *format, uint32_t width,
                                          uint32_t height, const htj2k_options *options,
                                          htj2k_error *error);

/* Does what htj2k_stages_open() does, for samples that are described rather than named. */
HTJ2K_API htj2k_stages *htj2k_stages_open_samples(htj2k_device *device,
                                                  const htj2k_samples *samples, uint32_t width,
                                                  uint32_t height, const htj2k_options *options,
                                                  htj2k_error *error);

/* Frees the stages, and the descriptions of their planes, bands and blocks. */
HTJ2K_API void htj2k_stages_close(htj2k_stages *stages);

/* A band is low-pass or high-pass each way. HL is high-pass along rows, and LH along columns. */
typedef enum htj2k_orientation { HTJ2K_LL, HTJ2K_HL, HTJ2K_LH, HTJ2K_HH } htj2k_orientation;

/* This describes the plane of one component. Its htj2k_stages owns it, and later releases may add
 * fields at the end. */
typedef struct htj2k_plane_info {
    uint32_t width, height, depth;
} htj2k_plane_info;

/* This describes one band of the wavelet transform. Its htj2k_stages owns it, and later releases
 * may add fields at the end. */
typedef struct htj2k_band_info {
    uint32_t tile, component;
    uint32_t level; /* The finest bands have level 1. It is 0 only if there is no wavelet. */
    htj2k_orientation orientation;
    uint32_t width, height; /* Neither side is 0, since empty bands are not listed. */
    /* The quantiser's step is 1 if reversible. With a rate, it is the finest that may be chosen. */
    float step;
    /* This is the standard's Mb. Quantised magnitudes are at most 2^(Mb - 1). */
    uint32_t bit_planes;
} htj2k_band_info;

/* This describes one code-block. Its htj2k_stages owns it, and later releases may add fields at the
 * end. */
typedef struct htj2k_block_info {
    size_t band;                  /* htj2k_stages_band_at() describes its band under this index. */
    uint32_t x, y, width, height; /* The block is this rectangle of its band's array. */
    size_t max_size;              /* The block's segment is never longer than this. */
} htj2k_block_info;

/* Describes plane number `index`, counted from 0, or gives NULL past the last. */
HTJ2K_API const htj2k_plane_info *htj2k_stages_plane_at(const htj2k_stages *stages, size_t index);

/* Describes band number `index`, counted from 0, or gives NULL past the last. Bands are in order of
 * tile and component, and then from LL to the finest. */
HTJ2K_API const htj2k_band_info *htj2k_stages_band_at(const htj2k_stages *stages, size_t index);

/* Describes code-block number `index`, counted from 0, or gives NULL past the last. Blocks are in
 * the code-stream's order. */
HTJ2K_API const htj2k_block_info *htj2k_stages_block_at(const htj2k_stages *stages, size_t index);

/* Gives the number of bands that htj2k_stages_band_at() describes. */
HTJ2K_API size_t htj2k_stages_band_count(const htj2k_stages *stages);

/* Gives the number of code-blocks that htj2k_stages_block_at() describes. */
HTJ2K_API size_t htj2k_stages_block_count(const htj2k_stages *stages);

/* Gives a length that no code-stream from these stages exceeds. */
HTJ2K_API size_t htj2k_stages_max_size(const htj2k_stages *stages);

/* This is the input or the output of a run of stages. Start from HTJ2K_STAGE_DATA_INIT, and fill in
 * the field that the table at the top of htj2k_stages.h names for that point. Its count must be
 * that of the planes, bands or blocks. An entry whose `data` is NULL is read as zeros and is not
 * written, though a segment still gets its size. So a run may be about one tile, band or block
 * alone. */
typedef struct htj2k_stage_data {
    size_t struct_size;
    const htj2k_frame *frame;
    size_t size; /* A run sets this to the code-stream's length, or to the capacity needed. */
    const htj2k_array *planes;
    size_t plane_count;
    const htj2k_array *bands;
    size_t band_count;
    htj2k_segment *segments;
    size_t segment_count;
} htj2k_stage_data;

/* This initialises an htj2k_stage_data with no data yet. */
#define HTJ2K_STAGE_DATA_INIT                                                                      \
    { sizeof(htj2k_stage_data), NULL, 0, NULL, 0, NULL, 0, NULL, 0 }

/* Runs the stages from `first` to `last`, and waits for them. `in` is only read, and all of it
 * before `out` is written, so they may be the same. With a rate or `effort=best`, a run must have
 * all of the last three stages or none. */
HTJ2K_API bool htj2k_stages_run(htj2k_stages *stages, htj2k_stage first, htj2k_stage last,
                                const htj2k_stage_data *in, htj2k_stage_data *out,
                                htj2k_error *error);

/* ---- Blocks that belong to no picture ---- */

/* No sample of an htj2k_block may lie further from zero than this. */
#define HTJ2K_MAX_BLOCK_MAGNITUDE (1 << 27)

/* This is a code-block to be coded alone, and the room for its bytes. Start from HTJ2K_BLOCK_INIT.
 */
typedef struct htj2k_block {
    size_t struct_size;
    /* The block must fit a code-block, which has at most 1024 samples a side and 4096 in all. */
    uint32_t width, height;
    /* The samples are quantised, and lie within HTJ2K_MAX_BLOCK_MAGNITUDE of zero. */
    const int32_t *samples;
    /* Rows are so many bytes apart. It may be 0 if there is no gap between them. */
    size_t stride;
    /* The caller sets the segment's data and capacity, and coding sets the rest. */
    htj2k_segment segment;
    /* The classic coder needs the orientation of the block's band. */
    htj2k_orientation orientation;
} htj2k_block;

/* This initialises an htj2k_block with no samples and no room yet. */
#define HTJ2K_BLOCK_INIT                                                                           \
    { sizeof(htj2k_block), 0, 0, NULL, 0, {NULL, 0, 0, 0, 0}, HTJ2K_LL }

/* Gives a length that no segment of a block of this size exceeds, from either coder. */
HTJ2K_API size_t htj2k_block_max_size(uint32_t width, uint32_t height);

/* Codes from one to HTJ2K_MAX_BATCH blocks together, and waits for them. Of the options, it reads
 * `block-coder`, `cpu-stages`, `collect-timings` and `max-launch-blocks`. Each call sets up its own
 * memory, so few large calls are faster than many small ones, and several threads may call it at
 * once. */
HTJ2K_API bool htj2k_code_blocks(htj2k_device *device, const htj2k_options *options,
                                 htj2k_block *blocks, size_t count, htj2k_error *error);

#ifdef __cplusplus
}
#endif

#endif
