/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* W1 through GStreamer pipelines: from each kind of memory, at start-up, and many live at once. */
#include "tests/bench/chain.h"

#define ENCODER "cudahtj2kenc backend=cuda "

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

static double pipeline_rate(struct inputs *inputs, gboolean pooled, const char *setting, int depth,
                            guint frames) {
    g_autofree char *encoder = g_strdup_printf(ENCODER "%s async-depth=%d", setting, depth);
    struct chain chain;
    chain_open(&chain, inputs, encoder);
    chain_push(&chain);
    chain_await(&chain, 1);
    if (pooled)
        inputs_to_pool(inputs, &chain);
    const double rate = chain_rate(&chain, 2 * depth + 16, frames);
    chain_close(&chain);
    return rate;
}

static void report_from_host(const Picture *picture, gboolean pooled, const char *setting) {
    struct inputs inputs;
    inputs_in_pageable_memory(&inputs, picture);
    const double rate = pipeline_rate(&inputs, pooled, setting, 4, 500),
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
    chain_open(&chain, &inputs, ENCODER "quality=90");
    chain_push(&chain);
    g_print("start-up to the first frame: %.0f ms\n",
            (double)(chain_await(&chain, 1) - start) / 1e3);
    chain_close(&chain);

    g_autofree char *fixed_step = g_strdup_printf("quality=%f", quality);
    for (int depth = 4; depth <= 16; depth *= 2) {
        const double fixed = pipeline_rate(&inputs, FALSE, fixed_step, depth, 5000);
        const double capped = pipeline_rate(&inputs, FALSE, "bits-per-pixel=2", depth, 5000);
        g_print("from CUDAMemory, async-depth=%d: %.0f frames/s, or %.0f capped\n", depth, fixed,
                capped);
    }
    inputs_clear(&inputs);
    report_from_host(planar, TRUE, fixed_step);
    report_from_host(v210, TRUE, fixed_step);
    report_from_host(planar, FALSE, fixed_step);
}

void report_live(const Picture *picture, int seconds) {
    struct inputs inputs;
    struct chain chains[LIVE_CHAINS];
    inputs_in_pageable_memory(&inputs, picture);
    inputs_to_cuda_memory(&inputs);
    for (int i = 0; i < LIVE_CHAINS; i++)
        chain_open(&chains[i], &inputs, ENCODER "bits-per-pixel=2");
    chains_report_live(chains, (struct live_load){"encoders of capped W1", LIVE_CHAINS, LIVE_RATE},
                       seconds);
    for (int i = 0; i < LIVE_CHAINS; i++)
        chain_close(&chains[i]);
    inputs_clear(&inputs);
}
