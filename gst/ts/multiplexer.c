/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/multiplexer.h"

/* Seven packets are the most that fit an Ethernet frame, and what SRT and ST 2022-2 carry. */
#define IN_DATAGRAM 7
#define DATAGRAM_SIZE (IN_DATAGRAM * PACKET_SIZE)
#define PACKET_BITS (8 * PACKET_SIZE)

#define PCR_PER_SECOND ((guint64)TICKS_PER_SECOND * PCR_PER_TICK)

/* A beat is the PAT, the PMT and a PCR. One opens each slot, so that a receiver can join at any
 * frame. Others open the first datagram after this interval. No datagram lasts longer than that
 * either, so beats are less than 40 ms apart. */
#define BEAT_PACKETS 3
#define BEAT_INTERVAL (PCR_PER_SECOND / 50)
#define LEAST_RATE (IN_DATAGRAM * PACKET_BITS * PCR_PER_SECOND / BEAT_INTERVAL / 1000 + 1)

/* A sink that keeps time waits once for each list, and then sends all of it. */
#define LONGEST_LIST (PCR_PER_SECOND / 1000)
#define MOST_IN_LIST 32

static guint64 pcr_of(GstClockTime time) {
    return gst_util_uint64_scale_round(time, PCR_PER_SECOND, GST_SECOND);
}

static GstClockTime time_of(guint64 pcr) {
    return gst_util_uint64_scale_round(pcr, GST_SECOND, PCR_PER_SECOND);
}

static guint64 clock_after(const struct packet_clock *clock, guint64 packets) {
    return clock->origin +
           gst_util_uint64_scale_round(clock->next + packets, clock->ticks, clock->packets);
}

void multiplexer_discard(struct multiplexer *self) {
    for (struct lane *lane = self->lanes; lane < self->lanes + LANES; lane++) {
        g_queue_clear_full(&lane->pieces, (GDestroyNotify)g_bytes_unref);
        g_queue_clear(&lane->sizes);
        *lane = (struct lane){.pid = lane->pid, .counter = lane->counter};
    }
}

void multiplexer_clear(struct multiplexer *self) {
    multiplexer_discard(self);
    g_clear_pointer(&self->pat.payloads, g_bytes_unref);
    g_clear_pointer(&self->pmt.payloads, g_bytes_unref);
}

void multiplexer_restart(struct multiplexer *self, GstClockTime time) {
    self->clock = (struct packet_clock){.origin = pcr_of(time),
                                        .ticks = PACKET_BITS * PCR_PER_SECOND / 1000,
                                        .packets = MAX(self->rate, 1)};
    self->discontinuous = TRUE;
}

guint64 packets_for_payload(gsize size) {
    return (PES_HEADER_SIZE + size + 2 * PACKET_ROOM - LAST_PACKET_ROOM - 1) / PACKET_ROOM;
}

void multiplexer_add(struct multiplexer *self, enum lane_name name, GstClockTime pts,
                     GBytes *const pieces[], guint count) {
    struct lane *lane = &self->lanes[name];
    gsize size = 0;
    for (guint i = 0; i < count; i++)
        size += g_bytes_get_size(pieces[i]);
    g_queue_push_tail(&lane->pieces, pes_header_new(pts, name == LANE_VIDEO ? 0 : size));
    for (guint i = 0; i < count; i++)
        g_queue_push_tail(&lane->pieces, pieces[i]);
    g_queue_push_tail(&lane->sizes, GSIZE_TO_POINTER(PES_HEADER_SIZE + size));
    lane->packets += packets_for_payload(size);
}

static guint64 most_beat_packets(guint64 length) {
    return BEAT_PACKETS * (1 + length / BEAT_INTERVAL);
}

static guint64 whole_datagrams(guint64 packets) {
    return (packets + IN_DATAGRAM - 1) / IN_DATAGRAM * IN_DATAGRAM;
}

guint64 rate_for_packets(guint64 packets, GstClockTime period) {
    const guint64 all = whole_datagrams(packets + most_beat_packets(pcr_of(period)));
    return MAX(gst_util_uint64_scale_ceil(all * PACKET_BITS, GST_MSECOND, period), LEAST_RATE);
}

static guint64 packets_waiting(const struct multiplexer *self) {
    guint64 count = 0;
    for (const struct lane *lane = self->lanes; lane < self->lanes + LANES; lane++)
        count += lane->packets - lane->packets_sent;
    return count;
}

gboolean multiplexer_has_room(const struct multiplexer *self, guint64 packets, GstClockTime time) {
    return !self->rate ||
           clock_after(&self->clock, packets_waiting(self) + packets) <= pcr_of(time);
}

/* ---- One packet ---- */

static void lane_take(struct lane *lane, guint8 *to, gsize size) {
    while (size) {
        gsize whole;
        const guint8 *piece = g_bytes_get_data(lane->pieces.head->data, &whole);
        const gsize part = MIN(size, whole - lane->used);
        memcpy(to, piece + lane->used, part);
        to += part;
        size -= part;
        lane->used += part;
        if (lane->used == whole) {
            g_bytes_unref(g_queue_pop_head(&lane->pieces));
            lane->used = 0;
        }
    }
}

static void write_from_lane(guint8 *data, struct lane *lane) {
    struct ts_packet packet = {.pid = lane->pid, .counter = lane->counter++};
    if (lane->left == 0) {
        packet.starts_unit = TRUE;
        lane->left = GPOINTER_TO_SIZE(g_queue_pop_head(&lane->sizes));
        lane->checksum = 0;
    }
    packet.has_checksum = lane->left <= LAST_PACKET_ROOM;
    packet.size = packet.has_checksum ? lane->left : MIN(lane->left - 1, PACKET_ROOM);
    guint8 *payload = data + PACKET_SIZE - packet.size;
    lane_take(lane, payload, packet.size);
    lane->left -= packet.size;
    lane->packets_sent++;
    packet.checksum = lane->checksum = checksum_add(lane->checksum, payload, packet.size);
    ts_packet_write(data, &packet);
}

static void write_table(guint8 *data, struct table_lane *table) {
    g_assert(g_bytes_get_size(table->payloads) == PACKET_ROOM);
    ts_packet_write(data, &(struct ts_packet){.pid = table->pid,
                                              .counter = table->counter++,
                                              .starts_unit = TRUE,
                                              .size = PACKET_ROOM});
    memcpy(data + PACKET_SIZE - PACKET_ROOM, g_bytes_get_data(table->payloads, NULL), PACKET_ROOM);
}

static void write_beat(struct multiplexer *self, guint8 *data) {
    write_table(data, &self->pat);
    write_table(data + PACKET_SIZE, &self->pmt);
    /* A packet with no payload repeats the last counter of its PID. */
    const struct lane *video = &self->lanes[LANE_VIDEO];
    const struct ts_packet packet = {.pid = self->pcr_pid,
                                     .counter =
                                         self->pcr_pid == video->pid ? video->counter - 1 : 0,
                                     .discontinuous = self->discontinuous};
    ts_packet_write_pcr(data + 2 * PACKET_SIZE, &packet, clock_after(&self->clock, 2));
    self->discontinuous = FALSE;
}

/* ---- One slot ---- */

struct slot {
    guint64 first, end; /* These are numbers of packets. */
    guint64 places;     /* At least so many of them are not for beats. */
    guint64 places_used;
    guint64 next_beat;
};

/* Gives a lane that has not yet had its share of the places so far, or NULL. Ancillary data is
 * always due, so that a receiver has it when the frame is whole. */
static struct lane *lane_due(struct multiplexer *self, const struct slot *slot) {
    for (struct lane *lane = self->lanes; lane < self->lanes + LANES; lane++) {
        if (lane->packets_sent == lane->packets)
            continue;
        if (lane == &self->lanes[LANE_ANCILLARY] ||
            lane->packets_sent * slot->places <= slot->places_used * lane->packets)
            return lane;
    }
    return NULL;
}

static GstBuffer *next_datagram(struct multiplexer *self, struct slot *slot, guint64 now) {
    GstBuffer *datagram = gst_buffer_new_allocate(NULL, DATAGRAM_SIZE, NULL);
    GST_BUFFER_PTS(datagram) = GST_BUFFER_DTS(datagram) = time_of(now);
    if (self->clock.next != slot->first)
        GST_BUFFER_FLAG_SET(datagram, GST_BUFFER_FLAG_DELTA_UNIT);
    GstMapInfo map;
    gst_buffer_map(datagram, &map, GST_MAP_WRITE);
    guint8 *at = map.data;
    if (now >= slot->next_beat) {
        write_beat(self, at);
        at += BEAT_PACKETS * PACKET_SIZE;
        slot->next_beat = now + BEAT_INTERVAL;
    }
    for (; at < map.data + DATAGRAM_SIZE; at += PACKET_SIZE, slot->places_used++) {
        struct lane *lane = lane_due(self, slot);
        if (lane)
            write_from_lane(at, lane);
        else
            ts_packet_write_null(at);
    }
    gst_buffer_unmap(datagram, &map);
    self->clock.next += IN_DATAGRAM;
    return datagram;
}

/* At a constant rate, the slot has the datagrams that end within it. Otherwise it has as many as it
 * needs, and the clock is set to fit them in. */
static struct slot plan_slot(struct multiplexer *self, guint64 end) {
    struct packet_clock *clock = &self->clock;
    const guint64 start = clock_after(clock, 0), length = end > start ? end - start : 1;
    const guint64 beats = most_beat_packets(length);
    guint64 packets;
    if (self->rate) {
        packets = gst_util_uint64_scale(length, clock->packets, clock->ticks);
        packets -= packets % IN_DATAGRAM;
    } else {
        packets =
            MAX(whole_datagrams(packets_waiting(self) + beats), beats / BEAT_PACKETS * IN_DATAGRAM);
        *clock = (struct packet_clock){.origin = start, .ticks = length, .packets = packets};
    }
    return (struct slot){.first = clock->next,
                         .end = clock->next + packets,
                         .places = packets > beats ? packets - beats : 0};
}

static gboolean is_sent(const struct multiplexer *self, const struct slot *slot) {
    return self->clock.next >= slot->end && packets_waiting(self) == 0;
}

GstFlowReturn multiplexer_send(struct multiplexer *self, GstClockTime end) {
    struct slot slot = plan_slot(self, pcr_of(end));
    GstFlowReturn flow = GST_FLOW_OK;
    while (!is_sent(self, &slot)) {
        GstBufferList *list = gst_buffer_list_new_sized(MOST_IN_LIST);
        guint64 now = clock_after(&self->clock, 0);
        const guint64 list_end = now + LONGEST_LIST;
        for (guint i = 0; i < MOST_IN_LIST && now < list_end && !is_sent(self, &slot); i++) {
            gst_buffer_list_add(list, next_datagram(self, &slot, now));
            now = clock_after(&self->clock, 0);
        }
        if (flow == GST_FLOW_OK)
            flow = gst_aggregator_finish_buffer_list(self->element, list);
        else
            gst_buffer_list_unref(list);
    }
    for (struct lane *lane = self->lanes; lane < self->lanes + LANES; lane++)
        lane->packets = lane->packets_sent = 0;
    return flow;
}
