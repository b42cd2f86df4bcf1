/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Parts of common/base that no public call can show: CPU quotas, options in several tables, and
 * tasks that take turns. */
#include "common/base/cores.h"
#include "common/base/option_table.h"
#include "common/base/pool.h"
#include "tests/support/encode.h"

#include <ftw.h>
#include <glib/gstdio.h>

/* Each case has a folder, with the file "groups" for the process's list and "mount" for the rest.
 */
static const struct quota_case {
    const char *name, *groups;
    const char *files[4][2];
    uint32_t cores;
} quota_cases[] = {
    {"v2-container", "0::/\n", {{"cpu.max", "250000 100000\n"}}, 3},
    {"v2-whole", "0::/\n", {{"cpu.max", "200000 100000\n"}}, 2},
    {"v2-tiny", "0::/\n", {{"cpu.max", "1000 100000\n"}}, 1},
    {"v2-none", "0::/a\n", {{"a/cpu.max", "max 100000\n"}}, UINT32_MAX},
    {"v2-parent-is-lower",
     "0::/pods/a:b/c\n",
     {{"pods/cpu.max", "900000 100000\n"},
      {"pods/a:b/cpu.max", "200000 50000\n"},
      {"pods/a:b/c/cpu.max", "600000 100000\n"},
      {"pods/other/cpu.max", "100000 100000\n"}},
     4},
    {"v1-host",
     "5:cpuset:/other\n4:cpuacct,cpu:/job\n0::/\n",
     {{"cpu/job/cpu.cfs_quota_us", "500000\n"},
      {"cpu/job/cpu.cfs_period_us", "100000\n"},
      {"cpu/other/cpu.cfs_quota_us", "100000\n"},
      {"cpu/other/cpu.cfs_period_us", "100000\n"}},
     5},
    {"v1-container",
     "3:cpu,cpuacct:/docker/0123\n",
     {{"cpu/cpu.cfs_quota_us", "150000\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}},
     2},
    {"v1-none",
     "3:cpu:/\n",
     {{"cpu/cpu.cfs_quota_us", "-1\n"}, {"cpu/cpu.cfs_period_us", "100000\n"}},
     UINT32_MAX},
    {"nonsense", "nonsense\n0::/\n", {{"cpu.max", "5 0\n"}}, UINT32_MAX},
};

static char *write_file(const char *folder, const char *name, const char *text) {
    char *path = g_build_filename(folder, name, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_assert_cmpint(g_mkdir_with_parents(parent, 0700), ==, 0);
    g_assert_true(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    return g_remove(path);
}

static void test_quota(gconstpointer data) {
    const struct quota_case *wanted = data;
    g_autofree char *folder = g_dir_make_tmp("quota-XXXXXX", NULL);
    g_autofree char *mount = g_build_filename(folder, "mount", NULL);
    g_autofree char *groups = write_file(folder, "groups", wanted->groups);
    for (gsize i = 0; i < G_N_ELEMENTS(wanted->files) && wanted->files[i][0]; i++)
        g_free(write_file(mount, wanted->files[i][0], wanted->files[i][1]));
    g_assert_cmpuint(cgroup_cores(groups, mount), ==, wanted->cores);
    g_assert_cmpint(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), ==, 0);
}

struct first_values {
    int depth;
    double own;
};

struct second_values {
    int own, depth;
};

static void test_two_tables(void) {
    static const struct option_row first_rows[] = {
        OPTION_ROW(struct first_values, depth, "depth", "", INTEGER, ENCODER, RANGE(4, 1, 9)),
        OPTION_ROW(struct first_values, own, "first", "", NUMBER, FRAME, RANGE(0.5, 0, 9))};
    static const struct option_row second_rows[] = {
        OPTION_ROW(struct second_values, own, "second", "", INTEGER, ENCODER, RANGE(2, 0, 9)),
        OPTION_ROW(struct second_values, depth, "depth", "", INTEGER, ENCODER, RANGE(4, 1, 9))};
    static const struct option_table first = {first_rows, 2}, second = {second_rows, 2};
    static const struct option_table *const tables[] = {&first, &second, NULL};
    g_autoptr(htj2k_options) options = options_new(tables, NULL);
    g_assert_true(htj2k_options_set(options, "depth", "7", NULL));
    g_assert_false(htj2k_options_set(options, "depth", "10", NULL));

    struct first_values a = {0};
    struct second_values b = {0};
    options_read(options, &first, &a);
    options_read(options, &second, &b);
    g_assert_true(a.depth == 7 && a.own == 0.5 && b.depth == 7 && b.own == 2);

    /* An update minds only its own table. */
    g_assert_true(htj2k_options_set(options, "first", "1.5", NULL));
    g_assert_true(htj2k_options_set(options, "second", "3", NULL));
    htj2k_error error;
    g_assert_true(options_update(options, &first, &a, &a, "the first", &error));
    g_assert_cmpfloat(a.own, ==, 1.5);
    g_assert_false(options_update(options, &second, &b, &b, "the second", &error));
    g_assert_cmpstr(error.message, ==, "second cannot change once the second is open");
}

/* Each borrower's one item says that it has started, and ends when it is told to. */
struct borrower {
    struct task task;
    atomic_bool cancelled;
    GAsyncQueue *started, *may_end;
};

static void borrow(void *context, uint32_t item) {
    struct borrower *borrower = context;
    g_async_queue_push(borrower->started, borrower);
    g_async_queue_pop(borrower->may_end);
}

/* The last task borrows other memory. It shows that a thread was free, and passed over the rest. */
static void test_borrowing(void) {
    struct pool *pool = pool_open(2, NULL);
    g_autoptr(GAsyncQueue) started = g_async_queue_new();
    struct borrower all[4] = {0}, *first = all, *dropped = all + 1, *third = all + 2,
                    *other = all + 3;
    for (struct borrower *one = all; one <= other; one++) {
        one->task = (struct task){.run = borrow,
                                  .context = one,
                                  .cancelled = &one->cancelled,
                                  .borrowed = one == other ? other : first,
                                  .items = 1};
        one->started = started;
        one->may_end = g_async_queue_new();
    }
    pool_start(pool, &first->task);
    g_assert_true(g_async_queue_pop(started) == first);
    pool_start(pool, &dropped->task);
    pool_start(pool, &third->task);
    dropped->cancelled = true;
    pool_drop_cancelled(pool);
    g_assert_true(pool_done(pool, &dropped->task));
    pool_start(pool, &other->task);
    g_assert_true(g_async_queue_pop(started) == other);
    g_async_queue_push(first->may_end, first);
    g_assert_true(g_async_queue_pop(started) == third);
    for (struct borrower *one = all; one <= other; one++) {
        g_async_queue_push(one->may_end, one);
        pool_wait(pool, &one->task);
        g_async_queue_unref(one->may_end);
    }
    pool_close(pool);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(quota_cases); i++) {
        g_autofree char *path = g_strconcat("/base/quota/", quota_cases[i].name, NULL);
        g_test_add_data_func(path, &quota_cases[i], test_quota);
    }
    g_test_add_func("/base/two-option-tables", test_two_tables);
    g_test_add_func("/base/tasks-that-borrow", test_borrowing);
    return g_test_run();
}
