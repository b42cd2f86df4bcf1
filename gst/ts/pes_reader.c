/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/pes_reader.h"

#include <string.h>

static const struct pes_verdict nothing;

void pes_reader_clear(struct pes_reader *self) {
    g_clear_pointer(&self->bytes, g_byte_array_unref);
    *self =
        (struct pes_reader){.clock = self->clock, .is_video = self->is_video, .limit = self->limit};
}

enum continuity pes_reader_follow(struct pes_reader *self, const struct ts_packet *packet,
                                  const guint8 *data) {
    const guint step = (packet->counter - self->last[3]) & COUNTER_MASK;
    enum continuity continuity = CONTINUITY_BROKEN;
    if (!self->has_last || step == 1)
        continuity = CONTINUITY_KEPT;
    else if (step == 0 &&
             memcmp(packet->payload, self->last + (packet->payload - data), packet->size) == 0)
        continuity = CONTINUITY_COPY;
    else if (packet->discontinuous || self->last_jumps != self->clock->jumps)
        continuity = CONTINUITY_RESTARTED;
    self->has_last = TRUE;
    self->last_jumps = self->clock->jumps;
    memcpy(self->last, data, PACKET_SIZE);
    return continuity;
}

static struct pes_verdict give_up(struct pes_reader *self, const char *fault, gboolean is_loss) {
    const gboolean is_news = self->state != PES_GIVEN_UP;
    self->state = PES_GIVEN_UP;
    return is_news ? (struct pes_verdict){.fault = fault, .is_loss = is_loss} : nothing;
}

struct pes_verdict pes_reader_lose(struct pes_reader *self) {
    return give_up(self, "some of its packets were lost", TRUE);
}

static struct pes_verdict deliver(struct pes_reader *self, gsize size) {
    self->state = PES_BETWEEN;
    self->pes.payload =
        (struct span){self->bytes->data + self->header.size, size - self->header.size};
    return (struct pes_verdict){.whole = &self->pes};
}

struct pes_verdict pes_reader_end(struct pes_reader *self) {
    if (self->state != PES_OPEN)
        return nothing;
    if (!self->has_header || self->header.total_size || self->is_video)
        return give_up(self, "it is cut short", TRUE);
    return deliver(self, self->bytes->len);
}

static enum pes_reading read_header(struct pes_reader *self) {
    const enum pes_reading reading =
        pes_header_read(&self->header, self->bytes->data, self->bytes->len);
    self->has_header = reading == PES_READ;
    if (!self->has_header)
        return reading;
    self->pes = (struct pes){
        .pts = self->header.pts, .time = GST_CLOCK_TIME_NONE, .began = gst_util_get_timestamp()};
    if (self->pes.pts != NO_TICKS)
        self->pes.time = sender_clock_convert(self->clock, self->pes.pts, self->is_video);
    self->pes.jumps = self->clock->jumps;
    return reading;
}

/* A frame's own header gives its size, so it need not wait for the next one to begin. */
static enum pes_reading read_frame_size(struct pes_reader *self) {
    const gsize start = self->header.size;
    struct frame_header frame;
    const enum pes_reading reading = frame_header_read(
        &frame, (struct span){self->bytes->data + start, self->bytes->len - start});
    if (reading == PES_READ)
        self->header.total_size = start + frame.size + frame.sizes[0] + frame.sizes[1];
    return reading;
}

static struct pes_verdict finish(struct pes_reader *self, const struct ts_packet *last) {
    const gboolean is_sound =
        last->has_checksum ? last->checksum == self->checksum : !self->expects_checksum;
    self->expects_checksum = last->has_checksum;
    if (!is_sound)
        return give_up(self, "its checksum is wrong", TRUE);
    return deliver(self, self->header.total_size);
}

struct pes_verdict pes_reader_add(struct pes_reader *self, const struct ts_packet *packet) {
    if (packet->starts_unit) {
        if (!self->bytes)
            self->bytes = g_byte_array_new();
        g_byte_array_set_size(self->bytes, 0);
        self->state = PES_OPEN;
        self->has_header = FALSE;
        self->checksum = 0;
    }
    if (self->state != PES_OPEN || packet->size == 0)
        return nothing;
    if (packet->scrambled)
        return give_up(self, "it is scrambled", FALSE);
    g_byte_array_append(self->bytes, packet->payload, packet->size);
    self->checksum = checksum_add(self->checksum, packet->payload, packet->size);

    if (!self->has_header && read_header(self) == PES_MALFORMED)
        return give_up(self, "its PES header is malformed", FALSE);
    if (!self->has_header)
        return nothing;
    if (self->is_video && !self->header.total_size && read_frame_size(self) == PES_MALFORMED)
        return give_up(self, "it has no header by Annex S of H.222.0", FALSE);
    const gsize total = self->header.total_size;
    if ((total ? total : self->bytes->len) - self->header.size > self->limit)
        return give_up(self, "it is longer than max-frame-size", FALSE);
    return total && self->bytes->len >= total ? finish(self, packet) : nothing;
}
