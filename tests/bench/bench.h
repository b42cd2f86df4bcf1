/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The benchmark: each contender codes each workload, and what it wrote is decoded and checked. */
#pragma once

#include "tests/support/encode.h"

/* Inputs take turns, so that a GPU's cache never holds the next one. */
#define INPUT_COPIES 8
#define BATCH 256

struct workload {
    const char *name;
    const char *format;
    int width, height;
    double bits_per_pixel; /* 0 for lossless */
    const char *options;   /* beyond the defaults; NULL for the workloads that peers run too */
    gboolean batched;      /* BATCH different crops, which are one job for us */
    int classic;           /* the side of the blocks, for the Part 1 coder; 0 for HT */
};

/* A workload made ready. */
struct trial {
    const struct workload *workload;
    Picture *picture; /* the first input */
    Image *image;
    int inputs;
    htj2k_frame on_device[BATCH]; /* if there is a GPU */
    gssize *bytes;                /* contenders on the GPU add their sizes to this, atomically */
};

/* An encoder set up to keep `parallel` frames going: by frames in flight, streams or threads. */
struct contender {
    const char *name;
    gboolean on_gpu;
    int parallel[6]; /* the values to try, from 1 up; ends with 0, and -1 is the number of cores */

    /* `coarseness` runs from 0 to 1 over the encoder's own quality setting, finest first. */
    void *(*open)(const struct trial *trial, double coarseness, int parallel);
    void (*run)(void *state, int frames); /* returns when all are in host memory */
    GBytes *(*last_stream)(void *state);
    void (*close)(void *state);
    char *(*describe)(void);
};

extern const struct contender ours_cuda, ours_cpu, nvjpeg2000, openjph;

/* For peers that block: shares `frames` among threads, which call `encode_one(state, thread,
 * frame)`. */
void run_on_threads(void *state, int threads, int frames, void (*encode_one)(void *, int, int));

/* A step size between two, on a logarithmic scale. */
double step_between(double finest, double coarsest, double coarseness);

/* A UHD picture of the 1920x1080 centres of four files. NULL, after a message, if one will not do.
 */
Picture *mosaic_of(char **paths);

/* Part of the mosaic in a workload's size and format: one of BATCH crops, or for -1 its centre. */
Picture *frame_for(const Picture *mosaic, const struct workload *workload, int crop);

void report_rtp(const Picture *usual);

/* These need a GPU. */
size_t gpu_memory_in_use(void);
double link_bytes_per_second(void);
double upload_bytes_per_second(gboolean pinned);

/* The reports beyond the main table; these too need a GPU. */
void report_small_pictures(const Picture *mosaic);
void report_content(const Picture *usual);
void report_growth(const Picture *usual, double coarseness);
void report_pipelines(const Picture *planar, const Picture *v210, double quality);
void report_live(const Picture *picture, int seconds);

/* Our `quality` at a coarseness. */
static inline double quality_at(double coarseness) {
    return 100 - 99 * coarseness;
}
