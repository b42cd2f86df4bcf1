/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* All kernels, as one module. */
#include "cuda/encode/kernels/begin_frame.cuh"
#include "cuda/encode/kernels/block_coder.cuh"
#include "cuda/encode/kernels/classic_coder.cuh"
#include "cuda/encode/kernels/packets.cuh"
#include "cuda/encode/kernels/planes.cuh"
#include "cuda/encode/kernels/quantise.cuh"
#include "cuda/encode/kernels/truncation.cuh"
#include "cuda/encode/kernels/wavelet.cuh"
