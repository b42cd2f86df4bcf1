/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes frames and fields, with caps, times and timecodes, of the packets of a track of pictures.
 */
#pragma once

#include "gst/mxf/demux_pads.h"

/* An old label does not say how fields are stored. This settles it by the track's first packet. */
void pictures_settle(struct stored_track *track, GstBuffer *packet);

/* Whether the track's packet of this number must be read. */
gboolean pictures_want(const struct track_pads *all, const struct track_pad *pad, guint64 number);

/* Pushes the frame that the packet is or completes. One that is damaged is dropped with a warning.
 */
GstFlowReturn pictures_push(struct track_pads *all, struct track_pad *pad, GstBuffer *packet,
                            guint64 number, const struct start_timecode *timecode);
