/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/batch_flags.h"

#include <sched.h>

enum { MOST_JOBS = 1024, USUAL_MEBIBYTES = 8192 };

static gboolean set_format(const char *flag, const char *value, gpointer data, GError **error) {
    BatchFlags *flags = data;
    g_free(flags->format);
    flags->format = g_ascii_strdown(value + (value[0] == '.'), -1);
    return TRUE;
}

static gboolean set_shard(const char *flag, const char *value, gpointer data, GError **error) {
    BatchFlags *flags = data;
    g_auto(GStrv) parts = g_strsplit(value, "/", 2);
    if (g_strv_length(parts) == 2 &&
        flag_read_number(flag, parts[1], 1, G_MAXUINT32, &flags->shards, NULL) &&
        flag_read_number(flag, parts[0], 1, flags->shards, &flags->shard, NULL))
        return TRUE;
    return FAIL(error, "--shard must be K/N with K from 1 to N, such as 1/4, not \"%s\"", value);
}

static gboolean set_jobs(const char *flag, const char *value, gpointer data, GError **error) {
    return flag_read_number(flag, value, 1, MOST_JOBS, &((BatchFlags *)data)->jobs, error);
}

static gboolean set_memory(const char *flag, const char *value, gpointer data, GError **error) {
    return flag_read_number(flag, value, 1, G_MAXUINT32, &((BatchFlags *)data)->memory, error);
}

static gboolean check(GOptionContext *context, GOptionGroup *group, gpointer data, GError **error) {
    const BatchFlags *flags = data;
    return !(flags->force && flags->skip_existing) ||
           FAIL(error, "--force and --skip-existing rule each other out");
}

/* A scheduler may have given the program only some of the machine's cores. */
static guint32 usable_cores(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        return (guint32)CPU_COUNT(&cores);
    return g_get_num_processors();
}

static guint32 usual_memory(void) {
    const guint64 installed = (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE);
    return (guint32)MIN(USUAL_MEBIBYTES, installed / 4 >> 20);
}

void batch_flags_add(BatchFlags *flags, GOptionContext *context) {
    *flags = (BatchFlags){.shard = 1, .shards = 1, .memory = usual_memory()};
    flags->jobs = MAX(usable_cores(), 2);
    const GOptionEntry entries[] = {
        {"format", 0, 0, G_OPTION_ARG_CALLBACK, set_format,
         "The kind of file to write, where OUT is a folder or a pipe", "SUFFIX"},
        {"force", 'f', 0, G_OPTION_ARG_NONE, &flags->force, "Replace outputs that exist", NULL},
        {"skip-existing", 0, 0, G_OPTION_ARG_NONE, &flags->skip_existing,
         "Pass over the pictures whose outputs exist", NULL},
        {"shard", 0, 0, G_OPTION_ARG_CALLBACK, set_shard,
         "Do every Nth picture, starting with the Kth", "K/N"},
        {"jobs", 'j', 0, G_OPTION_ARG_CALLBACK, set_jobs,
         "The most files that are worked on at once (default: one for each core)", "N"},
        {"memory", 0, 0, G_OPTION_ARG_CALLBACK, set_memory,
         "Work on fewer files at once if they would need more (default: a quarter of the RAM, up "
         "to 8192)",
         "MIB"},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &flags->quiet, "Show no progress and no summary", NULL},
        {0},
    };
    GOptionGroup *group =
        g_option_group_new("files", "Files and folders:", "Show the flags for files", flags, NULL);
    g_option_group_add_entries(group, entries);
    g_option_group_set_parse_hooks(group, NULL, check);
    g_option_context_add_group(context, group);
}

void batch_flags_clear(BatchFlags *flags) {
    g_free(flags->format);
}
