/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What new caps would really meet downstream. A caps query does not tell: muxers answer it from
 * their templates, and a refusal beyond a queue never comes back to the sender. */
#pragma once

#include <gst/gst.h>

/* Finds a muxer that has begun a file with the pad's present caps, and so cannot take others.
 * The result is a reference, or NULL if there is no such muxer. */
GstElement *downstream_find_recorder(GstPad *src);

/* Finds a pad that has refused the caps last sent from `src`, and still has earlier ones. Send a
 * serialized query first, such as the allocation query, so that queues have passed the caps on.
 * The result is a reference, or NULL if there is no such pad. */
GstPad *downstream_find_refusal(GstPad *src);
