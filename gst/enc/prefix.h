/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The boxes that go before a code-stream in image/x-j2c, image/jph and image/jp2 (T.800, Annex I;
 * T.814, Annex D). */
#pragma once

#include "common/syntax/boxes.h"
#include "gst/enc/caps.h"

/* No prefix is longer. */
#define MAX_PREFIX MAX_WRITTEN_HEADER

struct prefix {
    gboolean is_file;
    htj2k_file file;
    guint size; /* This is 0 for a bare code-stream. */
};

/* Names the colour that the prefix would claim, if the video is known to have another. Otherwise
 * the result is NULL. */
const char *prefix_false_colour(const struct output_choice *choice, const GstVideoInfo *info);

/* A prefix is made in two steps, since the encoder opens with its size. It must not outlive that
 * encoder. */
void prefix_measure(struct prefix *prefix, const struct output_choice *choice,
                    const GstVideoInfo *info);
void prefix_complete(struct prefix *prefix, const htj2k_encoder *encoder);

/* Writes the prefix into the bytes before `stream`. */
void prefix_write(const struct prefix *prefix, guint8 *stream, gsize stream_size);
