/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/links/stand.h"

Rig *stand_new(const char *element, const char *upstream, const char *downstream) {
    g_autoptr(GError) error = NULL;
    Rig *stand = g_new0(Rig, 1);
    stand->element = gst_parse_launch(element, &error);
    g_assert_no_error(error);
    gst_element_set_bus(gst_object_ref_sink(stand->element), stand->bus = gst_bus_new());
    stand->harness = gst_harness_new_with_element(stand->element, "sink", "src");
    if (downstream)
        gst_harness_set_sink_caps_str(stand->harness, downstream);
    gst_harness_set_src_caps_str(stand->harness, upstream);
    return stand;
}

void stand_push(Rig *stand, GBytes *bytes) {
    GstBuffer *buffer =
        g_bytes_get_size(bytes) ? gst_buffer_new_wrapped_bytes(bytes) : gst_buffer_new();
    g_assert_cmpint(gst_harness_push(stand->harness, buffer), ==, GST_FLOW_OK);
}

void stand_push_in_chunks(Rig *stand, const GByteArray *bytes, gsize chunk) {
    for (gsize at = 0; at < bytes->len; at += chunk) {
        g_autoptr(GBytes) piece = g_bytes_new(bytes->data + at, MIN(chunk, bytes->len - at));
        stand_push(stand, piece);
    }
}

void stand_end(Rig *stand) {
    gst_harness_push_event(stand->harness, gst_event_new_eos());
}

GPtrArray *stand_take(Rig *stand) {
    GPtrArray *taken = bytes_array_new();
    for (GstBuffer *buffer; (buffer = gst_harness_try_pull(stand->harness));) {
        g_ptr_array_add(taken, bytes_of(buffer));
        gst_buffer_unref(buffer);
    }
    return taken;
}

guint stand_expect(Rig *stand, GBytes *expected) {
    g_autoptr(GstBuffer) buffer = gst_harness_try_pull(stand->harness);
    g_assert_nonnull(buffer);
    g_autoptr(GBytes) bytes = bytes_of(buffer);
    assert_same_bytes(bytes, expected);
    return GST_BUFFER_FLAGS(buffer);
}

void stand_expect_nothing(Rig *stand) {
    g_assert_cmpuint(gst_harness_buffers_in_queue(stand->harness), ==, 0);
}

void stand_expect_warning(Rig *stand, const char *text) {
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(stand->bus, GST_MESSAGE_WARNING);
    g_autoptr(GError) warning = NULL;
    if (message)
        gst_message_parse_warning(message, &warning, NULL);
    if (text)
        ASSERT_CONTAINS(warning ? warning->message : "no warning", text);
    else
        g_assert_no_error(warning);
}

guint64 stand_count(Rig *stand, const char *property) {
    guint64 count;
    g_object_get(stand->element, property, &count, NULL);
    return count;
}

GPtrArray *packets_of(Rig *payloader, GBytes *stream) {
    g_assert_cmpint(rig_push_buffer(payloader, gst_buffer_new_wrapped_bytes(stream)), ==,
                    GST_FLOW_OK);
    return stand_take(payloader);
}

GBytes *payloads_of(const GPtrArray *packets) {
    GByteArray *joined = g_byte_array_new();
    for (guint i = 0; i < packets->len; i++)
        g_byte_array_append(joined, data_at(packets, i) + HEADERS_SIZE,
                            g_bytes_get_size(packets->pdata[i]) - HEADERS_SIZE);
    return g_byte_array_free_to_bytes(joined);
}

void assert_same_streams(const GPtrArray *a, const GPtrArray *b) {
    g_assert_cmpuint(a->len, >, 0);
    g_assert_cmpuint(a->len, ==, b->len);
    for (guint i = 0; i < a->len; i++)
        assert_same_bytes(a->pdata[i], b->pdata[i]);
}

void await_end(GstElement *pipeline) {
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), PATIENCE * GST_SECOND, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    if (!end || GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
        g_error("%s", end ? gst_structure_to_string(gst_message_get_structure(end)) : "no end");
}
