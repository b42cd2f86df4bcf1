/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps things that are costly to make, such as encoders and pinned memory, from one picture to the
 * next. It never holds more than were once in use together. Any thread may call it. */
#pragma once

#include <glib.h>

typedef struct Pool Pool;

/* At most `most` things are lent at a time. */
Pool *pool_new(guint most, GDestroyNotify destroy);

/* Waits if need be, and lends a thing for which `suits(thing, wish)` holds; any will do if `suits`
 * is NULL. If there is none this gives NULL, and the caller makes one. */
gpointer pool_borrow(Pool *pool, GEqualFunc suits, gconstpointer wish);

/* Call this once for each pool_borrow(). The thing is NULL if it could not be made. */
void pool_return(Pool *pool, gpointer thing);

void pool_free(Pool *pool);
