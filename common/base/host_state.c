/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/base/host_state.h"

#include <pthread.h>

fenv_t floats_use_defaults(void) {
    fenv_t host;
    fegetenv(&host);
    fesetenv(FE_DFL_ENV);
    return host;
}

void floats_restore(const fenv_t *host) {
    fesetenv(host);
}

/* A fault's signal stays open: blocked, it would kill the process past the host's crash handler. */
sigset_t signals_block(void) {
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, host;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &host);
    return host;
}

void signals_restore(const sigset_t *host) {
    pthread_sigmask(SIG_SETMASK, host, NULL);
}
