/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the caps of the raw video for a picture. */
#pragma once

#include "gst/dec/input_pictures.h"
#include "gst/memory/device_object.h"

/* Gives the text of the source pad's template. */
char *output_caps_template(void);

/* Names some pixel format that GStreamer knows and that holds the picture, or gives NULL. */
const char *any_format_for(const struct shape *shape);

/* Gives what the library must be told of the colours that the description names. */
htj2k_colour_hint colour_hint_for(const struct shape *shape, const GstStructure *description);

/* Describes the picture as the parser would. `input` is upstream's caps, and `downstream` is within
 * the template. `paired` says that the buffer held two pictures. See labels.h for `caveat`. */
GstStructure *describe_input(const struct shape *shape, const GstStructure *input, gboolean paired,
                             const GstCaps *downstream, const char **caveat);

/* Gives fixed caps that downstream takes and that the device can fill. */
GstCaps *output_caps_choose(const struct shape *shape, const GstStructure *description,
                            const GstCaps *downstream, const GstHtj2kDevice *device,
                            GError **error);
