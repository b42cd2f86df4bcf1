/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenJPH, with a frame to each thread. */
#include "tests/bench/bench.h"
#include "tests/support/peers.h"

static void *open_openjph(const struct trial *trial, double coarseness, int parallel) {
    const double step = trial->workload->bits_per_pixel ? step_between(1e-5, 0.5, coarseness) : 0;
    GPtrArray *encoders = g_ptr_array_new_with_free_func((GDestroyNotify)openjph_close);
    for (int i = 0; i < parallel; i++)
        g_ptr_array_add(encoders, openjph_open(trial->image,
                                               GST_VIDEO_INFO_IS_RGB(&trial->picture->info), step));
    return encoders;
}

static void encode_one(void *state, int thread, int frame) {
    openjph_encode(((GPtrArray *)state)->pdata[thread]);
}

static void run(void *state, int frames) {
    run_on_threads(state, (int)((GPtrArray *)state)->len, frames, encode_one);
}

static GBytes *last_stream(void *state) {
    return openjph_last_stream(((GPtrArray *)state)->pdata[0]);
}

static void close_openjph(void *state) {
    g_ptr_array_unref(state);
}

static char *describe(void) {
    return g_strconcat("OpenJPH ", openjph_version(), NULL);
}

const struct contender openjph = {"openjph", FALSE,       {1, EVERY_CORE}, open_openjph,
                                  run,       last_stream, close_openjph,   describe};
