/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GLib makes its locks from futexes and counts references with atomics, in code that TSan has not
 * compiled and cannot follow. These stand in front of GLib's own functions and tell TSan what they
 * mean. */
#include <dlfcn.h>
#include <gst/gst.h>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_acquire(address) (void)(address) // NOLINT(bugprone-reserved-identifier)
#define __tsan_release(address) (void)(address) // NOLINT(bugprone-reserved-identifier)
#endif

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* dlsym() takes a lock, which would order threads that are not ordered; so it is called once. */
#define CALLS(X)                                                                                   \
    X(g_mutex_lock)                                                                                \
    X(g_mutex_unlock)                                                                              \
    X(g_cond_wait)                                                                                 \
    X(g_cond_wait_until)                                                                           \
    X(g_async_queue_push)                                                                          \
    X(g_async_queue_push_front)                                                                    \
    X(g_async_queue_pop)                                                                           \
    X(g_async_queue_try_pop)                                                                       \
    X(g_async_queue_timeout_pop)                                                                   \
    X(g_atomic_rc_box_release_full)                                                                \
    X(g_thread_pool_new) X(g_thread_pool_push) X(g_object_unref) X(gst_mini_object_unref)

static struct {
#define DECLARE(name) __typeof__(name) *(name);
    CALLS(DECLARE)
} next;

static void find_calls(void) {
#define FIND(name) next.name = NEXT(name);
    CALLS(FIND)
}

__attribute__((section(".preinit_array"), used)) static void (*const at_start)(void) = find_calls;

void g_mutex_lock(GMutex *mutex) {
    next.g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex *mutex) {
    __tsan_release(mutex);
    next.g_mutex_unlock(mutex);
}

void g_cond_wait(GCond *cond, GMutex *mutex) {
    __tsan_release(mutex);
    next.g_cond_wait(cond, mutex);
    __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond *cond, GMutex *mutex, gint64 end_time) {
    __tsan_release(mutex);
    const gboolean signalled = next.g_cond_wait_until(cond, mutex, end_time);
    __tsan_acquire(mutex);
    return signalled;
}

void g_async_queue_push(GAsyncQueue *queue, gpointer data) {
    __tsan_release(queue);
    next.g_async_queue_push(queue, data);
}

void g_async_queue_push_front(GAsyncQueue *queue, gpointer item) {
    __tsan_release(queue);
    next.g_async_queue_push_front(queue, item);
}

static gpointer popped(GAsyncQueue *queue, gpointer item) {
    __tsan_acquire(queue);
    return item;
}

gpointer g_async_queue_pop(GAsyncQueue *queue) {
    return popped(queue, next.g_async_queue_pop(queue));
}

gpointer g_async_queue_try_pop(GAsyncQueue *queue) {
    return popped(queue, next.g_async_queue_try_pop(queue));
}

gpointer g_async_queue_timeout_pop(GAsyncQueue *queue, guint64 timeout) {
    return popped(queue, next.g_async_queue_timeout_pop(queue, timeout));
}

struct pool_work {
    GFunc function;
    gpointer user_data;
};

static void run_pool_work(gpointer data, gpointer work) {
    __tsan_acquire(data);
    ((struct pool_work *)work)->function(data, ((struct pool_work *)work)->user_data);
}

GThreadPool *g_thread_pool_new(GFunc func, gpointer user_data, gint max_threads, gboolean exclusive,
                               GError **error) {
    struct pool_work *work = g_new(struct pool_work, 1);
    *work = (struct pool_work){func, user_data};
    return next.g_thread_pool_new(run_pool_work, work, max_threads, exclusive, error);
}

gboolean g_thread_pool_push(GThreadPool *pool, gpointer data, GError **error) {
    __tsan_release(data);
    return next.g_thread_pool_push(pool, data, error);
}

/* The pool's own queue is out of reach, as GLib calls itself directly. So is the lock under
 * which glibc frees the thread-local storage of a thread that has ended. */
const char *__tsan_default_suppressions(void);  // NOLINT(bugprone-reserved-identifier)
const char *__tsan_default_suppressions(void) { // NOLINT(bugprone-reserved-identifier)
    return "race:g_queue_pop_tail\nrace:_dl_deallocate_tls";
}

/* Whoever drops the last reference comes after all who dropped one before. */
static void drop_reference(gpointer object) {
    __tsan_release(object);
    __tsan_acquire(object);
}

void g_atomic_rc_box_release_full(gpointer mem_block, GDestroyNotify clear_func) {
    drop_reference(mem_block);
    next.g_atomic_rc_box_release_full(mem_block, clear_func);
}

void g_object_unref(gpointer object) {
    drop_reference(object);
    next.g_object_unref(object);
}

void gst_mini_object_unref(GstMiniObject *mini_object) {
    drop_reference(mini_object);
    next.gst_mini_object_unref(mini_object);
}
