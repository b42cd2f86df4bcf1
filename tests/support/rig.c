/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/rig.h"

Rig *rig_new(const char *properties, const char *downstream) {
    g_autofree char *description =
        g_strdup_printf("cudahtj2kenc backend=%s %s", test_backend(), properties);
    Rig *rig = g_new0(Rig, 1);
    rig->element = launch(description);
    rig->bus = gst_bus_new();
    gst_element_set_bus(rig->element, rig->bus);
    rig->harness = gst_harness_new_with_element(rig->element, "sink", "src");
    if (downstream)
        gst_harness_set_sink_caps_str(rig->harness, downstream);
    return rig;
}

void rig_free(Rig *rig) {
    gst_harness_teardown(rig->harness);
    gst_bus_set_flushing(rig->bus, TRUE);
    gst_object_unref(rig->element);
    gst_object_unref(rig->bus);
    g_free(rig);
}

void rig_set_input(Rig *rig, const Picture *picture, const char *more) {
    g_autofree char *caps =
        g_strdup_printf("video/x-raw, format=%s, width=%d, height=%d, framerate=25/1%s%s",
                        picture->info.finfo->name, picture->info.width, picture->info.height,
                        *more ? ", " : "", more);
    gst_harness_set_src_caps_str(rig->harness, caps);
}

GstBuffer *buffer_of(const Picture *picture) {
    GstVideoInfo info = picture->info;
    GstBuffer *buffer = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, picture->map[0].data,
                                                    info.size, 0, info.size, NULL, NULL);
    gst_buffer_add_video_meta_full(buffer, 0, info.finfo->format, info.width, info.height,
                                   info.finfo->n_planes, info.offset, info.stride);
    return buffer;
}

GstFlowReturn rig_push_buffer(Rig *rig, GstBuffer *buffer) {
    GST_BUFFER_PTS(buffer) = rig->next_time;
    GST_BUFFER_DURATION(buffer) = FRAME_TIME;
    rig->next_time += FRAME_TIME;
    return gst_harness_push(rig->harness, buffer);
}

void rig_push(Rig *rig, const Picture *picture) {
    g_assert_cmpint(rig_push_buffer(rig, buffer_of(picture)), ==, GST_FLOW_OK);
}

GstBuffer *rig_pull(Rig *rig) {
    GstBuffer *buffer = gst_harness_pull(rig->harness);
    g_assert_nonnull(buffer);
    return buffer;
}

GBytes *bytes_of(GstBuffer *buffer) {
    gpointer data;
    gsize size;
    gst_buffer_extract_dup(buffer, 0, gst_buffer_get_size(buffer), &data, &size);
    return g_bytes_new_take(data, size);
}

GBytes *rig_pull_bytes(Rig *rig) {
    g_autoptr(GstBuffer) buffer = rig_pull(rig);
    return bytes_of(buffer);
}

void rig_pull_exact(Rig *rig, const Image *expected) {
    g_autoptr(GBytes) stream = rig_pull_bytes(rig);
    assert_exact(stream, expected);
}

void rig_pull_like_library(Rig *rig, const Picture *picture, const char *options) {
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(GBytes) expected = encode(cpu, picture, options);
    g_autoptr(GBytes) stream = rig_pull_bytes(rig);
    assert_same_bytes(stream, expected);
}

guint64 rig_statistic(Rig *rig, const char *name) {
    g_autoptr(GstStructure) stats = NULL;
    guint64 value;
    g_object_get(rig->element, "stats", &stats, NULL);
    g_assert_true(gst_structure_get_uint64(stats, name, &value));
    return value;
}

void rig_assert_caps(Rig *rig, const char *expected) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    g_autoptr(GstCaps) wanted = gst_caps_from_string(expected);
    if (!caps || !gst_caps_is_subset(caps, wanted))
        g_error("the output caps are %s, not %s", caps ? gst_caps_to_string(caps) : "missing",
                expected);
}

void assert_error_on(GstBus *bus, const char *text, const char *more_text) {
    g_autoptr(GstMessage) message =
        gst_bus_timed_pop_filtered(bus, PATIENCE * GST_SECOND, GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    g_assert_nonnull(message);
    gst_message_parse_error(message, &error, NULL);
    ASSERT_CONTAINS(error->message, text);
    ASSERT_CONTAINS(error->message, more_text);
}

Picture *small_picture(const char *format, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    return picture_new(format, 46, 34, CONTENT_SMOOTH, random);
}
