/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small code-streams in the shapes that encoders write. */
#pragma once

#include "tests/support/harness.h"

#define RTP_CAPS "application/x-rtp, media=video, clock-rate=90000, encoding-name=JPEG2000-SCL"
#define HT_CAPS "image/x-jpc-htj2k, framerate=25/1"
/* The RTP header and the payload header together have this size. */
#define HEADERS_SIZE 20

/* Makes a code-stream with this project's encoder. The picture differs with the seed. */
GBytes *sample_ht(const char *format, int width, int height, guint32 seed, const char *options);

/* OpenJPEG makes these classic samples: 4:2:2 of 90x70, with four resolutions and 16x16 blocks. */
struct classic {
    int block_style, order, layers, tile_side, origin;
    gboolean precincts, markers; /* SOP and EPH */
};
GBytes *sample_classic(struct classic options);

/* Takes a code-stream, and returns it with no length in its last tile-part (Psot = 0). */
GBytes *unmeasured(GBytes *stream);

/* Takes a code-stream, and returns it behind a jp2c box header. */
GBytes *boxed(GBytes *stream);

/* Returns one GBytes of each shape. The HT ones come first, and then CLASSIC_SAMPLES others. */
#define CLASSIC_SAMPLES 4
GPtrArray *samples_new(void);

/* Returns the offset of the first such marker in the main header, or of the first SOT. */
gsize find_segment(GBytes *stream, guint marker);

/* Returns a copy with a big-endian number written over it. */
GBytes *patched(GBytes *stream, gsize at, guint32 value, int size);

void append_bytes(GByteArray *to, GBytes *bytes);

/* Sends a code-stream through a payloader, as the next frame, and gives its packets. */
GPtrArray *packets_of(Harness *payloader, GBytes *stream);

/* Joins the packets' payloads. */
GBytes *payloads_of(const GPtrArray *packets);
