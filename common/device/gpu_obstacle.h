/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kinds of reason for which a GPU does not open, and what a person can do about each. */
#pragma once

#include <stdbool.h>

enum gpu_obstacle {
    OBSTACLE_NONE,
    OBSTACLE_BUILT_WITHOUT_CUDA,
    OBSTACLE_NO_DRIVER,
    OBSTACLE_STUB_DRIVER,
    OBSTACLE_NO_GPU,
    OBSTACLE_MISMATCHED_DRIVER,
    OBSTACLE_OLD_DRIVER,
    OBSTACLE_WRONG_ID,
    OBSTACLE_NO_KERNELS,
    OBSTACLE_FULL_MEMORY,
    OBSTACLE_UNKNOWN,
};

/* Tells whether the machine seems to have a GPU, which this obstacle keeps from being used. */
bool obstacle_keeps_gpu_idle(enum gpu_obstacle obstacle);

const char *obstacle_advice(enum gpu_obstacle obstacle);
