/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenJPEG's decoder, with a frame to each thread. It leaves its samples as 32-bit numbers. */
#include "tests/bench/decode_bench.h"
#include "tests/support/peers.h"

struct peer {
    const struct decode_trial *trial;
    int threads;
};

static void *open_peer(const struct decode_trial *trial, int parallel) {
    return g_memdup2(&(struct peer){trial, parallel}, sizeof(struct peer));
}

static void decode_one(void *state, int thread, int index) {
    const GPtrArray *streams = ((struct peer *)state)->trial->streams;
    g_assert_true(openjpeg_decodes(streams->pdata[index % streams->len]));
}

static void run(void *state, int frames) {
    run_on_threads(state, ((struct peer *)state)->threads, frames, decode_one);
}

const struct decode_contender openjpeg_decoder = {"openjpeg", FALSE, {1, EVERY_CORE}, open_peer,
                                                  run,        NULL,  g_free,          ONLY_CLASSIC};
