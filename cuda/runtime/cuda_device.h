/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CUDA as a device's GPU. */
#pragma once

#include "common/device/device.h"

extern const struct gpu_runtime cuda_runtime;
