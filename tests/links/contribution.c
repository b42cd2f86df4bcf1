/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* examples/contribution runs, and reports what it says. */
#include "tests/links/samples.h"

#include <sys/wait.h>

#define SMALL "--width 96 --height 64 --rate 4 --bitrate 64 "

/* These are bits for its exit statuses. */
enum { CLEAN = 1 << 0, DAMAGED = 1 << 1, REFUSED = 1 << 2, SLOW = 1 << 3 };

/* Gives what it printed. GStreamer leaks a little as it starts, and an example does not hide that.
 */
static char *run(const char *options, guint allowed_statuses) {
    g_autofree char *command = g_strdup_printf("env ASAN_OPTIONS=detect_leaks=0 '" PROGRAM
                                               "' --backend cpu --warm-up 0 --seconds 1 %s",
                                               options);
    g_autofree char *output = NULL, *errors = NULL;
    int status;
    g_assert_true(g_spawn_command_line_sync(command, &output, &errors, &status, NULL));
    g_test_message("%s%s", output, errors);
    g_assert_true(WIFEXITED(status));
    g_assert_true(WEXITSTATUS(status) <= 3 && allowed_statuses >> WEXITSTATUS(status) & 1);
    return g_strconcat(output, errors, NULL);
}

/* All of its packets together fit into a default socket buffer. */
static void test_clean_link(void) {
    g_autofree char *text = run(SMALL "--route rtp-bare", CLEAN | SLOW);
    ASSERT_CONTAINS(text, "  1 s: ");
    ASSERT_CONTAINS(text, "\n4 frames: ");
    ASSERT_CONTAINS(text, ", 0 lost, 0 changed");
}

/* The width ends inside a word of v210. */
static void test_lossless_link(void) {
    g_autofree char *text =
        run("--width 50 --height 16 --rate 4 --lossless --route rtp-bare", CLEAN | SLOW);
    ASSERT_CONTAINS(text, "\n4 frames: ");
    ASSERT_CONTAINS(text, ", 0 lost, 0 changed");
}

/* A busy machine may lose live sound, but it changes none. The offset needs both to arrive. */
static void test_route(gconstpointer name) {
    g_autofree char *options = g_strconcat(SMALL "--latency 1000 --route ", name, NULL);
    g_autofree char *text = run(options, CLEAN | SLOW | DAMAGED);
    g_assert_true(g_regex_match_simple("4 frames: .* sound [-+].* [0-3] lost, 0 changed.*\n"
                                       "48000 samples of sound: [0-9]+ lost, 0 changed",
                                       text, 0, 0));
}

static void test_loss(void) {
    g_autofree char *text = run(SMALL "--route st2110 --loss 30", DAMAGED);
    g_assert_true(g_regex_match_simple("sound: [1-9][0-9]{3,4} lost, 0 changed", text, 0, 0));
}

static void test_refused_options(void) {
    g_autofree char *no_route = run("--route pigeon", REFUSED);
    ASSERT_CONTAINS(no_route, "no such route");
    g_autofree char *text = run("--width 96 --height 64 --bitrate 1", REFUSED);
    ASSERT_CONTAINS(text, "headers alone need");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/contribution/clean-link", test_clean_link);
    g_test_add_func("/contribution/lossless-link", test_lossless_link);
    g_test_add_func("/contribution/refused-options", test_refused_options);
    g_test_add_func("/contribution/loss", test_loss);
    static const char *const routes[] = {"rtp",    "rtp-fec", "rtp-two-paths", "rtp-srt",
                                         "st2110", "ts",      "ts-fec",        "ts-srt"};
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
        g_autofree char *path = g_strconcat("/contribution/route/", routes[i], NULL);
        g_test_add_data_func(path, routes[i], test_route);
    }
    return g_test_run();
}
