/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A buffer of raw video, mapped wherever the device reaches it best. */
#pragma once

#include "gst/memory/device_object.h"

struct mapped_frame {
    struct frame_planes planes;
    guint left, top; /* The buffer's crop meta puts the picture's corner here. */

    GstVideoFrame video; /* Only its `info` is valid unless `is_mapped` is true. */
    gboolean is_mapped;
    struct gl_copy *gl_copy;
};

/* Gives `info` with the size of the buffer's crop meta, if it has one. */
GstVideoInfo visible_video_info(const GstVideoInfo *info, GstBuffer *buffer);

/* `access` is GST_MAP_READ or GST_MAP_WRITE. The device and the buffer must outlive the mapping. */
gboolean mapped_frame_map(struct mapped_frame *mapped, const GstHtj2kDevice *device,
                          const GstVideoInfo *info, GstBuffer *buffer, GstMapFlags access,
                          GError **error);

/* This does nothing to a struct that is zeroed or already unmapped. */
void mapped_frame_unmap(struct mapped_frame *mapped);
