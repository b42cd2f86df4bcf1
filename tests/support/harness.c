/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/harness.h"

/* ---- The record ---- */

static void note_frame(GstElement *sink, GstBuffer *buffer, GstPad *pad, Harness *harness) {
    /* The copy has memory of its own, so that the record never starves a pool. */
    g_autoptr(GBytes) bytes = bytes_of(buffer);
    g_autoptr(GstBuffer) copy = gst_buffer_new();
    if (g_bytes_get_size(bytes))
        gst_buffer_append_memory(
            copy, gst_memory_new_wrapped(GST_MEMORY_FLAG_READONLY,
                                         (gpointer)g_bytes_get_data(bytes, NULL),
                                         g_bytes_get_size(bytes), 0, g_bytes_get_size(bytes),
                                         g_bytes_ref(bytes), (GDestroyNotify)g_bytes_unref));
    gst_buffer_copy_into(copy, buffer, GST_BUFFER_COPY_METADATA, 0, -1);
    const GstVideoMeta *layout = gst_buffer_get_video_meta(buffer);
    if (layout && !gst_buffer_get_video_meta(copy))
        gst_buffer_add_video_meta_full(copy, layout->flags, layout->format, layout->width,
                                       layout->height, layout->n_planes, (gsize *)layout->offset,
                                       (gint *)layout->stride);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);

    LOCK_RECORD(harness);
    g_ptr_array_add(harness->frames, g_steal_pointer(&bytes));
    g_queue_push_tail(&harness->unpulled, gst_sample_new(copy, caps, NULL, NULL));
    g_cond_broadcast(&harness->changed);
}

static GstBusSyncReply note_message(GstBus *bus, GstMessage *message, gpointer data) {
    Harness *harness = data;
    const gboolean counts = !harness->element || message->src == GST_OBJECT(harness->element);
    g_autoptr(GError) error = NULL;
    g_autofree char *detail = NULL;
    LOCK_RECORD(harness);
    switch (GST_MESSAGE_TYPE(message)) {
    case GST_MESSAGE_WARNING:
        gst_message_parse_warning(message, &error, NULL);
        if (counts)
            g_ptr_array_add(harness->warnings, g_strdup(error->message));
        break;
    case GST_MESSAGE_ERROR:
        gst_message_parse_error(message, &error, &detail);
        if (counts)
            g_ptr_array_add(harness->errors, g_strdup(error->message));
        if (!harness->first_error)
            harness->first_error = g_strjoin(" ", error->message, detail, NULL);
        harness->ended = TRUE;
        break;
    case GST_MESSAGE_EOS:
        harness->ended = TRUE;
        break;
    default:
        break;
    }
    g_cond_broadcast(&harness->changed);
    return GST_BUS_PASS;
}

static gint64 deadline_from_now(void) {
    return g_get_monotonic_time() + PATIENCE * G_TIME_SPAN_SECOND;
}

/* The caller holds the lock. */
static void await_change(Harness *harness, gint64 deadline, const char *wanted) {
    if (!g_cond_wait_until(&harness->changed, &harness->lock, deadline))
        g_error("%s did not come in %d s", wanted, PATIENCE);
}

void harness_clear(Harness *harness) {
    LOCK_RECORD(harness);
    g_ptr_array_set_size(harness->frames, 0);
    g_ptr_array_set_size(harness->errors, 0);
    g_ptr_array_set_size(harness->warnings, 0);
    g_queue_clear_full(&harness->unpulled, (GDestroyNotify)gst_sample_unref);
    gst_clear_caps(&harness->pulled_caps);
    g_clear_pointer(&harness->first_error, g_free);
    harness->warnings_read = 0;
    harness->ended = FALSE;
}

/* ---- Making and freeing ---- */

/* Takes a floating reference to an element or a bin. */
static Harness *harness_around(GstElement *top) {
    Harness *harness = g_new0(Harness, 1);
    harness->top = gst_object_ref_sink(top);
    if (GST_IS_BIN(top))
        harness->element = gst_bin_get_by_name(GST_BIN(top), "tested");
    else
        harness->element = gst_object_ref(top);
    if (GST_IS_PIPELINE(top)) {
        harness->bus = gst_element_get_bus(top);
    } else {
        harness->bus = gst_bus_new();
        gst_element_set_bus(top, harness->bus);
    }
    harness->frames = bytes_array_new();
    harness->errors = g_ptr_array_new_with_free_func(g_free);
    harness->warnings = g_ptr_array_new_with_free_func(g_free);
    harness->more_inputs = g_ptr_array_new();
    gst_bus_set_sync_handler(harness->bus, note_message, harness, NULL);
    return harness;
}

static const char *first_sink_name(GstElement *element) {
    if (element->sinkpads)
        return GST_PAD_NAME(element->sinkpads->data);
    for (const GList *at = gst_element_get_pad_template_list(element); at; at = at->next) {
        if (GST_PAD_TEMPLATE_DIRECTION(at->data) == GST_PAD_SINK)
            return GST_PAD_TEMPLATE_NAME_TEMPLATE(at->data);
    }
    return "sink";
}

Harness *harness_new(const char *elements, const char *upstream, const char *downstream) {
    g_autoptr(GError) error = NULL;
    GstElement *top = gst_parse_bin_from_description_full(
        elements, TRUE, NULL, GST_PARSE_FLAG_FATAL_ERRORS | GST_PARSE_FLAG_NO_SINGLE_ELEMENT_BINS,
        &error);
    g_assert_no_error(error);
    Harness *harness = harness_around(top);
    g_autoptr(GstPad) src = gst_element_get_static_pad(top, "src");
    harness->pads = gst_harness_new_with_element(top, first_sink_name(top), src ? "src" : NULL);
    if (downstream)
        gst_harness_set_sink_caps_str(harness->pads, downstream);
    if (upstream)
        harness_set_caps(harness, upstream);
    return harness;
}

Harness *harness_new_encoder(const char *properties, const char *downstream) {
    g_autofree char *element =
        g_strdup_printf("cudahtj2kenc backend=%s %s", test_backend(), properties);
    return harness_new(element, NULL, downstream);
}

Harness *harness_add_input(Harness *harness, const char *pad, const char *caps) {
    Harness *input = g_new0(Harness, 1);
    input->pads = gst_harness_new_with_element(harness->element, pad, NULL);
    harness_set_caps(input, caps);
    g_ptr_array_add(harness->more_inputs, input);
    return input;
}

static G_GNUC_PRINTF(1, 0) Harness *pipeline_from(const char *format, va_list arguments) {
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    g_test_message("%s", description);
    g_autoptr(GError) error = NULL;
    GstElement *top = gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    g_assert_no_error(error);
    Harness *harness = harness_around(top);
    harness->pipeline = top;
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(top), "out");
    if (sink) {
        g_object_set(sink, "signal-handoffs", TRUE, NULL);
        g_signal_connect(sink, "handoff", G_CALLBACK(note_frame), harness);
    }
    return harness;
}

Harness *harness_new_pipeline(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Harness *harness = pipeline_from(format, arguments);
    va_end(arguments);
    return harness;
}

void harness_free(Harness *harness) {
    for (guint i = 0; i < harness->more_inputs->len; i++) {
        Harness *input = harness->more_inputs->pdata[i];
        gst_harness_teardown(input->pads);
        g_free(input);
    }
    if (harness->pads)
        gst_harness_teardown(harness->pads);
    else
        gst_element_set_state(harness->pipeline, GST_STATE_NULL);
    gst_bus_set_sync_handler(harness->bus, NULL, NULL, NULL);
    gst_bus_set_flushing(harness->bus, TRUE);
    harness_clear(harness);
    gst_clear_object(&harness->element);
    gst_object_unref(harness->top);
    gst_object_unref(harness->bus);
    g_ptr_array_unref(harness->more_inputs);
    g_ptr_array_unref(harness->frames);
    g_ptr_array_unref(harness->errors);
    g_ptr_array_unref(harness->warnings);
    g_mutex_clear(&harness->lock);
    g_cond_clear(&harness->changed);
    g_free(harness);
}

/* ---- Feeding ---- */

void harness_set_caps(Harness *harness, const char *caps) {
    gst_harness_set_src_caps_str(harness->pads, caps);
}

void harness_set_picture_caps(Harness *harness, const Picture *picture, const char *more) {
    g_autofree char *caps =
        g_strdup_printf("video/x-raw, format=%s, width=%d, height=%d, framerate=25/1%s%s",
                        picture->info.finfo->name, picture->info.width, picture->info.height,
                        *more ? ", " : "", more);
    harness_set_caps(harness, caps);
}

GstFlowReturn harness_push_buffer(Harness *harness, GstBuffer *buffer) {
    GST_BUFFER_PTS(buffer) = harness->next_time;
    GST_BUFFER_DURATION(buffer) = FRAME_TIME;
    harness->next_time += FRAME_TIME;
    return gst_harness_push(harness->pads, buffer);
}

void harness_push_picture(Harness *harness, const Picture *picture) {
    g_assert_cmpint(harness_push_buffer(harness, buffer_of(picture)), ==, GST_FLOW_OK);
}

void harness_push_bytes(Harness *harness, GBytes *bytes) {
    GstBuffer *buffer =
        g_bytes_get_size(bytes) ? gst_buffer_new_wrapped_bytes(bytes) : gst_buffer_new();
    g_assert_cmpint(gst_harness_push(harness->pads, buffer), ==, GST_FLOW_OK);
}

void harness_push_chunks(Harness *harness, const GByteArray *bytes, gsize chunk) {
    for (gsize at = 0; at < bytes->len; at += chunk) {
        g_autoptr(GBytes) piece = g_bytes_new(bytes->data + at, MIN(chunk, bytes->len - at));
        harness_push_bytes(harness, piece);
    }
}

void harness_push_eos(Harness *harness) {
    gst_harness_push_event(harness->pads, gst_event_new_eos());
}

/* ---- Running a pipeline ---- */

void harness_play(Harness *harness) {
    gst_element_set_state(harness->pipeline, GST_STATE_PLAYING);
}

void harness_wait(Harness *harness, guint frames) {
    const gint64 deadline = deadline_from_now();
    LOCK_RECORD(harness);
    while (!harness->ended && harness->frames->len < frames)
        await_change(harness, deadline, "the pipeline's end or its next frame");
}

void harness_run(Harness *harness) {
    harness_clear(harness);
    harness_play(harness);
    harness_wait(harness, G_MAXUINT);
    gst_element_set_state(harness->pipeline, GST_STATE_NULL);
}

GPtrArray *run_pipeline(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autoptr(Harness) harness = pipeline_from(format, arguments);
    va_end(arguments);
    harness_run(harness);
    if (harness->first_error)
        g_error("%s", harness->first_error);
    return harness_pull_all(harness);
}

/* ---- Reading the output ---- */

static GstBuffer *try_pull(Harness *harness) {
    if (harness->pads)
        return gst_harness_try_pull(harness->pads);
    LOCK_RECORD(harness);
    g_autoptr(GstSample) sample = g_queue_pop_head(&harness->unpulled);
    if (!sample)
        return NULL;
    gst_caps_replace(&harness->pulled_caps, gst_sample_get_caps(sample));
    return gst_buffer_ref(gst_sample_get_buffer(sample));
}

static void await_unpulled(Harness *harness) {
    const gint64 deadline = deadline_from_now();
    LOCK_RECORD(harness);
    while (!harness->ended && g_queue_is_empty(&harness->unpulled))
        await_change(harness, deadline, "a buffer");
}

GstBuffer *harness_pull(Harness *harness) {
    if (harness->pipeline)
        await_unpulled(harness);
    GstBuffer *buffer = harness->pads ? gst_harness_pull(harness->pads) : try_pull(harness);
    if (!buffer)
        g_error("no buffer came: %s", harness->first_error ? harness->first_error : "no error");
    return buffer;
}

GBytes *harness_pull_bytes(Harness *harness) {
    g_autoptr(GstBuffer) buffer = harness_pull(harness);
    return bytes_of(buffer);
}

Image *harness_pull_image(Harness *harness) {
    g_autoptr(GstBuffer) buffer = harness_pull(harness);
    g_autoptr(GstCaps) caps = harness_caps(harness);
    GstVideoInfo info;
    Picture picture;
    g_assert_true(gst_video_info_from_caps(&info, caps));
    g_assert_true(gst_video_frame_map(&picture, &info, buffer, GST_MAP_READ));
    Image *image = image_of(&picture);
    gst_video_frame_unmap(&picture);
    return image;
}

GPtrArray *harness_pull_all(Harness *harness) {
    GPtrArray *pulled = bytes_array_new();
    for (GstBuffer *buffer; (buffer = try_pull(harness));) {
        g_ptr_array_add(pulled, bytes_of(buffer));
        gst_buffer_unref(buffer);
    }
    return pulled;
}

GstCaps *harness_caps(Harness *harness) {
    if (harness->pads)
        return gst_pad_get_current_caps(harness->pads->sinkpad);
    LOCK_RECORD(harness);
    GstCaps *caps = harness->pulled_caps;
    if (!caps && !g_queue_is_empty(&harness->unpulled))
        caps = gst_sample_get_caps(g_queue_peek_head(&harness->unpulled));
    return caps ? gst_caps_ref(caps) : NULL;
}

guint harness_expect_bytes(Harness *harness, GBytes *expected) {
    g_autoptr(GstBuffer) buffer = try_pull(harness);
    g_assert_nonnull(buffer);
    g_autoptr(GBytes) bytes = bytes_of(buffer);
    assert_same_bytes(bytes, expected);
    return GST_BUFFER_FLAGS(buffer);
}

void harness_expect_lossless(Harness *harness, const Image *expected) {
    g_autoptr(GBytes) stream = harness_pull_bytes(harness);
    assert_exact(stream, expected);
}

void harness_expect_like_library(Harness *harness, const Picture *picture, const char *options) {
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(GBytes) expected = encode(cpu, picture, options);
    g_autoptr(GBytes) stream = harness_pull_bytes(harness);
    assert_same_bytes(stream, expected);
}

void harness_expect_nothing(Harness *harness) {
    g_assert_null(try_pull(harness));
}

void harness_expect_caps(Harness *harness, const char *expected) {
    g_autoptr(GstCaps) caps = harness_caps(harness);
    g_autoptr(GstCaps) wanted = gst_caps_from_string(expected);
    if (!caps || !gst_caps_is_subset(caps, wanted))
        g_error("the output caps are %s, not %s", caps ? gst_caps_to_string(caps) : "missing",
                expected);
}

void harness_expect_warning(Harness *harness, const char *text) {
    LOCK_RECORD(harness);
    if (harness->warnings_read == harness->warnings->len)
        g_error("there is no warning with \"%s\"", text);
    const char *warning = harness->warnings->pdata[harness->warnings_read++];
    ASSERT_CONTAINS(warning, text);
}

void harness_expect_no_warning(Harness *harness) {
    LOCK_RECORD(harness);
    if (harness->warnings_read < harness->warnings->len)
        g_error("an unexpected warning: %s",
                (char *)harness->warnings->pdata[harness->warnings_read]);
}

void harness_expect_error(Harness *harness, const char *text, const char *more_text) {
    const gint64 deadline = deadline_from_now();
    LOCK_RECORD(harness);
    while (!harness->errors->len)
        await_change(harness, deadline, "an error");
    const char *error = harness->errors->pdata[0];
    ASSERT_CONTAINS(error, text);
    ASSERT_CONTAINS(error, more_text);
}

guint64 harness_statistic(Harness *harness, const char *name) {
    g_autoptr(GstStructure) stats = NULL;
    guint64 value;
    g_object_get(harness->element, "stats", &stats, NULL);
    g_assert_true(gst_structure_get_uint64(stats, name, &value));
    return value;
}

guint64 harness_counter(Harness *harness, const char *property) {
    guint64 count;
    g_object_get(harness->element, property, &count, NULL);
    return count;
}
