/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/recovery.h"

void recovery_abandon_jobs(GstCudaHtj2kEnc *self) {
    for (const GList *link = self->queue.frames.tail; link; link = link->prev)
        coded_frame_cancel(link->data);
    for (const GList *link = self->queue.frames.head; link; link = link->next)
        coded_frame_abandon(link->data);
}

/* The result is false if the pixels were on a GPU that no longer gives them up. */
static gboolean move_to_cpu(GstCudaHtj2kEnc *self, const GstHtj2kDevice *cpu,
                            struct coded_frame *coded) {
    if (coded->dropped || coded->input.planes.memory == HTJ2K_MEMORY_HOST)
        return TRUE;
    mapped_frame_unmap(&coded->input);
    coded->dropped = cpu->follows_hung_gpu ||
                     !mapped_frame_map(&coded->input, cpu, &self->input_info,
                                       coded->queued.frame->input_buffer, GST_MAP_READ, NULL);
    return !coded->dropped;
}

gboolean recovery_leave_gpu(GstCudaHtj2kEnc *self, GError **error) {
    if (!device_slot_can_fall_back(&self->slot, *error))
        return FALSE;
    recovery_abandon_jobs(self);
    g_clear_pointer(&self->encoder, active_encoder_close);
    const GstHtj2kDevice *cpu = device_slot_prepare_spare(&self->slot);
    guint lost = 0;
    for (const GList *link = self->queue.frames.head; link; link = link->next) {
        if (!move_to_cpu(self, cpu, link->data))
            lost++;
    }
    device_slot_fall_back(&self->slot, *error, lost);
    g_clear_error(error);
    return TRUE;
}

gboolean recovery_allows_retry(GstCudaHtj2kEnc *self, gboolean had_spare, GError **error) {
    if (!had_spare || !*error || (*error)->domain != GST_RESOURCE_ERROR)
        return FALSE;
    frame_queue_drain(&self->queue);
    if (!recovery_leave_gpu(self, error))
        g_clear_error(error);
    return TRUE;
}
