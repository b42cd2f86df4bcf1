/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a sender and its receiver, joined by loopback or by files. */
#pragma once

#include <gst/gst.h>

#define MAX_PORTS 16

/* Finds different UDP ports of 127.0.0.1 that were free a moment ago. */
void free_ports(guint ports[MAX_PORTS]);

/* Whether the factory of this name made the element. */
gboolean element_is(GstElement *element, const char *kind);

/* Returns the pipeline's first element of one of these kinds, without a new reference. The kinds
 * have spaces between them. */
GstElement *element_among(GstElement *pipeline, const char *kinds);

/* Both end in the NULL state. No packet is lost, whatever the socket buffers and the load, unless
 * the link is lossy. Each of the receiver's sockets then loses one, but for those of FEC. */
void run_link(GstElement *sender, GstElement *receiver, gboolean lossy);

/* Gives how often the sender runs. It stops and starts again if MPEG-TS goes over SRT. */
guint link_runs(GstElement *receiver);
