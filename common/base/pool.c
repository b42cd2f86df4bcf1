/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/base/pool.h"

#include "common/base/error.h"
#include "common/base/host_state.h"

#include <assert.h>
#include <stdlib.h>

struct pool {
    pthread_mutex_t lock;
    pthread_cond_t has_items, task_ended;
    struct task *tasks; /* The oldest comes first. */
    bool closing;
    uint32_t thread_count;
    pthread_t threads[];
};

/* Gives the first task from this one on that borrows the memory, or NULL. */
static struct task *borrower(struct task *task, const void *borrowed) {
    while (task && !(borrowed && task->borrowed == borrowed))
        task = task->next;
    return task;
}

/* A phase of one item wakes nobody: the thread that ended the last phase is free for it. */
static void enter_phase(struct pool *pool, struct task *task, uint32_t items) {
    task->items = items;
    task->started = task->ended = 0;
    if (items > 1)
        pthread_cond_broadcast(&pool->has_items);
    if (items)
        return;
    struct task **link = &pool->tasks;
    while (*link && *link != task)
        link = &(*link)->next;
    *link = task->next;
    struct task *heir = task->waits ? NULL : borrower(task->next, task->borrowed);
    if (heir) {
        heir->waits = false;
        pthread_cond_broadcast(&pool->has_items);
    }
    pthread_cond_broadcast(&pool->task_ended);
}

static bool is_cancelled(const struct task *task) {
    return task->cancelled && *task->cancelled;
}

static uint32_t items_of_next_phase(struct task *task) {
    return task->next_phase && !is_cancelled(task) ? task->next_phase(task->context) : 0;
}

static void *serve(void *argument) {
    struct pool *pool = argument;
    pthread_setname_np(pthread_self(), "htj2k");
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        struct task *task = pool->tasks;
        while (task && (task->waits || task->started == task->items))
            task = task->next;
        if (!task) {
            pthread_cond_wait(&pool->has_items, &pool->lock);
            continue;
        }
        const uint32_t item = task->started++;
        pthread_mutex_unlock(&pool->lock);
        task->run(task->context, item);
        pthread_mutex_lock(&pool->lock);
        if (++task->ended == task->items)
            enter_phase(pool, task, items_of_next_phase(task));
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

static bool start_thread(struct pool *pool) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    /* The host's thread-local variables come out of the stack too. */
    size_t usual = 0;
    pthread_attr_getstacksize(&attributes, &usual);
    if (usual < 2 * POOL_STACK_SIZE)
        pthread_attr_setstacksize(&attributes, 2 * POOL_STACK_SIZE);
    const int failure =
        pthread_create(&pool->threads[pool->thread_count], &attributes, serve, pool);
    pthread_attr_destroy(&attributes);
    return !failure;
}

/* A new thread inherits its maker's floating-point modes and blocked signals. */
struct pool *pool_open(uint32_t threads, htj2k_error *error) {
    assert(threads > 0);
    USE_DEFAULT_FLOATS();
    BLOCK_SIGNALS();
    struct pool *pool = allocate(sizeof *pool + threads * sizeof *pool->threads, error);
    if (!pool)
        return NULL;
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_items, NULL);
    pthread_cond_init(&pool->task_ended, NULL);
    for (; pool->thread_count < threads; pool->thread_count++) {
        if (!start_thread(pool)) {
            error_set(error, HTJ2K_ERROR_MEMORY, "the system allowed only %u of %u threads",
                      pool->thread_count, threads);
            pool_close(pool);
            return NULL;
        }
    }
    return pool;
}

void pool_close(struct pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    assert(!pool->tasks);
    pool->closing = true;
    pthread_cond_broadcast(&pool->has_items);
    pthread_mutex_unlock(&pool->lock);
    for (uint32_t i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    pthread_cond_destroy(&pool->task_ended);
    pthread_cond_destroy(&pool->has_items);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_start(struct pool *pool, struct task *task) {
    pthread_mutex_lock(&pool->lock);
    struct task **link = &pool->tasks;
    while (*link)
        link = &(*link)->next;
    task->waits = borrower(pool->tasks, task->borrowed);
    *link = task;
    task->next = NULL;
    enter_phase(pool, task, task->next_phase ? items_of_next_phase(task) : task->items);
    pthread_cond_signal(&pool->has_items);
    pthread_mutex_unlock(&pool->lock);
}

void pool_drop_cancelled(struct pool *pool) {
    pthread_mutex_lock(&pool->lock);
    for (struct task *task = pool->tasks; task; task = task->next) {
        if (!is_cancelled(task))
            continue;
        task->items = task->started;
        if (task->ended == task->items)
            enter_phase(pool, task, 0);
    }
    pthread_mutex_unlock(&pool->lock);
}

bool pool_done(struct pool *pool, const struct task *task) {
    pthread_mutex_lock(&pool->lock);
    const bool done = !task->items;
    pthread_mutex_unlock(&pool->lock);
    return done;
}

void pool_wait(struct pool *pool, const struct task *task) {
    pthread_mutex_lock(&pool->lock);
    while (task->items)
        pthread_cond_wait(&pool->task_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void lazy_pool_init(struct lazy_pool *lazy, uint32_t threads) {
    *lazy = (struct lazy_pool){.threads = threads};
    pthread_mutex_init(&lazy->lock, NULL);
}

struct pool *lazy_pool_get(struct lazy_pool *lazy, htj2k_error *error) {
    pthread_mutex_lock(&lazy->lock);
    if (!lazy->pool)
        lazy->pool = pool_open(lazy->threads, error);
    struct pool *pool = lazy->pool;
    pthread_mutex_unlock(&lazy->lock);
    return pool;
}

void lazy_pool_close(struct lazy_pool *lazy) {
    pool_close(lazy->pool);
    pthread_mutex_destroy(&lazy->lock);
}
