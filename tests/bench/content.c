/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the GPU's time depends on what is in the picture, and on how much of it there is. */
#include "tests/bench/bench.h"
#include "tests/support/cuda_calls.h"

#define TIMED_FRAMES 20

static const char *const times[] = {"deinterleave-to-colour-ns",
                                    "deinterleave-to-wavelet-ns",
                                    "wavelet-ns",
                                    "quantise-ns",
                                    "quantise-to-block-code-ns",
                                    "block-code-ns",
                                    "packetize-ns"};

/* Times one frame at a time, by `collect-timings`. Gives the sum, in microseconds. */
static double report_kernel_time(const char *name, const Picture *picture, const char *more,
                                 double usual) {
    g_autoptr(htj2k_device) device = device_open("backend=cuda");
    g_autofree char *options = g_strconcat("async-depth=1 collect-timings=true ", more, NULL);
    g_autoptr(htj2k_encoder) encoder = encoder_open(
        device, picture->info.finfo->name, picture->info.width, picture->info.height, options);
    htj2k_frame frame = frame_on_device(picture, 256, 0);
    frame.output_capacity = htj2k_encoder_max_size(encoder);
    frame.output = htj2k_device_alloc_host(device, frame.output_capacity, NULL);
    const gsize size = run_frame(encoder, &frame);
    htj2k_device_reset_timings(device);
    for (int i = 0; i < TIMED_FRAMES; i++)
        run_frame(encoder, &frame);
    double parts[G_N_ELEMENTS(times)], sum = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(times); i++) {
        parts[i] = (double)statistic(device, times[i]) / TIMED_FRAMES / 1e3;
        sum += parts[i];
    }
    g_print("%-10s %9zu %11.0f %12.0f %6.0f %7.0f %6.0f %9.2f\n", name, size, parts[0] + parts[1],
            parts[2], parts[3] + parts[4] + parts[5], parts[6], sum, sum / (usual ? usual : sum));
    htj2k_device_free_host(device, frame.output);
    frame_on_device_free(&frame, 0);
    return sum;
}

/* Black with no wavelet makes every MagSgn bit a one, so that every second byte is stuffed. */
void report_content(const Picture *usual) {
    static const struct {
        const char *name;
        enum content content;
        const char *options;
    } cases[] = {{"noise", CONTENT_NOISE, ""},
                 {"extremes", CONTENT_EXTREMES, ""},
                 {"all ones", CONTENT_BLACK, "num-resolutions=1"},
                 {"impulses", CONTENT_IMPULSES, ""}};
    const GstVideoInfo *info = &usual->info;
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_print("\nKernel time in microseconds, reversible\ncontent        bytes first level later "
            "levels blocks packets    sum  times W2\n");
    const double time = report_kernel_time("W2", usual, "", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Picture) picture =
            picture_new(info->finfo->name, info->width, info->height, cases[i].content, random);
        report_kernel_time(cases[i].name, picture, cases[i].options, time);
    }
    g_autoptr(Picture) text = picture_of_text(info->finfo->name, info->width, info->height, random);
    report_kernel_time("text", text, "", time);
}

static void report_size(const Picture *picture, double coarseness, int depth, int frames) {
    const struct workload workload = {.format = picture->info.finfo->name,
                                      .width = picture->info.width,
                                      .height = picture->info.height,
                                      .bits_per_pixel = 2};
    const double pixels = (double)workload.width * workload.height;
    gssize bytes = 0;
    struct trial trial = {.workload = &workload, .inputs = INPUT_COPIES, .bytes = &bytes};
    for (int i = 0; i < trial.inputs; i++)
        trial.on_device[i] = frame_on_device(picture, 256, 0);
    const size_t before = gpu_memory_in_use();
    void *state = ours_cuda.open(&trial, coarseness, depth);
    ours_cuda.run(state, depth);
    bytes = 0;
    g_autoptr(GTimer) timer = g_timer_new();
    ours_cuda.run(state, frames);
    g_print("%5dx%d, %2d in flight: %.2f bits, %.2f ps and %.1f bytes of GPU memory a pixel\n",
            workload.width, workload.height, depth, 8.0 * (double)bytes / frames / pixels,
            1e12 * g_timer_elapsed(timer, NULL) / frames / pixels,
            (double)(gpu_memory_in_use() - before) / depth / pixels);
    ours_cuda.close(state);
    for (int i = 0; i < trial.inputs; i++)
        frame_on_device_free(&trial.on_device[i], 0);
}

void report_growth(const Picture *usual, double coarseness) {
    g_autoptr(Picture) large = tenfold(usual);
    g_print("\nW1, and ten copies of it in one picture\n");
    report_size(usual, coarseness, 16, 3000);
    report_size(large, coarseness, 4, 300);
}
