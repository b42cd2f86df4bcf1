/* All kernels, as one module. */
#include "begin_frame.cuh"
#include "block_coder.cuh"
#include "packets.cuh"
#include "rate.cuh"
#include "wavelet.cuh"
