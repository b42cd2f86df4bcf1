/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a program may do to a library that is its guest. */
#pragma once

#include <glib.h>
#include <sys/types.h>

/* This holds the flags and the flush-to-zero bits too. */
guint64 float_state(void);

/* Sets a rounding mode, traps every exception and flushes denormals. fesetenv() undoes it. */
void use_hostile_floats(int rounding);

/* Gives an array as a program with another header would make it. Its allocation ends where it does,
 * so ASan sees any use beyond that. */
void *resized(const void *structs, gsize own_size, gsize count, size_t size);

/* Is fork(). ASan's allocator would leave the child any lock that another thread holds, so under
 * ASan this first waits for the other threads to sleep. */
pid_t fork_safely(void);
