/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/demux_input.h"

#include "gst/shared/buffer_bytes.h"

#define SEARCH_STEP (64 << 10)

gboolean file_input_pulls(const struct file_input *input) {
    return GST_PAD_MODE(input->sink) == GST_PAD_MODE_PULL;
}

void file_input_restart(struct file_input *input, guint64 place) {
    gst_adapter_clear(input->held);
    input->start = input->wanted = place;
    input->ended = FALSE;
}

static guint64 end_of_held(const struct file_input *input) {
    return input->start + gst_adapter_available(input->held);
}

gboolean file_input_add(struct file_input *input, GstBuffer *buffer) {
    gst_adapter_push(input->held, buffer);
    return end_of_held(input) >= input->wanted;
}

void file_input_release(struct file_input *input, guint64 place) {
    const guint64 end = CLAMP(place, input->start, end_of_held(input));
    gst_adapter_flush(input->held, end - input->start);
    input->start = end;
}

static GstFlowReturn get_pushed(struct file_input *input, guint64 place, guint size,
                                GstBuffer **bytes) {
    g_assert(place >= input->start);
    const guint64 end = end_of_held(input);
    if (end < place + size && !input->ended) {
        /* Bytes on the way to the place are to be released as they come. */
        input->wanted = end < place ? end : place + size;
        return FLOW_NEED_MORE;
    }
    if (end <= place)
        return GST_FLOW_EOS;
    const gsize skipped = place - input->start, given = MIN(size, end - place);
    g_autoptr(GstBuffer) all = gst_adapter_get_buffer(input->held, skipped + given);
    *bytes = gst_buffer_copy_region(all, GST_BUFFER_COPY_MEMORY, skipped, given);
    return GST_FLOW_OK;
}

GstFlowReturn file_input_get_some(struct file_input *input, guint64 place, guint size,
                                  GstBuffer **bytes) {
    *bytes = NULL;
    if (size == 0) {
        *bytes = gst_buffer_new();
        return GST_FLOW_OK;
    }
    if (!file_input_pulls(input))
        return get_pushed(input, place, size, bytes);
    const GstFlowReturn flow = gst_pad_pull_range(input->sink, place, size, bytes);
    if (flow != GST_FLOW_OK || gst_buffer_get_size(*bytes) > 0)
        return flow;
    gst_clear_buffer(bytes);
    return GST_FLOW_EOS;
}

GstFlowReturn file_input_get(struct file_input *input, guint64 place, guint size,
                             GstBuffer **bytes) {
    const GstFlowReturn flow = file_input_get_some(input, place, size, bytes);
    if (flow != GST_FLOW_OK || gst_buffer_get_size(*bytes) >= size)
        return flow;
    gst_clear_buffer(bytes);
    return GST_FLOW_EOS;
}

static GstFlowReturn get_partition(struct file_input *input, struct packet *packet) {
    g_autoptr(GstBuffer) value = NULL;
    if (packet->klv.size < PARTITION_SIZE)
        return FLOW_DAMAGED;
    const GstFlowReturn flow = file_input_get(input, packet->value, PARTITION_SIZE, &value);
    if (flow != GST_FLOW_OK)
        return flow;
    guint8 data[PARTITION_SIZE];
    const gsize size = gst_buffer_extract(value, 0, data, sizeof data);
    return partition_read(&packet->partition, packet->klv.key, data, size) ? GST_FLOW_OK
                                                                           : FLOW_DAMAGED;
}

GstFlowReturn file_input_get_packet(struct file_input *input, guint64 place,
                                    struct packet *packet) {
    g_autoptr(GstBuffer) header = NULL;
    const GstFlowReturn flow = file_input_get_some(input, place, LONG_KLV_HEADER_SIZE, &header);
    if (flow != GST_FLOW_OK)
        return flow;
    guint8 data[LONG_KLV_HEADER_SIZE];
    *packet = (struct packet){0};
    const enum scan scan =
        klv_read(&packet->klv, data, gst_buffer_extract(header, 0, data, sizeof data));
    if (scan != SCAN_WHOLE)
        return scan == SCAN_DAMAGED ? FLOW_DAMAGED : GST_FLOW_EOS;
    packet->value = place + packet->klv.header_size;
    packet->end = packet->value + packet->klv.size;
    return is_partition_key(packet->klv.key) ? get_partition(input, packet) : GST_FLOW_OK;
}

/* Gives `size` if there is none. */
static gsize find_key(const guint8 *data, gsize size, gboolean or_essence) {
    for (gsize at = 0; at + UL_SIZE <= size; at++) {
        const guint8 *start = memmem(data + at, size - at, SMPTE_PREFIX, strlen(SMPTE_PREFIX));
        if (!start)
            break;
        at = start - data;
        const struct ul key = at + UL_SIZE <= size ? ul_read(start) : (struct ul){0};
        if (is_partition_key(key) || (or_essence && essence_track_number(key)))
            return at;
    }
    return size;
}

GstFlowReturn file_input_search(struct file_input *input, guint64 *place, gboolean or_essence,
                                gboolean *found) {
    *found = FALSE;
    g_autoptr(GstBuffer) buffer = NULL;
    const GstFlowReturn flow = file_input_get_some(input, *place, SEARCH_STEP, &buffer);
    if (flow != GST_FLOW_OK)
        return flow;
    g_autoptr(GBytes) bytes = buffer_bytes(buffer);
    const gsize size = g_bytes_get_size(bytes);
    const gsize at = find_key(g_bytes_get_data(bytes, NULL), size, or_essence);
    *found = at < size;
    if (!*found && size < SEARCH_STEP)
        return GST_FLOW_EOS;
    *place += *found ? at : size - UL_SIZE;
    return GST_FLOW_OK;
}
