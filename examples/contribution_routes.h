/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The routes that contribution.c can take over loopback. They follow docs/broadcast.md. */
#pragma once

#include <gst/gst.h>

/* The texts are parts of pipelines. A sender's leads on from the queues `coded` and `sound`. A
 * receiver's leads to the queues `received` and `heard`. */
struct route {
    const char *name, *about;
    const char *sender, *receiver;
    enum { CARRIES_VIDEO_RTP, CARRIES_RTP, CARRIES_TS } carriage; /* The first has no sound. */
};

/* Gives NULL past the last. */
const struct route *route_at(guint index);

struct network {
    int mtu, socket_buffer;
    int latency; /* The receiver waits so many milliseconds for a packet. */
    double pacing, frame_rate;
    double loss; /* So many per cent of the datagrams are dropped at random. */
};

/* Fills in the route's texts, with ports that are free. Free both results with g_free(). */
void route_describe(const struct route *route, const struct network *network, char **sender,
                    char **receiver);

/* From now on, the network loses datagrams. */
void route_start_losing(GstElement *receiver, const struct network *network);
