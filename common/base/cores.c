/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/base/cores.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NO_QUOTA UINT32_MAX

static uint32_t fewer(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Gives the file's first or second number. It is 0 if there is none, as for the word "max". */
static long long read_number(const char *folder, const char *name, bool second) {
    char path[PATH_MAX + 32], line[64] = "";
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    const bool has_line = fgets(line, sizeof line, file);
    fclose(file);
    char *end;
    const long long first = strtoll(has_line ? line : "", &end, 10);
    return second ? strtoll(end, NULL, 10) : first;
}

static uint32_t quota_of_group(const char *folder, bool version_2) {
    const long long quota = read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", false);
    const long long period =
        read_number(folder, version_2 ? "cpu.max" : "cpu.cfs_period_us", version_2);
    if (quota <= 0 || period <= 0 || quota / period >= NO_QUOTA)
        return NO_QUOTA;
    return (uint32_t)((quota - 1) / period + 1);
}

/* A container may be told its group's full path, and yet have that group mounted at the top. The
 * walk then finds nothing until its last step. */
static uint32_t quota_of_ancestry(const char *mount, char *group, bool version_2) {
    uint32_t cores = NO_QUOTA;
    for (;;) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s%s%s", mount, version_2 ? "" : "/cpu", group);
        cores = fewer(cores, quota_of_group(folder, version_2));
        char *last_slash = strrchr(group, '/');
        if (!last_slash)
            return cores;
        *last_slash = '\0';
    }
}

static bool lists_cpu(char *controllers) {
    while (controllers) {
        if (strcmp(strsep(&controllers, ","), "cpu") == 0)
            return true;
    }
    return false;
}

/* Each line is "number:controllers:group", and version 2 names no controllers. */
uint32_t cgroup_cores(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return NO_QUOTA;
    uint32_t cores = NO_QUOTA;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (!group)
            continue;
        const bool version_2 = !*controllers;
        if (version_2 || lists_cpu(controllers))
            cores = fewer(cores, quota_of_ancestry(mount, group, version_2));
    }
    fclose(file);
    return cores;
}

uint32_t usable_cores(void) {
    /* The set is too small for a machine of more than CPU_SETSIZE cores. */
    cpu_set_t allowed;
    const long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                           ? CPU_COUNT(&allowed)
                           : sysconf(_SC_NPROCESSORS_ONLN);
    return fewer(cores > 0 ? (uint32_t)cores : 1,
                 cgroup_cores("/proc/self/cgroup", "/sys/fs/cgroup"));
}
