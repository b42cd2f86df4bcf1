/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder's module of kernels. */
#include "cuda/decode/kernels/block_passes.cuh"
#include "cuda/decode/kernels/general_level.cuh"
#include "cuda/decode/kernels/inverse_level.cuh"
#include "cuda/decode/kernels/pack_planes.cuh"
#include "cuda/decode/kernels/read_magnitudes.cuh"
#include "cuda/decode/kernels/read_quads.cuh"
#include "cuda/decode/kernels/unstuff_streams.cuh"
