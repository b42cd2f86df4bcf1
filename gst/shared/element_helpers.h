/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the elements that read code-streams have in common. */
#pragma once

#include "gst/shared/names.h"

#include <gst/gst.h>

/* Posts a warning, and counts it. A bad sender must not fill the bus, so after the first sixteen
 * only those numbered by a power of two are posted. */
void warn_sparingly(gpointer element, guint64 *count, const char *format, ...) G_GNUC_PRINTF(3, 4);

GParamSpec *max_frame_size_spec(guint usual);
GParamSpec *counter_spec(const char *name, const char *nick, const char *blurb);

void add_pads(GstElementClass *klass, const char *sink_caps, const char *src_caps);
