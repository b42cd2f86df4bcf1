#include "rig.h"

#define PATIENCE (60 * GST_SECOND)

const char *test_backend(void) {
    const char *name = g_getenv("HTJ2K_TEST_BACKEND");
    return name ? name : "cpu";
}

static GstElement *launch(const char *description) {
    g_autoptr(GError) error = NULL;
    GstElement *element =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    g_assert_no_error(error);
    return gst_object_ref_sink(element);
}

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

void rig_assert_caps(Rig *rig, const char *expected) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    g_autoptr(GstCaps) wanted = gst_caps_from_string(expected);
    if (!caps || !gst_caps_is_subset(caps, wanted))
        g_error("the output caps are %s, not %s", caps ? gst_caps_to_string(caps) : "missing",
                expected);
}

void assert_error_on(GstBus *bus, const char *text, const char *more_text) {
    g_autoptr(GstMessage) message = gst_bus_timed_pop_filtered(bus, PATIENCE, GST_MESSAGE_ERROR);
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

static void collect(GstElement *sink, GstBuffer *buffer, GstPad *pad, gpointer buffers) {
    g_ptr_array_add(buffers, bytes_of(buffer));
}

GPtrArray *run_pipeline(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_test_message("%s", description);

    GPtrArray *buffers = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(GstElement) pipeline = launch(description);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
    if (sink) {
        g_object_set(sink, "signal-handoffs", TRUE, NULL);
        g_signal_connect(sink, "handoff", G_CALLBACK(collect), buffers);
    }
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), PATIENCE,
                                                           GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    g_assert_nonnull(end);
    if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
        g_error("%s", gst_structure_to_string(gst_message_get_structure(end)));
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return buffers;
}
