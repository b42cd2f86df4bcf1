/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The rules of the option `profile`. Each fills in what is automatic, then refuses the rest. */
#pragma once

#include "common/encode/settings.h"

/* Applies the rules that need only the format and `components`. */
bool profile_apply_to_format(struct settings *settings, htj2k_error *error);

/* Applies the other rules. The size, the tiles, the wavelet levels and the mode must be resolved.
 */
bool profile_apply(struct settings *settings, htj2k_error *error);

/* Gives the profile's limit on B, the bound on magnitudes (T.814, A.3.7), or 0 if it has none.
 * Reversible coding must signal exactly this. */
uint32_t profile_magnitude_bound(const struct settings *settings);

/* Checks the options that may change between frames. */
bool profile_check_rate(const struct settings *settings, htj2k_error *error);
