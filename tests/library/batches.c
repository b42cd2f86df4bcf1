/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Jobs of many frames: their bytes, their failures, their launch plans and their statistics. */
#include "tests/support/encode.h"

enum { WIDTH = 46, HEIGHT = 34, FRAMES = 14, ROOM = 8192, GUARD = 0xA7 };

static htj2k_device *cpu;
static char *backend;

struct batch {
    Picture *pictures[FRAMES];
    htj2k_frame frames[FRAMES];
    guint64 sizes[FRAMES];
    guint8 outputs[FRAMES][ROOM];
};

typedef struct batch Batch;

static Batch *batch_new(const char *format) {
    Batch *batch = g_new(Batch, 1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    memset(batch->outputs, GUARD, sizeof batch->outputs);
    for (int i = 0; i < FRAMES; i++) {
        batch->pictures[i] = picture_new(format, WIDTH, HEIGHT, i % CONTENT_COUNT, random);
        batch->frames[i] = frame_of(batch->pictures[i]);
        batch->frames[i].output = batch->outputs[i];
        batch->frames[i].output_capacity = ROOM;
        batch->frames[i].output_size = &batch->sizes[i];
    }
    return batch;
}

static void batch_free(Batch *batch) {
    for (int i = 0; i < FRAMES; i++)
        picture_free(batch->pictures[i]);
    g_free(batch);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batch, batch_free)

static void assert_frame_right(const Batch *batch, int i, const char *options) {
    g_autoptr(GBytes) expected = encode(cpu, batch->pictures[i], options);
    g_assert_cmpmem(batch->outputs[i], batch->sizes[i], g_bytes_get_data(expected, NULL),
                    g_bytes_get_size(expected));
    for (gsize at = batch->sizes[i]; at < ROOM; at++)
        g_assert_cmphex(batch->outputs[i][at], ==, GUARD);
}

/* One lane meets jobs of several sizes, so its memory must grow and its graph be made anew. */
static void test_same_bytes(void) {
    static const char *const cases[][2] = {
        {"RGB", ""},
        {"NV12", "quality=80 tile-width=20 plt=true"},
        {"GRAY16_LE", "num-resolutions=1"},
        {"Y444", "bits-per-pixel=2 num-resolutions=3"},
        {"I420", "bits-per-pixel=3 rate-control=cbr effort=best num-resolutions=2"},
        {"RGB", "max-launch-blocks=1"},
        {"GRAY8", "block-coder=classic bits-per-pixel=2 num-resolutions=2 max-launch-blocks=2"},
        {"I420", "max-launch-blocks=5 bits-per-pixel=4 rate-control=cbr num-resolutions=2"},
    };
    static const int counts[] = {1, 3, FRAMES, 1};
    g_autoptr(htj2k_device) device = device_open(backend);
    for (gsize c = 0; c < G_N_ELEMENTS(cases); c++) {
        g_autofree char *options = g_strconcat("async-depth=1 ", cases[c][1], NULL);
        g_autoptr(htj2k_encoder) encoder =
            encoder_open(device, cases[c][0], WIDTH, HEIGHT, options);
        for (gsize n = 0; n < G_N_ELEMENTS(counts); n++) {
            g_test_message("%s %s, %d frames", cases[c][0], options, counts[n]);
            g_autoptr(Batch) batch = batch_new(cases[c][0]);
            htj2k_job_release(submit(encoder, batch->frames, counts[n]));
            for (int i = 0; i < counts[n]; i++)
                assert_frame_right(batch, i, options);
        }
    }
}

static void test_one_output_too_small(void) {
    g_autoptr(htj2k_device) device = device_open(backend);
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", WIDTH, HEIGHT, "");
    g_autoptr(Batch) batch = batch_new("RGB");
    g_autoptr(GBytes) fifth = encode(cpu, batch->pictures[5], "");
    batch->frames[5].output_capacity = g_bytes_get_size(fifth) - 1;
    htj2k_job *job = submit(encoder, batch->frames, FRAMES);
    htj2k_error error;
    while (!htj2k_job_try_wait(job, &error) && error.status == HTJ2K_ERROR_BUSY)
        g_thread_yield();
    g_assert_cmpint(error.status, ==, HTJ2K_ERROR_OUTPUT_SIZE);
    ASSERT_CONTAINS(error.message, "frame 5: the code-stream has");
    for (int i = 0; i < FRAMES; i++) {
        size_t size;
        g_assert_cmpint(htj2k_job_result(job, i, &size, NULL), ==, i != 5);
        g_assert_cmpuint(size, ==, batch->sizes[i]);
        if (i != 5)
            assert_frame_right(batch, i, "");
    }
    g_assert_cmpuint(batch->sizes[5], ==, g_bytes_get_size(fifth));
    for (int at = 0; at < ROOM; at++)
        g_assert_cmphex(batch->outputs[5][at], ==, GUARD);
    g_assert_false(htj2k_job_result(job, FRAMES, NULL, &error));
    ASSERT_CONTAINS(error.message, "has no frame 14");
    g_assert_cmpuint(statistic(device, "frames"), ==, FRAMES - 1);
    htj2k_job_release(job);
}

static void test_refusals(void) {
    g_autoptr(htj2k_device) device = device_open(backend);
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", WIDTH, HEIGHT, "async-depth=1");
    g_autoptr(Batch) batch = batch_new("RGB");
    htj2k_error error;
    g_assert_null(htj2k_encoder_submit(encoder, batch->frames, 0, &error));
    ASSERT_CONTAINS(error.message, "at least one frame");
    g_assert_null(htj2k_encoder_submit(encoder, batch->frames, HTJ2K_MAX_BATCH + 1, &error));
    ASSERT_CONTAINS(error.message, "past the limit of 65536");
    batch->frames[9].output_memory = HTJ2K_MEMORY_CUDA;
    g_assert_null(htj2k_encoder_submit(encoder, batch->frames, FRAMES, &error));
    ASSERT_CONTAINS(error.message, "frame 9: the");
    ASSERT_CONTAINS(error.message, "CUDA memory");
    batch->frames[2].planes[0] = NULL;
    g_assert_null(htj2k_encoder_submit(encoder, batch->frames, FRAMES, &error));
    ASSERT_CONTAINS(error.message, "frame 2: plane 0");
    g_assert_cmphex(batch->outputs[0][0], ==, GUARD);
    htj2k_job_release(submit(encoder, batch->frames, 2));
    assert_frame_right(batch, 1, "");
}

/* Gives the items. Every frame must meet the same kernels, in the same order, in just one wave. */
static guint64 check_plan(htj2k_device *device, const char *options, guint64 most_blocks,
                          gsize least_waves) {
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", WIDTH, HEIGHT, options);
    htj2k_launch_plan *plan = htj2k_launch_plan_new(encoder, FRAMES, NULL);
    guint64 items = 0, blocks = 0;
    gsize frames = 0, waves = 0;
    for (gsize i = 0; i < plan->launch_count; i++) {
        const htj2k_launch *launch = plan->launches[i];
        if (launch->wave == waves) {
            g_assert_cmpuint(launch->first_frame, ==, frames);
            g_assert_cmpint(launch->first_stage, ==, HTJ2K_STAGE_DEINTERLEAVE);
            frames += launch->frames;
            waves++;
        } else {
            g_assert_cmpint(launch->last_stage, >=, plan->launches[i - 1]->last_stage);
        }
        g_assert_cmpuint(launch->wave + 1, ==, waves);
        g_assert_cmpuint(launch->first_frame + launch->frames, ==, frames);
        g_assert_true(launch->blocks > 0 && launch->blocks <= most_blocks);
        g_assert_true(launch->items > 0 &&
                      launch->items * 32 <= launch->blocks * launch->threads_per_block);
        items += launch->items;
        blocks += launch->blocks;
    }
    g_assert_cmpuint(frames, ==, FRAMES);
    g_assert_true(plan->waves == waves && waves >= least_waves &&
                  (least_waves > 1 || waves < FRAMES / 2));
    g_assert_true(plan->items == items && plan->blocks == blocks);
    htj2k_launch_plan_free(plan);
    return items;
}

static void test_launch_plans(void) {
    g_autoptr(htj2k_device) device = device_open(backend);
    g_autoptr(htj2k_encoder) on_cpu = encoder_open(cpu, "RGB", WIDTH, HEIGHT, "");
    htj2k_launch_plan *none = htj2k_launch_plan_new(on_cpu, FRAMES, NULL);
    g_assert_true(none->launch_count == 0 && none->items == 0);
    htj2k_launch_plan_free(none);
    g_assert_null(htj2k_launch_plan_new(on_cpu, 0, NULL));
    if (htj2k_device_backend(device) == HTJ2K_BACKEND_CPU)
        return;
    const guint64 items = check_plan(device, "", G_MAXUINT64, 1);
    g_assert_cmpuint(check_plan(device, "max-launch-blocks=5", 5, 3), ==, items);
    g_assert_cmpuint(check_plan(device, "max-launch-blocks=1", 1, FRAMES), ==, items);
}

static guint64 total_time(htj2k_device *device) {
    guint64 total = 0;
    for (gsize i = 0; htj2k_statistic_at(i); i++)
        total += g_str_has_suffix(htj2k_statistic_at(i), "-ns")
                     ? statistic(device, htj2k_statistic_at(i))
                     : 0;
    return total;
}

static void test_statistics(void) {
    g_autoptr(htj2k_device) device = device_open(backend);
    const gboolean gpu = htj2k_device_backend(device) == HTJ2K_BACKEND_CUDA;
    g_autoptr(Batch) batch = batch_new("RGB");
    g_autoptr(htj2k_encoder) exact = encoder_open(device, "RGB", WIDTH, HEIGHT, "");
    g_autoptr(htj2k_encoder) lossy =
        encoder_open(device, "RGB", WIDTH, HEIGHT, "quality=50 collect-timings=true");
    htj2k_job_release(submit(exact, batch->frames, 3));
    g_assert_cmpuint(total_time(device), ==, 0);
    htj2k_job_release(submit(lossy, batch->frames + 3, 2));

    g_assert_cmpint(statistic(device, "deinterleave-to-wavelet-ns") &&
                        statistic(device, "wavelet-ns") &&
                        statistic(device, "quantise-to-block-code-ns") &&
                        statistic(device, "block-code-ns") && statistic(device, "packetize-ns"),
                    ==, gpu);
    g_assert_cmpuint(statistic(device, "deinterleave-ns") + statistic(device, "colour-ns") +
                         statistic(device, "quantise-ns"),
                     ==, 0);
    htj2k_device_reset_timings(device);
    g_assert_cmpuint(total_time(device), ==, 0);

    static const struct {
        const char *name;
        guint64 count;
    } operations[] = {{"deinterleave", 5}, {"rct", 3},      {"ict", 2},           {"wavelet-53", 3},
                      {"wavelet-97", 2},   {"quantise", 2}, {"block-code-ht", 5}, {"packetize", 5}};
    for (gsize i = 0; i < G_N_ELEMENTS(operations); i++)
        assert_tallies(device, operations[i].name, gpu ? operations[i].count : 0,
                       gpu ? 0 : operations[i].count);
    const guint64 bytes =
        batch->sizes[0] + batch->sizes[1] + batch->sizes[2] + batch->sizes[3] + batch->sizes[4];
    g_assert_cmpuint(statistic(device, "frames"), ==, 5);
    g_assert_cmpuint(statistic(device, "bytes"), ==, bytes);
    g_assert_cmpuint(statistic(device, "bytes-from-gpu"), ==, gpu ? bytes : 0);
    /* Rows of 138 bytes are staged 256 apart. */
    g_assert_cmpuint(statistic(device, "bytes-to-gpu"), ==, gpu ? 5 * 256 * HEIGHT : 0);
    guint64 value;
    g_assert_false(htj2k_device_statistic(device, "fames", &value));
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    backend = g_strconcat("backend=", test_backend(), NULL);
    cpu = device_open("backend=cpu");
    g_test_add_func("/batches/same-bytes", test_same_bytes);
    g_test_add_func("/batches/one-output-too-small", test_one_output_too_small);
    g_test_add_func("/batches/refusals", test_refusals);
    g_test_add_func("/batches/launch-plans", test_launch_plans);
    g_test_add_func("/batches/statistics", test_statistics);
    const int status = g_test_run();
    htj2k_device_close(cpu);
    return status;
}
