/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU time of the muxer and the demuxer, with capped W1 frames, beside the stock elements'. */
#include "tests/bench/bench.h"
#include "tests/bench/costs.h"

#include <gst/check/gstharness.h>

#define RATE 60
#define FRAMES 60
#define RUNS 5
#define CHANNELS 8
#define VIDEO_CAPS                                                                                 \
    "image/x-jpc, alignment=frame, width=3840, height=2160, framerate=60/1, colorimetry=bt709, "   \
    "colorspace=sYUV"
#define SOUND_CAPS                                                                                 \
    "audio/x-raw, format=S24LE, layout=interleaved, rate=48000, channels=8, "                      \
    "channel-mask=(bitmask)0"

struct contest {
    const char *muxer, *demuxer;
    gboolean has_sound;
};

/* Appends what passes to a GByteArray, unless that is NULL, and drops it. */
static GstPadProbeReturn keep(GstPad *pad, GstPadProbeInfo *info, gpointer stream) {
    const gboolean is_list = (info->type & GST_PAD_PROBE_TYPE_BUFFER_LIST) != 0;
    for (guint i = 0; stream && i < (is_list ? gst_buffer_list_length(info->data) : 1); i++) {
        GstBuffer *buffer = is_list ? gst_buffer_list_get(info->data, i) : info->data;
        GstMapInfo map;
        gst_buffer_map(buffer, &map, GST_MAP_READ);
        g_byte_array_append(stream, map.data, map.size);
        gst_buffer_unmap(buffer, &map);
    }
    return GST_PAD_PROBE_DROP;
}

static void feed(GstElement *pipeline, const char *name, GBytes *bytes) {
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), name);
    GstFlowReturn flow;
    for (guint n = 0; n < FRAMES; n++) {
        g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped_bytes(bytes);
        GST_BUFFER_PTS(buffer) = n * GST_SECOND / RATE;
        g_signal_emit_by_name(source, "push-buffer", buffer, &flow);
    }
    g_signal_emit_by_name(source, "end-of-stream", &flow);
}

/* Gives the CPU time of all threads, which includes freeing the datagrams. */
static double time_muxer(const struct contest *contest, GBytes *frame, GByteArray *stream) {
    g_autofree char *text = g_strdup_printf(
        "appsrc name=video format=time caps=\"" VIDEO_CAPS "\" ! %s name=mux ! fakesink name=out "
        "async=false %s",
        contest->muxer,
        contest->has_sound ? "appsrc name=sound format=time caps=\"" SOUND_CAPS "\" ! mux." : "");
    g_autoptr(GstElement) pipeline = gst_parse_launch(text, NULL);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "out");
    gst_pad_add_probe(sink->sinkpads->data,
                      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST, keep, stream,
                      NULL);
    const gsize sound_size = 48000 / RATE * CHANNELS * 3;
    g_autoptr(GBytes) sound = g_bytes_new_take(g_malloc0(sound_size), sound_size);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);

    const double start = cpu_seconds();
    feed(pipeline, "video", frame);
    if (contest->has_sound)
        feed(pipeline, "sound", sound);
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    const double seconds = cpu_seconds() - start;
    g_assert_cmpint(GST_MESSAGE_TYPE(end), ==, GST_MESSAGE_EOS);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return seconds;
}

struct tally {
    GBytes *frame;
    guint frames;
};

/* Only the last frame is compared, to keep that out of the time. */
static GstPadProbeReturn count_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct tally *tally = data;
    gsize size;
    const guint8 *bytes = g_bytes_get_data(tally->frame, &size);
    if (gst_buffer_get_size(info->data) == size && ++tally->frames == FRAMES)
        g_assert_cmpint(gst_buffer_memcmp(info->data, 0, bytes, size), ==, 0);
    return GST_PAD_PROBE_DROP;
}

static void watch_pad(GstElement *demuxer, GstPad *pad, gpointer tally) {
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, count_frame, tally, NULL);
}

/* The datagrams come one at a time, as from a socket. The time includes freeing them. */
static double time_demuxer(const struct contest *contest, GBytes *frame, const GByteArray *stream) {
    enum { DATAGRAM = 7 * 188, IN_BATCH = 32 };
    GstHarness *demuxer = gst_harness_new_with_padnames(contest->demuxer, "sink", NULL);
    struct tally tally = {.frame = frame};
    g_signal_connect(demuxer->element, "pad-added", G_CALLBACK(watch_pad), &tally);
    gst_harness_set_src_caps_str(demuxer, "video/mpegts, systemstream=true, packetsize=188");
    double seconds = 0;
    for (gsize at = 0; at < stream->len;) {
        GstBuffer *batch[IN_BATCH];
        guint count = 0;
        for (; count < IN_BATCH && at < stream->len; count++, at += DATAGRAM) {
            batch[count] =
                gst_buffer_new_memdup(stream->data + at, MIN(DATAGRAM, stream->len - at));
            GST_BUFFER_DTS(batch[count]) = gst_util_uint64_scale(at, GST_SECOND, stream->len);
        }
        const double start = cpu_seconds();
        for (guint i = 0; i < count; i++)
            gst_harness_push(demuxer, batch[i]);
        seconds += cpu_seconds() - start;
    }
    gst_harness_push_event(demuxer, gst_event_new_eos());
    g_assert_cmpuint(tally.frames, ==, FRAMES);
    gst_harness_teardown(demuxer);
    return seconds;
}

void report_transport_stream(const Picture *usual) {
    static const struct contest contests[] = {
        {"htj2ktsmux", "htj2ktsdemux", TRUE},
        {"htj2ktsmux mux-rate=1100000", "htj2ktsdemux", TRUE},
        {"mpegtsmux alignment=7", "tsdemux", FALSE},
    };
    g_autoptr(GstElementFactory) ours = gst_element_factory_find("htj2ktsmux"),
                                 stock = gst_element_factory_find("mpegtsmux");
    if (!ours || !stock) {
        g_print("\nMPEG-TS not run: it needs the plugin on GST_PLUGIN_PATH, and mpegtsmux\n");
        return;
    }
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(GBytes) frame = encode(cpu, usual, "bits-per-pixel=2");
    const double gigabits = 8e-9 * FRAMES * (double)g_bytes_get_size(frame);
    g_print("\nMPEG-TS with W1 at 2 bits a pixel, in CPU seconds for a gigabit of video\n"
            "muxer                        sound  muxing  demuxing\n");
    for (gsize i = 0; i < G_N_ELEMENTS(contests); i++) {
        g_autoptr(GByteArray) stream = g_byte_array_new();
        time_muxer(&contests[i], frame, stream);
        double muxing = 0, demuxing = 0;
        for (int run = 0; run < RUNS; run++) {
            muxing += time_muxer(&contests[i], frame, NULL);
            demuxing += time_demuxer(&contests[i], frame, stream);
        }
        g_print("%-28s %5d %7.3f %9.3f\n", contests[i].muxer, contests[i].has_sound ? CHANNELS : 0,
                muxing / RUNS / gigabits, demuxing / RUNS / gigabits);
    }
}
