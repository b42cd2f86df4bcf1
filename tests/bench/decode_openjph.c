/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* OpenJPH's decoder, with a frame to each thread. */
#include "tests/bench/decode_bench.h"
#include "tests/support/peers.h"

struct worker {
    OpenjphDecoder *decoder;
    Picture *output;
};

struct peer {
    const struct decode_trial *trial;
    int count;
    struct worker workers[];
};

static void *open_peer(const struct decode_trial *trial, int parallel) {
    struct peer *peer = g_malloc0(sizeof *peer + parallel * sizeof *peer->workers);
    *peer = (struct peer){trial, parallel};
    for (int i = 0; i < parallel; i++)
        peer->workers[i] =
            (struct worker){openjph_decoder_open(), picture_new_blank(&trial->room->info)};
    return peer;
}

static void decode_one(void *state, int thread, int index) {
    const struct peer *peer = state;
    openjph_decode_into(peer->workers[thread].decoder,
                        peer->trial->streams->pdata[index % peer->trial->streams->len],
                        peer->workers[thread].output);
}

static void run(void *state, int frames) {
    run_on_threads(state, ((struct peer *)state)->count, frames, decode_one);
}

static void fetch(void *state) {
    const struct peer *peer = state;
    memcpy(peer->trial->room->data[0], peer->workers->output->data[0],
           peer->trial->room->info.size);
}

static void close_peer(void *state) {
    struct peer *peer = state;
    for (int i = 0; i < peer->count; i++) {
        openjph_decoder_close(peer->workers[i].decoder);
        picture_free(peer->workers[i].output);
    }
    g_free(peer);
}

const struct decode_contender openjph_decoder = {"openjph", FALSE, {1, EVERY_CORE}, open_peer,
                                                 run,       fetch, close_peer,      ONLY_HT};
