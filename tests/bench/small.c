/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small pictures in ordinary host memory on both back ends: the table behind backend=auto's rule.
 */
#include "tests/bench/bench.h"

#define MOST_IN_FLIGHT 4
#define SECONDS 0.15

static double microseconds_per_frame(htj2k_device *device, const Picture *picture,
                                     const char *options, int depth) {
    g_autoptr(htj2k_encoder) encoder = encoder_open(
        device, picture->info.finfo->name, picture->info.width, picture->info.height, options);
    htj2k_frame frame = frame_of(picture);
    frame.output_capacity = htj2k_encoder_max_size(encoder);
    guint8 *outputs = htj2k_device_alloc_host(device, depth * frame.output_capacity, NULL);
    htj2k_job *jobs[MOST_IN_FLIGHT] = {NULL};
    g_autoptr(GTimer) timer = g_timer_new();
    /* The frames before number 0 only warm up. */
    int frames = -2 * MOST_IN_FLIGHT;
    for (int slot = 0; frames <= 0 || g_timer_elapsed(timer, NULL) < SECONDS;
         frames++, slot = (slot + 1) % depth) {
        if (frames == 0)
            g_timer_start(timer);
        htj2k_job_release(jobs[slot]);
        frame.output = outputs + slot * frame.output_capacity;
        jobs[slot] = submit(encoder, &frame, 1);
    }
    const double seconds = g_timer_elapsed(timer, NULL);
    for (int slot = 0; slot < depth; slot++)
        htj2k_job_release(jobs[slot]);
    htj2k_device_free_host(device, outputs);
    return 1e6 * seconds / frames;
}

void report_small_pictures(const Picture *mosaic) {
    static const int sides[] = {16, 32, 48, 64, 96, 128, 192, 256, 512};
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(htj2k_device) gpu = device_open("backend=cuda");
    g_print("\nI422_10LE, reversible, microseconds a frame\n side  samples  1 at a time: CPU    "
            "CUDA  %d in flight: CPU    CUDA\n",
            MOST_IN_FLIGHT);
    for (gsize i = 0; i < G_N_ELEMENTS(sides); i++) {
        const struct workload workload = {
            .format = "I422_10LE", .width = sides[i], .height = sides[i]};
        g_autoptr(Picture) picture = frame_for(mosaic, &workload, CENTRE);
        g_print("%5d %8d", sides[i], 2 * sides[i] * sides[i]);
        for (int depth = 1; depth <= MOST_IN_FLIGHT; depth *= MOST_IN_FLIGHT)
            g_print(" %17.0f %7.0f", microseconds_per_frame(cpu, picture, "", depth),
                    microseconds_per_frame(gpu, picture, "", depth));
        g_print("\n");
    }
}
