/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every constant that trades one speed for another, as measured on an H100. */
#pragma once

#include "cuda/runtime/warp_sizes.h"

/* A lane of the wavelet holds so many input columns. The first and last lanes are halo. */
#define LANE_COLUMNS 8
#define STRIP_WIDTH ((WARP_SIZE - 2) * LANE_COLUMNS)

/* A warp's cp.async pipeline holds so many pairs of rows. */
#define PIPELINE_STAGES 3

/* Tall strips repeat less of their neighbours' rows, short ones make more warps. A level takes the
 * tallest that still gives STRIPS_WANTED. */
#define MAX_STRIP_HEIGHT 64
#define MIN_STRIP_HEIGHT 8
#define STRIPS_WANTED 250

/* With no other frame to fill the GPU, a frame must do so itself. */
#define STRIPS_WANTED_ALONE 1000

/* Every kernel asks for this part of a multiprocessor's memory to be shared memory. */
#define SHARED_PERCENT 75

/* A wave takes small frames until it has so many coefficients, which is enough to fill the GPU. */
#define WAVE_COEFS (32U << 20)
#define MAX_WAVE_FRAMES 1024

/* A warp counts the quads of so many blocks before it adds its counts to the frame's. */
#define SURVEY_BLOCKS 4

/* So many words of a bit stream gather before they are stuffed and written out. */
#define WORDS_HELD 64

/* In each turn at a packet's header, a lane takes so many blocks. */
#define HEADERS_OF_LANE 4

/* So many CTAs of the HT coder share a multiprocessor. code_fitted spills a few registers for that,
 * and gains by it. */
#define CODING_CTAS 8

/* Photographs need no more than so many rounds of HT's rate control. The rest are a graph of their
 * own, since even kernels that return at once take a tenth of a frame's time. */
#define EARLY_ROUNDS 3

/* After a frame that needed the late rounds, so many frames queue them without waiting to see. */
#define WARY_FRAMES 64

/* So many of the classic coder's symbols gather in shared memory before they are written out. */
#define SYMBOLS_HELD 512

/* A lane has so many words in flight while the code-stream is gathered. */
#define GATHER_BATCH 4

/* One call to the driver copies so many code-streams to the host. */
#define DELIVERIES_PER_CALL 64
