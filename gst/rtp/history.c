/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/history.h"

#define FNV_PRIME G_GUINT64_CONSTANT(0x100000001B3)

/* Two images only need to be told apart, so a few bytes from the middle of each packet will do. */
guint64 fingerprint_with(guint64 fingerprint, const struct received_packet *packet) {
    guint64 sample = 0;
    if (packet->piece_size >= 2 * sizeof sample)
        memcpy(&sample, packet->piece + packet->piece_size / 2, sizeof sample);
    if (packet->header.kind != PACKET_BODY)
        fingerprint = (guint64)packet->header.high_sequence << 16 | packet->sequence;
    return (fingerprint * FNV_PRIME ^ sample) * FNV_PRIME + packet->piece_size;
}

static struct history_entry *add_entry(struct history *history,
                                       const struct received_packet *packet) {
    struct history_entry *entry = &history->entries[history->count++ % HISTORY_SIZE];
    *entry = (struct history_entry){.ssrc = packet->ssrc,
                                    .first_timestamp = packet->timestamp,
                                    .last_timestamp = packet->timestamp,
                                    .arrival = GST_BUFFER_DTS_OR_PTS(packet->buffer)};
    return entry;
}

void history_add_image(struct history *history, const struct received_packet *last,
                       guint64 fingerprint) {
    add_entry(history, last)->fingerprint = fingerprint;
}

void history_add_gap(struct history *history, guint32 since, const struct received_packet *packet) {
    /* Gaps with no image between them share an entry. */
    const struct history_entry *newest = &history->entries[(history->count - 1) % HISTORY_SIZE];
    if (newest->is_gap && newest->ssrc == packet->ssrc && newest->last_timestamp == since) {
        since = newest->first_timestamp;
        history->count--;
    }
    const gint32 length = (gint32)(packet->timestamp - since);
    struct history_entry *entry = add_entry(history, packet);
    entry->is_gap = TRUE;
    entry->first_timestamp -= CLAMP(length, 0, LONGEST_LAG * TICKS_PER_SECOND);
}

static gboolean has_expired(const struct history_entry *entry, GstClockTime now) {
    return GST_CLOCK_TIME_IS_VALID(now) && GST_CLOCK_TIME_IS_VALID(entry->arrival) &&
           now > entry->arrival + LONGEST_LAG * GST_SECOND;
}

/* Returns the next older entry that covers the packet's sender and timestamp, or NULL. `age` counts
 * the entries that have been looked at, and starts from 0. */
static const struct history_entry *next_match(const struct history *history,
                                              const struct received_packet *packet, guint *age) {
    const GstClockTime now = GST_BUFFER_DTS_OR_PTS(packet->buffer);
    while (*age < MIN(history->count, HISTORY_SIZE)) {
        *age += 1;
        const struct history_entry *entry =
            &history->entries[(history->count - *age) % HISTORY_SIZE];
        const guint32 span = entry->last_timestamp - entry->first_timestamp;
        if (entry->ssrc == packet->ssrc && packet->timestamp - entry->first_timestamp <= span &&
            !has_expired(entry, now))
            return entry;
    }
    return NULL;
}

gboolean history_has_time(const struct history *history, const struct received_packet *packet) {
    guint age = 0;
    return next_match(history, packet, &age) != NULL;
}

gboolean history_has_gap(const struct history *history, const struct received_packet *packet) {
    guint age = 0;
    for (const struct history_entry *entry; (entry = next_match(history, packet, &age));) {
        if (entry->is_gap)
            return TRUE;
    }
    return FALSE;
}

gboolean history_has_image(const struct history *history, const struct received_packet *last,
                           guint64 fingerprint) {
    guint age = 0;
    for (const struct history_entry *entry; (entry = next_match(history, last, &age));) {
        if (!entry->is_gap && entry->fingerprint == fingerprint)
            return TRUE;
    }
    return FALSE;
}
