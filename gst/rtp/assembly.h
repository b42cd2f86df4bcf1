/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts the packets that the intake takes together into code-streams. A code-stream is whole only if
 * none of its packets is missing, and its own lengths lead from SOC to EOC. */
#pragma once

#include "common/syntax/scan.h"
#include "gst/rtp/image_bytes.h"
#include "gst/rtp/received_packet.h"

/* The advice that ends each warning about bytes that are missing from packets. */
#define ADVICE_ON_CUT_PACKETS                                                                      \
    "If the link cuts packets short, lower the payloader's mtu; SRT carries at most 1316 bytes"

/* What is known of the sender's packets so far. It is all zeros before the first. */
struct packet_trail {
    gboolean started;

    /* These are from the last packet. */
    guint32 timestamp;
    enum packet_kind kind;
    enum image_type type;

    guint32 shortest_step;  /* It is the least time from an image to the next, or 0 if unknown. */
    gboolean gap;           /* Packets are missing that no dropped image accounts for yet. */
    gboolean image_dropped; /* The last packet's image has been dropped. */
    gboolean sender_pads;   /* The sender puts packets of padding between images. */

    /* These are signs of damage that sequence numbers do not show, since the image began. */
    gboolean may_have_lost; /* Something upstream has reported a loss, and renumbered the rest. */
    gboolean may_be_cut;    /* Stray bytes have come, which may be the ends of packets. */
};

struct assembly {
    GstElement *element; /* It posts the warnings. */
    _Atomic guint max_frame_size;
    _Atomic guint64 frames_complete, frames_dropped, packets_lost;
    guint64 warnings;

    struct packet_trail trail;
    gboolean discont; /* Something was lost since the last whole image. */
    gsize last_image_size;
    struct stream_memory memory;

    /* These describe the image under way. There is none while `bytes` has no block. */
    struct image_bytes bytes;
    gsize main_size; /* This many of the bytes came in main packets. */
    gsize longest_packet;
    gboolean may_lack_start;
    struct payload_header first_header;
    GstBuffer *first_packet;
    GstClockTime began; /* The first packet came at this gst_util_get_timestamp(). */
};

/* Adds a packet, before which `missing` others were lost. Returns the code-stream that it
 * completes, or NULL. `stream` and `first_header` then describe that, but `stream->data` is no
 * longer valid. */
GstBuffer *assembly_add(struct assembly *assembly, const struct received_packet *packet,
                        guint missing, struct code_stream *stream);

/* Forgets the image under way, which does not count as dropped. */
void assembly_discard(struct assembly *assembly);

/* Forgets the sender too, but keeps the counts. */
void assembly_clear(struct assembly *assembly);

/* Counts an unfinished image as dropped, and forgets the sender. */
void assembly_finish(struct assembly *assembly);
