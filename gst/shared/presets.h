/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstPreset, as GStreamer's default does it but for three things: a preset holds only the element's
 * own properties, its values arrive together, and text comes back as it was. */
#pragma once

#include "gst/shared/library.h"

void presets_init(GstPresetInterface *interface);
