/* A pool of threads that run tasks in phases. */
#pragma once

#include "htj2k.h"

/* A phase's items may run at the same time, once the phase before has ended. Threads serve the
 * oldest task first, and turn to later ones while that has nothing to hand out. */
struct task {
    void (*run)(void *context, uint32_t item);
    /* Moves to the next phase and gives its number of items, or 0 to end the task. It must be
     * quick. */
    uint32_t (*next_phase)(void *context);
    void *context;

    /* The pool's own. */
    struct task *next;
    uint32_t items, started, ended;
};

struct pool;

/* The option `threads` as a number: 0 stands for the cores that this process may use. */
uint32_t pool_thread_count(int threads);

struct pool *pool_open(uint32_t threads, htj2k_error *error);

/* No task may be running. */
void pool_close(struct pool *pool);

void pool_start(struct pool *pool, struct task *task);
bool pool_done(struct pool *pool, const struct task *task);
void pool_wait(struct pool *pool, const struct task *task);
