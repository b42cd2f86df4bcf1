/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The encoder's answers to caps queries.
 *
 * An empty answer gives only GStreamer's "could not link" or "not negotiated". So where the
 * properties conflict with the pipeline, the encoder either lets the caps come, and refuses them
 * with an error that says what to set, or gives that advice as a warning. */
#pragma once

#include "gst/enc/caps_output.h"

GstCaps *caps_sink_template(void);

/* Returns the caps that downstream takes, less separate fields if it would mistake them. */
GstCaps *caps_query_downstream(GstVideoEncoder *encoder);

/* Returns what the sink pad takes now, as GstVideoEncoder's getcaps(). `filter` may be NULL. */
GstCaps *caps_get_sink(GstVideoEncoder *encoder, const GstStructure *properties, GstCaps *filter);

/* Answers a caps query on the source pad. */
void caps_answer_src_query(GstVideoEncoder *encoder, const GstStructure *properties,
                           GstQuery *query);
