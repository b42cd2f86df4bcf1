/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/demux_index.h"

#include "gst/mxf/demux_log.h"
#include "gst/shared/buffer_bytes.h"

#define FIRST_SPAN (64 << 10)

/* A partition has the essence stream from this offset on, at this place. */
struct run {
    guint64 offset, place;
};

struct index_reading {
    struct file_input *input;
    const struct contents *contents;
    guint64 size;    /* This is the file's. */
    GArray *runs;    /* These are in the file's order. */
    GArray *offsets; /* These are each unit's, in the essence stream. */
    gboolean was_flushed;
};

static gboolean succeeds(struct index_reading *self, GstFlowReturn flow) {
    self->was_flushed |= flow == GST_FLOW_FLUSHING;
    return flow == GST_FLOW_OK;
}

static gboolean get_packet(struct index_reading *self, guint64 place, struct packet *packet) {
    return place < self->size && succeeds(self, file_input_get_packet(self->input, place, packet));
}

/* Gives NULL if the bytes are not all there. */
static GBytes *get_bytes(struct index_reading *self, guint64 place, guint size) {
    g_autoptr(GstBuffer) buffer = NULL;
    return succeeds(self, file_input_get(self->input, place, size, &buffer)) ? buffer_bytes(buffer)
                                                                             : NULL;
}

/* A partition pack states its own place, so nothing else passes for one. */
static gboolean get_partition(struct index_reading *self, guint64 place, struct packet *packet) {
    return get_packet(self, place, packet) && packet->partition.kind &&
           packet->partition.place == place;
}

/* Finds a key in the span, and goes from packet to packet. It gives 0 if none is a partition. */
static guint64 last_partition_in(struct index_reading *self, guint64 place, guint64 end) {
    guint64 last = 0;
    gboolean is_at_key = FALSE;
    while (place < end && !self->was_flushed) {
        struct packet packet;
        if (!is_at_key) {
            if (!succeeds(self, file_input_search(self->input, &place, TRUE, &is_at_key)))
                break;
        } else if (get_packet(self, place, &packet) && packet.end <= self->size) {
            if (packet.partition.kind && packet.partition.place == place)
                last = place;
            place = packet.end;
        } else {
            is_at_key = FALSE;
            place++;
        }
    }
    return last;
}

/* In a file that was cut off it may be gigabytes from the end, so each span is twice the last. The
 * result is the header's place if there is no other. */
static guint64 find_last_partition(struct index_reading *self) {
    guint64 last = 0;
    for (guint64 end = self->size, span = FIRST_SPAN; end > 0 && !last; span *= 2) {
        const guint64 start = end - MIN(end, span);
        last = last_partition_in(self, start, end);
        end = start;
    }
    return last;
}

/* Each partition names the one before it. This gives their places, the last one first. */
static GArray *list_partitions(struct index_reading *self) {
    GArray *places = g_array_new(FALSE, FALSE, sizeof(guint64));
    struct packet packet;
    for (guint64 place = find_last_partition(self); get_partition(self, place, &packet);) {
        g_array_append_val(places, place);
        if (packet.partition.previous >= place)
            break;
        place = packet.partition.previous;
    }
    return places;
}

/* A segment may repeat earlier ones, but must leave no hole. */
static void add_segment(struct index_reading *self, GBytes *value) {
    g_autoptr(LocalSet) segment = set_read(KEY_IndexTableSegment, g_bytes_get_data(value, NULL),
                                           g_bytes_get_size(value), NULL);
    const struct ratio rate = set_get_ratio(segment, ITEM_IndexEditRate);
    const struct ratio wanted = self->contents->tracks[0].edit_rate;
    const guint64 start = set_get_number(segment, ITEM_IndexStartPosition, 0);
    const struct batch entries = set_get_batch(segment, ITEM_IndexEntryArray, ENTRY_SIZE);
    if (start > self->offsets->len || !rate.numerator ||
        gst_util_fraction_compare(rate.numerator, rate.denominator, wanted.numerator,
                                  wanted.denominator) != 0)
        return;
    for (gsize i = self->offsets->len - start; i < entries.count; i++) {
        const guint64 offset = big_64(entries.data + i * entries.element_size + ENTRY_OFFSET_AT);
        g_array_append_val(self->offsets, offset);
    }
}

static void read_segments(struct index_reading *self, guint64 place, guint64 end) {
    for (struct packet packet; place < end && get_packet(self, place, &packet);
         place = packet.end) {
        if (key_find(packet.klv.key) != KEY_IndexTableSegment || packet.klv.size > LARGEST_SET)
            continue;
        g_autoptr(GBytes) value = get_bytes(self, packet.value, packet.klv.size);
        if (value)
            add_segment(self, value);
    }
}

static gboolean is_stream(guint32 stream, guint32 wanted) {
    return stream && (stream == wanted || !wanted);
}

/* A fill packet after the pack is no part of the metadata, the index or the essence. `end` is the
 * next partition's place. */
static void read_partition(struct index_reading *self, guint64 place, guint64 end) {
    struct packet pack, next;
    if (!get_partition(self, place, &pack) || !get_packet(self, pack.end, &next))
        return;
    const struct partition *partition = &pack.partition;
    const guint64 start = key_find(next.klv.key) == KEY_Fill ? next.end : pack.end;
    const guint64 index = start + MIN(partition->metadata_size, self->size);
    const struct run run = {partition->essence_offset,
                            index + MIN(partition->index_size, self->size)};
    if (is_stream(partition->index_stream, self->contents->index_stream))
        read_segments(self, index, MIN(run.place, end));
    if (is_stream(partition->essence_stream, self->contents->essence_stream))
        g_array_append_val(self->runs, run);
}

/* Turns the offsets into places. It cuts them off at one that is out of order or out of the file.
 */
static void place_units(struct index_reading *self) {
    guint64 *units = (guint64 *)self->offsets->data;
    const struct run *runs = (const struct run *)self->runs->data;
    guint count = 0;
    for (guint run = 0; self->runs->len && count < self->offsets->len; count++) {
        while (run + 1 < self->runs->len && runs[run + 1].offset <= units[count])
            run++;
        const guint64 further = units[count] - runs[run].offset;
        const guint64 place = runs[run].place + MIN(further, self->size);
        if (place >= self->size || (count > 0 && place <= units[count - 1]))
            break;
        units[count] = place;
    }
    g_array_set_size(self->offsets, count);
}

GArray *file_index_read(struct file_input *input, const struct contents *contents) {
    gint64 size = 0;
    gst_pad_peer_query_duration(input->sink, GST_FORMAT_BYTES, &size);
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct run));
    g_autoptr(GArray) units = g_array_new(FALSE, FALSE, sizeof(guint64));
    struct index_reading self = {input, contents, MAX(size, 0), runs, units, FALSE};
    g_autoptr(GArray) partitions = list_partitions(&self);
    const guint64 *places = (const guint64 *)partitions->data;
    for (guint i = partitions->len; i-- > 0 && !self.was_flushed;)
        read_partition(&self, places[i], i ? places[i - 1] : self.size);
    place_units(&self);
    GST_INFO_OBJECT(input->sink, "The %u partitions have an index of %u edit units",
                    partitions->len, units->len);
    return self.was_flushed ? NULL : g_steal_pointer(&units);
}
