/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every constant that trades one speed for another, as measured on an H100. */
#pragma once

#include "cuda/runtime/warp_sizes.h"

/* Warps never share data, so this only sets how finely work is dealt to the multiprocessors. */
#define WARPS_PER_CTA 4

/* Input columns that a lane of the wavelet holds. The first and last lanes are halo. */
#define LANE_COLUMNS 8
#define STRIP_WIDTH ((WARP_SIZE - 2) * LANE_COLUMNS)

/* Pairs of rows in a warp's cp.async pipeline. */
#define PIPELINE_STAGES 3

/* Tall strips repeat less of their neighbours' rows, short ones make more warps. A level takes the
 * tallest that still gives STRIPS_WANTED. */
#define MAX_STRIP_HEIGHT 64
#define MIN_STRIP_HEIGHT 8
#define STRIPS_WANTED 250

/* A wave takes small frames until it has so many coefficients, which is enough to fill the GPU. */
#define WAVE_COEFS (32U << 20)
#define MAX_WAVE_FRAMES 1024

/* Blocks whose quads a warp counts before it adds its counts to the frame's. */
#define SURVEY_BLOCKS 4

/* The classic coder's symbols that gather in shared memory before they are written out. */
#define SYMBOLS_HELD 512

/* Bytes that a lane has under way while the code-stream is gathered. */
#define GATHER_BATCH 16

/* Code-streams that one call to the driver copies to the host. */
#define DELIVERIES_PER_CALL 64
