/* All kernels, as one module. */
#include "block_coder.cuh"
#include "host_link.cuh"
#include "packets.cuh"
#include "wavelet.cuh"
