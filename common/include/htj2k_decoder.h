/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libcudahtj2k's decoder, for CUDA GPUs and for CPUs.
 *
 * Open a device, open a decoder on it, and submit pictures, one or many at a time. Each submission
 * is a job, on which every htj2k_job_* call of htj2k.h works. A decoder is tied to no size or
 * format, so each picture may differ from the last. Every device gives the same samples for the
 * same input, even if that is damaged. The rules for errors and threads are those of htj2k.h, and
 * docs/library-decoder.md is the reference. */
#ifndef HTJ2K_DECODER_H
#define HTJ2K_DECODER_H

#include "htj2k.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Reading a header ---- */

/* This describes the components as they come out of the decoder. For a JP2 or JPH file that is
 * after its palette, with the colours first and in their order, then alpha, and then any others.
 *
 * Start from HTJ2K_HEADER_INIT. htj2k_probe() reads the first four fields, and fills in the rest.
 */
typedef struct htj2k_header {
    size_t struct_size;
    /* The sizes are given for a picture whose sides are halved so many times. */
    uint32_t reduce;
    /* This may be NULL, or an array that gets the first `component_room` components. */
    htj2k_component_info *component;
    size_t component_room;

    uint32_t width, height; /* These are the first component's. */
    uint32_t components;
    uint32_t depth; /* This is the deepest component's. */
    uint32_t tiles;
    uint32_t layers; /* This is the most that any tile has. */
    uint32_t levels; /* This is the fewest wavelet levels, and so the most that `reduce` can be. */
    bool ht;         /* Some blocks may use the High-Throughput coder. */
    bool classic;    /* Some blocks may use the classic coder. */
    bool reversible; /* Every component uses the 5/3 wavelet. */
    bool colour_transform; /* The decoder undoes one, over the first three components. */
    bool rgb;              /* The colours are RGB or XYZ, and so go in no YUV format. */
    /* This names a pixel format that loses nothing of the picture, or is NULL if there is none. */
    const char *format;

    htj2k_colour_space colour_space;
    uint32_t colours;  /* So many components are colours. It is 0 if nothing tells. */
    htj2k_alpha alpha; /* Any alpha is the component after those. */
    bool palette;      /* A file has one, which the decoder applies. */
    /* These are a file's code points of ITU-T H.273. Each is 2, for unspecified, if it has none. */
    uint32_t primaries, transfer, matrix;
    bool full_range;
    /* This points into the data, or is NULL if there is no ICC profile. It is not applied. */
    const void *icc_profile;
    size_t icc_size;
    /* A metre has so many of the first component's samples across and down, after any reduction.
     * Both are 0 unless a file says. */
    double x_resolution, y_resolution;
} htj2k_header;

#define HTJ2K_HEADER_INIT                                                                          \
    {                                                                                              \
        sizeof(htj2k_header), 0, NULL, 0, 0, 0, 0, 0, 0, 0, 0, false, false, false, false, false,  \
            NULL, HTJ2K_COLOUR_UNKNOWN, 0, HTJ2K_ALPHA_NONE, false, 0, 0, 0, false, NULL, 0, 0, 0  \
    }

/* Reads the headers of a code-stream, or of a JP2 or JPH file. It needs no device. The data may be
 * cut short anywhere after the main header. */
HTJ2K_API bool htj2k_probe(const void *data, size_t size, htj2k_header *header, htj2k_error *error);

/* Tells whether the picture that was probed can be decoded into a pixel format. The error says why
 * not. Such a format may be deeper than the picture, and may add or lack alpha. `header->component`
 * must have had room for the picture's components, or for four. */
HTJ2K_API bool htj2k_header_fits_format(const htj2k_header *header, const char *format,
                                        htj2k_error *error);

/* ---- Decoders ---- */

/* Describes the decoder's option 0, 1, 2 and so on, and gives NULL past the last. They are set with
 * htj2k_options_set(). Those of HTJ2K_SCOPE_ENCODER are read by htj2k_decoder_open(). */
HTJ2K_API const htj2k_option_info *htj2k_decoder_option_at(size_t index);

/* Names the decoders' statistic 0, 1, 2 and so on for htj2k_device_statistic(), and gives NULL past
 * the last. */
HTJ2K_API const char *htj2k_decoder_statistic_at(size_t index);

typedef struct htj2k_decoder htj2k_decoder;

/* Opens a decoder, which keeps the device alive. It takes memory as its pictures need it. */
HTJ2K_API htj2k_decoder *htj2k_decoder_open(htj2k_device *device, const htj2k_options *options,
                                            htj2k_error *error);

/* Waits for the decoder's unreleased jobs, releases them, and frees the decoder. */
HTJ2K_API void htj2k_decoder_close(htj2k_decoder *decoder);

/* Rows of int32_t, for one component. Both the address and the stride are multiples of 4. */
typedef struct htj2k_component_plane {
    void *data;       /* If this is NULL, the component is left out. */
    ptrdiff_t stride; /* This counts bytes, and the plane has as many rows as the component. */
} htj2k_component_plane;

/* A container may know more of three colours than the code-stream tells. */
typedef enum htj2k_colour_hint {
    HTJ2K_HINT_NONE,
    HTJ2K_HINT_YCBCR, /* They are Y, Cb and Cr, even with a colour transform. */
    HTJ2K_HINT_BGR,   /* They are coded in reverse, unless a file defines their order. */
} htj2k_colour_hint;

/* A rectangle of pixels, counted from the top left corner of the picture after any reduction. A
 * width or height of 0 reaches to the picture's edge. A subsampled component starts with the sample
 * that covers the first pixel, and has as many samples as a picture of the region's size would. */
typedef struct htj2k_region {
    uint32_t x, y, width, height;
} htj2k_region;

/* A code-stream, and where its samples go. Start from HTJ2K_PICTURE_INIT. */
typedef struct htj2k_picture {
    size_t struct_size;
    /* This is a code-stream, or a JP2 or JPH file, in host memory. A GPU reads memory from
     * htj2k_device_alloc_host() directly, and any other at the cost of a copy. */
    const void *data;
    size_t size;
    htj2k_colour_hint colour_hint;

    /* Each side is halved so many times, and the finer detail is neither read nor decoded. */
    uint32_t reduce;
    /* If this is not 0, at most so many quality layers are decoded. */
    uint32_t layers;
    /* Only this is decoded, and the planes get it as a picture of its own. It must lie within the
     * picture, and all zeros mean the whole. */
    htj2k_region region;

    htj2k_memory memory; /* This is the planes' kind, as in an htj2k_frame. */
    const char *format;  /* This is one of the names that htj2k_format_at() gives. */
    void *planes[HTJ2K_MAX_PLANES];
    ptrdiff_t strides[HTJ2K_MAX_PLANES];
    /* The planes have room for so many pixels. A smaller picture goes in their top left corner. */
    uint32_t width, height;
    /* A field goes into every other row, and `height` then counts the rows of both fields. */
    htj2k_rows rows;
    /* The planes are written after the work now queued on this CUstream. It may be NULL. */
    void *cuda_stream;

    /* For a picture that fits no pixel format, leave `format` NULL and give a plane for each
     * component here instead of in `planes`. They get the samples as they are, signed or not. */
    const htj2k_component_plane *component_planes;
    size_t component_plane_count;
} htj2k_picture;

#define HTJ2K_PICTURE_INIT                                                                         \
    {                                                                                              \
        sizeof(htj2k_picture), NULL, 0, HTJ2K_HINT_NONE, 0, 0, {0, 0, 0, 0}, HTJ2K_MEMORY_HOST,    \
            NULL, {NULL}, {0}, 0, 0, HTJ2K_ROWS_ALL, NULL, NULL, 0                                 \
    }

/* Starts decoding `count` pictures, and returns without waiting for them. Their data and planes
 * must stay valid, and untouched, until the job is finished; the structs need not.
 *
 * The call itself fails only for faults of the structs. Whatever is wrong with a code-stream fails
 * that picture alone, and htj2k_job_result() tells of it. With HTJ2K_ERROR_DAMAGED every sample has
 * been written, as if the lost blocks held zeros. With any other error none has. A result's size is
 * the number of the code-stream's bytes that were needed. */
HTJ2K_API htj2k_job *htj2k_decoder_submit(htj2k_decoder *decoder, const htj2k_picture *pictures,
                                          size_t count, htj2k_error *error);

/* Start from HTJ2K_REPORT_INIT. */
typedef struct htj2k_report {
    size_t struct_size;
    /* These are the size that was written, or with HTJ2K_ERROR_OUTPUT_SIZE the size that is needed.
     */
    uint32_t width, height;
    uint32_t lost_packets; /* These could not be read. */
    uint32_t lost_blocks; /* These were in packets that were read, but their bytes made no sense. */
} htj2k_report;

#define HTJ2K_REPORT_INIT                                                                          \
    { sizeof(htj2k_report), 0, 0, 0, 0 }

/* Does what htj2k_job_result() does for a decoder's job, and fills in a report whether the picture
 * succeeded or not. */
HTJ2K_API bool htj2k_job_report(htj2k_job *job, size_t index, htj2k_report *report,
                                htj2k_error *error);

#ifdef __cplusplus
}
#endif

#endif
