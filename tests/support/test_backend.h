/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The back end under test, and the emulator that may stand behind it. */
#pragma once

#include <glib.h>

/* Gives the back end that the environment's HTJ2K_TEST_BACKEND names, or "cpu". */
const char *test_backend(void);

/* Looks up a symbol of the CUDA driver. Gives NULL if the driver lacks it, or if there is no
 * driver. */
void *cuda_symbol(const char *name);

gboolean cuda_is_emulated(void);

/* Tells whether the back end under test is CUDA on the emulator. */
gboolean on_emulator(void);
gboolean on_real_gpu(void);

/* See tests/emulator/driver.cpp. The second gives 0 with no emulator. */
int emulator_fail_call(int nth, gboolean sticks);
int emulator_live_objects(void);
int emulator_allocations_made(void);
void emulator_hang(gboolean hang);
