/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/file_writer.h"

/* IMF asks for 8 KiB of room after the header's metadata (ST 2067-5), and ours grows a little. */
#define HEADER_ROOM 9216

/* A partition of essence lasts so long, unless its entries would not fit one segment of the index.
 */
#define PARTITION_SECONDS 60

/* The header is rewritten so often. That also makes a file sink empty its buffer. */
#define UPDATES_PER_SECOND 4

enum { SLICE_OFFSET_SIZE = 4, DELTA_SIZE = 6, RANDOM_ACCESS = 0x80 };

static gboolean is_clip(const struct file_writer *self) {
    return !self->plan.picture.descriptor;
}

/* Sound that follows a picture of varying size is in the index's second slice. */
static gboolean has_slice(const struct file_writer *self) {
    return self->plan.picture.descriptor && self->plan.sound.descriptor;
}

static guint entry_size(const struct file_writer *self) {
    return ENTRY_SIZE + (has_slice(self) ? SLICE_OFFSET_SIZE : 0);
}

static guint sample_size(const struct file_writer *self) {
    return set_get_number(self->plan.sound.descriptor, ITEM_BlockAlign, 1);
}

static guint64 units_in(const struct file_writer *self, guint seconds) {
    return gst_util_uint64_scale_ceil(seconds, self->plan.rate.numerator,
                                      self->plan.rate.denominator);
}

static GstBuffer *buffer_of(GByteArray *bytes) {
    const gsize size = bytes->len;
    return gst_buffer_new_wrapped(g_byte_array_free(bytes, FALSE), size);
}

static GstFlowReturn put_at(struct file_writer *self, guint64 place, GstBuffer *buffer) {
    self->size = MAX(self->size, place + gst_buffer_get_size(buffer));
    return self->output.put(self->output.target, place, buffer);
}

/* ---- Partitions ---- */

static struct partition *partition_at(const struct file_writer *self, guint index) {
    return &g_array_index(self->partitions, struct partition, index);
}

/* Gives the pack's bytes, for the caller to append to. */
static GByteArray *pack_of(const struct file_writer *self, const struct partition *partition) {
    enum key wrappings[WRAPPINGS_SIZE];
    file_plan_wrappings(&self->plan, wrappings);
    GByteArray *bytes = g_byte_array_new();
    partition_append(bytes, partition, wrappings);
    return bytes;
}

/* Notes a partition that starts at the file's end, and gives its pack. */
static GByteArray *add_partition(struct file_writer *self, struct partition partition) {
    const guint count = self->partitions->len;
    partition.place = self->size;
    partition.previous = count ? partition_at(self, count - 1)->place : 0;
    partition.pattern = set_get_ul(self->preface, ITEM_OperationalPattern);
    if (!partition.status)
        partition.status = PARTITION_OPEN_INCOMPLETE;
    g_array_append_val(self->partitions, partition);
    return pack_of(self, &partition);
}

static GByteArray *metadata_of(const struct file_writer *self) {
    GByteArray *bytes = g_byte_array_new();
    primer_append(bytes, self->preface);
    set_append(bytes, self->preface);
    return bytes;
}

static GstFlowReturn write_header(struct file_writer *self) {
    const struct partition *header = partition_at(self, 0);
    g_autoptr(GByteArray) metadata = metadata_of(self);
    GByteArray *bytes = pack_of(self, header);
    g_byte_array_append(bytes, metadata->data, metadata->len);
    klv_append_fill(bytes, header->metadata_size - metadata->len);
    GstBuffer *buffer = buffer_of(bytes);
    GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_HEADER);
    return put_at(self, 0, buffer);
}

static GByteArray *clip_header(const struct file_writer *self) {
    GByteArray *bytes = g_byte_array_new();
    klv_append_long_header(bytes, essence_key(track_number(&self->plan.sound)),
                           self->length * sample_size(self));
    return bytes;
}

static GstFlowReturn update_header(struct file_writer *self) {
    self->stated_length = self->length;
    metadata_put_length(self->preface, self->length);
    const GstFlowReturn flow = write_header(self);
    if (flow != GST_FLOW_OK || !is_clip(self))
        return flow;
    return put_at(self, self->clip_place, buffer_of(clip_header(self)));
}

static GstFlowReturn begin_essence(struct file_writer *self) {
    GstBuffer *buffer =
        buffer_of(add_partition(self, (struct partition){.kind = PARTITION_BODY,
                                                         .essence_stream = ESSENCE_STREAM,
                                                         .essence_offset = self->essence_size}));
    if (is_clip(self)) {
        self->clip_place = self->size + gst_buffer_get_size(buffer);
        buffer = gst_buffer_append(buffer, buffer_of(clip_header(self)));
    }
    return put_at(self, self->size, buffer);
}

/* ---- The index ---- */

static void put_entries(const struct file_writer *self, struct local_set *segment) {
    GByteArray *deltas = set_put(segment, ITEM_DeltaEntryArray);
    append_batch_header(deltas, 1 + has_slice(self), DELTA_SIZE);
    for (int slice = 0; slice <= has_slice(self); slice++) {
        /* An element has no reordering, is in this slice, and starts it. */
        const guint8 delta[DELTA_SIZE] = {0, slice};
        g_byte_array_append(deltas, delta, sizeof delta);
    }
    GByteArray *entries = set_put(segment, ITEM_IndexEntryArray);
    append_batch_header(entries, self->length - self->indexed, entry_size(self));
    g_byte_array_append(entries, self->entries->data, self->entries->len);
}

static GstFlowReturn write_index(struct file_writer *self) {
    g_autoptr(LocalSet) segment = set_new(KEY_IndexTableSegment);
    set_put_ratio(segment, ITEM_IndexEditRate, self->plan.rate);
    set_put_number(segment, ITEM_IndexStartPosition, self->indexed);
    set_put_number(segment, ITEM_IndexDuration, self->length - self->indexed);
    set_put_number(segment, ITEM_EditUnitByteCount, is_clip(self) ? sample_size(self) : 0);
    set_put_number(segment, ITEM_IndexStreamID, INDEX_STREAM);
    set_put_number(segment, ITEM_EssenceStreamID, ESSENCE_STREAM);
    set_put_number(segment, ITEM_SliceCount, has_slice(self));
    set_put_number(segment, ITEM_PositionTableCount, 0);
    if (!is_clip(self))
        put_entries(self, segment);
    self->indexed = self->length;
    g_byte_array_set_size(self->entries, 0);

    GByteArray *index = g_byte_array_new();
    set_append(index, segment);
    GByteArray *pack = add_partition(self, (struct partition){.kind = PARTITION_BODY,
                                                              .index_size = index->len,
                                                              .index_stream = INDEX_STREAM});
    return put_at(self, self->size, gst_buffer_append(buffer_of(pack), buffer_of(index)));
}

static gboolean partition_is_full(const struct file_writer *self) {
    const guint64 most_entries = (LARGEST_ITEM - BATCH_HEADER_SIZE) / entry_size(self);
    return !is_clip(self) &&
           self->length - self->indexed >= MIN(most_entries, units_in(self, PARTITION_SECONDS));
}

/* ---- Essence ---- */

static GstBuffer *append_element(GstBuffer *to, const struct track_plan *track, GBytes *value) {
    GByteArray *header = g_byte_array_new();
    klv_append_long_header(header, essence_key(track_number(track)), g_bytes_get_size(value));
    to = gst_buffer_append(to, buffer_of(header));
    return g_bytes_get_size(value) ? gst_buffer_append(to, gst_buffer_new_wrapped_bytes(value))
                                   : to;
}

static GstFlowReturn write_unit(struct file_writer *self, const struct edit_unit *unit) {
    GstBuffer *buffer = gst_buffer_new();
    for (guint i = 0; i < unit->pictures; i++)
        buffer = append_element(buffer, &self->plan.picture, unit->picture[i]);
    /* An entry starts with two offsets to other frames, which no frame here needs. */
    append_zeros(self->entries, 2);
    append_number(self->entries, RANDOM_ACCESS, 1);
    append_number(self->entries, self->essence_size, 8);
    if (has_slice(self)) {
        append_number(self->entries, gst_buffer_get_size(buffer), SLICE_OFFSET_SIZE);
        buffer = append_element(buffer, &self->plan.sound, unit->sound);
    }
    self->essence_size += gst_buffer_get_size(buffer);
    self->length++;
    return put_at(self, self->size, buffer);
}

static GstFlowReturn extend_clip(struct file_writer *self, GBytes *sound) {
    self->length += g_bytes_get_size(sound) / sample_size(self);
    return put_at(self, self->size, gst_buffer_new_wrapped_bytes(sound));
}

/* ---- The whole ---- */

GstFlowReturn file_writer_begin(struct file_writer *self, const struct file_plan *plan,
                                struct file_output output) {
    *self = (struct file_writer){.output = output,
                                 .plan = *plan,
                                 .preface = preface_new(plan),
                                 .partitions = g_array_new(FALSE, FALSE, sizeof(struct partition)),
                                 .entries = g_byte_array_new()};
    g_assert(output.can_go_back || !is_clip(self));
    self->plan.timecode = NULL;
    g_autoptr(GByteArray) metadata = metadata_of(self);
    const struct partition header = {.kind = PARTITION_HEADER,
                                     .metadata_size = metadata->len + HEADER_ROOM};
    g_byte_array_unref(add_partition(self, header));
    const GstFlowReturn flow = write_header(self);
    return flow == GST_FLOW_OK ? begin_essence(self) : flow;
}

GstFlowReturn file_writer_add(struct file_writer *self, const struct edit_unit *unit) {
    GstFlowReturn flow = GST_FLOW_OK;
    if (partition_is_full(self)) {
        flow = write_index(self);
        if (flow == GST_FLOW_OK)
            flow = begin_essence(self);
    }
    if (flow == GST_FLOW_OK)
        flow = is_clip(self) ? extend_clip(self, unit->sound) : write_unit(self, unit);
    if (flow == GST_FLOW_OK && self->output.can_go_back &&
        (self->length - self->stated_length) * UPDATES_PER_SECOND >= units_in(self, 1))
        flow = update_header(self);
    return flow;
}

/* The footer has the final metadata if the header cannot. */
static GstFlowReturn write_footer(struct file_writer *self) {
    metadata_put_length(self->preface, self->length);
    g_autoptr(GByteArray) metadata =
        self->output.can_go_back ? g_byte_array_new() : metadata_of(self);
    GByteArray *bytes = add_partition(self, (struct partition){.kind = PARTITION_FOOTER,
                                                               .status = PARTITION_CLOSED_COMPLETE,
                                                               .footer = self->size,
                                                               .metadata_size = metadata->len});
    g_byte_array_append(bytes, metadata->data, metadata->len);
    random_index_append(bytes, partition_at(self, 0), self->partitions->len);
    return put_at(self, self->size, buffer_of(bytes));
}

/* The header is closed last, so that it promises nothing that a stopped writer has not done. */
static GstFlowReturn close_partitions(struct file_writer *self, guint64 footer) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (guint i = self->partitions->len - 1; flow == GST_FLOW_OK && i-- > 0;) {
        struct partition *partition = partition_at(self, i);
        partition->status = PARTITION_CLOSED_COMPLETE;
        partition->footer = footer;
        flow = i ? put_at(self, partition->place, buffer_of(pack_of(self, partition)))
                 : update_header(self);
    }
    return flow;
}

GstFlowReturn file_writer_finish(struct file_writer *self) {
    GstFlowReturn flow = write_index(self);
    const guint64 footer = self->size;
    if (flow == GST_FLOW_OK)
        flow = write_footer(self);
    if (flow == GST_FLOW_OK && self->output.can_go_back)
        flow = close_partitions(self, footer);
    return flow;
}

void file_writer_clear(struct file_writer *self) {
    g_clear_pointer(&self->preface, set_free);
    g_clear_pointer(&self->partitions, g_array_unref);
    g_clear_pointer(&self->entries, g_byte_array_unref);
    *self = (struct file_writer){0};
}
