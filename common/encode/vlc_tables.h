/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The look-up tables of the HT cleanup pass's VLC stream. */
#pragma once

#include "common/encode/math/quad.h"

void vlc_tables_build(struct vlc_tables *tables);
