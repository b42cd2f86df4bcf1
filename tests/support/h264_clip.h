/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Input for a hardware decoder, where there may be no H.264 encoder. */
#pragma once

#include <glib.h>

/* Gives a 320x192 Baseline byte stream of noise, with every macroblock sent as raw samples (I_PCM).
 */
GBytes *h264_clip(guint frames);
