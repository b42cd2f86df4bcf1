/* An open back end, shared by its encoders and its host memory. */
#pragma once

#include "backend.h"

#include <stdatomic.h>

struct htj2k_device {
    const struct backend *backend;
    void *state;
    atomic_uint users; /* htj2k_device_close() drops one */
    char description[768];
};
