/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the wavelet that an ATK segment defines (T.801, A.3.5). Each `atk` points at a whole
 * segment's parameters, just after its length. */
#pragma once

#include "common/codec/wavelet_kernel.h"
#include "htj2k.h"

/* The parameters must have at least these bytes, which are Satk. */
#define ATK_STYLE_SIZE 2

uint32_t atk_number(const uint8_t *atk);

bool atk_is_reversible(const uint8_t *atk);

bool atk_read(struct wavelet_kernel *kernel, const uint8_t *atk, htj2k_error *error);

/* Gives the 5/3 or the 9/7 in the same form. */
void standard_kernel(struct wavelet_kernel *kernel, bool reversible);

/* No sample depends on one that lies further off than this, which is at least 1. */
uint32_t kernel_reach(const struct wavelet_kernel *kernel);
