/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What htj2kmxfdemux costs: CPU time for each gigabit, and memory over hours. The files go to the
 * temporary folder. It fails if either is beyond what the manual promises. */
#include "tests/bench/costs.h"
#include "tests/support/harness.h"

#include <glib/gstdio.h>
#include <gst/app/gstappsrc.h>

#define RATE 60
#define RUNS 3
#define MOST_SECONDS_A_GIGABIT 0.1

/* This is room for the landmarks, whose number is limited. */
#define MOST_GROWTH (1 << 20)

#define PULLED "filesrc location=clip.mxf ! htj2kmxfdemux"
#define PUSHED                                                                                     \
    "filesrc location=clip.mxf blocksize=65536 ! queue max-size-buffers=2 ! htj2kmxfdemux"
#define STOCK "filesrc location=clip.mxf ! mxfdemux"

struct cost {
    guint frames, seen;
    double seconds;
    gssize growth; /* The heap grew by so many bytes after the first tenth of the frames. */
};

/* Writes one frame again and again, with sound, and gives the gigabits of video. */
static double write_clip(int width, int height, guint frames, guint channels) {
    g_autoptr(GPtrArray) coded = run_pipeline("videotestsrc num-buffers=1 pattern=snow ! "
                                              "video/x-raw,format=I422_10LE,width=%d,height=%d ! "
                                              "cudahtj2kenc backend=cpu %s ! fakesink name=out",
                                              width, height, width > 16 ? "bits-per-pixel=2" : "");
    g_autoptr(Harness) writer = harness_new_pipeline(
        "htj2kmxfmux name=mux ! filesink location=clip.mxf "
        "appsrc name=video block=true caps=image/x-jpc-htj2k,framerate=60/1 ! mux.video "
        "audiotestsrc wave=silence samplesperbuffer=800 num-buffers=%u ! "
        "audio/x-raw,format=S24LE,rate=48000,channels=%u ! mux.audio",
        frames, channels);
    g_autoptr(GstElement) video = gst_bin_get_by_name(GST_BIN(writer->pipeline), "video");
    gst_element_set_state(writer->pipeline, GST_STATE_PLAYING);
    for (guint n = 0; n < frames; n++)
        gst_app_src_push_buffer(GST_APP_SRC(video), gst_buffer_new_wrapped_bytes(coded->pdata[0]));
    gst_app_src_end_of_stream(GST_APP_SRC(video));
    harness_wait(writer, G_MAXUINT);
    g_assert_cmpuint(writer->errors->len, ==, 0);
    return 8e-9 * frames * (double)g_bytes_get_size(coded->pdata[0]);
}

static void count_frame(GstElement *sink, GstBuffer *frame, GstPad *pad, struct cost *cost) {
    if (++cost->seen != cost->frames / 10 && cost->seen != cost->frames)
        return;
    cost->growth = heap_size() - cost->growth;
}

/* The time is that of all threads, and includes the system's copy from its cache. */
static struct cost measure(const char *reader, guint frames) {
    struct cost cost = {.frames = frames};
    g_autoptr(Harness) harness = harness_new_pipeline(
        "%s name=demux demux. ! image/x-jpc ! fakesink name=video async=false signal-handoffs=true "
        "demux. ! audio/x-raw ! fakesink async=false",
        reader);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(harness->pipeline), "video");
    g_signal_connect(sink, "handoff", G_CALLBACK(count_frame), &cost);
    const double start = cpu_seconds();
    harness_run(harness);
    cost.seconds = cpu_seconds() - start;
    g_assert_cmpuint(cost.seen, ==, frames);
    return cost;
}

static gboolean report_time(void) {
    enum { FRAMES = 4 * RATE };
    static const char *const readers[] = {PULLED, PUSHED, STOCK};
    const double gigabits = write_clip(3840, 2160, FRAMES, 8);
    gboolean passed = TRUE;
    g_print("UHD at 2 bits a pixel with 8 channels, in CPU seconds for a gigabit of video\n");
    for (gsize i = 0; i < G_N_ELEMENTS(readers); i++) {
        double seconds = 0;
        for (int run = 0; run < RUNS; run++)
            seconds += measure(readers[i], FRAMES).seconds / RUNS;
        g_print("%-86s %.3f\n", readers[i], seconds / gigabits);
        passed &= seconds / gigabits < MOST_SECONDS_A_GIGABIT || g_str_equal(readers[i], STOCK);
    }
    return passed;
}

static gboolean report_memory(void) {
    enum { FRAMES = 4000 * RATE };
    static const char *const readers[] = {PULLED, PUSHED};
    write_clip(16, 16, FRAMES, 1);
    gboolean passed = TRUE;
    g_print("\nThe heap's growth in an hour at 60 frames a second\n");
    for (gsize i = 0; i < G_N_ELEMENTS(readers); i++) {
        const gssize growth = measure(readers[i], FRAMES).growth;
        g_print("%-86s %zd KiB\n", readers[i], growth / 1024);
        passed &= growth < MOST_GROWTH;
    }
    return passed;
}

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    const gboolean is_fast = report_time(), is_flat = report_memory();
    g_remove("clip.mxf");
    g_rmdir(folder);
    return !is_fast || !is_flat;
}
