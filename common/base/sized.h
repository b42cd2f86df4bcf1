/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The caller's structs that start with `struct_size`. The caller may have been built with an older
 * or a newer header, so the library works on copies, which have this release's size. */
#pragma once

#include "htj2k.h"

/* Copies entry `index` of the caller's array to `own`. Fields that the caller lacks become zero,
 * and fields that this release lacks must be zero. `init` names the struct's initialiser. */
bool sized_read(void *own, size_t own_size, const void *array, size_t index, const char *init,
                htj2k_error *error);

/* Copies `own` back to an entry that sized_read() has accepted, as far as the entry reaches. */
void sized_write(void *array, size_t index, const void *own, size_t own_size);
