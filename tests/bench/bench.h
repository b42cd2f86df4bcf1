/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark: each contender codes each workload, and what it wrote is decoded and checked. */
#pragma once

#include "tests/support/encode.h"

/* Inputs take turns, so that a GPU's cache never holds the next one. */
#define INPUT_COPIES 8
#define BATCH 256
#define CENTRE (-1)
#define EVERY_CORE (-1)

struct workload {
    const char *name;
    const char *format;
    int width, height;
    double bits_per_pixel; /* It is 0 for lossless. */
    const char *options;   /* These are NULL for the workloads that peers run too. */
    gboolean batched;      /* BATCH different crops make one job for us. */
    int classic;           /* This is the side of the classic coder's blocks, or 0 for HT. */
};

/* A trial is a workload with its inputs made ready. */
struct trial {
    const struct workload *workload;
    Picture *picture; /* This is the first input. */
    Image *image;
    int inputs;
    htj2k_frame on_device[BATCH]; /* These are set if there is a GPU. */
    gssize *bytes;                /* Contenders on the GPU add their sizes to this. */
};

/* A contender is an encoder that keeps `parallel` frames going, by frames in flight, streams or
 * threads. */
struct contender {
    const char *name;
    gboolean on_gpu;
    int parallel[6]; /* These values are tried, from 1 up. A 0 ends them. */

    /* `coarseness` runs from 0 to 1 over the encoder's own quality setting, finest first. */
    void *(*open)(const struct trial *trial, double coarseness, int parallel);
    void (*run)(void *state, int frames); /* It returns when all are in host memory. */
    GBytes *(*last_stream)(void *state);
    void (*close)(void *state);
    char *(*describe)(void);
};

extern const struct contender ours_cuda, ours_cpu, nvjpeg2000, openjph;

/* Shares `frames` among threads, for peers that block. Each calls encode_one(state, thread, frame).
 */
void run_on_threads(void *state, int threads, int frames, void (*encode_one)(void *, int, int));

#define ROUNDS 3

typedef void run_fn(void *state, int frames);

double timed_rate(run_fn *run, void *state, int frames);
double median_of(const double rates[ROUNDS]);

/* Gives the median of ROUNDS rounds of about so many seconds, after one that warms up and one that
 * sets their length. Each has a multiple of `parallel` frames. */
double frames_per_second(run_fn *run, void *state, int parallel, double seconds);

/* Tells whether a list with commas has the name. NULL has every name. */
gboolean listed(const char *list, const char *name);

/* Gives a step size between two, on a logarithmic scale. */
double step_between(double finest, double coarsest, double coarseness);

/* Reads a benchmark's flags, starts GStreamer, and joins the 1920x1080 centres of the files that
 * are named into a UHD picture. Gives NULL, after a message, if something will not do. */
Picture *mosaic_from_arguments(int argc, char **argv, const GOptionEntry *flags, const char *timed);

/* Gives part of the mosaic in a workload's size and format: one of BATCH crops, or CENTRE. */
Picture *frame_for(const Picture *mosaic, const struct workload *workload, int crop);

/* Repeats a planar picture five times across and twice down. */
Picture *tenfold(const Picture *tile);

void report_rtp(const Picture *usual);
void report_st2110(const Picture *usual);
void report_transport_stream(const Picture *usual);

/* These need a GPU. */
size_t gpu_memory_in_use(void);
double download_bytes_per_second(void);
double upload_bytes_per_second(gboolean pinned);

/* These reports follow the main table, and they too need a GPU. */
void report_small_pictures(const Picture *mosaic);
void report_content(const Picture *usual);
void report_growth(const Picture *usual, double coarseness);
void report_pipelines(const Picture *planar, const Picture *v210, double quality);
void report_live(const Picture *picture, int seconds);

/* Gives our `quality` at a coarseness. */
static inline double quality_at(double coarseness) {
    return 100 - 99 * coarseness;
}
