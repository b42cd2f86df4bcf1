/* Settings to a frame's parameters: its steps, its main header and its budget. */
#pragma once

#include "settings.h"

/* Leaves the planes to be filled in. */
bool params_build(struct frame_params *params, const struct settings *settings,
                  const struct plan *plan, htj2k_error *error);
