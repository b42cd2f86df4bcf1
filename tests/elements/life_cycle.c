/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What GStreamer and applications may do to the element at any moment. Its leaks tracer checks that
 * each test leaves no object behind. */
#include "tests/support/harness.h"

#define CAPS "video/x-raw, format=GRAY8, width=24, height=16, framerate=25/1"
#define SOURCE "videotestsrc pattern=ball"
#define ENCODER "cudahtj2kenc name=tested num-resolutions=2 threads=2"

/* The source's first frames, as the CPU codes them. */
static GPtrArray *expected_frames(int count) {
    return run_pipeline(
        SOURCE " num-buffers=%d ! " CAPS " ! " ENCODER " backend=cpu ! fakesink name=out", count);
}

/* Those that have come so far follow on from the source's frame `first`. */
static void assert_frames_from(Harness *harness, const GPtrArray *expected, guint first) {
    LOCK_RECORD(harness);
    g_assert_cmpuint(harness->errors->len + harness->warnings->len, ==, 0);
    for (guint i = 0; i < harness->frames->len && first + i < expected->len; i++)
        assert_same_bytes(harness->frames->pdata[i], expected->pdata[first + i]);
}

static GstPadProbeReturn clear_on_flush(GstPad *pad, GstPadProbeInfo *info, gpointer harness) {
    if (GST_EVENT_TYPE(info->data) == GST_EVENT_FLUSH_STOP)
        harness_clear(harness);
    return GST_PAD_PROBE_OK;
}

static void test_seeks(void) {
    g_autoptr(GPtrArray) expected = expected_frames(40);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Harness) harness = harness_new_pipeline(
        SOURCE " ! " CAPS " ! " ENCODER " backend=%s ! fakesink name=out", test_backend());
    gst_pad_add_probe(GST_VIDEO_ENCODER_SRC_PAD(harness->element), GST_PAD_PROBE_TYPE_EVENT_FLUSH,
                      clear_on_flush, harness, NULL);
    harness_play(harness);
    harness_wait(harness, 1);
    for (int i = 0; i < 200; i++) {
        const guint target = g_rand_int_range(random, 0, 30);
        g_assert_true(gst_element_seek_simple(harness->pipeline, GST_FORMAT_TIME,
                                              GST_SEEK_FLAG_FLUSH, target * FRAME_TIME));
        harness_wait(harness, g_rand_int_range(random, 0, 3));
        assert_frames_from(harness, expected, target);
    }
}

static guint thread_count(void) {
    g_autoptr(GDir) tasks = g_dir_open("/proc/self/task", 0, NULL);
    guint count = 0;
    while (g_dir_read_name(tasks))
        count++;
    return count;
}

/* Stopped before the first frame, among the frames, or from PAUSED. */
static void test_starts_and_stops(void) {
    g_autoptr(GPtrArray) expected = expected_frames(10);
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Harness) harness = harness_new_pipeline(
        SOURCE " ! " CAPS " ! " ENCODER " backend=%s ! queue ! fakesink name=out", test_backend());
    int objects = 0;
    guint threads = 0;
    const int starts = on_real_gpu() ? 25 : 200; /* Each makes a context, which is slow there. */
    for (int i = 0; i < starts; i++) {
        harness_clear(harness);
        harness_play(harness);
        harness_wait(harness, i ? g_rand_int_range(random, 0, 4) : 1);
        for (int pauses = g_rand_int_range(random, 0, 3); pauses--;)
            gst_element_set_state(harness->pipeline,
                                  pauses % 2 ? GST_STATE_PAUSED : GST_STATE_PLAYING);
        gst_element_set_state(harness->pipeline, i % 2 ? GST_STATE_READY : GST_STATE_NULL);
        assert_frames_from(harness, expected, 0);
        /* The message that announces a CUDA context holds it, and only NULL empties the bus. */
        for (GstMessage *message; (message = gst_bus_pop(harness->bus));)
            gst_message_unref(message);
        objects = i ? objects : emulator_live_objects();
        threads = i ? threads : thread_count();
        g_assert_cmpint(emulator_live_objects(), <=, objects);
    }
    g_assert_cmpuint(thread_count(), <, threads + 20); /* GLib keeps some idle */
}

struct meddler {
    GstElement *element;
    gint stop;
};

static gpointer meddle(gpointer data) {
    struct meddler *meddler = data;
    for (int i = 0; !g_atomic_int_get(&meddler->stop); i++) {
        g_autoptr(GstStructure) stats = NULL;
        g_object_set(meddler->element, "quality", i % 2 ? 90.0 : 0.0, "num-resolutions",
                     i % 2 ? 3 : 2, "async-depth", i % 5 + 1, NULL);
        g_object_get(meddler->element, "stats", &stats, NULL);
        g_signal_emit_by_name(meddler->element, "reset-timings");
        gst_pad_send_event(GST_VIDEO_ENCODER_SRC_PAD(meddler->element),
                           gst_event_new_reconfigure());
        g_usleep(300);
    }
    return NULL;
}

/* The first of two values is set, and a frame is coded, before the second. */
static void test_properties_arrive_together(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_picture_caps(harness, picture, "");
    g_object_set(harness->element, "num-resolutions", 2, NULL);
    g_object_freeze_notify(G_OBJECT(harness->element));
    g_object_set(harness->element, "quality", 90.0, NULL);
    harness_push_picture(harness, picture);
    g_object_set(harness->element, "num-resolutions", 3, NULL);
    g_object_thaw_notify(G_OBJECT(harness->element));
    harness_push_picture(harness, picture);
    harness_expect_like_library(harness, picture, "num-resolutions=2");
    harness_expect_like_library(harness, picture, "num-resolutions=3 quality=90");
}

/* So each frame is one of two. */
static void test_properties_from_another_thread(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(GBytes) exact = encode(cpu, picture, "num-resolutions=2");
    g_autoptr(GBytes) lossy = encode(cpu, picture, "num-resolutions=3 quality=90");
    g_autoptr(Harness) harness = harness_new_encoder("num-resolutions=2", NULL);
    harness_set_picture_caps(harness, picture, "");
    struct meddler meddler = {harness->element, FALSE};
    GThread *thread = g_thread_new("meddler", meddle, &meddler);
    for (int changes = 0, was_exact = TRUE; changes < 40;) {
        for (int i = 0; i < 3; i++)
            harness_push_picture(harness, picture);
        for (int i = 0; i < 3; i++) {
            g_autoptr(GBytes) stream = harness_pull_bytes(harness);
            const gboolean is_exact = g_bytes_equal(stream, exact);
            g_assert_true(is_exact || g_bytes_equal(stream, lossy));
            changes += is_exact != was_exact;
            was_exact = is_exact;
        }
    }
    g_atomic_int_set(&meddler.stop, TRUE);
    g_thread_join(thread);
}

static void test_caps_change_in_flight(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    const gboolean large = !on_emulator();
    const int sizes[][2] = {{320, 240}, {large ? 3840 : 384, large ? 2160 : 216}, {64, 64}};
    g_autoptr(Harness) harness = harness_new_encoder("num-resolutions=2", NULL);
    Picture *pictures[3];
    for (int i = 0; i < 3; i++) {
        pictures[i] = picture_new("GRAY8", sizes[i][0], sizes[i][1], CONTENT_NOISE, random);
        harness_set_picture_caps(harness, pictures[i], "");
        harness_push_picture(harness, pictures[i]);
    }
    for (int i = 0; i < 3; i++) {
        harness_expect_like_library(harness, pictures[i], "num-resolutions=2");
        picture_free(pictures[i]);
    }

    g_autoptr(Picture) picture = small_picture("I420", 0);
    for (int i = 0; i < 4; i++) {
        const char *colour = i % 2 ? "colorimetry=bt2020" : "colorimetry=bt709";
        g_autofree char *caps = g_strconcat("image/x-jpc-htj2k, ", colour, NULL);
        harness_set_picture_caps(harness, picture, colour);
        harness_push_picture(harness, picture);
        harness_expect_like_library(harness, picture, "num-resolutions=2");
        harness_expect_caps(harness, caps);
    }
}

/* Upstream has only two buffers, and downstream gives none back until the end. */
static void test_scarce_buffers(void) {
    Picture *pictures[] = {small_picture("GRAY8", 0), small_picture("GRAY8", 1),
                           small_picture("GRAY8", 2)};
    g_autoptr(Harness) harness = harness_new_encoder("num-resolutions=1 async-depth=8", NULL);
    harness_set_picture_caps(harness, pictures[0], "");
    g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, NULL, pictures[0]->info.size, 2, 2);
    g_assert_true(gst_buffer_pool_set_config(pool, config) &&
                  gst_buffer_pool_set_active(pool, TRUE));
    for (int i = 0; i < 200; i++) {
        GstBuffer *buffer;
        g_assert_cmpint(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), ==, GST_FLOW_OK);
        gst_buffer_fill(buffer, 0, pictures[i % 3]->data[0], pictures[0]->info.size);
        g_assert_cmpint(harness_push_buffer(harness, buffer), ==, GST_FLOW_OK);
    }
    harness_push_eos(harness);
    g_assert_cmpuint(gst_harness_buffers_in_queue(harness->pads), ==, 200);
    for (int i = 0; i < 200; i++)
        harness_expect_like_library(harness, pictures[i % 3], "num-resolutions=1");
    gst_buffer_pool_set_active(pool, FALSE);
    for (int i = 0; i < 3; i++)
        picture_free(pictures[i]);
}

static gpointer refuse_map(GstMemory *memory, gsize size, GstMapFlags flags) {
    return NULL;
}

static void free_memory(GstAllocator *allocator, GstMemory *memory) {
    g_free(memory);
}

static void sealed_class_init(gpointer klass, gpointer unused) {
    GST_ALLOCATOR_CLASS(klass)->free = free_memory;
}

static void test_unmappable_buffer(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(GstAllocator) sealed = gst_object_ref_sink(g_object_new(
        g_type_register_static_simple(GST_TYPE_ALLOCATOR, "Sealed", sizeof(GstAllocatorClass),
                                      sealed_class_init, sizeof(GstAllocator), NULL, 0),
        NULL));
    sealed->mem_type = "SealedMemory";
    sealed->mem_map = refuse_map;
    GstMemory *memory = g_new0(GstMemory, 1);
    gst_memory_init(memory, 0, sealed, NULL, picture->info.size, 0, 0, picture->info.size);
    GstBuffer *buffer = gst_buffer_new();
    gst_buffer_append_memory(buffer, memory);

    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    g_assert_cmpint(harness_push_buffer(harness, buffer), ==, GST_FLOW_ERROR);
    harness_expect_error(harness, "cannot be mapped", "SealedMemory");
    g_assert_cmpuint(gst_harness_buffers_received(harness->pads), ==, 1);
}

static void test_missing_timestamps(void) {
    g_autoptr(Picture) picture = small_picture("UYVY", 0);
    g_autoptr(Image) frame = image_of(picture);
    for (int fields = 0; fields < 2; fields++) {
        g_autoptr(Harness) harness = harness_new_encoder(fields ? "field-coding=fields" : "", NULL);
        harness_set_picture_caps(harness, picture, "framerate=0/1, interlace-mode=mixed");
        for (int i = 0; i < 3; i++)
            g_assert_cmpint(gst_harness_push(harness->pads, buffer_of(picture)), ==, GST_FLOW_OK);
        for (int i = 0; i < 3 << fields; i++) {
            g_autoptr(GstBuffer) buffer = harness_pull(harness);
            g_autoptr(GBytes) stream = bytes_of(buffer);
            g_autoptr(Image) field = image_field(frame, i % 2);
            assert_exact(stream, fields ? field : frame);
            g_assert_false(GST_BUFFER_PTS_IS_VALID(buffer) || GST_BUFFER_DURATION_IS_VALID(buffer));
        }
    }
}

static GstPadProbeReturn note_item(GstPad *pad, GstPadProbeInfo *info, gpointer log) {
    g_autoptr(GstEvent) segment = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    if (info->type & GST_PAD_PROBE_TYPE_BUFFER)
        g_string_append(log, " frame");
    else if (GST_EVENT_TYPE(info->data) == GST_EVENT_GAP)
        g_string_append(log, segment ? " gap" : " early");
    return GST_PAD_PROBE_OK;
}

/* A gap goes out at once: after the frames before it, and after a segment. */
static void test_gaps(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    gst_pad_add_probe(harness->pads->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note_item, log,
                      NULL);
    harness_set_picture_caps(harness, picture, "");
    for (int frames = 0; frames < 3; frames++) {
        for (int i = 0; i < frames; i++)
            harness_push_picture(harness, picture);
        gst_harness_push_event(harness->pads, gst_event_new_gap(harness->next_time, FRAME_TIME));
        harness->next_time += FRAME_TIME;
    }
    g_assert_cmpstr(log->str, ==, " gap frame gap frame frame gap");
}

/* Downstream says that it is 50 ms behind at frame 0, so frames 1 to 3 would be late. */
static void test_qos(void) {
    g_autoptr(Picture) picture = small_picture("GRAY8", 0);
    for (int qos = 0; qos < 2; qos++) {
        g_autoptr(Harness) harness = harness_new_encoder(qos ? "qos=true" : "", NULL);
        harness_set_picture_caps(harness, picture, "");
        for (int i = 0; i < 6; i++) {
            harness_push_picture(harness, picture);
            if (i == 0)
                gst_harness_push_upstream_event(
                    harness->pads,
                    gst_event_new_qos(GST_QOS_TYPE_UNDERFLOW, 1, 50 * GST_MSECOND, 0));
        }
        for (int i = 0; i < 6; i += qos && i == 0 ? 4 : 1) {
            g_autoptr(GstBuffer) buffer = harness_pull(harness);
            g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, i * FRAME_TIME);
            g_assert_cmpint(GST_BUFFER_IS_DISCONT(buffer), ==, i == 0 || (qos && i == 4));
        }
        int told = 0;
        for (GstMessage *message; (message = gst_bus_pop_filtered(harness->bus, GST_MESSAGE_QOS));
             told++)
            gst_message_unref(message);
        g_assert_cmpint(told, ==, 3 * qos);
        g_assert_cmpuint(harness_statistic(harness, "frames"), ==, 6 - 3 * qos);
    }
}

static void test_downstream_error(void) {
    g_autoptr(GPtrArray) expected = expected_frames(2);
    g_autoptr(Harness) harness = harness_new_pipeline(
        SOURCE " ! " CAPS " ! " ENCODER " backend=%s ! identity error-after=3 ! fakesink name=out",
        test_backend());
    for (int run = 0; run < 3; run++) {
        harness_run(harness);
        g_assert_cmpuint(harness->frames->len, ==, 2);
        assert_frames_from(harness, expected, 0);
    }
}

/* The registry keeps these from the plugin's loading on. */
static void excuse_type_finders(void) {
    GList *finders = gst_type_find_factory_get_list();
    for (const GList *finder = finders; finder; finder = finder->next) {
        GstCaps *caps = gst_type_find_factory_get_caps(finder->data);
        GST_OBJECT_FLAG_SET(finder->data, GST_OBJECT_FLAG_MAY_BE_LEAKED);
        if (caps)
            GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    }
    gst_plugin_feature_list_free(finders);
}

static void with_no_leaks(gconstpointer test) {
    ((GTestFunc)test)();
    excuse_type_finders();
    gst_task_cleanup_all(); /* a task's thread holds it a little longer */
    GList *tracers = gst_tracing_get_active_tracers();
    g_assert_nonnull(tracers);
    g_autoptr(GstStructure) leaks = NULL;
    g_signal_emit_by_name(tracers->data, "get-live-objects", &leaks);
    g_list_free_full(tracers, gst_object_unref);
    if (gst_value_list_get_size(gst_structure_get_value(leaks, "live-objects-list")))
        g_error("%s", gst_structure_to_string(leaks));
}

int main(int argc, char **argv) {
    g_setenv("GST_TRACERS", "leaks", TRUE);
    test_init(&argc, &argv);
    g_test_add_data_func("/life-cycle/seeks", test_seeks, with_no_leaks);
    g_test_add_data_func("/life-cycle/starts-and-stops", test_starts_and_stops, with_no_leaks);
    g_test_add_data_func("/life-cycle/properties-arrive-together", test_properties_arrive_together,
                         with_no_leaks);
    g_test_add_data_func("/life-cycle/properties-from-another-thread",
                         test_properties_from_another_thread, with_no_leaks);
    g_test_add_data_func("/life-cycle/caps-change-in-flight", test_caps_change_in_flight,
                         with_no_leaks);
    g_test_add_data_func("/life-cycle/scarce-buffers", test_scarce_buffers, with_no_leaks);
    g_test_add_data_func("/life-cycle/unmappable-buffer", test_unmappable_buffer, with_no_leaks);
    g_test_add_data_func("/life-cycle/missing-timestamps", test_missing_timestamps, with_no_leaks);
    g_test_add_data_func("/life-cycle/gaps", test_gaps, with_no_leaks);
    g_test_add_data_func("/life-cycle/qos", test_qos, with_no_leaks);
    g_test_add_data_func("/life-cycle/downstream-error", test_downstream_error, with_no_leaks);
    return g_test_run();
}
