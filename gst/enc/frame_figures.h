/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads what the monitor reports of a frame from the main headers that the encoder wrote. */
#pragma once

#include "gst/shared/monitor.h"

/* Adds one of the frame's code-streams. Of two fields, the lower quality counts. */
void frame_figures_add(struct monitored_frame *figures, const guint8 *stream, gsize size,
                       gboolean with_quality);
