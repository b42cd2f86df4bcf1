/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* With backend=auto, the element outlives its GPU: the CPU takes over until the next start. */
#include "gst/enc/enc.h"

#define CARRYING_ON "; carrying on with the CPU"

void recovery_report_start(GstCudaHtj2kEnc *self) {
    const htj2k_error *reason = &self->hardware->passed_over;
    /* A machine with no GPU is no cause for a warning. */
    if (reason->status == HTJ2K_ERROR_MEMORY || (reason->status != HTJ2K_OK && self->cuda_context))
        GST_ELEMENT_WARNING(self, RESOURCE, FAILED, ("%s" CARRYING_ON, reason->message), (NULL));
}

gboolean recovery_applies(const GstCudaHtj2kEnc *self, const GError *error) {
    return self->spare && error->domain == GST_RESOURCE_ERROR;
}

/* False if the pixels were on a GPU that no longer gives them up. */
static gboolean move_to_cpu(GstCudaHtj2kEnc *self, struct coded_frame *coded) {
    coded_frame_cancel(coded);
    if (coded->dropped || coded->input.frame.memory == HTJ2K_MEMORY_HOST)
        return TRUE;
    input_unmap(&coded->input);
    coded->dropped = !input_map(&coded->input, self->spare, &self->input_state->info,
                                coded->frame->input_buffer, NULL);
    return !coded->dropped;
}

gboolean recovery_leave_gpu(GstCudaHtj2kEnc *self, GError **error) {
    if (!recovery_applies(self, *error))
        return FALSE;
    guint lost = 0;
    for (const GList *link = self->in_flight.head; link; link = link->next)
        lost += !move_to_cpu(self, link->data);
    g_clear_pointer(&self->coder, coder_close);
    element_set_hardware(self, g_steal_pointer(&self->spare));

    g_autofree char *losses =
        lost ? g_strdup_printf(", less %u frame%s whose pixels were on the GPU", lost,
                               lost == 1 ? "" : "s")
             : NULL;
    GST_ELEMENT_WARNING(self, RESOURCE, FAILED,
                        ("%s" CARRYING_ON "%s", (*error)->message, lost ? losses : ""), (NULL));
    g_clear_error(error);
    return TRUE;
}
