/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What htj2kmxfmux and htj2kimfsink cost: CPU time for each gigabit, and memory over hours. The
 * files go to the temporary folder. It fails if either is beyond what the manual promises. */
#include "tests/bench/costs.h"
#include "tests/support/harness.h"

#include <glib/gstdio.h>
#include <gst/app/gstappsrc.h>

#define RATE 60
#define SOUND_SIZE (48000 / RATE * 3)

#define MOST_SECONDS_A_GIGABIT 0.1
/* The index has a few bytes for each minute, and one minute's entries. */
#define MOST_GROWTH (256 << 10)

struct run {
    const char *writer;
    GBytes *frame;
    guint frames, channels;
};

struct cost {
    double writing, finishing; /* These are CPU seconds. A package is hashed as it is finished. */
    gssize growth; /* The heap grew by so many bytes after the first tenth of the frames. */
};

static void remove_output(void) {
    g_autoptr(GDir) files = g_dir_open("output", 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename("output", name, NULL);
        g_remove(path);
    }
    g_remove("output");
}

static struct cost measure(struct run run) {
    g_autofree char *text =
        g_strdup_printf("appsrc name=video block=true max-bytes=1 "
                        "caps=image/x-jpc-htj2k,framerate=60/1,colorimetry=bt709 ! writer.video "
                        "appsrc name=sound block=true max-bytes=1 caps=audio/x-raw,format=S24LE,"
                        "layout=interleaved,rate=48000,channels=%u ! writer.audio %s",
                        run.channels, run.writer);
    g_autoptr(GstElement) pipeline = gst_parse_launch(text, NULL);
    g_autoptr(GstElement) video = gst_bin_get_by_name(GST_BIN(pipeline), "video"),
                          sound = gst_bin_get_by_name(GST_BIN(pipeline), "sound");
    const gsize sound_size = SOUND_SIZE * run.channels;
    g_autoptr(GBytes) samples = g_bytes_new_take(g_malloc0(sound_size), sound_size);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    struct cost cost = {.writing = -cpu_seconds()};
    for (guint n = 0; n < run.frames; n++) {
        if (n == run.frames / 10)
            cost.growth = -heap_size();
        gst_app_src_push_buffer(GST_APP_SRC(video), gst_buffer_new_wrapped_bytes(run.frame));
        gst_app_src_push_buffer(GST_APP_SRC(sound), gst_buffer_new_wrapped_bytes(samples));
    }
    cost.growth += heap_size();
    cost.writing += cpu_seconds();
    cost.finishing = -cpu_seconds();
    gst_app_src_end_of_stream(GST_APP_SRC(video));
    gst_app_src_end_of_stream(GST_APP_SRC(sound));
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    cost.finishing += cpu_seconds();
    g_assert_cmpint(GST_MESSAGE_TYPE(end), ==, GST_MESSAGE_EOS);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    remove_output();
    return cost;
}

static GBytes *coded_snow(int width, int height, const char *options) {
    g_autofree char *text =
        g_strdup_printf("videotestsrc num-buffers=1 pattern=snow ! video/x-raw,format=I422_10LE,"
                        "width=%d,height=%d ! cudahtj2kenc backend=cpu profile=imf %s",
                        width, height, options);
    GstHarness *source = gst_harness_new_parse(text);
    gst_harness_play(source);
    g_autoptr(GstBuffer) frame = gst_harness_pull(source);
    GBytes *bytes = bytes_of(frame);
    gst_harness_teardown(source);
    return bytes;
}

#define TO_NOTHING "htj2kmxfmux name=writer ! fakesink"
#define TO_FILE "htj2kmxfmux name=writer ! filesink location=output"
#define TO_PACKAGE "htj2kimfsink name=writer location=output"

static gboolean report_time(void) {
    static const char *const writers[] = {TO_NOTHING, TO_FILE, TO_PACKAGE};
    g_autoptr(GBytes) frame = coded_snow(3840, 2160, "bits-per-pixel=2");
    gboolean passed = TRUE;
    g_print("UHD at 2 bits a pixel with 8 channels, in CPU seconds for a gigabit of video\n");
    for (gsize i = 0; i < G_N_ELEMENTS(writers); i++) {
        const struct run run = {writers[i], frame, .frames = 240, .channels = 8};
        const double gigabits = 8e-9 * run.frames * (double)g_bytes_get_size(frame);
        /* A virtual machine pays dearly for the first use of each page of the file cache. */
        measure(run);
        const struct cost cost = measure(run);
        g_print("%-52s %.3f, and %.3f to finish\n", run.writer, cost.writing / gigabits,
                cost.finishing / gigabits);
        passed &= cost.writing / gigabits < MOST_SECONDS_A_GIGABIT;
    }
    return passed;
}

static gboolean report_memory(void) {
    static const char *const writers[] = {TO_FILE, TO_PACKAGE};
    g_autoptr(GBytes) frame = coded_snow(16, 16, "");
    gboolean passed = TRUE;
    g_print("\nThe heap's growth in an hour at 60 frames a second\n");
    for (gsize i = 0; i < G_N_ELEMENTS(writers); i++) {
        const struct run run = {writers[i], frame, .frames = 4000 * RATE, .channels = 1};
        const gssize growth = measure(run).growth;
        g_print("%-52s %zd KiB\n", run.writer, growth / 1024);
        passed &= growth < MOST_GROWTH;
    }
    return passed;
}

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    const gboolean is_fast = report_time(), is_flat = report_memory();
    g_rmdir(folder);
    return !is_fast || !is_flat;
}
