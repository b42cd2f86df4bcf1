/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a format's name, or the caller's description of samples, to the format that is coded. */
#pragma once

#include "common/encode/settings.h"

/* These fill in the settings' format and components. They apply the options `bit-depth` and
 * `alpha`, which must be there already. */
bool input_format_by_name(struct settings *settings, const char *name, htj2k_error *error);
bool input_format_of_samples(struct settings *settings, const htj2k_samples *given,
                             htj2k_error *error);

/* Gives the number of colours in a space that can be coded, which is 0 if the space is unknown. */
bool count_colours(htj2k_colour_space space, uint32_t *colours, htj2k_error *error);
