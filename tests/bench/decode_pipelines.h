/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* W1 through cudahtj2kdec: between each kind of memory, and in many live pipelines at once. These
 * reports need a GPU. */
#pragma once

#include <glib.h>

void report_decoding_pipelines(GBytes *stream);
void report_live_decoders(GBytes *stream, int seconds);
