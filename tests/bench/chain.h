/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Times an element between appsrc and fakesink, alone at full speed or as one of many live ones. */
#pragma once

#include "tests/bench/bench.h"

#include <gst/app/app.h>

#define LIVE_CHAINS 32
#define LIVE_RATE 60
#define PULL_TIMEOUT (60 * G_TIME_SPAN_SECOND)

struct inputs {
    GstCaps *caps;
    GstContext *context; /* This is the pipeline's CUDA context, or NULL to let it make one. */
    GstBuffer *buffers[INPUT_COPIES];
};

struct chain {
    GstElement *pipeline, *source, *sink;
    const struct inputs *inputs;
    GMutex lock;
    GCond arrived;
    GArray *arrivals; /* These are gint64 times from g_get_monotonic_time(). */
    guint pushed, awaited;
};

void inputs_clear(struct inputs *inputs);

/* Plays appsrc ! `elements` ! fakesink. The inputs must outlive the chain. */
void chain_open(struct chain *chain, const struct inputs *inputs, const char *elements);

/* Pushes the next input, and does not wait. */
void chain_push(struct chain *chain);

/* Gives the time at which frame number `count` came out. */
gint64 chain_await(struct chain *chain, guint count);

/* Gives the frames a second of so many frames, after `warm_up` others. */
double chain_rate(struct chain *chain, guint warm_up, guint frames);

struct live_load {
    const char *what; /* This names the chains, in the plural. */
    int chains, rate;
};

/* Feeds the chains at their rate, and prints their latency and load. All must have had the same
 * number of frames. */
void chains_report_live(struct chain *chains, struct live_load load, int seconds);

void chain_close(struct chain *chain);
