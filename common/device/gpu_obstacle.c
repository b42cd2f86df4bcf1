/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/device/gpu_obstacle.h"

static const struct {
    bool keeps_gpu_idle;
    const char *advice;
} obstacles[] = {
    [OBSTACLE_NONE] = {false, ""},
    [OBSTACLE_BUILT_WITHOUT_CUDA] =
        {false, "Install the CUDA toolkit's nvcc, and build again with -Dcuda=enabled."},
    [OBSTACLE_NO_DRIVER] = {false, "If this machine has an NVIDIA GPU, install NVIDIA's driver. A "
                                   "container must be started with the GPU, as by `docker run "
                                   "--gpus all`."},
    [OBSTACLE_STUB_DRIVER] = {false,
                              "Take the CUDA toolkit's folder of stubs out of LD_LIBRARY_PATH."},
    [OBSTACLE_NO_GPU] = {false, "Check that `nvidia-smi` lists a GPU, and that "
                                "CUDA_VISIBLE_DEVICES does not hide it."},
    [OBSTACLE_MISMATCHED_DRIVER] =
        {true, "The driver's library and its kernel module differ. Restart the machine."},
    [OBSTACLE_OLD_DRIVER] =
        {true, "Install a later NVIDIA driver, or build with the CUDA that this one supports."},
    [OBSTACLE_WRONG_ID] = {true, "Set cuda-device-id to a number that `cudahtj2k devices` lists."},
    [OBSTACLE_NO_KERNELS] =
        {true,
         "Build again with that compute capability in -Dgpu_architectures. The least is 7.5."},
    [OBSTACLE_FULL_MEMORY] =
        {true, "Stop the programs that fill the GPU's memory; `nvidia-smi` lists them."},
    [OBSTACLE_UNKNOWN] =
        {true, "Check that `nvidia-smi` works, and that no other program has the GPU to itself."},
};

bool obstacle_keeps_gpu_idle(enum gpu_obstacle obstacle) {
    return obstacles[obstacle].keeps_gpu_idle;
}

const char *obstacle_advice(enum gpu_obstacle obstacle) {
    return obstacles[obstacle].advice;
}
