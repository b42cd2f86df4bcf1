/* The part of the main header that does not depend on the picture's content (Annex A). */
#pragma once

#include "quantiser.h"

/* Writes it for the steps in `params`, and tells their rules where it has put them. */
void main_header_write(struct frame_params *params, const struct settings *settings);
