/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/decode_pipelines.h"

#include "tests/support/peers.h"

#define DECODER "cudahtj2kdec backend=cuda"
#define TO_CUDA_MEMORY DECODER " ! video/x-raw(memory:CUDAMemory)"
#define TO_V210 DECODER " ! video/x-raw,format=v210"
#define WARM_UP_FRAMES 64

static void inputs_in_pageable_memory(struct inputs *inputs, GBytes *stream) {
    *inputs = (struct inputs){.caps = gst_caps_new_simple("image/x-jpc", "colorspace",
                                                          G_TYPE_STRING, "sYUV", "framerate",
                                                          GST_TYPE_FRACTION, LIVE_RATE, 1, NULL)};
    for (int i = 0; i < INPUT_COPIES; i++)
        inputs->buffers[i] =
            gst_buffer_new_memdup(g_bytes_get_data(stream, NULL), g_bytes_get_size(stream));
}

/* Asks the decoder for its allocator, as the depayloader does. */
static void inputs_to_pinned_memory(struct inputs *inputs, const struct chain *chain,
                                    GBytes *stream) {
    g_autoptr(GstQuery) query = gst_query_new_allocation(inputs->caps, TRUE);
    g_autoptr(GstBufferPool) pool = NULL;
    g_assert_true(gst_pad_peer_query(chain->source->srcpads->data, query));
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
    GstAllocator *allocator = NULL;
    gst_buffer_pool_config_get_allocator(config, &allocator, NULL);
    g_assert_nonnull(allocator);
    gsize size;
    const void *data = g_bytes_get_data(stream, &size);
    for (int i = 0; i < INPUT_COPIES; i++) {
        gst_buffer_unref(inputs->buffers[i]);
        inputs->buffers[i] = gst_buffer_new_allocate(allocator, size, NULL);
        gst_buffer_fill(inputs->buffers[i], 0, data, size);
    }
}

/* Opens a chain, and waits for its first frame. `context` may be NULL. */
static void start_decoding(struct chain *chain, struct inputs *inputs, GBytes *stream,
                           const char *elements, GstContext *context) {
    inputs_in_pageable_memory(inputs, stream);
    inputs->context = context ? gst_context_ref(context) : NULL;
    chain_open(chain, inputs, elements);
    chain_push(chain);
    chain_await(chain, 1);
}

/* Checks the last frame's samples, and gives its size in bytes. */
static gsize check_last_frame(const struct chain *chain, const Image *expected) {
    g_autoptr(GstSample) sample = NULL;
    g_object_get(chain->sink, "last-sample", &sample, NULL);
    GstVideoInfo info;
    g_assert_true(gst_video_info_from_caps(&info, gst_sample_get_caps(sample)));
    Picture picture;
    g_assert_true(
        gst_video_frame_map(&picture, &info, gst_sample_get_buffer(sample), GST_MAP_READ));
    g_autoptr(Image) decoded = image_of(&picture);
    gst_video_frame_unmap(&picture);
    g_assert_cmpint(image_difference(decoded, expected), <=, 1);
    return info.size;
}

static void report_route(GBytes *stream, const Image *expected, gboolean pinned, gboolean to_host) {
    struct inputs inputs;
    struct chain chain;
    start_decoding(&chain, &inputs, stream, to_host ? TO_V210 : TO_CUDA_MEMORY, NULL);
    if (pinned)
        inputs_to_pinned_memory(&inputs, &chain, stream);
    double rates[ROUNDS];
    for (int i = 0; i < ROUNDS; i++)
        rates[i] = chain_rate(&chain, WARM_UP_FRAMES, to_host ? 1000 : 4000);
    const double rate = median_of(rates), size = (double)check_last_frame(&chain, expected);
    chain_close(&chain);
    inputs_clear(&inputs);

    g_print("from %-8s to %-22s %7.0f frames/s", pinned ? "pinned" : "pageable",
            to_host ? "v210 in system memory" : "CUDAMemory", rate);
    if (to_host) {
        const double plain = download_bytes_per_second();
        g_print(", %.1f GB/s: %.2f times a plain copy's %.1f GB/s", rate * size / 1e9,
                rate * size / plain, plain / 1e9);
    }
    g_print("\n");
}

void report_decoding_pipelines(GBytes *stream) {
    g_autoptr(Image) expected = openjpeg_decode_reduced(stream, 0);
    g_print("\nW1 through appsrc ! cudahtj2kdec ! fakesink\n");
    report_route(stream, expected, TRUE, FALSE);
    report_route(stream, expected, FALSE, FALSE);
    report_route(stream, expected, TRUE, TRUE);
}

static GBytes *twice(GBytes *stream) {
    GByteArray *both = g_byte_array_new();
    for (int i = 0; i < 2; i++)
        g_byte_array_append(both, g_bytes_get_data(stream, NULL), (guint)g_bytes_get_size(stream));
    return g_byte_array_free_to_bytes(both);
}

static Image *with_each_row_twice(const Image *field) {
    Image *frame = g_new0(Image, 1);
    for (const struct image_component *in = field->at; in < field->at + field->components; in++) {
        const struct image_component *out =
            image_add(frame, in->width, 2 * in->height, in->depth, in->sub_x, in->sub_y);
        for (int y = 0; y < out->height; y++)
            memcpy(out->samples + y * in->width, in->samples + y / 2 * in->width,
                   in->width * sizeof *in->samples);
    }
    return frame;
}

/* The pipelines share the CUDA context that the first one makes. */
void report_live_decoders(GBytes *stream, gboolean is_field, struct live_load load, int seconds) {
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_autoptr(Image) woven = is_field ? with_each_row_twice(decoded) : NULL;
    g_autoptr(GBytes) frame = is_field ? twice(stream) : g_bytes_ref(stream);
    g_autoptr(GstContext) context = NULL;
    struct inputs inputs[LIVE_CHAINS];
    struct chain chains[LIVE_CHAINS];
    for (int i = 0; i < load.chains; i++) {
        start_decoding(&chains[i], &inputs[i], frame, TO_CUDA_MEMORY, context);
        inputs_to_pinned_memory(&inputs[i], &chains[i], frame);
        if (!context)
            context = gst_element_get_context(chains[i].pipeline, "gst.cuda.context");
        g_assert_nonnull(context);
    }
    chains_report_live(chains, load, seconds);
    for (int i = 0; i < load.chains; i++) {
        check_last_frame(&chains[i], is_field ? woven : decoded);
        chain_close(&chains[i]);
        inputs_clear(&inputs[i]);
    }
}
