/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A property that changes while playing is put to all who can refuse it. If one does, there is a
 * warning, the property goes back, and the stream goes on as if nothing had been set. */
#include "tests/support/harness.h"

#include <sys/resource.h>

#define FRAMES 12
#define SOURCE "videotestsrc pattern=ball num-buffers=12 ! video/x-raw,format=%s,width=64,height=48"

/* Sets "name=value name=value" so that the values arrive together. */
static void set_together(GstElement *element, const char *settings) {
    g_auto(GStrv) words = g_strsplit_set(settings, " =", 0);
    g_object_freeze_notify(G_OBJECT(element));
    for (char **word = words; *word; word += 2)
        gst_util_set_object_arg(G_OBJECT(element), word[0], word[1]);
    g_object_thaw_notify(G_OBJECT(element));
}

/* Gives the values of the properties that `settings` names. */
static char *values_of(GstElement *element, const char *settings) {
    g_auto(GStrv) words = g_strsplit_set(settings, " =", 0);
    GString *text = g_string_new(NULL);
    for (char **word = words; *word; word += 2) {
        g_auto(GValue) value = G_VALUE_INIT;
        g_object_get_property(G_OBJECT(element), word[0], &value);
        g_autofree char *serialized = gst_value_serialize(&value);
        g_string_append_printf(text, "%s ", serialized);
    }
    return g_string_free(text, FALSE);
}

/* ---- Downstream ---- */

struct course {
    GstElement *encoder;
    const char *change;
    gboolean reconfigure; /* Upstream and the encoder are asked to negotiate again, too. */
    int frames_in, frames_out;
};

static GstPadProbeReturn change_halfway(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct course *course = data;
    if (++course->frames_in == FRAMES / 2) {
        set_together(course->encoder, course->change);
        if (course->reconfigure)
            gst_pad_send_event(GST_VIDEO_ENCODER_SRC_PAD(course->encoder),
                               gst_event_new_reconfigure());
    }
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn count_frame(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    ((struct course *)data)->frames_out++;
    return GST_PAD_PROBE_OK;
}

/* The change is made before upstream makes its next frame. `refusal` is NULL if it must be taken.
 */
static void run_with_change(Harness *harness, const char *change, gboolean reconfigure,
                            const char *refusal) {
    struct course course = {harness->element, change, reconfigure, 0, 0};
    g_autofree char *before = values_of(harness->element, change);
    gst_pad_add_probe(GST_VIDEO_ENCODER_SINK_PAD(harness->element), GST_PAD_PROBE_TYPE_BUFFER,
                      change_halfway, &course, NULL);
    gst_pad_add_probe(GST_VIDEO_ENCODER_SRC_PAD(harness->element), GST_PAD_PROBE_TYPE_BUFFER,
                      count_frame, &course, NULL);
    harness_run(harness);
    g_assert_cmpstr(harness->first_error, ==, NULL);
    g_assert_cmpint(course.frames_out, ==, FRAMES);
    if (refusal)
        harness_expect_warning(harness, refusal);
    harness_expect_no_warning(harness);
    g_autofree char *after = values_of(harness->element, change);
    g_assert_cmpint(g_str_equal(before, after), ==, refusal != NULL);
}

static void test_muxers(void) {
#define BROADCAST "block-coder=classic profile=broadcast bitrate=2000"
#define IN_A_FILE "in the middle of a file"
    static const struct {
        const char *format, *properties, *downstream, *change, *refusal;
    } cases[] = {
        {"UYVY", "", "mj2mux", "bitrate=2000", IN_A_FILE},
        {"UYVY", "bitrate=2000", "queue ! mj2mux", "bitrate=0", IN_A_FILE},
        {"RGBA", "", "tee name=t ! queue ! fakesink t. ! queue ! mj2mux", "alpha=drop", IN_A_FILE},
        {"UYVY", BROADCAST, "identity ! mj2mux", "profile-level=4", IN_A_FILE},
        {"UYVY", "block-coder=classic bitrate=2000", "mxfmux", "profile=broadcast", IN_A_FILE},
        {"UYVY", "", "htj2kparse ! queue ! mxfmux", "quality=50", "last good values"},
        {"UYVY,interlace-mode=interleaved", "", "mxfmux", "field-coding=fields",
         "last good values"},
        {"UYVY", "bitrate=2000", "mj2mux", "bitrate=9000 num-resolutions=3", NULL},
        {"UYVY", "", "rtpj2kpay ! rtpmux", "bitrate=2000", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        for (int reconfigure = 0; reconfigure < 2; reconfigure++) {
            g_autoptr(Harness) harness = harness_new_pipeline(
                SOURCE
                " ! cudahtj2kenc name=tested backend=%s %s ! %s ! filesink location=/dev/null",
                cases[i].format, test_backend(), cases[i].properties, cases[i].downstream);
            run_with_change(harness, cases[i].change, reconfigure, cases[i].refusal);
        }
    }
}

/* A transport stream describes its content again and again, so it can follow. */
static void test_transport_stream(void) {
    if (!have_element("mpegtsmux"))
        return;
    g_autoptr(Harness) harness = harness_new_pipeline(
        SOURCE " ! cudahtj2kenc name=tested backend=%s " BROADCAST " ! mpegtsmux ! fakesink",
        "UYVY", test_backend());
    run_with_change(harness, "profile-level=4", FALSE, NULL);
}

/* The muxer lies behind ghost pads. */
static void test_muxer_in_bin(void) {
    g_autoptr(Harness) harness = harness_new_pipeline(
        SOURCE " ! cudahtj2kenc name=tested backend=%s", "UYVY", test_backend());
    GstElement *bin = gst_parse_bin_from_description(
        "queue ! m.video_0 mj2mux name=m ! filesink location=/dev/null", TRUE, NULL);
    gst_bin_add(GST_BIN(harness->pipeline), bin);
    g_assert_true(gst_element_link(harness->element, bin));
    run_with_change(harness, "bitrate=2000", FALSE, IN_A_FILE);
}

static GstPadEventFunction usual_event_function;

static gboolean refuse_other_caps(GstPad *pad, GstObject *parent, GstEvent *event) {
    g_autoptr(GstCaps) present = gst_pad_get_current_caps(pad);
    GstCaps *caps = NULL;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS)
        gst_event_parse_caps(event, &caps);
    if (!caps || !present || gst_caps_is_equal(caps, present))
        return usual_event_function(pad, parent, event);
    gst_event_unref(event);
    return FALSE;
}

static void keep_to_first_caps(GstPad *sink) {
    usual_event_function = GST_PAD_EVENTFUNC(sink);
    gst_pad_set_event_function(sink, refuse_other_caps);
}

/* The sink is no muxer, and its caps query promises anything. */
static void test_refused_caps_event(void) {
    static const char *const ways[] = {"identity", "queue ! identity ! queue"};
    g_autoptr(GPtrArray) unchanged = run_pipeline(
        SOURCE " ! cudahtj2kenc backend=cpu " BROADCAST " ! fakesink name=out", "UYVY");
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autoptr(Harness) harness = harness_new_pipeline(
            SOURCE " ! cudahtj2kenc name=tested backend=%s " BROADCAST " ! %s ! fakesink name=out",
            "UYVY", test_backend(), ways[i]);
        g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(harness->pipeline), "out");
        keep_to_first_caps(sink->sinkpads->data);
        run_with_change(harness, "profile-level=4", FALSE, "out:sink has refused");
        assert_same_streams(harness->frames, unchanged);
    }
}

/* ---- Whatever else happens before the next frame ---- */

static GstPadProbeReturn change_at_caps_query(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct course *course = data;
    if (GST_QUERY_TYPE(info->data) == GST_QUERY_CAPS && course->change) {
        set_together(course->encoder, g_steal_pointer(&course->change));
    }
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn reconfigure_halfway(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct course *course = data;
    if (++course->frames_in == FRAMES / 2) {
        gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                          change_at_caps_query, course, NULL);
        gst_pad_push_event(pad, gst_event_new_reconfigure());
    }
    return GST_PAD_PROBE_OK;
}

/* Upstream asks for the sink caps while values are pending that would take none of its formats, or
 * a format that the accepted values do not. */
static void test_upstream_negotiates_first(void) {
    static const char *const cases[][5] = {
        {"identity", "", "identity", "profile=imf", "4:2:0"},
        {"identity", "", "image/x-jpc-htj2k", "block-coder=classic", "downstream"},
        {"videoconvert", "profile=imf", "identity", "profile=none block-width=48", "powers of two"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new_pipeline(
            SOURCE " ! %s ! cudahtj2kenc name=tested backend=%s %s ! %s ! fakesink name=out",
            "I420", cases[i][0], test_backend(), cases[i][1], cases[i][2]);
        struct course course = {.encoder = harness->element, .change = cases[i][3]};
        gst_pad_add_probe(GST_VIDEO_ENCODER_SINK_PAD(harness->element), GST_PAD_PROBE_TYPE_BUFFER,
                          reconfigure_halfway, &course, NULL);
        harness_run(harness);
        g_assert_cmpstr(harness->first_error, ==, NULL);
        g_assert_cmpuint(harness->frames->len, ==, FRAMES);
        harness_expect_warning(harness, cases[i][4]);
        harness_expect_no_warning(harness);
    }
}

static void send_new_caps(Harness *harness, const Picture *picture) {
    harness_set_picture_caps(harness, picture, "colorimetry=bt2020");
}

static void send_reconfigure(Harness *harness, const Picture *picture) {
    gst_harness_push_upstream_event(harness->pads, gst_event_new_reconfigure());
}

static void send_flush(Harness *harness, const Picture *picture) {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness->pads, gst_event_new_flush_start());
    gst_harness_push_event(harness->pads, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(harness->pads, gst_event_new_segment(&segment));
}

static void make_second_change(Harness *harness, const Picture *picture) {
    g_object_set(harness->element, "block-height", 24, NULL);
}

static void send_eos(Harness *harness, const Picture *picture) {
    harness_push_eos(harness);
    g_assert_cmpuint(harness->warnings->len, ==, 1);
    send_flush(harness, picture);
}

static void test_events_before_next_frame(void) {
    static void (*const events[])(Harness *, const Picture *) = {
        send_new_caps, send_reconfigure, send_flush, make_second_change, send_eos};
    static const char *const changes[] = {"block-width=48", "bitrate=1", "block-coder=classic"};
    g_autoptr(Picture) picture = small_picture("I420", 0);
    for (gsize e = 0; e < G_N_ELEMENTS(events); e++) {
        for (gsize c = 0; c < G_N_ELEMENTS(changes); c++) {
            g_autoptr(Harness) harness = harness_new_encoder("quality=60", "image/x-jpc-htj2k");
            g_autofree char *before = values_of(harness->element, changes[c]);
            harness_set_picture_caps(harness, picture, "");
            harness_push_picture(harness, picture);
            harness_expect_like_library(harness, picture, "quality=60");
            set_together(harness->element, changes[c]);
            events[e](harness, picture);
            harness_push_picture(harness, picture);
            harness_expect_like_library(harness, picture, "quality=60");
            harness_expect_warning(harness, "the last good values stay");
            harness_expect_no_warning(harness);
            g_autofree char *after = values_of(harness->element, changes[c]);
            g_assert_cmpstr(after, ==, before);
        }
    }
}

static GstPadProbeReturn flush_at_caps(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    Harness *harness = data;
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS)
        return GST_PAD_PROBE_OK;
    gst_harness_push_event(harness->pads, gst_event_new_flush_start());
    return GST_PAD_PROBE_REMOVE;
}

/* A flush hides downstream's answer, so the question is asked again. */
static void test_flush_during_trial(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    for (int refuses = 0; refuses < 2; refuses++) {
        g_autoptr(Harness) harness = harness_new_encoder("", NULL);
        harness_set_picture_caps(harness, picture, "");
        harness_push_picture(harness, picture);
        harness_expect_like_library(harness, picture, "");
        if (refuses)
            keep_to_first_caps(harness->pads->sinkpad);
        gst_pad_add_probe(GST_VIDEO_ENCODER_SRC_PAD(harness->element),
                          GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, flush_at_caps, harness, NULL);
        g_object_set(harness->element, "quality", 60.0, NULL);
        g_assert_cmpint(harness_push_buffer(harness, buffer_of(picture)), ==, GST_FLOW_FLUSHING);
        send_flush(harness, picture);
        harness_push_picture(harness, picture);
        harness_expect_like_library(harness, picture, refuses ? "" : "quality=60");
        g_assert_cmpuint(harness->warnings->len, ==, refuses);
    }
}

/* `threads` is read only at the next start, so no refusal concerns it. */
static void test_device_properties_stay(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_picture_caps(harness, picture, "");
    set_together(harness->element, "threads=3 block-width=48");
    harness_push_picture(harness, picture);
    harness_expect_warning(harness, "powers of two");
    g_autofree char *values = values_of(harness->element, "threads=3 block-width=48");
    g_assert_cmpstr(values, ==, "3 64 ");
}

/* ---- Memory ---- */

static rlim_t data_in_use(void) {
    g_autofree char *status = NULL;
    g_assert_true(g_file_get_contents("/proc/self/status", &status, NULL, NULL));
    return g_ascii_strtoull(strstr(status, "VmData:") + strlen("VmData:"), NULL, 10) << 10;
}

/* Each change fits for a frame or two, but not for all that may be in flight. */
static void test_host_memory(void) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    g_test_skip("a sanitizer does not survive a limit on memory");
    return;
#endif
    static const char *const cases[][2] = {
        {"bitrate=500 rate-control=cbr", "bitrate=3000000"},
        {"bitrate=500", "async-depth=64"},
        {"bitrate=500 async-depth=32", "bitrate=0 async-depth=64"}};
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_autoptr(Picture) picture = picture_new("Y444", 640, 480, CONTENT_SMOOTH, random);
    struct rlimit usual;
    g_assert_cmpint(getrlimit(RLIMIT_DATA, &usual), ==, 0);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *element =
            g_strconcat("cudahtj2kenc backend=cpu threads=1 ", cases[i][0], NULL);
        g_autoptr(Harness) harness = harness_new(element, NULL, NULL);
        harness_set_picture_caps(harness, picture, "");
        harness_push_picture(harness, picture);
        g_autoptr(GBytes) first = harness_pull_bytes(harness);
        const struct rlimit tight = {data_in_use() + (40 << 20), usual.rlim_max};
        g_assert_cmpint(setrlimit(RLIMIT_DATA, &tight), ==, 0);
        set_together(harness->element, cases[i][1]);
        harness_push_picture(harness, picture);
        g_autoptr(GBytes) second = harness_pull_bytes(harness);
        g_assert_cmpint(setrlimit(RLIMIT_DATA, &usual), ==, 0);
        harness_expect_warning(harness, "memory");
        assert_same_bytes(second, first);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/property-trial/host-memory", test_host_memory);
    g_test_add_func("/property-trial/muxers", test_muxers);
    g_test_add_func("/property-trial/transport-stream", test_transport_stream);
    g_test_add_func("/property-trial/muxer-in-bin", test_muxer_in_bin);
    g_test_add_func("/property-trial/refused-caps-event", test_refused_caps_event);
    g_test_add_func("/property-trial/upstream-negotiates-first", test_upstream_negotiates_first);
    g_test_add_func("/property-trial/events-before-next-frame", test_events_before_next_frame);
    g_test_add_func("/property-trial/flush-during-trial", test_flush_during_trial);
    g_test_add_func("/property-trial/device-properties-stay", test_device_properties_stay);
    return g_test_run();
}
