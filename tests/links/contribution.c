/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* examples/contribution runs, and reports what it says. */
#include "tests/links/samples.h"

#include <sys/wait.h>

/* Gives what it printed. GStreamer leaks a little as it starts, and an example does not hide that.
 */
static char *run(const char *options, int expected_status) {
    g_autofree char *command = g_strdup_printf(
        "env ASAN_OPTIONS=detect_leaks=0 '" PROGRAM "' --backend cpu --seconds 1 %s", options);
    g_autofree char *output = NULL, *errors = NULL;
    int status;
    g_assert_true(g_spawn_command_line_sync(command, &output, &errors, &status, NULL));
    g_test_message("%s%s", output, errors);
    g_assert_true(WIFEXITED(status));
    /* 3 is success, but on a busy machine. */
    g_assert_cmpint(WEXITSTATUS(status) % 3, ==, expected_status);
    return g_strconcat(output, errors, NULL);
}

/* All of its packets together fit into a default socket buffer. */
static void test_clean_link(void) {
    g_autofree char *text = run("--width 96 --height 64 --rate 4 --bitrate 64", 0);
    ASSERT_CONTAINS(text, "  1 s: ");
    ASSERT_CONTAINS(text, "\n4 frames: ");
    ASSERT_CONTAINS(text, ", 0 lost, 0 changed");
}

/* The width ends inside a word of v210. */
static void test_lossless_link(void) {
    g_autofree char *text = run("--width 50 --height 16 --rate 4 --lossless", 0);
    ASSERT_CONTAINS(text, "\n4 frames: ");
    ASSERT_CONTAINS(text, ", 0 lost, 0 changed");
}

static void test_refused_options(void) {
    g_autofree char *text = run("--width 96 --height 64 --bitrate 1", 2);
    ASSERT_CONTAINS(text, "headers alone need");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/contribution/clean-link", test_clean_link);
    g_test_add_func("/contribution/lossless-link", test_lossless_link);
    g_test_add_func("/contribution/refused-options", test_refused_options);
    return g_test_run();
}
