/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Codes a block's content with the encoder's block coders, up to the pass that it ends with. */
#pragma once

#include "common/transcode/block_content.h"
#include "htj2k.h"

/* No block takes more bytes, while it is coded or afterwards. */
#define NEW_BLOCK_ROOM 32768

/* An empty block is all zeros. */
struct new_block {
    const uint8_t *bytes;
    uint16_t size;
    uint16_t refinement_size; /* So many of the bytes are SigProp's and MagRef's. */
    uint8_t passes;
    int8_t missing_planes;  /* This counts in the old band, and is negative if that has too few. */
    uint8_t lacking_planes; /* The band needs so many more. */
    uint8_t magnitude_bits; /* The block's magnitudes have so many, down to the lowest plane. */
};

struct block_recoder;

/* free() frees the result. Any number of threads may use it at once. */
struct block_recoder *block_recoder_new(bool classic, htj2k_error *error);

/* Writes the block's bytes at `room`, and leaves `coded->bytes` alone. */
bool recode_block(const struct block_recoder *recoder, struct block_content *content,
                  uint8_t room[NEW_BLOCK_ROOM], struct new_block *coded, htj2k_error *error);
