/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The workloads, how each is measured, and the table. docs/performance.md gives the method. */
#include "tests/bench/bench.h"
#include "tests/support/generations.h"
#include "tests/support/peers.h"

#ifdef HAVE_CUDA
#include "tests/support/cuda_calls.h"
#else
#define cuda_start() FALSE
#define gpu_memory_in_use() 0
#define report_more(mosaic) (void)0
#define download_bytes_per_second() 0
#define frame_on_device(...) ((htj2k_frame)HTJ2K_FRAME_INIT)
#define frame_on_device_free(...) (void)0
#endif

#define UHD 3840, 2160
#define TILED "tile-width=512 tile-height=512"
#define CAPPED "bits-per-pixel=2 rate-control=capped"
#define BISECTIONS 14
#define MOST_BATCHES_IN_FLIGHT 4

// clang-format off
static const struct workload workloads[] = {
    {"W1", "I422_10LE", UHD, 2, NULL, FALSE, 0},
    {"W2", "I422_10LE", UHD, 0, NULL, FALSE, 0},
    {"W3", "GBR_12LE", UHD, 2, NULL, FALSE, 0},
    {"W4", "GBR_12LE", UHD, 0, NULL, FALSE, 0},
    {"W5", "I422_10LE", 1920, 1080, 2, NULL, FALSE, 0},
    {"B1", "GBR", 512, 512, 2, NULL, TRUE, 0},
    {"B2", "GBR", 512, 512, 0, NULL, TRUE, 0},
    {"W1-capped", "I422_10LE", UHD, 2, CAPPED, FALSE, 0},
    {"W1-again", "I422_10LE", UHD, 2, CAPPED, FALSE, 0},
    {"W1-best", "I422_10LE", UHD, 2, CAPPED " effort=best", FALSE, 0},
    {"W5-capped", "I422_10LE", 1920, 1080, 2, CAPPED, FALSE, 0},
    {"C1", "I422_10LE", UHD, 2, NULL, FALSE, 64},
    {"C1-32", "I422_10LE", UHD, 2, NULL, FALSE, 32},
    {"C2", "I422_10LE", UHD, 0, NULL, FALSE, 64},
    {"C2-32", "I422_10LE", UHD, 0, NULL, FALSE, 32},
    {"C1-capped", "I422_10LE", UHD, 2, CAPPED, FALSE, 64},
    {"W1-v210", "v210", UHD, 2, "", FALSE, 0},
    {"W2-v210", "v210", UHD, 0, "", FALSE, 0},
    {"W1-I420", "I420", UHD, 2, "", FALSE, 0},
    {"W1-NV12", "NV12", UHD, 2, "", FALSE, 0},
    {"W2-I420", "I420", UHD, 0, "", FALSE, 0},
    {"W2-NV12", "NV12", UHD, 0, "", FALSE, 0},
    {"W1-tiles", "I422_10LE", UHD, 2, TILED, FALSE, 0},
    {"W2-tiles", "I422_10LE", UHD, 0, TILED, FALSE, 0},
};
// clang-format on

static const struct contender *const contenders[] = {
    &ours_cuda,
#ifdef HAVE_NVJPEG2K
    &nvjpeg2000,
#endif
    &ours_cpu,
#ifdef HAVE_OPENJPH
    &openjph,
#endif
};

static char *only_workloads, *only_contenders, *frames_dir;
static double round_seconds = 0.3;
static int live_seconds = 60;
static gboolean have_gpu, verbose;

static const GOptionEntry flags[] = {
    {"workloads", 'w', 0, G_OPTION_ARG_STRING, &only_workloads, "Run only these",
     "W1,B1,small,content,growth,pipelines,live,rtp,st2110,ts"},
    {"live-seconds", 0, 0, G_OPTION_ARG_INT, &live_seconds, "How long the live encoders run", "60"},
    {"encoders", 'e', 0, G_OPTION_ARG_STRING, &only_contenders, "Run only these",
     "ours-cuda,nvjpeg2000,ours-cpu,openjph"},
    {"seconds", 's', 0, G_OPTION_ARG_DOUBLE, &round_seconds, "The length of each timed round",
     "0.3"},
    {"save-frames", 0, 0, G_OPTION_ARG_FILENAME, &frames_dir,
     "Write each workload's raw frame here", "FOLDER"},
    {"verbose", 'v', 0, G_OPTION_ARG_NONE, &verbose,
     "Print the speed at each degree of parallelism", NULL},
    G_OPTION_ENTRY_NULL,
};

static gboolean takes_part(const struct contender *contender) {
    return listed(only_contenders, contender->name) && (have_gpu || !contender->on_gpu);
}

static int frames_in_unit(const struct trial *trial) {
    return trial->workload->batched ? BATCH : 1;
}

/* Gives the frame's size, or the mean over the batch. Afterwards the last stream is the first
 * input's. */
static double mean_size(const struct contender *contender, const struct trial *trial, void *state) {
    *trial->bytes = 0;
    contender->run(state, frames_in_unit(trial));
    const double mean = (double)*trial->bytes / BATCH;
    if (trial->workload->batched)
        contender->run(state, 1);
    g_autoptr(GBytes) stream = contender->last_stream(state);
    return trial->workload->batched ? mean : (double)g_bytes_get_size(stream);
}

/* Finds the finest setting at which the frame is no larger than the workload's rate. */
static double find_coarseness(const struct contender *contender, const struct trial *trial) {
    const struct workload *workload = trial->workload;
    const double target = workload->bits_per_pixel * workload->width * workload->height / 8;
    double fine = 0, coarse = 1;
    const gboolean capped = workload->options && g_str_has_prefix(workload->options, CAPPED);
    if (target == 0 || capped)
        return coarse;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (fine + coarse) / 2;
        void *state = contender->open(trial, middle, 1);
        if (mean_size(contender, trial, state) > target)
            fine = middle;
        else
            coarse = middle;
        contender->close(state);
    }
    return coarse;
}

struct result {
    double best_rate, single_rate, size;
    int best_parallel;
    size_t memory; /* This much is used on the GPU at best_parallel. */
    GBytes *stream;
};

static struct result measure(const struct contender *contender, const struct trial *trial,
                             double coarseness) {
    struct result result = {0};
    for (const int *choice = contender->parallel; *choice; choice++) {
        const int parallel = *choice == EVERY_CORE ? (int)g_get_num_processors() : *choice;
        if (trial->workload->batched && contender == &ours_cuda &&
            parallel > MOST_BATCHES_IN_FLIGHT)
            break;
        const size_t before = contender->on_gpu ? gpu_memory_in_use() : 0;
        void *state = contender->open(trial, coarseness, parallel);
        const double rate = frames_per_second(contender->run, state,
                                              parallel * frames_in_unit(trial), round_seconds);
        if (verbose)
            g_print("  %s with %d: %.0f frames/s\n", contender->name, parallel, rate);
        if (parallel == 1)
            result.single_rate = rate;
        if (rate > result.best_rate) {
            result.best_rate = rate;
            result.best_parallel = parallel;
            if (trial->workload->batched)
                result.size = mean_size(contender, trial, state);
            if (contender->on_gpu)
                result.memory = gpu_memory_in_use() - before;
            g_bytes_unref(result.stream);
            result.stream = contender->last_stream(state);
        }
        contender->close(state);
    }
    return result;
}

/* Decodes what was timed. Lossless must be exact, and our two back ends must agree to the byte. */
static char *check(const struct contender *contender, const struct trial *trial, double coarseness,
                   GBytes *stream) {
    if (contender == &ours_cuda) {
        void *state = ours_cpu.open(trial, coarseness, (int)g_get_num_processors());
        ours_cpu.run(state, 1);
        g_autoptr(GBytes) from_cpu = ours_cpu.last_stream(state);
        ours_cpu.close(state);
        assert_same_bytes(stream, from_cpu);
    }
    if (!trial->workload->bits_per_pixel) {
        assert_exact(stream, trial->image);
        return g_strdup("exact");
    }
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    return g_strdup_printf("%.2f", image_psnr(decoded, trial->image));
}

/* Times one frame at a time on every core, and gives the median. */
static double cpu_milliseconds(const struct trial *trial, double coarseness) {
    void *state = ours_cpu.open(trial, coarseness, (int)g_get_num_processors());
    double rates[ROUNDS];
    ours_cpu.run(state, 2 * INPUT_COPIES);
    for (int i = 0; i < ROUNDS; i++)
        rates[i] = timed_rate(ours_cpu.run, state, 1);
    ours_cpu.close(state);
    return 1000 / median_of(rates);
}

static void report(const struct contender *contender, const struct trial *trial) {
    const double coarseness = find_coarseness(contender, trial);
    const struct result result = measure(contender, trial, coarseness);
    /* Other machines may share the PCIe bus, so it is measured beside each figure. */
    const double download_rate = contender->on_gpu ? download_bytes_per_second() : 0;
    g_autofree char *psnr = check(contender, trial, coarseness, result.stream);
    const gsize size =
        trial->workload->batched ? (gsize)result.size : g_bytes_get_size(result.stream);
    g_print("%-9s %-10s %9.1f %8d %9.3f %9zu %6s", trial->workload->name, contender->name,
            result.best_rate, result.best_parallel, 1000 / result.single_rate, size, psnr);
    if (contender->on_gpu)
        g_print(" %8.0f %8.0f", (double)result.memory / result.best_parallel / 1e6,
                download_rate / (double)size);
    if (contender == &ours_cpu)
        g_print("  one frame on all cores: %.1f ms", cpu_milliseconds(trial, coarseness));
    g_print("\n");
    g_bytes_unref(result.stream);
}

/* The classic coder is slow on the CPU, so that runs only if it is named. */
static gboolean runs(const struct contender *contender, const struct workload *workload) {
    if (workload->classic && contender == &ours_cpu)
        return only_contenders != NULL;
    if (workload->options)
        return contender == &ours_cuda;
    return contender->on_gpu || !(workload->batched || workload->classic);
}

/* A workload whose name says so codes a picture that has been through the same options before. */
static Picture *first_input(const struct workload *workload, const Picture *mosaic) {
    g_autoptr(Picture) picture = frame_for(mosaic, workload, workload->batched ? 0 : CENTRE);
    if (!g_str_has_suffix(workload->name, "-again"))
        return g_steal_pointer(&picture);
    g_autoptr(htj2k_device) device = device_open("");
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=1");
    return hop(&(struct chain_of_hops){device, decoder}, picture, workload->options);
}

static void run_workload(const struct workload *workload, const Picture *mosaic) {
    g_autoptr(Picture) picture = first_input(workload, mosaic);
    g_autoptr(Image) image = image_of(picture);
    gssize bytes = 0;
    struct trial trial = {.workload = workload,
                          .picture = picture,
                          .image = image,
                          .inputs = workload->batched ? BATCH : INPUT_COPIES,
                          .bytes = &bytes};
    if (frames_dir) {
        g_autofree char *path = g_build_filename(frames_dir, workload->name, NULL);
        g_autoptr(GError) error = NULL;
        g_file_set_contents(path, (const char *)picture->map[0].data, (gssize)picture->info.size,
                            &error);
        g_assert_no_error(error);
    }
    for (int i = 0; have_gpu && i < trial.inputs; i++) {
        g_autoptr(Picture) crop = workload->batched ? frame_for(mosaic, workload, i) : NULL;
        trial.on_device[i] = frame_on_device(crop ? crop : picture, 256, 0);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(contenders); i++) {
        if (takes_part(contenders[i]) && runs(contenders[i], workload))
            report(contenders[i], &trial);
    }
    for (int i = 0; have_gpu && i < trial.inputs; i++)
        frame_on_device_free(&trial.on_device[i], 0);
}

#ifdef HAVE_CUDA
static double coarseness_of_w1(Picture *picture) {
    gssize bytes = 0;
    const struct trial trial = {.workload = workloads,
                                .picture = picture,
                                .inputs = 1,
                                .on_device = {frame_on_device(picture, 256, 0)},
                                .bytes = &bytes};
    const double coarseness = find_coarseness(&ours_cuda, &trial);
    frame_on_device_free(trial.on_device, 0);
    return coarseness;
}

static void report_more(const Picture *mosaic) {
    const gboolean content = listed(only_workloads, "content"),
                   growth = listed(only_workloads, "growth"),
                   pipelines = listed(only_workloads, "pipelines"),
                   live = listed(only_workloads, "live");
    if (listed(only_workloads, "small"))
        report_small_pictures(mosaic);
    if (!content && !growth && !pipelines && !live)
        return;
    g_autoptr(Picture) picture = frame_for(mosaic, workloads, CENTRE);
    const double coarseness = growth || pipelines ? coarseness_of_w1(picture) : 0;
    if (content)
        report_content(picture);
    if (growth)
        report_growth(picture, coarseness);
    if (pipelines) {
        g_autoptr(Picture) packed = picture_convert(picture, "v210");
        report_pipelines(picture, packed, quality_at(coarseness));
    }
    if (live)
        report_live(picture, MAX(live_seconds, 1));
}
#endif

int main(int argc, char **argv) {
    g_autoptr(Picture) mosaic = mosaic_from_arguments(argc, argv, flags, "encoders");
    if (!mosaic)
        return 2;

    have_gpu = cuda_start();
    for (gsize i = 0; i < G_N_ELEMENTS(contenders); i++) {
        g_autofree char *about = takes_part(contenders[i]) ? contenders[i]->describe() : NULL;
        g_print("%-10s %s\n", contenders[i]->name, about ? about : "not run");
    }
    if (have_gpu)
        g_print("link       %.1f GB/s to the host\n", download_bytes_per_second() / 1e9);
    g_print("\nworkload  encoder     frames/s parallel  1 frame/ms     bytes   PSNR GPU MB/frame "
            "link/s\n");
    for (gsize i = 0; i < G_N_ELEMENTS(workloads); i++) {
        if (listed(only_workloads, workloads[i].name) &&
            (have_gpu || (!workloads[i].options && !workloads[i].batched)))
            run_workload(&workloads[i], mosaic);
    }
    if (listed(only_workloads, "rtp")) {
        g_autoptr(Picture) picture = frame_for(mosaic, workloads, CENTRE);
        report_rtp(picture);
    }
    if (listed(only_workloads, "st2110")) {
        g_autoptr(Picture) picture = frame_for(mosaic, workloads, CENTRE);
        report_st2110(picture);
    }
    if (listed(only_workloads, "ts")) {
        g_autoptr(Picture) picture = frame_for(mosaic, workloads, CENTRE);
        report_transport_stream(picture);
    }
    if (have_gpu)
        report_more(mosaic);
    return 0;
}
