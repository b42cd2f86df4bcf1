/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts RTP packets together into code-streams. One is whole only if all its packets came in turn,
 * and its own lengths lead from SOC to EOC. */
#pragma once

#include "gst/rtp/payload_header.h"

#include <gst/rtp/rtp.h>

enum stale_run { RUN_NONE, RUN_BEGUN, RUN_ENDED };

struct assembly {
    GstElement *element; /* posts the warnings */
    _Atomic guint limit;
    _Atomic guint64 frames_complete, frames_dropped, packets_lost;
    guint64 warnings;

    /* The last packet that was taken */
    gboolean started;
    guint32 ssrc, sequence, timestamp;
    enum packet_kind kind;
    enum image_type type;

    gboolean gap;     /* packets are missing that no dropped frame accounts for yet */
    gboolean dropped; /* the last packet's frame was */
    gboolean pads;    /* this sender puts packets of padding between frames */
    gboolean discont; /* since the last whole frame */

    /* Old packets that come in turn, with no new one between them */
    enum stale_run stale_run;
    guint32 stale_sequence;

    /* The frame under way, if there are `bytes` */
    GByteArray *bytes;
    gsize main_size, last_size;
    gboolean may_lack_start;
    struct payload_header image;
    GstBuffer *first_packet;
};

/* Gives the code-stream that this packet completes, or NULL. `stream` then points into it, and
 * `image` is its first packet's header. */
GstBuffer *assembly_add(struct assembly *assembly, GstRTPBuffer *rtp, struct code_stream *stream);

/* At the end of the input: an unfinished frame counts as dropped. */
void assembly_finish(struct assembly *assembly);

/* Forgets the sender and any unfinished frame, but not the counts. */
void assembly_clear(struct assembly *assembly);
