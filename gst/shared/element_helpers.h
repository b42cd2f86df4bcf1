/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small things that the elements that read code-streams have in common. */
#pragma once

#include "gst/shared/names.h"

#include <gst/gst.h>

/* Logs a warning in the caller's debug category, counts it, and posts it. A bad sender must not
 * fill the bus, so after the first sixteen only those numbered by a power of two are posted. */
#define warn_sparingly(...) warn_sparingly_in(GST_CAT_DEFAULT, __VA_ARGS__)
void warn_sparingly_in(GstDebugCategory *category, gpointer element, guint64 *count,
                       const char *format, ...) G_GNUC_PRINTF(4, 5);

/* Makes the property max-frame-size. */
GParamSpec *max_frame_size_spec(guint default_size);

/* Makes a read-only property of 64 bits. The strings must be static. */
GParamSpec *counter_spec(const char *name, const char *nick, const char *blurb);

/* Adds the templates of one sink pad and one source pad, which are always there. */
void add_pads(GstElementClass *klass, const char *sink_caps, const char *src_caps);

/* Reads the maximum bit rate from a tag event, and leaves `rate` as it is if there is none. Global
 * tags do not count, since they are of a whole file, sound included. */
void tag_event_read_maximum_bitrate(GstEvent *event, guint *rate);

/* Takes a segment event, and returns it if it counts time. For any other, such as a file source's
 * in bytes, it returns an endless segment from time 0. */
GstEvent *segment_event_in_time(GstEvent *event);

/* Whether the pad's peer can go to any byte of its file. */
gboolean peer_seeks_bytes(GstPad *pad);

/* Is a sink pad's activate function. The pad pulls if its peer can seek, and else is pushed to. */
gboolean pad_pull_if_seekable(GstPad *pad, GstObject *element);

/* Answers with those of the caps that pass the query's filter, in the filter's order. */
void caps_query_answer(GstQuery *query, GstCaps *possible);
