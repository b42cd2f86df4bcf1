/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of the main header that does not depend on the picture's content (Annex A). */
#pragma once

#include "common/encode/quantiser.h"

/* Writes the main header for the steps in `params`, and tells their rules where it has put them. */
void main_header_write(struct frame_params *params, const struct settings *settings);
