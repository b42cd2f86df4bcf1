/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/host_buffer.h"

/* A buffer that is larger still than this times the need, and a bit, is given up. */
enum { MOST_EXCESS = 3, SMALL = 1 << 20 };

static void free_buffer(gpointer data) {
    HostBuffer *buffer = data;
    htj2k_device_free_host(buffer->device, buffer->data);
    g_free(buffer);
}

static gboolean suits(gconstpointer buffer, gconstpointer wish) {
    const gsize has = ((const HostBuffer *)buffer)->size, needed = *(const gsize *)wish;
    return has >= needed && has <= needed * MOST_EXCESS + SMALL;
}

Pool *host_buffer_pool_new(void) {
    return pool_new(G_MAXUINT, free_buffer);
}

HostBuffer *host_buffer_borrow(Pool *pool, htj2k_device *device, gsize size, GError **error) {
    HostBuffer *buffer = pool_borrow(pool, suits, &size);
    if (buffer)
        return buffer;
    htj2k_error cause;
    const HostBuffer made = {pool, device, htj2k_device_alloc_host(device, size, &cause), size};
    if (made.data)
        return g_memdup2(&made, sizeof made);
    pool_return(pool, NULL);
    (void)FAIL_AS(error, cause);
    return NULL;
}

void host_buffer_return(HostBuffer *buffer) {
    pool_return(buffer->pool, buffer);
}
