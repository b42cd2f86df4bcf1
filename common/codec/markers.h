/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The markers of a code-stream, and the big-endian numbers that follow them (Annex A). */
#pragma once

#include "common/codec/portable.h"

enum marker {
    MARKER_SOC = 0xFF4F, /* Starts the code-stream. */
    MARKER_CAP = 0xFF50, /* Lists capabilities beyond Part 1. */
    MARKER_SIZ = 0xFF51, /* Gives the sizes of the picture, its tiles and its components. */
    MARKER_COD = 0xFF52, /* Gives the coding style. */
    MARKER_COC = 0xFF53, /* Gives one component's coding style. */
    MARKER_TLM = 0xFF55, /* Lists the tile-parts' lengths. */
    MARKER_PLT = 0xFF58, /* Lists the packets' lengths. */
    MARKER_QPD = 0xFF5A, /* Part 2: gives a precinct's steps. */
    MARKER_QPC = 0xFF5B, /* Part 2: gives a precinct's steps in one component. */
    MARKER_QCD = 0xFF5C, /* Gives the steps. */
    MARKER_QCC = 0xFF5D, /* Gives one component's steps. */
    MARKER_RGN = 0xFF5E, /* Declares a region of interest. */
    MARKER_POC = 0xFF5F, /* Changes the progression. */
    MARKER_PPM = 0xFF60, /* Holds packet headers in the main header. */
    MARKER_PPT = 0xFF61, /* Holds packet headers in a tile-part's header. */
    MARKER_COM = 0xFF64, /* Holds a comment. */
    MARKER_DCO = 0xFF70, /* Part 2: gives the components' offsets. */
    MARKER_VMS = 0xFF71, /* Part 2: describes visual masking. */
    MARKER_DFS = 0xFF72, /* Part 2: says which sides each wavelet level halves. */
    MARKER_ADS = 0xFF73, /* Part 2: splits bands further. */
    MARKER_MCT = 0xFF74, /* Part 2: holds a matrix for a transform over components. */
    MARKER_MCC = 0xFF75, /* Part 2: gives one stage of such a transform. */
    MARKER_NLT = 0xFF76, /* Part 2: gives a curve for the samples. */
    MARKER_MCO = 0xFF77, /* Part 2: orders the stages of a transform over components. */
    MARKER_CBD = 0xFF78, /* Part 2: gives the depths after such a transform. */
    MARKER_ATK = 0xFF79, /* Part 2: defines a wavelet. */
    MARKER_SOT = 0xFF90, /* Starts a tile-part. */
    MARKER_SOP = 0xFF91, /* Starts a packet. */
    MARKER_EPH = 0xFF92, /* Ends a packet's header. */
    MARKER_SOD = 0xFF93, /* Starts a tile-part's data. */
    MARKER_EOC = 0xFFD9, /* Ends the code-stream. */
};

/* In QCD and QCC, a step's code is an exponent and then a mantissa of so many bits (E.1). */
#define MANTISSA_BITS 11
#define MANTISSAS (1 << MANTISSA_BITS)

/* In SIZ and in a file's boxes, a depth is stored less one, with this bit for signed samples. */
#define DEPTH_SIGNED 0x80

/* The markers from 0xFF30 to 0xFF3F have no length after them. */
#define FIRST_MARKER 0xFF30
#define FIRST_SEGMENT 0xFF40

/* SOT counts a tile's parts in one byte. */
#define MAX_PARTS_OF_TILE 255

/* These sizes are in bytes, and count the marker. */
#define MARKER_SIZE 2
#define SOT_SIZE 12
#define SOP_SIZE 6

CODEC_FN uint32_t big_16(const uint8_t *at) {
    return (uint32_t)at[0] << 8 | at[1];
}

CODEC_FN uint32_t big_32(const uint8_t *at) {
    return big_16(at) << 16 | big_16(at + 2);
}

/* Writes a big-endian number, and gives the place after it. */
CODEC_FN uint8_t *put_number(uint8_t *at, uint32_t value, int bytes) {
    while (bytes--)
        *at++ = (uint8_t)(value >> 8 * bytes);
    return at;
}
