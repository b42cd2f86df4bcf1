/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/device/device_options.h"

static const htj2k_choice backends[] = {
    {"auto", "CUDA if it works and is the faster, else the CPU"},
    {"cuda", "CUDA, or an error"},
    {"cpu", "The CPU"},
    {0},
};

#define OPTION(...) OPTION_ROW(struct device_options, __VA_ARGS__)

static const struct option_row rows[] = {
    OPTION(backend, "backend", "Where the work is done", CHOICE, DEVICE, ONE_OF(backends)),
    OPTION(cuda_device_id, "cuda-device-id",
           "The GPU to use (-1: that of a shared context, else the first)", INTEGER, DEVICE,
           RANGE(-1, -1, INT32_MAX)),
    OPTION(threads, "threads",
           "CPU threads that do the work, or that copy frames for CUDA (0: one for each usable "
           "core, or up to "
           "16 with CUDA)",
           INTEGER, DEVICE, RANGE(0, 0, 256)),
    OPTION(gpu_timeout, "gpu-timeout",
           "Milliseconds after which a GPU that does not answer counts as failed (0: never)",
           INTEGER, DEVICE, RANGE(10000, 0, INT32_MAX)),
};

const struct option_table device_option_table = {rows, sizeof rows / sizeof *rows};
