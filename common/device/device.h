/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The open back ends, shared by a device's encoders and its host memory. */
#pragma once

#include "common/device/backend.h"

/* A back end with its state for a device, or for an encoder. The state is NULL if it is not open.
 */
struct side {
    const struct backend *backend;
    void *state;
};

struct htj2k_device {
    struct side cpu, gpu;
    bool automatic; /* backend=auto */
    bool gpu_absent;
    bool gpu_unusable;
    atomic_uint users; /* htj2k_device_close() drops one */
    struct statistics statistics;
    char description[768];
};
