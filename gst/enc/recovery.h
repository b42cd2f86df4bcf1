/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* When the GPU fails under backend=auto, the CPU takes over. These calls need the stream lock. */
#pragma once

#include "gst/enc/enc_instance.h"

/* Takes the jobs from the frames in flight, so that another encoder can start them again. Only the
 * pusher may call it while there are any. */
void recovery_abandon_jobs(GstCudaHtj2kEnc *self);

/* This is for the pusher. If the CPU can take over after `*error`, it abandons the jobs, closes the
 * active encoder, changes to the CPU, and turns `*error` into a warning. */
gboolean recovery_leave_gpu(GstCudaHtj2kEnc *self, GError **error);

/* This does the same for the streaming thread, once the frames in flight have been pushed. They may
 * have met the failure too, so `had_spare` tells whether there was a spare before the failed work.
 * If the result is true, that work should be tried again. `*error` may be NULL. */
gboolean recovery_allows_retry(GstCudaHtj2kEnc *self, gboolean had_spare, GError **error);
