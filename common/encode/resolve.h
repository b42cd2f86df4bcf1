/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From options, a format and a size to settings. */
#pragma once

#include "common/encode/settings.h"

/* These two fill in what is automatic, and refuse what conflicts or passes a limit. */
bool settings_resolve(struct settings *settings, const htj2k_options *options, const char *format,
                      uint32_t width, uint32_t height, htj2k_error *error);

bool settings_resolve_samples(struct settings *settings, const htj2k_options *options,
                              const htj2k_samples *samples, uint32_t width, uint32_t height,
                              htj2k_error *error);

/* Checks the options that may change between frames against those that may not. */
bool settings_check_mode(const struct settings *settings, htj2k_error *error);
