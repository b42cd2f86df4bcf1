/* All kernels, as one module. */
#include "begin_frame.cuh"
#include "block_coder.cuh"
#include "classic_coder.cuh"
#include "packets.cuh"
#include "planes.cuh"
#include "quantise.cuh"
#include "truncation.cuh"
#include "wavelet.cuh"
