/* The look-up tables of the HT cleanup pass's VLC stream. */
#pragma once

#include "codec/quad.h"

void vlc_tables_build(struct vlc_tables *tables);
