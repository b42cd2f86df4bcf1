/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Code-streams through cudahtj2kdec: between each kind of memory, and in many live pipelines at
 * once. These reports need a GPU. */
#pragma once

#include "tests/bench/chain.h"

void report_decoding_pipelines(GBytes *stream);

/* If the code-stream `is_field`, each frame has it twice. There are at most LIVE_CHAINS chains. */
void report_live_decoders(GBytes *stream, gboolean is_field, struct live_load load, int seconds);
