/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The encoder's back end on the CPU. */
#pragma once

#include "common/encode/encoder_backend.h"

extern const struct encoder_backend cpu_backend;

/* Names the instruction set that it uses on this processor. */
const char *cpu_backend_name(void);
