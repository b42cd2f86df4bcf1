/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/object_pool.h"

struct Pool {
    GMutex lock;
    GCond returned;
    GQueue idle; /* The one that was returned last comes first. */
    guint lent, most;
    GDestroyNotify destroy;
};

Pool *pool_new(guint most, GDestroyNotify destroy) {
    Pool *pool = g_new0(Pool, 1);
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->returned);
    pool->most = most;
    pool->destroy = destroy;
    return pool;
}

gpointer pool_borrow(Pool *pool, GEqualFunc suits, gconstpointer wish) {
    g_mutex_lock(&pool->lock);
    while (pool->lent == pool->most)
        g_cond_wait(&pool->returned, &pool->lock);
    pool->lent++;
    GList *link = pool->idle.head;
    while (link && suits && !suits(link->data, wish))
        link = link->next;
    gpointer found = NULL, replaced = NULL;
    if (link) {
        found = link->data;
        g_queue_delete_link(&pool->idle, link);
    } else {
        replaced = g_queue_pop_tail(&pool->idle);
    }
    g_mutex_unlock(&pool->lock);
    if (replaced)
        pool->destroy(replaced);
    return found;
}

void pool_return(Pool *pool, gpointer thing) {
    g_mutex_lock(&pool->lock);
    if (thing)
        g_queue_push_head(&pool->idle, thing);
    pool->lent--;
    g_cond_signal(&pool->returned);
    g_mutex_unlock(&pool->lock);
}

void pool_free(Pool *pool) {
    g_queue_clear_full(&pool->idle, pool->destroy);
    g_cond_clear(&pool->returned);
    g_mutex_clear(&pool->lock);
    g_free(pool);
}
