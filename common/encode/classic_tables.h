/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The classic block coder's look-up tables, from those of T.800. */
#pragma once

#include "common/encode/math/mq.h"

void classic_tables_build(struct classic_tables *tables);
