/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remembers which images have come lately, and at which times packets were missed. That tells the
 * packets of a second, slower path from those of a sender that has started again. */
#pragma once

#include "gst/rtp/received_packet.h"

/* The slowest path may be this many seconds behind the fastest. */
#define LONGEST_LAG 10
/* An image takes at most two entries, so this covers that time at 100 images a second. */
#define HISTORY_SIZE 2048

struct history_entry {
    guint32 ssrc;
    guint32 first_timestamp, last_timestamp; /* They are equal unless this is a gap. */
    gboolean is_gap;
    guint64 fingerprint;
    GstClockTime arrival;
};

/* A history that is all zeros is empty. */
struct history {
    struct history_entry entries[HISTORY_SIZE];
    guint64 count;
};

/* Adds a packet to the fingerprint of its image. A main packet starts the fingerprint afresh. */
guint64 fingerprint_with(guint64 fingerprint, const struct received_packet *packet);

/* Notes an image, given its last packet. */
void history_add_image(struct history *history, const struct received_packet *last,
                       guint64 fingerprint);

/* Notes that packets were missed from the timestamp `since` up to this packet. */
void history_add_gap(struct history *history, guint32 since, const struct received_packet *packet);

/* Whether the packet's sender has already been at its timestamp. */
gboolean history_has_time(const struct history *history, const struct received_packet *packet);

/* Whether packets were missed at the packet's timestamp. */
gboolean history_has_gap(const struct history *history, const struct received_packet *packet);

/* Whether the image that ends with this packet has come before. */
gboolean history_has_image(const struct history *history, const struct received_packet *last,
                           guint64 fingerprint);
