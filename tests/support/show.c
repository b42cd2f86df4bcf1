/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/rig.h"

gboolean have_element(const char *name) {
#ifdef UNDER_ASAN
    if (g_str_equal(name, "mpegtsmux")) {
        g_test_skip("mpegtsmux leaks");
        return FALSE;
    }
#endif
    g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
    if (!factory)
        g_test_skip_printf("needs the element %s", name);
    return factory != NULL;
}

GstElement *launch(const char *description) {
    g_autoptr(GError) error = NULL;
    GstElement *element =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    g_assert_no_error(error);
    return gst_object_ref_sink(element);
}

static void note_frame(GstElement *sink, GstBuffer *buffer, GstPad *pad, Show *show) {
    LOCK_RECORD(show);
    g_ptr_array_add(show->frames, bytes_of(buffer));
    g_cond_broadcast(&show->changed);
}

static GstBusSyncReply note_message(GstBus *bus, GstMessage *message, gpointer data) {
    Show *show = data;
    const GstMessageType type = GST_MESSAGE_TYPE(message);
    LOCK_RECORD(show);
    if ((type == GST_MESSAGE_ERROR || type == GST_MESSAGE_WARNING) &&
        (!show->encoder || message->src == GST_OBJECT(show->encoder))) {
        g_autoptr(GError) error = NULL;
        g_autofree char *detail = NULL;
        (type == GST_MESSAGE_ERROR ? gst_message_parse_error
                                   : gst_message_parse_warning)(message, &error, &detail);
        g_ptr_array_add(type == GST_MESSAGE_ERROR ? show->errors : show->warnings,
                        g_strjoin(" ", error->message, detail, NULL));
    }
    show->ended |= type == GST_MESSAGE_ERROR || type == GST_MESSAGE_EOS;
    g_cond_broadcast(&show->changed);
    gst_message_unref(message);
    return GST_BUS_DROP;
}

static G_GNUC_PRINTF(1, 0) Show *show_from(const char *format, va_list arguments) {
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    g_test_message("%s", description);
    Show *show = g_new0(Show, 1);
    show->pipeline = launch(description);
    show->encoder = gst_bin_get_by_name(GST_BIN(show->pipeline), "encoder");
    show->frames = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    show->errors = g_ptr_array_new_with_free_func(g_free);
    show->warnings = g_ptr_array_new_with_free_func(g_free);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(show->pipeline), note_message, show, NULL);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(show->pipeline), "out");
    if (sink) {
        g_object_set(sink, "signal-handoffs", TRUE, NULL);
        g_signal_connect(sink, "handoff", G_CALLBACK(note_frame), show);
    }
    return show;
}

Show *show_new(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Show *show = show_from(format, arguments);
    va_end(arguments);
    return show;
}

void show_free(Show *show) {
    gst_element_set_state(show->pipeline, GST_STATE_NULL);
    gst_clear_object(&show->encoder);
    gst_object_unref(show->pipeline);
    g_ptr_array_unref(show->frames);
    g_ptr_array_unref(show->errors);
    g_ptr_array_unref(show->warnings);
    g_free(show);
}

void show_clear(Show *show) {
    LOCK_RECORD(show);
    g_ptr_array_set_size(show->frames, 0);
    g_ptr_array_set_size(show->errors, 0);
    g_ptr_array_set_size(show->warnings, 0);
    show->ended = FALSE;
}

void show_wait(Show *show, guint frames) {
    const gint64 deadline = g_get_monotonic_time() + PATIENCE * G_TIME_SPAN_SECOND;
    LOCK_RECORD(show);
    while (!show->ended && show->frames->len < frames)
        g_assert_true(g_cond_wait_until(&show->changed, &show->lock, deadline));
}

void show_run(Show *show) {
    show_clear(show);
    gst_element_set_state(show->pipeline, GST_STATE_PLAYING);
    show_wait(show, G_MAXUINT);
    gst_element_set_state(show->pipeline, GST_STATE_NULL);
}

GPtrArray *run_pipeline(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(Show) show = show_from(format, arguments);
    va_end(arguments);
    gst_clear_object(&show->encoder);
    show_run(show);
    if (show->errors->len)
        g_error("%s", (char *)show->errors->pdata[0]);
    return g_ptr_array_ref(show->frames);
}
