/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The options that a device reads, whichever direction it then works in. */
#pragma once

#include "common/base/option_table.h"

enum backend_choice { BACKEND_AUTO, BACKEND_CUDA, BACKEND_CPU };

struct device_options {
    int backend, cuda_device_id, threads, gpu_timeout;
};

extern const struct option_table device_option_table;
