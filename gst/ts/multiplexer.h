/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Deals PES packets, tables and the clock into transport packets, and pushes those seven at a time.
 *
 * It sends one slot of time after another, usually a frame's period. Each track's packets are
 * spread evenly over the slot, and every packet has a time by its place, which the PCR tells. */
#pragma once

#include "gst/ts/st302.h"

#include <gst/base/gstaggregator.h>

/* Where several lanes have a packet due, the first goes first. */
enum lane_name { LANE_ANCILLARY, LANE_SOUND, LANE_VIDEO = LANE_SOUND + MOST_PARTS, LANES };

/* This is what waits to be sent on one PID. */
struct lane {
    guint pid, counter;
    GQueue pieces; /* These GBytes are all the PES packets, end to end. */
    GQueue sizes;  /* These are the sizes of the PES packets that have not begun. */
    gsize used;    /* So much of the first piece has been sent. */
    gsize left;    /* So much of the present PES packet has not. */
    guint64 checksum;
    guint64 packets, packets_sent; /* These count transport packets in this slot. */
};

struct table_lane {
    guint pid, counter;
    GBytes *payloads;
};

/* Packet number n leaves at origin + n * ticks / packets, in the PCR's units. */
struct packet_clock {
    guint64 origin, ticks, packets;
    guint64 next; /* This is the next packet's number. */
};

/* It starts as zeros, but for `element`, `rate` and the PIDs. */
struct multiplexer {
    GstAggregator *element;
    guint rate; /* This is in kbit/s, or 0 to send no more than there is. */
    guint pcr_pid;
    struct lane lanes[LANES];
    struct table_lane pat, pmt;
    struct packet_clock clock;
    gboolean discontinuous;
};

void multiplexer_clear(struct multiplexer *self);

/* Forgets what is queued. */
void multiplexer_discard(struct multiplexer *self);

/* Sets the clock, as is needed before the first slot. Receivers are told of the jump. */
void multiplexer_restart(struct multiplexer *self, GstClockTime time);

/* Queues a PES packet whose payload is these pieces, and takes them. */
void multiplexer_add(struct multiplexer *self, enum lane_name lane, GstClockTime pts,
                     GBytes *const pieces[], guint count);

/* Gives the transport packets that a PES packet's payload needs. */
guint64 packets_for_payload(gsize size);

/* Gives the least `rate` that carries so many packets of tracks in each such period. */
guint64 rate_for_packets(guint64 packets, GstClockTime period);

/* Whether what is queued, and so many packets more, can have left by that time. */
gboolean multiplexer_has_room(const struct multiplexer *self, guint64 packets, GstClockTime time);

/* Sends all that is queued, and fills the time until `end`. Both tables must have been set. */
GstFlowReturn multiplexer_send(struct multiplexer *self, GstClockTime end);
