/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The markers of a code-stream, and the big-endian numbers that follow them (Annex A). */
#pragma once

#include "common/codec/portable.h"

enum marker {
    MARKER_SOC = 0xFF4F, /* start of the code-stream */
    MARKER_CAP = 0xFF50, /* capabilities beyond Part 1 */
    MARKER_SIZ = 0xFF51, /* picture, tile and component sizes */
    MARKER_COD = 0xFF52, /* coding style */
    MARKER_COC = 0xFF53, /* coding style of one component */
    MARKER_TLM = 0xFF55, /* tile-part lengths */
    MARKER_PLT = 0xFF58, /* packet lengths */
    MARKER_QCD = 0xFF5C, /* quantisation */
    MARKER_QCC = 0xFF5D, /* quantisation of one component */
    MARKER_RGN = 0xFF5E, /* region of interest */
    MARKER_POC = 0xFF5F, /* changes of progression */
    MARKER_PPM = 0xFF60, /* packet headers, moved to the main header */
    MARKER_PPT = 0xFF61, /* packet headers, moved to a tile-part's header */
    MARKER_COM = 0xFF64, /* comment */
    MARKER_SOT = 0xFF90, /* start of a tile-part */
    MARKER_SOP = 0xFF91, /* start of a packet */
    MARKER_EPH = 0xFF92, /* end of a packet's header */
    MARKER_SOD = 0xFF93, /* start of a tile-part's data */
    MARKER_EOC = 0xFFD9, /* end of the code-stream */
};

/* The markers from 0xFF30 to 0xFF3F have no length after them. */
#define FIRST_MARKER 0xFF30
#define FIRST_SEGMENT 0xFF40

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
