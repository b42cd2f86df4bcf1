/* The part of the main header that does not depend on the picture's content (Annex A). */
#pragma once

#include "quantiser.h"

/* Writes at most MAX_MAIN_HEADER bytes, and gives their number. */
uint32_t main_header_write(uint8_t *header, const struct settings *settings,
                           const struct quantiser *quantiser);
