/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Settling on properties, an active encoder and output caps.
 *
 * The first properties of a stream either work or are an error. Later ones are on trial: they are
 * put to the caps downstream, to the library, to memory and to the elements downstream, and are
 * accepted only if none refuses. Otherwise the accepted ones stay, with a warning.
 */
#pragma once

#include "gst/enc/enc_instance.h"

/* Answers for the sink pad's caps, on any thread. `filter` may be NULL. */
GstCaps *negotiation_sink_caps(GstCudaHtj2kEnc *self, GstCaps *filter);

/* ---- The streaming thread makes these calls, with the stream lock. ---- */

/* Brings the active encoder and the output caps in line with the input and the newest properties.
 * The frames in flight are pushed first if the encoder must change. On failure there is no active
 * encoder, and also no error if a flush or a stop has cut the work short. */
gboolean negotiation_follow_input(GstCudaHtj2kEnc *self, GError **error);

/* At the end of a stream, sends back any newest properties that a frame would have refused. */
void negotiation_review_pending(GstCudaHtj2kEnc *self);

/* ---- The pusher makes these calls, with the stream lock. ---- */

/* Follows downstream's request for reconfiguration. If that takes another encoder, the frames in
 * flight start again with it, and `*restarted` is set. */
gboolean negotiation_follow_downstream(GstCudaHtj2kEnc *self, gboolean *restarted, GError **error);

/* If the CPU can take over after `*error`, clears that and starts the frames in flight again. */
gboolean negotiation_survive_failure(GstCudaHtj2kEnc *self, GError **error);

/* Reports at least the latency that a frame which took so long needs. */
void negotiation_observe_latency(GstCudaHtj2kEnc *self, GstClockTime took);

/* Forgets the stream, as the element stops. No frame may be in flight. */
void negotiation_reset(GstCudaHtj2kEnc *self);
