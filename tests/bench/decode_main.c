/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoders' workloads, how each is measured, and the table. docs/performance.md gives the
 * method. */
#include "tests/bench/decode_bench.h"
#include "tests/bench/decode_pipelines.h"
#include "tests/support/peers.h"

#ifdef HAVE_CUDA
#include "tests/support/cuda_calls.h"
#else
#define cuda_start() FALSE
#define gpu_memory_in_use() 0
#define upload_bytes_per_second(pinned) 0
#define download_bytes_per_second() 0
#endif

#define UHD 3840, 2160
#define CAPPED "bits-per-pixel=2 rate-control=capped"
#define BISECTIONS 12
#define MOST_BATCHES_IN_FLIGHT 8

// clang-format off
static const struct decode_workload workloads[] = {
    {.coded = {"W1", "I422_10LE", UHD, 2, NULL, FALSE, 0}},
    {.coded = {"W2", "I422_10LE", UHD, 0, NULL, FALSE, 0}},
    {.coded = {"W3", "GBR_12LE", UHD, 2, NULL, FALSE, 0}},
    {.coded = {"W4", "GBR_12LE", UHD, 0, NULL, FALSE, 0}},
    {.coded = {"W5", "I422_10LE", 1920, 1080, 2, NULL, FALSE, 0}},
    {.coded = {"B1", "GBR", 512, 512, 2, CAPPED, TRUE, 0}},
    {.coded = {"W1-capped", "I422_10LE", UHD, 2, CAPPED, FALSE, 0}},
    {.coded = {"W3-capped", "GBR_12LE", UHD, 2, CAPPED, FALSE, 0}},
    {.coded = {"W1-rfc9828", "I422_10LE", UHD, 2, "profile=rfc9828", FALSE, 0}},
    {.coded = {"W3-rfc9828", "GBR_12LE", UHD, 2, "profile=rfc9828", FALSE, 0}},
    {.coded = {"W1-pageable", "I422_10LE", UHD, 2, NULL, FALSE, 0}, .pageable = TRUE},
    {.coded = {"W1-v210", "I422_10LE", UHD, 2, NULL, FALSE, 0}, .output_format = "v210"},
    {.coded = {"W1-v210-host", "I422_10LE", UHD, 2, NULL, FALSE, 0}, .output_format = "v210", .to_host = TRUE},
    {.coded = {"W1-reduce2", "I422_10LE", UHD, 2, NULL, FALSE, 0}, .reduce = 2},
    {.coded = {"W1-tenfold", "I422_10LE", UHD, 2, NULL, FALSE, 0}, .tenfold = TRUE},
    {.coded = {"C1", "I422_10LE", UHD, 2, NULL, FALSE, 64}},
    {.coded = {"C1-32", "I422_10LE", UHD, 2, NULL, FALSE, 32}},
    {.coded = {"C2", "I422_10LE", UHD, 0, NULL, FALSE, 64}},
};
// clang-format on

static const struct decode_contender *const contenders[] = {
    &our_cuda_decoder,
#ifdef HAVE_NVJPEG2K
    &nvjpeg2000_decoder,
#endif
    &our_cpu_decoder,    &openjpeg_decoder,
#ifdef HAVE_OPENJPH
    &openjph_decoder,
#endif
};

static char *only_workloads, *only_contenders, **stream_files;
static double round_seconds = 0.3;
static int live_seconds = 60;
static gboolean have_gpu, verbose;
static htj2k_device *device;

static const GOptionEntry flags[] = {
    {"workloads", 'w', 0, G_OPTION_ARG_STRING, &only_workloads, "Run only these", "W1,B1"},
    {"decoders", 'd', 0, G_OPTION_ARG_STRING, &only_contenders, "Run only these",
     "ours-cuda,nvjpeg2000,ours-cpu,openjpeg,openjph"},
    {"stream", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &stream_files,
     "Also time this code-stream, of three components", "FILE"},
    {"seconds", 's', 0, G_OPTION_ARG_DOUBLE, &round_seconds, "The length of each timed round",
     "0.3"},
    {"live-seconds", 0, 0, G_OPTION_ARG_INT, &live_seconds, "How long the live decoders run", "60"},
    {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose,
     "Print the speed at each degree of parallelism", NULL},
    G_OPTION_ENTRY_NULL,
};

/* ---- The code-streams ---- */

static GBytes *encode_at(const Picture *picture, const struct workload *coded, double quality) {
    g_autoptr(GString) options = g_string_new(NULL);
    g_string_printf(options, "quality=%.6f", quality);
    if (coded->classic)
        g_string_append_printf(options, " block-coder=classic block-width=%d block-height=%d",
                               coded->classic, coded->classic);
    if (coded->options)
        g_string_append_printf(options, " %s", coded->options);
    return encode(device, picture, options->str);
}

/* At a fixed step, it takes the finest at which the frame is no larger than the workload's rate. */
static double quality_for(const Picture *picture, const struct workload *coded) {
    if (!coded->bits_per_pixel || (coded->options && strstr(coded->options, "bits-per-pixel")))
        return 0;
    double fits = 1, too_fine = 100;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (fits + too_fine) / 2;
        g_autoptr(GBytes) stream = encode_at(picture, coded, middle);
        if ((double)g_bytes_get_size(stream) >
            coded->bits_per_pixel * coded->width * coded->height / 8)
            too_fine = middle;
        else
            fits = middle;
    }
    return fits;
}

static void free_pinned(gpointer memory) {
    htj2k_device_free_host(device, memory);
}

static GBytes *copy_of(GBytes *stream, gboolean pageable) {
    gsize size;
    const void *data = g_bytes_get_data(stream, &size);
    if (pageable)
        return g_bytes_new(data, size);
    void *pinned = htj2k_device_alloc_host(device, size, NULL);
    g_assert_nonnull(pinned);
    return g_bytes_new_with_free_func(memcpy(pinned, data, size), size, free_pinned, pinned);
}

static GPtrArray *streams_for(const struct decode_workload *workload, const Picture *mosaic) {
    const gboolean batched = workload->coded.batched;
    GPtrArray *streams = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int crop = 0; crop < (batched ? BATCH : 1); crop++) {
        g_autoptr(Picture) picture = frame_for(mosaic, &workload->coded, batched ? crop : CENTRE);
        g_autoptr(Picture) larger = workload->tenfold ? tenfold(picture) : NULL;
        g_autoptr(GBytes) stream = encode_at(larger ? larger : picture, &workload->coded,
                                             quality_for(picture, &workload->coded));
        for (int i = 0; i < (batched ? 1 : INPUT_COPIES); i++)
            g_ptr_array_add(streams, copy_of(stream, workload->pageable));
    }
    return streams;
}

/* ---- Measuring ---- */

struct result {
    double best_rate, single_rate;
    int best_parallel, difference; /* The second is the largest from OpenJPEG's samples. */
    size_t memory;                 /* This much is used on the GPU at best_parallel. */
};

static struct result measure(const struct decode_contender *contender,
                             const struct decode_trial *trial, const Image *expected) {
    const int unit = trial->workload->coded.batched ? BATCH : 1;
    struct result result = {0};
    for (const int *choice = contender->parallel; *choice; choice++) {
        const int parallel = *choice == EVERY_CORE ? (int)g_get_num_processors() : *choice;
        if (unit > 1 && contender == &our_cuda_decoder && parallel > MOST_BATCHES_IN_FLIGHT)
            break;
        const size_t before = contender->on_gpu ? gpu_memory_in_use() : 0;
        void *state = contender->open(trial, parallel);
        const double rate =
            frames_per_second(contender->run, state, parallel * unit, round_seconds);
        if (verbose)
            g_print("  %s with %d: %.0f frames/s\n", contender->name, parallel, rate);
        if (parallel == 1)
            result.single_rate = rate;
        if (rate > result.best_rate) {
            result.best_rate = rate;
            result.best_parallel = parallel;
            result.memory = contender->on_gpu ? gpu_memory_in_use() - before : 0;
        }
        if (contender->fetch) {
            contender->run(state, 1);
            contender->fetch(state);
            g_autoptr(Image) decoded = image_of(trial->room);
            const int difference = image_difference(decoded, expected);
            result.difference = MAX(result.difference, difference);
        }
        contender->close(state);
    }
    return result;
}

/* The frames a second that the PCIe bus allows in its busier direction. Other machines may share
 * it, so it is measured beside each figure. */
static double bus_limit(const struct decode_trial *trial) {
    if (trial->workload->to_host)
        return download_bytes_per_second() / (double)trial->room->info.size;
    return upload_bytes_per_second(TRUE) / (double)g_bytes_get_size(trial->streams->pdata[0]);
}

static void report(const struct decode_contender *contender, const struct decode_trial *trial,
                   const Image *expected) {
    const struct decode_workload *workload = trial->workload;
    const struct result result = measure(contender, trial, expected);
    g_print("%-13s %-10s %9.1f %8d %10.3f %9zu %10d", workload->coded.name, contender->name,
            result.best_rate, result.best_parallel, 1000 / result.single_rate,
            g_bytes_get_size(trial->streams->pdata[0]), result.difference);
    if (contender == &our_cuda_decoder) {
        const double own_outputs = workload->to_host ? 0 : (double)trial->room->info.size;
        const double frames = result.best_parallel * (workload->coded.batched ? BATCH : 1);
        g_print(" %12.1f %8.0f", ((double)result.memory / frames - own_outputs) / 1e6,
                bus_limit(trial));
    }
    g_print("\n");
    if (contender == &our_cuda_decoder || contender == &our_cpu_decoder)
        g_assert_cmpint(result.difference, <=, workload->coded.bits_per_pixel ? 1 : 0);
}

/* Peers run where the result is planar, whole and on the side that decoded it. */
static gboolean runs(const struct decode_contender *contender,
                     const struct decode_workload *workload) {
    if (!listed(only_contenders, contender->name) || (contender->on_gpu && !have_gpu))
        return FALSE;
    if (workload->output_format && !workload->to_host && contender == &our_cpu_decoder)
        return TRUE;
    if (workload->output_format || workload->reduce || workload->pageable || workload->tenfold)
        return contender == &our_cuda_decoder;
    if (contender->only_coder &&
        contender->only_coder != (workload->coded.classic ? ONLY_CLASSIC : ONLY_HT))
        return FALSE;
    return contender->on_gpu || !workload->coded.options;
}

static void run_workload(const struct decode_workload *workload, GPtrArray *streams) {
    g_autoptr(Image) expected = openjpeg_decode_reduced(streams->pdata[0], workload->reduce);
    g_autoptr(Picture) room =
        room_for(streams->pdata[0],
                 workload->output_format ? workload->output_format : workload->coded.format,
                 workload->reduce);
    const struct decode_trial trial = {workload, streams, room};
    for (gsize i = 0; i < G_N_ELEMENTS(contenders); i++) {
        if (runs(contenders[i], workload))
            report(contenders[i], &trial, expected);
    }
}

/* It has options, so that only the GPU's decoders run. */
static void run_file(const char *path) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);
    g_assert_no_error(error);
    g_autoptr(GBytes) stream = g_mapped_file_get_bytes(file);
    g_autoptr(GPtrArray) streams = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    for (int i = 0; i < INPUT_COPIES; i++)
        g_ptr_array_add(streams, copy_of(stream, FALSE));
    g_autofree char *name = g_path_get_basename(path);
    const htj2k_header header = probe(stream, 0, NULL);
    const struct decode_workload workload = {.coded = {.name = name,
                                                       .format = header.format,
                                                       .bits_per_pixel = !header.reversible,
                                                       .options = ""}};
    run_workload(&workload, streams);
}

#ifdef HAVE_CUDA
/* A field at 200 Mbit/s and a frame at 830, each 50 times a second. */
#define BROADCAST "profile=broadcast frame-rate=50/1 "
static const struct workload broadcast_field = {
    "", "I422_10LE", 1920, 540, 3.858, BROADCAST "profile-level=3 bits-per-pixel=3.858", FALSE, 32};
static const struct workload broadcast_frame = {
    "", "I422_10LE", UHD, 2, BROADCAST "profile-level=6 bits-per-pixel=2", FALSE, 32};

static GBytes *one_stream(const struct workload *coded, const Picture *mosaic) {
    g_autoptr(Picture) picture = frame_for(mosaic, coded, CENTRE);
    return encode_at(picture, coded, quality_for(picture, coded));
}

static void run_live(const struct workload *coded, const Picture *mosaic, struct live_load load) {
    g_autoptr(GBytes) stream = one_stream(coded, mosaic);
    report_live_decoders(stream, coded == &broadcast_field, load, MAX(live_seconds, 1));
}

static void report_element(const Picture *mosaic) {
    if (listed(only_workloads, "pipelines")) {
        g_autoptr(GBytes) stream = one_stream(&workloads[0].coded, mosaic);
        report_decoding_pipelines(stream);
    }
    if (listed(only_workloads, "live"))
        run_live(&workloads[0].coded, mosaic,
                 (struct live_load){"decoders of W1", LIVE_CHAINS, LIVE_RATE});
    if (listed(only_workloads, "live-classic")) {
        run_live(&broadcast_field, mosaic,
                 (struct live_load){"decoders of classic 1080i50", 16, 25});
        run_live(&broadcast_frame, mosaic, (struct live_load){"decoders of classic UHD", 4, 50});
    }
}
#endif

int main(int argc, char **argv) {
    g_autoptr(Picture) mosaic = mosaic_from_arguments(argc, argv, flags, "decoders");
    if (!mosaic)
        return 2;
    have_gpu = cuda_start();
    device = device_open(have_gpu ? "backend=cuda" : "backend=cpu");
    g_print("%s\n\nworkload      decoder     frames/s parallel 1 frame/ms     bytes difference "
            "GPU MB/frame    bus/s\n",
            htj2k_device_description(device));
    for (gsize i = 0; i < G_N_ELEMENTS(workloads); i++) {
        if (!listed(only_workloads, workloads[i].coded.name))
            continue;
        g_autoptr(GPtrArray) streams = streams_for(&workloads[i], mosaic);
        run_workload(&workloads[i], streams);
    }
    for (char **path = stream_files; path && *path; path++)
        run_file(*path);
#ifdef HAVE_CUDA
    if (have_gpu)
        report_element(mosaic);
#endif
    htj2k_device_close(device);
    return 0;
}
