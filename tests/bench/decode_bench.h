/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoders' benchmark: each contender decodes each workload, and its samples are checked. */
#pragma once

#include "tests/bench/bench.h"
#include "tests/support/decode.h"

struct decode_workload {
    struct workload coded;     /* This is how our encoder makes the code-streams. */
    const char *output_format; /* It is NULL for the format that was coded. */
    gboolean to_host;          /* A GPU's samples go on to pinned host memory. */
    gboolean pageable;         /* The code-streams are not in pinned memory. */
    gboolean tenfold;          /* The picture is ten copies of the frame. */
    guint reduce;
};

/* A trial is a workload with its code-streams made. */
struct decode_trial {
    const struct decode_workload *workload;
    GPtrArray *streams; /* These are GBytes: BATCH different ones, or INPUT_COPIES of one. */
    Picture *room;      /* This has the shape of one result. */
};

struct decode_contender {
    const char *name;
    gboolean on_gpu;
    int parallel[6]; /* These values are tried, from 1 up. A 0 ends them. */

    void *(*open)(const struct decode_trial *trial, int parallel);
    void (*run)(void *state, int frames); /* It starts from the first code-stream. */
    /* Copies what the last run made of its first frame into the trial's `room`. It is NULL for
     * OpenJPEG, which the others are checked against. */
    void (*fetch)(void *state);
    void (*close)(void *state);

    enum { ANY_CODER, ONLY_HT, ONLY_CLASSIC } only_coder;
};

extern const struct decode_contender our_cuda_decoder, our_cpu_decoder, nvjpeg2000_decoder,
    openjpeg_decoder, openjph_decoder;
