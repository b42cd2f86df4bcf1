/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The quad reader's look-up tables, from the codes of T.814. */
#pragma once

#include "common/decode/math/quad_tables.h"

void quad_tables_build(struct quad_tables *tables);
