/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classic block coder on the CPU. It is called just as the HT coder is. */
#pragma once

#include "common/encode/cpu/ht_block_coder.h"

code_block_fn code_classic_block_baseline, code_classic_block_avx2;
