/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Weighs what an element is told about a picture. The code-stream's headers count first, then
 * upstream's caps, then a file's boxes, and a caps filter downstream supplies the rest. That filter
 * may also correct a label that its writer had no way to state exactly. */
#pragma once

#include "gst/shared/describe.h"
#include "gst/shared/framing.h"

/* Gives the picture's description. `caveat` becomes NULL, or a constant text that says what the
 * description cannot tell about the picture. */
GstStructure *labels_describe(const struct piece *picture, const GstStructure *upstream,
                              const GstCaps *downstream, const char **caveat);

/* Whether the picture is in a file, and has no true colours without that file's boxes. */
gboolean labels_need_boxes(const struct piece *picture);

#define CAVEAT_PREMULTIPLIED                                                                       \
    "The file's colours are premultiplied by its alpha, which caps cannot say"
