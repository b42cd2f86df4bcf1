/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How many cores this process can keep busy. */
#pragma once

#include <stdint.h>

/* Gives the cores that the calling thread may run on, or fewer if a control group's CPU quota is
 * lower. It is never 0. */
uint32_t usable_cores(void);

/* Gives the lowest CPU quota over a process's control groups and their ancestors, rounded up to
 * whole cores, or UINT32_MAX if there is none. `membership` is the file that lists its groups, and
 * `mount` is the folder where version 2, or the controllers of version 1, are mounted. */
uint32_t cgroup_cores(const char *membership, const char *mount);
