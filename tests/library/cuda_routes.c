/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stages routed between the CPU and the GPU, and jobs that stay on the caller's stream. */
#include "tests/support/cuda_calls.h"
#include "tests/support/encode.h"

enum { FRAMES = 3, ROOM = 16384, MARGIN = 61, GUARD = 0xA7 };

static const char *const stage_names[] = {"deinterleave", "colour",     "wavelet",
                                          "quantise",     "block-code", "packetize"};

static htj2k_device *cpu, *gpu;

static char *routed(const char *options, guint mask) {
    GString *text = g_string_new(options);
    for (guint stage = 0, count = 0; stage < 6; stage++) {
        if (mask >> stage & 1)
            g_string_append_printf(text, "%s%s",
                                   count++ ? "+" : " cpu-stages=", stage_names[stage]);
    }
    g_test_message("%s", text->str);
    return g_string_free(text, FALSE);
}

/* The counters show that each stage ran where it was sent. */
static void test_all_routes(void) {
    static const char *const operations[] = {"deinterleave", "ict",           "wavelet-97",
                                             "quantise",     "block-code-ht", "packetize"};
    const char *options = "quality=90 num-resolutions=3 tile-width=25";
    g_autoptr(Picture) picture = small_picture("ARGB", 0);
    g_autoptr(GBytes) expected = encode(cpu, picture, options);
    for (guint mask = 0; mask < 64; mask++) {
        g_autoptr(htj2k_device) device = device_open("backend=cuda");
        g_autofree char *text = routed(options, mask);
        g_autoptr(GBytes) stream = encode(device, picture, text);
        assert_same_bytes(stream, expected);
        for (guint stage = 0; stage < 6; stage++)
            assert_tallies(device, operations[stage], !(mask >> stage & 1), mask >> stage & 1);
    }
}

static void test_random_routes(void) {
    for (guint32 seed = 0; seed < case_count(cuda_is_emulated() ? 192 : 1280); seed++) {
        struct random_case drawn = random_case_new(seed, cuda_is_emulated() ? 50 : 300);
        g_autofree char *text = routed(drawn.options, seed % 64);
        g_autoptr(GBytes) expected = encode(cpu, drawn.picture, drawn.options);
        g_autoptr(GBytes) stream = encode(gpu, drawn.picture, text);
        assert_same_bytes(stream, expected);
        random_case_clear(&drawn);
    }
}

static void test_last_three_together(void) {
    static const char *const cases[][2] = {{"bits-per-pixel=2", "with bits-per-pixel,"},
                                           {"quality=70 effort=best", "with effort=best,"}};
    g_autoptr(Picture) picture = small_picture("RGB", 0);
    for (gsize c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autoptr(GBytes) expected = encode(cpu, picture, cases[c][0]);
        for (guint mask = 0; mask < 64; mask++) {
            g_autofree char *text = routed(cases[c][0], mask);
            if (mask >> 3 == 0 || mask >> 3 == 7) {
                g_autoptr(GBytes) stream = encode(gpu, picture, text);
                assert_same_bytes(stream, expected);
                continue;
            }
            g_autoptr(htj2k_options) options = options_from(text);
            htj2k_error error;
            g_assert_null(htj2k_encoder_open(gpu, "RGB", 46, 34, options, &error));
            ASSERT_CONTAINS(error.message, cases[c][1]);
            if (mask >> 3 == 2)
                ASSERT_CONTAINS(error.message, "cpu-stages has block-code but not quantise");
        }
    }
}

static void test_automatic_choice(void) {
    g_autoptr(htj2k_device) device = device_open("backend=auto");
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_autoptr(Picture) tiny = picture_new("GRAY8", 16, 16, CONTENT_NOISE, random);
    g_autoptr(Picture) larger = picture_new("GRAY8", 256, 256, CONTENT_BLACK, random);
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "GRAY8", 16, 16, "");
    g_autoptr(GBytes) from_host = encode_frame(encoder, frame_of(tiny));
    assert_tallies(device, "block-code-ht", 0, 1);
    const htj2k_frame frame = frame_on_device(tiny, 16, 0);
    g_autoptr(GBytes) from_device = encode_frame(encoder, frame);
    assert_tallies(device, "block-code-ht", 1, 1);
    assert_same_bytes(from_host, from_device);
    g_bytes_unref(encode(device, larger, ""));
    assert_tallies(device, "block-code-ht", 2, 1);
    frame_on_device_free(&frame, 0);
}

/* ---- On the caller's stream ---- */

struct results {
    guint64 sizes[FRAMES];
    guint8 outputs[FRAMES][ROOM];
};

/* A thread to a byte. */
static const char copy_kernel[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                                  ".entry copy(.param .u64 to, .param .u64 from) {\n"
                                  "  .reg .u64 a, b, i; .reg .u32 x; .reg .u16 byte;\n"
                                  "  mov.u32 x, %ctaid.x; cvt.u64.u32 i, x;\n"
                                  "  ld.param.u64 a, [from]; add.u64 a, a, i; ld.u8 byte, [a];\n"
                                  "  ld.param.u64 b, [to]; add.u64 b, b, i; st.u8 [b], byte;\n"
                                  "}\n";

/* The emulator runs only the library's own kernels, so there the consumer is a copy. */
static void consume(CUmodule module, struct results *to, CUdeviceptr from, CUstream stream) {
    if (!module) {
        CUDA(cuMemcpyDtoHAsync, to, from, sizeof *to, stream);
        return;
    }
    CUfunction function;
    void *arguments[] = {&to, &from};
    CUDA(cuModuleGetFunction, &function, module, "copy");
    CUDA(cuLaunchKernel, function, sizeof *to, 1, 1, 1, 1, 1, 0, stream, arguments, NULL);
}

struct gate {
    GAsyncQueue *key;
    gint passed;
};

/* If the host waited for the stream, it would never bring the key; this then gives up. */
static void wait_at_gate(void *data) {
    struct gate *gate = data;
    g_async_queue_timeout_pop(gate->key, 20 * G_TIME_SPAN_SECOND);
    g_atomic_int_set(&gate->passed, TRUE);
}

static void check_results(const struct results *results, Picture *const *pictures,
                          const char *options) {
    for (int i = 0; i < FRAMES; i++) {
        g_autoptr(GBytes) expected = encode(cpu, pictures[i], options);
        const gsize size = g_bytes_get_size(expected), written = i == 1 ? 0 : size;
        g_assert_cmpuint(results->sizes[i], ==, size);
        g_assert_cmpmem(results->outputs[i] + MARGIN, written, g_bytes_get_data(expected, NULL),
                        written);
        for (gsize at = 0; at < ROOM; at++)
            g_assert_true(results->outputs[i][at] == GUARD ||
                          (at >= MARGIN && at < MARGIN + written));
    }
}

/* Pixels and guard bytes arrive on the stream, and a consumer follows the job on it. Frame 1's
 * output is a byte too small. With `gated`, the stream is shut until the host has queued all of
 * that. */
static void run_on_stream(htj2k_encoder *encoder, const char *options, CUmodule module,
                          gboolean gated, guint32 seed) {
    g_autoptr(Picture) second = small_picture("RGB", seed + 1);
    g_autoptr(GBytes) too_long = encode(cpu, second, options);
    const gsize one_short = g_bytes_get_size(too_long) - 1;
    g_autoptr(GAsyncQueue) key = g_async_queue_new();
    struct gate gate = {key, FALSE};
    struct results *results = htj2k_device_alloc_host(gpu, sizeof *results, NULL);
    CUdeviceptr on_device;
    CUstream stream;
    CUDA(cuMemAlloc, &on_device, sizeof *results);
    CUDA(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    memset(results, GUARD, sizeof *results);
    Picture *pictures[FRAMES];
    void *pinned[FRAMES];
    htj2k_frame frames[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        g_autoptr(Picture) stale = small_picture("RGB", 0);
        pictures[i] = small_picture("RGB", seed + i);
        pinned[i] = memcpy(htj2k_device_alloc_host(gpu, stale->info.size, NULL),
                           pictures[i]->data[0], stale->info.size);
        frames[i] = frame_on_device(stale, 1, 0);
        frames[i].cuda_stream = stream;
        frames[i].output_memory = HTJ2K_MEMORY_CUDA;
        frames[i].output = GSIZE_TO_POINTER(on_device + offsetof(struct results, outputs) +
                                            (gsize)i * ROOM + MARGIN);
        frames[i].output_capacity = i == 1 ? one_short : ROOM - MARGIN;
        frames[i].output_size = (guint64 *)GSIZE_TO_POINTER(on_device) + i;
    }

    if (gated)
        CUDA(cuLaunchHostFunc, stream, wait_at_gate, &gate);
    else
        cuda_dawdle(stream);
    CUDA(cuMemcpyHtoDAsync, on_device, results, sizeof *results, stream);
    for (int i = 0; i < FRAMES; i++)
        CUDA(cuMemcpyHtoDAsync, GPOINTER_TO_SIZE(frames[i].planes[0]), pinned[i],
             pictures[i]->info.size, stream);
    htj2k_job *job = submit(encoder, frames, FRAMES);
    htj2k_error error;
    ASSERT_OK(htj2k_job_order_before(job, stream, &error), error);
    consume(module, results, on_device, stream);
    /* Polling lets the emulator's queues move. */
    if (gated && !cuda_is_emulated())
        g_assert_false(htj2k_job_poll(job));
    g_assert_false(g_atomic_int_get(&gate.passed));
    g_async_queue_push(key, &gate);
    CUDA(cuStreamSynchronize, stream);

    check_results(results, pictures, options);
    g_assert_false(htj2k_job_wait(job, &error));
    ASSERT_CONTAINS(error.message, "frame 1: the code-stream has");
    htj2k_job_release(job);
    for (int i = 0; i < FRAMES; i++) {
        frame_on_device_free(&frames[i], 0);
        htj2k_device_free_host(gpu, pinned[i]);
        picture_free(pictures[i]);
    }
    CUDA(cuStreamDestroy, stream);
    CUDA(cuMemFree, on_device);
    htj2k_device_free_host(gpu, results);
}

/* A lane's first job allocates memory and loads kernels, which may wait for the GPU. */
static void test_on_stream(void) {
    static const char *const cases[] = {
        "", "bits-per-pixel=8 rate-control=cbr", "cpu-stages=wavelet",
        "cpu-stages=deinterleave+packetize",
        "cpu-stages=deinterleave+colour+wavelet+quantise+block-code+packetize"};
    CUmodule module = NULL;
    if (!cuda_is_emulated())
        CUDA(cuModuleLoadData, &module, copy_kernel);
    for (gsize c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autofree char *options = g_strconcat("async-depth=1 ", cases[c], NULL);
        g_test_message("%s", options);
        g_autoptr(htj2k_encoder) encoder = encoder_open(gpu, "RGB", 46, 34, options);
        run_on_stream(encoder, options, module, FALSE, 10);
        if (!strstr(options, "cpu-stages"))
            run_on_stream(encoder, options, module, TRUE, 20);
    }
    if (module)
        CUDA(cuModuleUnload, module);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_assert_true(cuda_start());
    cpu = device_open("backend=cpu");
    gpu = device_open("backend=cuda");
    g_test_add_func("/cuda-routes/all", test_all_routes);
    g_test_add_func("/cuda-routes/random", test_random_routes);
    g_test_add_func("/cuda-routes/last-three-together", test_last_three_together);
    g_test_add_func("/cuda-routes/automatic-choice", test_automatic_choice);
    g_test_add_func("/cuda-routes/on-stream", test_on_stream);
    const int status = g_test_run();
    htj2k_device_close(gpu);
    htj2k_device_close(cpu);
    return status;
}
