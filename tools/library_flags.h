/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a flag of each of the library's options. */
#pragma once

#include "tools/command.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_options, htj2k_options_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_device, htj2k_device_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_decoder, htj2k_decoder_close)

/* Adds flags for the options of devices and decoders, and makes them the context's main group.
 * Parsing sets them in `options`. */
void library_flags_add(GOptionContext *context, htj2k_options *options);
