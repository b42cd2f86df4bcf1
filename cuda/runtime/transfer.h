/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving a job's pictures between the caller's planes and where kernels can use them. Each plane
 * takes the quickest way that its memory allows. The GPU's context must be current.
 *
 * A job begins, adds each picture, and makes room. An encoder then uploads before its kernels. A
 * decoder downloads after its kernels, and unstages once the stream is done. */
#pragma once

#include "common/device/frame_memory.h"
#include "cuda/runtime/gpu_memory.h"
#include "cuda/runtime/stager.h"
#include "cuda/runtime/stream.h"

/* Kernels use device memory in place if its stride and its address are multiples of these. The
 * rows of a copy are aligned to 128 bytes. */
struct row_alignment {
    uint32_t stride, address;
};

/* A workspace has one of these. Its memory grows to what the largest job so far has needed. */
struct transfers {
    struct gpu_stream *stream;
    struct stager *stager;
    struct row_alignment alignment;
    struct buffer device, staged;
    struct transfer *list; /* The present job has one for each plane of each picture. */
    struct row_copy *copies;
    size_t count, room;
    size_t device_size, staged_size;
    uint64_t host_bytes; /* So many of the job's bytes cross between the host and the GPU. */
};

/* Closing is due whether opening succeeds or not. */
bool transfers_open(struct transfers *transfers, struct gpu_stream *stream, struct stager *stager,
                    struct row_alignment alignment, htj2k_error *error);
void transfers_close(struct transfers *transfers);

/* Checks that planes which are given as CUDA memory are that. */
bool transfers_check(const struct transfers *transfers, const struct caller_planes *planes,
                     htj2k_error *error);

/* Allocates now what a job of one such picture would, or with `for_fetch` what fetching it would.
 * Planes with no address stand for the worst of their kind. A job may be in flight. */
bool transfers_reserve(struct transfers *transfers, const struct caller_planes *planes,
                       bool for_fetch, htj2k_error *error);

bool transfers_begin(struct transfers *transfers, size_t pictures, htj2k_error *error);
bool transfers_add(struct transfers *transfers, const struct caller_planes *planes,
                   htj2k_error *error);
bool transfers_make_room(struct transfers *transfers, htj2k_error *error);

/* Tells where kernels find a plane. Planes count on from one picture to the next. */
struct plane_rows transfers_on_gpu(const struct transfers *transfers, size_t plane);

/* Queues the copies to the GPU. If it must stage any plane, it first waits for the stream. */
bool transfers_upload(struct transfers *transfers, htj2k_error *error);

/* The first queues the copies from the GPU, and the second completes those that are staged. */
bool transfers_download(struct transfers *transfers, htj2k_error *error);
bool transfers_unstage(struct transfers *transfers, htj2k_error *error);

/* In place of all the steps above, queues a copy of one picture from CUDA memory or arrays to host
 * memory, and makes `planes` describe the copy. */
bool transfers_fetch(struct transfers *transfers, struct caller_planes *planes, htj2k_error *error);
