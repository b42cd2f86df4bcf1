/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The encoder's back end on a CUDA GPU. */
#pragma once

#include "common/encode/encoder_backend.h"

extern const struct encoder_backend cuda_backend;
