/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What SMPTE ST 2110-22 asks of a sender: a constant size, a limit on bursts, and SDP fields. */
#pragma once

#include <gst/rtp/rtp.h>

/* Every image of a flow goes in so many bytes of payload and so many packets. */
struct st2110_flow {
    gsize bytes;
    guint packets;
    gsize room;     /* A packet holds so many of those bytes at most. */
    guint kilobits; /* The IP packets take so many a second. */

    /* Packets fall into a bucket as they are sent. It loses one in each `drain_time`, and must
     * never hold more than `capacity`. */
    GstClockTime drain_time;
    guint capacity;
};

/* Returns NULL, or a constant text that names what is lacking. `bitrate` is in bit/s, or 0. */
const char *st2110_plan(struct st2110_flow *flow, const GstStructure *video, guint bitrate,
                        gsize room, gsize mtu);

/* Adds the flow's fields to those of the RTP caps. */
void st2110_describe(const struct st2110_flow *flow, GstStructure *parameters);

/* If the payloader's clock counts from PTP's epoch, this makes its timestamps do so too, and adds
 * the fields that say so. */
void st2110_follow_clock(GstRTPBasePayload *payloader, GstStructure *parameters);
