/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classic passes' look-up tables, from the contexts and states of T.800. */
#pragma once

#include "common/decode/math/classic_passes.h"

void pass_tables_build(struct pass_tables *tables);
