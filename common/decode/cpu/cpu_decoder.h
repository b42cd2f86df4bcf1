/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder's CPU back end: a job is a task on the device's threads, in phases. */
#pragma once

#include "common/decode/decoder_backend.h"

extern const struct decoder_backend cpu_decoder;
