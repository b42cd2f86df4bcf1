/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a sender and its receiver, joined by loopback or by files. */
#pragma once

#include <gst/gst.h>

/* Returns a UDP port of 127.0.0.1 that was free a moment ago. */
guint free_port(void);

/* Returns the pipeline's first element of one of these kinds, without a new reference. The kinds
 * have spaces between them. */
GstElement *element_among(GstElement *pipeline, const char *kinds);

/* Both end in the NULL state. No packet is lost, whatever the socket buffers and the load. */
void run_link(GstElement *sender, GstElement *receiver);
