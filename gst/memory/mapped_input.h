/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An input buffer, mapped wherever the device reads it best. */
#pragma once

#include "gst/memory/device_object.h"

struct input {
    gboolean is_mapped;
    GstVideoFrame mapped;
    htj2k_frame frame; /* with no output yet */
};

/* `info` as the buffer's crop meta, if it has one, makes it. */
GstVideoInfo input_visible_info(const GstVideoInfo *info, GstBuffer *buffer);

/* The buffer must outlive the mapping. */
gboolean input_map(struct input *input, const Hardware *hardware, const GstVideoInfo *info,
                   GstBuffer *buffer, GError **error);
/* Does nothing if it is not mapped. */
void input_unmap(struct input *input);

/* Answers an allocation query, for an element that holds up to `held` buffers. */
gboolean input_propose_allocation(Hardware *hardware, GstQuery *query, guint held);
