/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pool of threads that run tasks in phases. */
#pragma once

#include "htj2k.h"

#include <pthread.h>
#include <stdatomic.h>

/* A phase's items may run at the same time, once the phase before has ended. Threads serve the
 * oldest task first, and turn to later ones while that has nothing to hand out. */
struct task {
    void (*run)(void *context, uint32_t item);
    /* Moves to the next phase and gives its number of items, or 0 to end the task. It must be
     * quick. It is NULL for a task of one phase. */
    uint32_t (*next_phase)(void *context);
    void *context;
    const atomic_bool *cancelled; /* Once this is true, no more items start. It may be NULL. */
    /* Tasks that name the same memory here run one after another, in order. It may be NULL. */
    const void *borrowed;

    uint32_t items; /* These are the present phase's. The caller sets it for a task of one phase. */

    /* Only the pool uses the rest. */
    struct task *next;
    uint32_t started, ended;
    bool waits; /* An earlier task has what this one borrows. */
};

struct pool;

/* An item may use so much of its thread's stack. */
#define POOL_STACK_SIZE ((size_t)1 << 20)

/* The threads take none of the host's signals, and compute in the default floating-point modes. */
struct pool *pool_open(uint32_t threads, htj2k_error *error);

/* No task may be running. The pool may be NULL. */
void pool_close(struct pool *pool);

void pool_start(struct pool *pool, struct task *task);

/* Ends the tasks that have been cancelled, without waiting for their turn. */
void pool_drop_cancelled(struct pool *pool);

bool pool_done(struct pool *pool, const struct task *task);
void pool_wait(struct pool *pool, const struct task *task);

/* A pool whose threads start when it is first asked for, from any thread. */
struct lazy_pool {
    uint32_t threads;
    pthread_mutex_t lock;
    struct pool *pool;
};

void lazy_pool_init(struct lazy_pool *lazy, uint32_t threads);
struct pool *lazy_pool_get(struct lazy_pool *lazy, htj2k_error *error);
void lazy_pool_close(struct lazy_pool *lazy);
