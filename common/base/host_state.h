/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeping the host program's floating-point modes and signals apart from our work. */
#pragma once

#include <fenv.h>
#include <signal.h>

/* From here to the end of the block, floats round to nearest, keep their denormals and trap on
 * nothing. Then the thread gets back its modes and flags. Every public call that may compute with
 * floats, or call the CUDA driver, starts with this. */
#define USE_DEFAULT_FLOATS()                                                                       \
    fenv_t host_floats __attribute__((cleanup(floats_restore), unused)) = floats_use_defaults()

/* From here to the end of the block, the host's signals are held back. A thread that starts
 * meanwhile, whether ours or the CUDA driver's, inherits that and never takes one. */
#define BLOCK_SIGNALS()                                                                            \
    sigset_t host_signals __attribute__((cleanup(signals_restore), unused)) = signals_block()

/* These four serve the macros above. */
fenv_t floats_use_defaults(void);
void floats_restore(const fenv_t *host);
sigset_t signals_block(void);
void signals_restore(const sigset_t *host);
