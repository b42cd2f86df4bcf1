/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A test stand: one element of the link in a GstHarness, with a bus for its warnings. */
#pragma once

#include "tests/links/samples.h"

#define RTP_CAPS "application/x-rtp, media=video, clock-rate=90000, encoding-name=JPEG2000-SCL"
#define HT_CAPS "image/x-jpc-htj2k, framerate=25/1"
/* The RTP header and the payload header. */
#define HEADERS_SIZE 20

/* `element` as gst-launch-1.0 takes it. `downstream` is NULL for any caps. */
Rig *stand_new(const char *element, const char *upstream, const char *downstream);

void stand_push(Rig *stand, GBytes *bytes);
void stand_push_in_chunks(Rig *stand, const GByteArray *bytes, gsize chunk);
void stand_end(Rig *stand);

/* What has come out so far, as GBytes. */
GPtrArray *stand_take(Rig *stand);

/* The next buffer is there already, and has these bytes. Gives its flags. */
guint stand_expect(Rig *stand, GBytes *expected);
void stand_expect_nothing(Rig *stand);

/* The next warning contains `text`; for NULL, there is none. */
void stand_expect_warning(Rig *stand, const char *text);

guint64 stand_count(Rig *stand, const char *property);

/* Sends a code-stream through a payloader's stand, as the next frame, and gives its packets. */
GPtrArray *packets_of(Rig *payloader, GBytes *stream);

static inline const guint8 *data_at(const GPtrArray *array, guint index) {
    g_assert_cmpuint(index, <, array->len);
    return g_bytes_get_data(array->pdata[index], NULL);
}

/* The packets' payloads, joined. */
GBytes *payloads_of(const GPtrArray *packets);

/* Both hold the same GBytes, and at least one. */
void assert_same_streams(const GPtrArray *a, const GPtrArray *b);

/* Waits for a playing pipeline's EOS. An error ends the test. */
void await_end(GstElement *pipeline);
