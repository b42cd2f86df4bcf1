/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Follows a pipeline's links from a pad, through bins and along every branch. */
#pragma once

#include <gst/gst.h>

/* A visitor returns whether the walk goes on through the pad's element. */
typedef gboolean pad_visitor(GstPad *pad, gpointer data);

/* Visits the peer of `start` and then the peers beyond it, each once and the nearest first. So from
 * a source pad it visits the sink pads downstream, and from a sink pad the source pads upstream. */
void pad_walk(GstPad *start, pad_visitor *visit, gpointer data);
