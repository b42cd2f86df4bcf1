/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstPreset for an element. Files are found, merged and saved as GStreamer does it. Loading is
 * stricter: either all of a preset's values arrive, together, or none does and a message says which
 * line is at fault. */
#pragma once

#include <gst/gst.h>

void presets_init(GstPresetInterface *interface);
