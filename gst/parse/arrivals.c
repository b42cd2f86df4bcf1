/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/arrivals.h"

void arrivals_add(struct arrivals *arrivals, GstBuffer *buffer) {
    g_queue_push_tail(&arrivals->waiting, gst_buffer_ref(buffer));
    arrivals->waiting_size += gst_buffer_get_size(buffer);
}

void arrivals_reach(struct arrivals *arrivals, gsize left, struct cadence *cadence) {
    g_assert(left > 0);
    g_autoptr(GstBuffer) last = NULL;
    while (arrivals->waiting_size >= left) {
        gst_clear_buffer(&last);
        last = g_queue_pop_head(&arrivals->waiting);
        arrivals->waiting_size -= gst_buffer_get_size(last);
        cadence_take_timestamp(cadence, last);
    }
    if (!last)
        return;
    /* The buffer itself is let go, since upstream's pool may be waiting for it. */
    gst_clear_buffer(&arrivals->reached);
    arrivals->reached = gst_buffer_new();
    gst_buffer_copy_into(arrivals->reached, last, GST_BUFFER_COPY_METADATA, 0, -1);
    arrivals->used = FALSE;
}

GstBuffer *arrivals_start_picture(struct arrivals *arrivals) {
    GstBuffer *buffer = gst_buffer_new();
    if (!arrivals->reached)
        return buffer;
    if (arrivals->used) {
        gst_buffer_copy_into(buffer, arrivals->reached, GST_BUFFER_COPY_FLAGS, 0, -1);
        GST_BUFFER_FLAG_UNSET(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD);
    } else {
        gst_buffer_copy_into(buffer, arrivals->reached, GST_BUFFER_COPY_METADATA, 0, -1);
    }
    arrivals->used = TRUE;
    return buffer;
}

void arrivals_clear(struct arrivals *arrivals) {
    g_queue_clear_full(&arrivals->waiting, (GDestroyNotify)gst_buffer_unref);
    gst_clear_buffer(&arrivals->reached);
    *arrivals = (struct arrivals){0};
}
