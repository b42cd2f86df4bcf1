/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory that the device copies at full speed. Pinning it takes longer than filling it, so it is
 * kept in a pool. */
#pragma once

#include "tools/failure.h"
#include "tools/object_pool.h"

#include <htj2k.h>

typedef struct {
    Pool *pool;
    htj2k_device *device;
    guint8 *data;
    gsize size;
} HostBuffer;

Pool *host_buffer_pool_new(void);

/* Lends a buffer of at least this size. */
HostBuffer *host_buffer_borrow(Pool *pool, htj2k_device *device, gsize size, GError **error);

void host_buffer_return(HostBuffer *buffer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostBuffer, host_buffer_return)
