/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This GStreamer application feeds cudahtj2kenc through appsrc, halves the rate while it plays,
 * and prints each frame's size and then the statistics.
 *
 *     cc live_rate.c $(pkg-config --cflags --libs gstreamer-app-1.0) -o live_rate
 */
#include <gst/app/app.h>

enum { FRAMES = 6, FRAME_SIZE = 160 * 120 };

static const char description[] =
    "appsrc name=source format=time "
    "caps=video/x-raw,format=GRAY8,width=160,height=120,framerate=25/1 ! "
    "cudahtj2kenc name=encoder bitrate=1000 collect-timings=true ! appsink name=sink sync=false";

static GstBuffer *noise(int number) {
    guint8 *pixels = g_malloc(FRAME_SIZE);
    for (int i = 0; i < FRAME_SIZE; i++)
        pixels[i] = (guint8)g_random_int();
    GstBuffer *buffer = gst_buffer_new_wrapped(pixels, FRAME_SIZE);
    GST_BUFFER_PTS(buffer) = number * GST_SECOND / 25;
    return buffer;
}

static void print_statistics(GstElement *encoder) {
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(encoder, "stats", &stats, NULL);
    for (int i = 0; i < gst_structure_n_fields(stats); i++) {
        const char *name = gst_structure_nth_field_name(stats, i);
        guint64 value;
        if (gst_structure_get_uint64(stats, name, &value) && value)
            g_print("%s: %" G_GUINT64_FORMAT "\n", name, value);
    }
}

static void print_error(GstElement *pipeline) {
    g_autoptr(GstMessage) message =
        gst_bus_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_MESSAGE_ERROR);
    g_autoptr(GError) error = NULL;
    if (message)
        gst_message_parse_error(message, &error, NULL);
    g_printerr("%s\n", error ? error->message : "no frame came");
}

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstElement) pipeline =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (!pipeline) {
        g_printerr("%s\n", error->message);
        return 1;
    }
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
    g_autoptr(GstElement) encoder = gst_bin_get_by_name(GST_BIN(pipeline), "encoder");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    const gboolean playing =
        gst_element_set_state(pipeline, GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE;

    int number = 0;
    for (; playing && number < FRAMES; number++) {
        if (number == FRAMES / 2)
            g_object_set(encoder, "bitrate", 500, NULL);
        gst_app_src_push_buffer(GST_APP_SRC(source), noise(number));
        g_autoptr(GstSample) sample =
            gst_app_sink_try_pull_sample(GST_APP_SINK(sink), 30 * GST_SECOND);
        if (!sample)
            break;
        g_print("frame %d: %zu bytes\n", number,
                gst_buffer_get_size(gst_sample_get_buffer(sample)));
    }
    if (number == FRAMES)
        print_statistics(encoder);
    else
        print_error(pipeline);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return number < FRAMES;
}
