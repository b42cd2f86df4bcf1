/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* W1 through GStreamer pipelines: from each kind of memory, at start-up, and many live at once. */
#include "tests/bench/bench.h"

#include <gst/app/app.h>
#include <sys/resource.h>
#include <time.h>

#define LIVE_ENCODERS 32
#define LIVE_RATE 60
#define LIVE_WARM_UP_SECONDS 3
#define PULL_TIMEOUT (60 * G_TIME_SPAN_SECOND)

/* A chain is appsrc ! cudahtj2kenc ! fakesink. */
struct chain {
    GstElement *pipeline, *source;
    GMutex lock;
    GCond arrived;
    GArray *arrivals; /* These are gint64 times from g_get_monotonic_time(). */
    guint awaited;
};

struct inputs {
    GstCaps *caps;
    GstContext *context;
    GstBuffer *buffers[INPUT_COPIES];
};

static GstPadProbeReturn note_arrival(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct chain *chain = data;
    const gint64 now = g_get_monotonic_time();
    g_mutex_lock(&chain->lock);
    g_array_append_val(chain->arrivals, now);
    if (chain->arrivals->len == chain->awaited)
        g_cond_signal(&chain->arrived);
    g_mutex_unlock(&chain->lock);
    return GST_PAD_PROBE_OK;
}

static void chain_open(struct chain *chain, const struct inputs *inputs, const char *properties) {
    g_autofree char *description =
        g_strdup_printf("appsrc name=source format=time max-bytes=0 ! cudahtj2kenc backend=cuda %s "
                        "! fakesink name=sink sync=false async=false",
                        properties);
    *chain = (struct chain){.pipeline = gst_parse_launch(description, NULL),
                            .arrivals = g_array_new(FALSE, FALSE, sizeof(gint64))};
    chain->source = gst_bin_get_by_name(GST_BIN(chain->pipeline), "source");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(chain->pipeline), "sink");
    gst_pad_add_probe(sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, note_arrival, chain, NULL);
    gst_app_src_set_caps(GST_APP_SRC(chain->source), inputs->caps);
    if (inputs->context)
        gst_element_set_context(chain->pipeline, inputs->context);
    g_assert_cmpint(gst_element_set_state(chain->pipeline, GST_STATE_PLAYING), !=,
                    GST_STATE_CHANGE_FAILURE);
}

static void chain_push(struct chain *chain, const struct inputs *inputs, guint number) {
    gst_app_src_push_buffer(GST_APP_SRC(chain->source),
                            gst_buffer_ref(inputs->buffers[number % INPUT_COPIES]));
}

/* Gives the time at which frame number `count` came out. */
static gint64 chain_await(struct chain *chain, guint count) {
    const gint64 deadline = g_get_monotonic_time() + PULL_TIMEOUT;
    g_mutex_lock(&chain->lock);
    chain->awaited = count;
    while (chain->arrivals->len < count)
        g_assert_true(g_cond_wait_until(&chain->arrived, &chain->lock, deadline));
    const gint64 time = g_array_index(chain->arrivals, gint64, count - 1);
    g_mutex_unlock(&chain->lock);
    return time;
}

static void chain_close(struct chain *chain) {
    gst_element_set_state(chain->pipeline, GST_STATE_NULL);
    gst_object_unref(chain->source);
    gst_object_unref(chain->pipeline);
    g_array_unref(chain->arrivals);
}

static void inputs_in_pageable_memory(struct inputs *inputs, const Picture *picture) {
    GstVideoInfo info = picture->info;
    info.fps_n = LIVE_RATE;
    *inputs = (struct inputs){.caps = gst_video_info_to_caps(&info)};
    for (int i = 0; i < INPUT_COPIES; i++)
        inputs->buffers[i] = gst_buffer_new_memdup(picture->map[0].data, info.size);
}

static void inputs_to_cuda_memory(struct inputs *inputs) {
    g_autoptr(GstElement) pipeline =
        gst_parse_launch("appsrc name=source ! cudaupload ! video/x-raw(memory:CUDAMemory) ! "
                         "appsink name=sink sync=false",
                         NULL);
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    gst_app_src_set_caps(GST_APP_SRC(source), inputs->caps);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (int i = 0; i < INPUT_COPIES; i++) {
        gst_app_src_push_buffer(GST_APP_SRC(source), inputs->buffers[i]);
        g_autoptr(GstSample) sample =
            gst_app_sink_try_pull_sample(GST_APP_SINK(sink), PULL_TIMEOUT * GST_USECOND);
        g_assert_nonnull(sample);
        inputs->buffers[i] = gst_buffer_ref(gst_sample_get_buffer(sample));
        gst_caps_replace(&inputs->caps, gst_sample_get_caps(sample));
    }
    inputs->context = gst_element_get_context(pipeline, "gst.cuda.context");
    g_assert_nonnull(inputs->context);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

/* Asks the encoder for a pool and fills its buffers, as a source would. */
static void inputs_to_pool(struct inputs *inputs, const struct chain *chain) {
    g_autoptr(GstQuery) query = gst_query_new_allocation(inputs->caps, TRUE);
    g_autoptr(GstBufferPool) pool = NULL;
    g_assert_true(gst_pad_peer_query(chain->source->srcpads->data, query));
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
    g_assert_true(gst_buffer_pool_set_active(pool, TRUE));
    for (int i = 0; i < INPUT_COPIES; i++) {
        g_autoptr(GstBuffer) old = inputs->buffers[i];
        GstMapInfo map;
        g_assert_cmpint(gst_buffer_pool_acquire_buffer(pool, &inputs->buffers[i], NULL), ==,
                        GST_FLOW_OK);
        g_assert_true(gst_buffer_map(old, &map, GST_MAP_READ));
        gst_buffer_fill(inputs->buffers[i], 0, map.data, map.size);
        gst_buffer_unmap(old, &map);
    }
    gst_buffer_pool_set_active(pool, FALSE);
}

static void inputs_clear(struct inputs *inputs) {
    for (int i = 0; i < INPUT_COPIES; i++)
        gst_buffer_unref(inputs->buffers[i]);
    gst_caps_unref(inputs->caps);
    g_clear_pointer(&inputs->context, gst_context_unref);
}

static double pipeline_rate(struct inputs *inputs, gboolean pooled, double quality, int depth,
                            guint frames) {
    const guint warm_up = 2 * depth + 16;
    g_autofree char *properties = g_strdup_printf("quality=%f async-depth=%d", quality, depth);
    struct chain chain;
    chain_open(&chain, inputs, properties);
    chain_push(&chain, inputs, 0);
    chain_await(&chain, 1);
    if (pooled)
        inputs_to_pool(inputs, &chain);
    for (guint i = 1; i < warm_up + frames; i++)
        chain_push(&chain, inputs, i);
    const gint64 end = chain_await(&chain, warm_up + frames), start = chain_await(&chain, warm_up);
    chain_close(&chain);
    return 1e6 * frames / (double)(end - start);
}

static void report_from_host(const Picture *picture, gboolean pooled, double quality) {
    struct inputs inputs;
    inputs_in_pageable_memory(&inputs, picture);
    const double rate = pipeline_rate(&inputs, pooled, quality, 4, 500),
                 bytes = rate * (double)picture->info.size;
    const double plain = upload_bytes_per_second(pooled);
    g_print("%-10s from %-9s %7.0f frames/s, %.1f GB/s: %.2f times a plain copy's %.1f GB/s\n",
            picture->info.finfo->name, pooled ? "our pool" : "pageable", rate, bytes / 1e9,
            bytes / plain, plain / 1e9);
    inputs_clear(&inputs);
}

void report_pipelines(const Picture *planar, const Picture *v210, double quality) {
    struct inputs inputs;
    inputs_in_pageable_memory(&inputs, planar);
    inputs_to_cuda_memory(&inputs);
    g_print("\nW1 through appsrc ! cudahtj2kenc ! fakesink\n");

    struct chain chain;
    const gint64 start = g_get_monotonic_time();
    chain_open(&chain, &inputs, "quality=90");
    chain_push(&chain, &inputs, 0);
    g_print("start-up to the first frame: %.0f ms\n",
            (double)(chain_await(&chain, 1) - start) / 1e3);
    chain_close(&chain);

    for (int depth = 4; depth <= 16; depth *= 2)
        g_print("from CUDAMemory, async-depth=%d: %.0f frames/s\n", depth,
                pipeline_rate(&inputs, FALSE, quality, depth, 5000));
    inputs_clear(&inputs);
    report_from_host(planar, TRUE, quality);
    report_from_host(v210, TRUE, quality);
    report_from_host(planar, FALSE, quality);
}

static double cpu_seconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* Slots go round the encoders, and a round is one frame period. */
static gint64 slot_time(gint64 start, gint64 slot) {
    return start + slot * G_TIME_SPAN_SECOND / ((gint64)LIVE_RATE * LIVE_ENCODERS);
}

static int compare_times(gconstpointer a, gconstpointer b) {
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

/* A frame's latency runs from when it was due to be pushed. It is late if that passes a frame
 * period. */
void report_live(const Picture *picture, int seconds) {
    struct inputs inputs;
    struct chain chains[LIVE_ENCODERS];
    inputs_in_pageable_memory(&inputs, picture);
    inputs_to_cuda_memory(&inputs);
    for (int i = 0; i < LIVE_ENCODERS; i++)
        chain_open(&chains[i], &inputs, "bits-per-pixel=2");

    const int skipped = LIVE_WARM_UP_SECONDS * LIVE_RATE * LIVE_ENCODERS,
              slots = skipped + seconds * LIVE_RATE * LIVE_ENCODERS;
    const gint64 start = g_get_monotonic_time();
    double cpu = 0;
    for (int slot = 0; slot < slots; slot++) {
        g_usleep(MAX(slot_time(start, slot) - g_get_monotonic_time(), 0));
        if (slot == skipped)
            cpu = cpu_seconds();
        chain_push(&chains[slot % LIVE_ENCODERS], &inputs, slot);
    }
    cpu = cpu_seconds() - cpu;

    g_autoptr(GArray) latencies = g_array_new(FALSE, FALSE, sizeof(gint64));
    int late = 0;
    for (int slot = skipped; slot < slots; slot++) {
        const gint64 latency =
            chain_await(&chains[slot % LIVE_ENCODERS], slot / LIVE_ENCODERS + 1) -
            slot_time(start, slot);
        late += latency > G_TIME_SPAN_SECOND / LIVE_RATE;
        g_array_append_val(latencies, latency);
    }
    g_array_sort(latencies, compare_times);
    const gint64 *sorted = (const gint64 *)(void *)latencies->data;
    const gsize count = latencies->len, median = count / 2, high = count * 999 / 1000;
    g_print("\n%d live encoders of capped W1 at %d frames/s for %d s: %d of %zu frames late; "
            "latency %.2f ms median, %.2f at 99.9 %%, %.2f at most; %.2f cores\n",
            LIVE_ENCODERS, LIVE_RATE, seconds, late, count, (double)sorted[median] / 1e3,
            (double)sorted[high] / 1e3, (double)sorted[count - 1] / 1e3, cpu / seconds);
    for (int i = 0; i < LIVE_ENCODERS; i++)
        chain_close(&chains[i]);
    inputs_clear(&inputs);
}
