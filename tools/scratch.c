/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/scratch.h"

gpointer scratch_new(gsize count, gsize size) {
    return g_malloc0_n(count, size);
}

gpointer scratch_try_new(gsize count, gsize size) {
    return g_try_malloc0_n(count, size);
}
