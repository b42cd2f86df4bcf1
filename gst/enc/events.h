/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Caps, gaps, flushes and the ends of streams each take their place among the frames in flight. */
#pragma once

#include <gst/video/video.h>

/* Sets the virtual methods that handle events. */
void events_install(GstVideoEncoderClass *klass);
