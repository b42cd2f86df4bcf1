/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stopping, flushing and ending the stream with frames in flight, also from inside a pad probe,
 * which runs on the element's own thread. */
#include "tests/support/harness.h"

#define DEPTH 3

/* The element's thread is held up in a push until the test opens the gate. */
struct scene {
    Harness *harness;
    const Picture *picture;
    GstEventType held_event; /* It is GST_EVENT_UNKNOWN if a buffer is held. */
    GAsyncQueue *reached, *opened, *done;
    void (*action)(struct scene *scene);
};

static gpointer pop_in_time(GAsyncQueue *queue) {
    gpointer item = g_async_queue_timeout_pop(queue, PATIENCE * G_USEC_PER_SEC);
    g_assert_nonnull(item);
    return item;
}

static GstPadProbeReturn hold(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct scene *scene = data;
    const GstEventType type =
        GST_IS_EVENT(info->data) ? GST_EVENT_TYPE(info->data) : GST_EVENT_UNKNOWN;
    if (type != scene->held_event)
        return GST_PAD_PROBE_OK;
    g_async_queue_push(scene->reached, scene);
    pop_in_time(scene->opened);
    return GST_PAD_PROBE_REMOVE;
}

static GstPadProbeReturn act_when_idle(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct scene *scene = data;
    gst_pad_remove_probe(pad, GST_PAD_PROBE_INFO_ID(info));
    scene->action(scene);
    return GST_PAD_PROBE_OK;
}

static void note_done(gpointer data) {
    struct scene *scene = data;
    g_async_queue_push(scene->done, scene);
}

/* GStreamer never wakes a thread that pushes while an idle probe is still returning. So the action
 * counts as done only once the pad has let go of the probe. */
static void add_idle_probe(struct scene *scene) {
    gst_pad_add_probe(GST_VIDEO_ENCODER_SRC_PAD(scene->harness->element), GST_PAD_PROBE_TYPE_IDLE,
                      act_when_idle, scene, note_done);
}

static void scene_begin(struct scene *scene, const char *properties) {
    g_autofree char *all = g_strdup_printf("async-depth=%d %s", DEPTH, properties);
    scene->harness = harness_new_encoder(all, NULL);
    scene->reached = g_async_queue_new();
    scene->opened = g_async_queue_new();
    scene->done = g_async_queue_new();
    harness_set_picture_caps(scene->harness, scene->picture, "interlace-mode=interleaved");
    gst_pad_add_probe(scene->harness->pads->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, hold,
                      scene, NULL);
    harness_push_picture(scene->harness, scene->picture);
    pop_in_time(scene->reached);
}

static void scene_fill(struct scene *scene) {
    for (int i = 0; i < DEPTH; i++)
        harness_push_picture(scene->harness, scene->picture);
}

static void scene_act(struct scene *scene) {
    add_idle_probe(scene);
    g_async_queue_push(scene->opened, scene);
    pop_in_time(scene->done);
}

static void note_finalized(gpointer queue, GObject *element) {
    g_async_queue_push(queue, queue);
}

/* The element's thread may outlive the stop, but must end and let go of the element. */
static void scene_end(struct scene *scene) {
    g_object_weak_ref(G_OBJECT(scene->harness->element), note_finalized, scene->reached);
    g_assert_cmpstr(scene->harness->first_error, ==, NULL);
    harness_free(scene->harness);
    pop_in_time(scene->reached);
    g_async_queue_unref(scene->reached);
    g_async_queue_unref(scene->opened);
    g_async_queue_unref(scene->done);
}

static void stop(struct scene *scene) {
    g_assert_cmpint(gst_element_set_state(scene->harness->element, GST_STATE_NULL), ==,
                    GST_STATE_CHANGE_SUCCESS);
}

static void restart(struct scene *scene) {
    stop(scene);
    gst_element_set_state(scene->harness->element, GST_STATE_PLAYING);
}

static void flush(struct scene *scene) {
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(scene->harness->pads, gst_event_new_flush_start());
    gst_harness_push_event(scene->harness->pads, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(scene->harness->pads, gst_event_new_segment(&segment));
}

static void end_stream(struct scene *scene) {
    harness_push_eos(scene->harness);
}

/* Only the frame that was being pushed has come out, and a new one follows it. */
static void expect_fresh_start(struct scene *scene) {
    g_autoptr(Picture) other = small_picture("GRAY8", 1);
    harness_expect_like_library(scene->harness, scene->picture, "");
    harness_push_picture(scene->harness, other);
    harness_expect_like_library(scene->harness, other, "");
}

static gpointer feed_until_refused(gpointer data) {
    const struct scene *scene = data;
    GstFlowReturn flow;
    do
        flow = harness_push_buffer(scene->harness, buffer_of(scene->picture));
    while (flow == GST_FLOW_OK);
    return GINT_TO_POINTER(flow);
}

static GstPadProbeReturn note_arrival(GstPad *pad, GstPadProbeInfo *info, gpointer queue) {
    g_async_queue_push(queue, queue);
    return GST_PAD_PROBE_REMOVE;
}

/* Upstream is inside the element meanwhile, and waits for room or for the stream lock. */
static void test_stop_from_idle_probe(void) {
    static const struct {
        const char *properties;
        GstEventType held_event;
    } cases[] = {{"", GST_EVENT_UNKNOWN},
                 {"field-coding=fields", GST_EVENT_UNKNOWN},
                 {"", GST_EVENT_SEGMENT},
                 {"field-coding=fields", GST_EVENT_TAG}};
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
#ifdef __SANITIZE_THREAD__
        /* The base class sends events under its lock, and TSan objects to a state change there. */
        if (cases[i].held_event)
            continue;
#endif
        struct scene scene = {
            .picture = picture, .held_event = cases[i].held_event, .action = stop};
        scene_begin(&scene, cases[i].properties);
        if (!scene.held_event)
            scene_fill(&scene);
        gst_pad_add_probe(GST_VIDEO_ENCODER_SINK_PAD(scene.harness->element),
                          GST_PAD_PROBE_TYPE_BUFFER, note_arrival, scene.reached, NULL);
        GThread *upstream = g_thread_new("upstream", feed_until_refused, &scene);
        pop_in_time(scene.reached);
        scene_act(&scene);
        g_assert_cmpint(GPOINTER_TO_INT(g_thread_join(upstream)), ==, GST_FLOW_FLUSHING);
        g_assert_cmpuint(gst_harness_buffers_received(scene.harness->pads), ==,
                         scene.held_event ? 0 : 1);
        scene_end(&scene);
    }
}

static GstPadProbeReturn act_after_caps(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct scene *scene = data;
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS)
        return GST_PAD_PROBE_OK;
    add_idle_probe(scene);
    return GST_PAD_PROBE_REMOVE;
}

/* Here the probe runs on the streaming thread, in the middle of a property's trial. */
static void test_stop_while_caps_are_sent(void) {
#ifdef __SANITIZE_THREAD__
    g_test_skip(
        "the base class sends caps under its lock, and TSan objects to a state change there");
    return;
#endif
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    struct scene scene = {.picture = picture, .action = stop};
    scene_begin(&scene, "");
    g_async_queue_push(scene.opened, &scene);
    gst_pad_add_probe(scene.harness->pads->sinkpad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                      act_after_caps, &scene, NULL);
    g_object_set(scene.harness->element, "quality", 50.0, NULL);
    g_assert_cmpint(harness_push_buffer(scene.harness, buffer_of(picture)), ==, GST_FLOW_FLUSHING);
    pop_in_time(scene.done);
    g_assert_cmpuint(gst_harness_buffers_received(scene.harness->pads), ==, 1);
    scene_end(&scene);
}

static void test_restart_from_idle_probe(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    struct scene scene = {.picture = picture, .action = restart};
    scene_begin(&scene, "");
    scene_fill(&scene);
    scene_act(&scene);
    expect_fresh_start(&scene);
    scene_end(&scene);
}

static void test_eos_from_idle_probe(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    struct scene scene = {.picture = picture, .action = end_stream};
    scene_begin(&scene, "");
    scene_fill(&scene);
    scene_act(&scene);
    g_assert_cmpuint(gst_harness_buffers_received(scene.harness->pads), ==, 1 + DEPTH);
    g_assert_true(GST_PAD_IS_EOS(scene.harness->pads->sinkpad));
    scene_end(&scene);
}

/* The library counts every frame that is not cancelled, whether it is collected or not. */
static void test_frames_in_flight_are_cancelled(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    for (int stops = 0; stops < 2; stops++) {
        struct scene scene = {.picture = picture, .action = stops ? stop : flush};
        scene_begin(&scene, "");
        scene_fill(&scene);
        scene_act(&scene);
        g_assert_cmpuint(harness_statistic(scene.harness, "frames"), ==, 1);
        if (!stops)
            expect_fresh_start(&scene);
        scene_end(&scene);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/stopping/stop-from-idle-probe", test_stop_from_idle_probe);
    g_test_add_func("/stopping/stop-while-caps-are-sent", test_stop_while_caps_are_sent);
    g_test_add_func("/stopping/restart-from-idle-probe", test_restart_from_idle_probe);
    g_test_add_func("/stopping/eos-from-idle-probe", test_eos_from_idle_probe);
    g_test_add_func("/stopping/frames-in-flight-are-cancelled",
                    test_frames_in_flight_are_cancelled);
    return g_test_run();
}
