/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The payloader and the depayloader, each alone on one thread, with a capped W1 frame. */
#include "tests/bench/bench.h"

#include <gst/check/gstharness.h>
#include <time.h>

#define SECONDS 1.0
#define RATE 60
#define RTP_CAPS "application/x-rtp, media=video, clock-rate=90000, encoding-name=JPEG2000-SCL"

static double thread_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static GstPadProbeReturn keep_list(GstPad *pad, GstPadProbeInfo *info, gpointer lists) {
    g_ptr_array_add(lists, GST_PAD_PROBE_INFO_DATA(info));
    return GST_PAD_PROBE_HANDLED;
}

/* Puts each packet in one piece of memory, as a socket would. */
static GPtrArray *datagrams_of(const GPtrArray *lists) {
    GPtrArray *datagrams = g_ptr_array_new();
    for (guint l = 0; l < lists->len; l++) {
        for (guint i = 0; i < gst_buffer_list_length(lists->pdata[l]); i++) {
            GstBuffer *datagram = gst_buffer_new();
            gst_buffer_append_memory(
                datagram, gst_buffer_get_all_memory(gst_buffer_list_get(lists->pdata[l], i)));
            g_ptr_array_add(datagrams, datagram);
        }
    }
    return datagrams;
}

/* Both times include freeing the packets. */
static void report_stream(const char *name, GBytes *stream) {
    GstHarness *payloader = gst_harness_new("rtpj2ksclpay"),
               *depayloader = gst_harness_new("rtpj2kscldepay");
    g_autoptr(GPtrArray) lists =
        g_ptr_array_new_with_free_func((GDestroyNotify)gst_mini_object_unref);
    gst_harness_set_src_caps_str(payloader, "image/x-jpc-htj2k, colorimetry=bt2100-pq");
    gst_harness_set_src_caps_str(depayloader, RTP_CAPS);
    gst_pad_add_probe(payloader->sinkpad, GST_PAD_PROBE_TYPE_BUFFER_LIST, keep_list, lists, NULL);
    double paying = 0, depaying = 0;
    guint frames = 0, packets = 0;
    for (; paying + depaying < SECONDS; frames++) {
        GstBuffer *frame = gst_buffer_new_wrapped_bytes(stream);
        GST_BUFFER_PTS(frame) = frames * GST_SECOND / RATE;
        double start = thread_seconds();
        g_assert_cmpint(gst_harness_push(payloader, frame), ==, GST_FLOW_OK);
        paying += thread_seconds() - start;
        g_autoptr(GPtrArray) datagrams = datagrams_of(lists);
        start = thread_seconds();
        g_ptr_array_set_size(lists, 0);
        paying += thread_seconds() - start;

        start = thread_seconds();
        for (packets = 0; packets < datagrams->len; packets++)
            g_assert_cmpint(gst_harness_push(depayloader, datagrams->pdata[packets]), ==,
                            GST_FLOW_OK);
        depaying += thread_seconds() - start;
        g_autoptr(GstBuffer) received = gst_harness_try_pull(depayloader);
        const gsize size = g_bytes_get_size(stream);
        g_assert_true(received && gst_buffer_get_size(received) == size &&
                      !gst_buffer_memcmp(received, 0, g_bytes_get_data(stream, NULL), size));
    }
    const double gigabits = 8e-9 * frames * (double)g_bytes_get_size(stream);
    g_print("%-24s %8u %10.1f %12.1f\n", name, packets, gigabits / paying, gigabits / depaying);
    gst_harness_teardown(payloader);
    gst_harness_teardown(depayloader);
}

void report_rtp(const Picture *usual) {
    static const char *const shapes[] = {"profile=none", "profile=rfc9828", "rate-control=cbr"};
    g_autoptr(GstElementFactory) factory = gst_element_factory_find("rtpj2ksclpay");
    if (!factory) {
        g_print("\nRTP not run: the plugin is not on GST_PLUGIN_PATH\n");
        return;
    }
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_print("\nRFC 9828 with W1 at 2 bits a pixel, in Gbit/s on one core\n"
            "options                   packets  payloader  depayloader\n");
    for (gsize i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autofree char *options = g_strconcat("bits-per-pixel=2 ", shapes[i], NULL);
        g_autoptr(GBytes) stream = encode(cpu, usual, options);
        report_stream(shapes[i], stream);
    }
}
