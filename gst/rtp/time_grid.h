/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes RTP timestamps advance in regular steps, as RFC 9828 demands.
 *
 * The base class rounds a time down to the 90 kHz clock, and GStreamer's times are already rounded
 * down to nanoseconds, or come from a coarse or jittery clock. So an image whose time is near a
 * whole number of periods after an earlier one is put exactly there. Any other starts a new grid.
 */
#pragma once

#include <gst/rtp/rtp.h>

/* This is all zeros before the first image. */
struct time_grid {
    guint64 origin;          /* It counts fractions of a tick of the RTP clock. */
    guint64 images, seconds; /* So many images take so many seconds. */
};

/* Returns a PTS near `pts`, and inside the payloader's segment, of which the payloader's base class
 * makes a timestamp that is on the grid. `video` gives the frame rate, if there is one. */
GstClockTime time_grid_place(struct time_grid *grid, GstRTPBasePayload *payloader,
                             const GstStructure *video, GstClockTime pts);

/* Returns a PTS that makes a later timestamp than `pts` does, if the segment has room for one. */
GstClockTime time_just_after(const GstRTPBasePayload *payloader, GstClockTime pts);

/* Returns the RTP timestamp that the base class makes of this PTS. */
guint32 timestamp_of_pts(GstRTPBasePayload *payloader, GstClockTime pts);
