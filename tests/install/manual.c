/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The manual holds together: its links lead somewhere, and the programs in library.md and
 * library-decoder.md work. The arguments are the top of the source tree, and those programs as
 * built from the pages. */
#include "tests/support/encode.h"

#include <gio/gio.h>

static const char *tree, *program, *decoding_program;

static guint16 ramp_sample(int component, int x, int y, gpointer data) {
    return (guint16)(x << 8);
}

static void test_program(void) {
    g_autoptr(GSubprocess) process =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, program, NULL);
    g_autoptr(GBytes) stream = NULL;
    g_assert_true(g_subprocess_communicate(process, NULL, NULL, &stream, NULL, NULL));
    g_assert_true(g_subprocess_get_successful(process));
    g_autoptr(Picture) picture = picture_painted("GRAY8", 256, 64, ramp_sample, NULL);
    g_autoptr(Image) expected = image_of(picture);
    assert_exact(stream, expected);
}

static void test_decoding_program(void) {
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(Picture) picture = picture_painted("GRAY8", 256, 64, ramp_sample, NULL);
    g_autoptr(GBytes) stream = encode(cpu, picture, "");
    g_autoptr(GSubprocess) process =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL,
                         decoding_program, NULL);
    g_autoptr(GBytes) file = NULL;
    g_assert_true(g_subprocess_communicate(process, stream, NULL, &file, NULL, NULL));
    g_assert_true(g_subprocess_get_successful(process));
    g_autoptr(GString) expected = g_string_new("P5 256 64 255\n");
    g_string_append_len(expected, picture->data[0], (gssize)picture->info.size);
    g_assert_cmpmem(g_bytes_get_data(file, NULL), g_bytes_get_size(file), expected->str,
                    expected->len);
}

/* Returns what the pattern's first group matches in the file, for each match. */
static GPtrArray *find_all(const char *path, const char *pattern) {
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *found = g_ptr_array_new_with_free_func(g_free);
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(found, g_match_info_fetch(match, 1));
    return found;
}

/* An anchor is its heading in lower case, with hyphens for spaces and no other punctuation. */
static gboolean has_anchor(const char *path, const char *anchor) {
    g_autoptr(GPtrArray) headings = find_all(path, "^#+ (.*)$");
    g_autoptr(GRegex) punctuation = g_regex_new("[^\\w -]", 0, 0, NULL);
    for (guint i = 0; i < headings->len; i++) {
        g_autofree char *words =
            g_regex_replace_literal(punctuation, headings->pdata[i], -1, 0, "", 0, NULL);
        g_autofree char *lower = g_ascii_strdown(words, -1);
        if (g_str_equal(g_strdelimit(lower, " ", '-'), anchor))
            return TRUE;
    }
    return FALSE;
}

static void check_links(const char *page) {
    g_autofree char *folder = g_path_get_dirname(page);
    g_autoptr(GPtrArray) links = find_all(page, "\\]\\(([^):]+)\\)");
    for (guint i = 0; i < links->len; i++) {
        g_auto(GStrv) parts = g_strsplit(links->pdata[i], "#", 2);
        g_autofree char *target =
            *parts[0] ? g_build_filename(folder, parts[0], NULL) : g_strdup(page);
        if (g_file_test(target, G_FILE_TEST_EXISTS) && (!parts[1] || has_anchor(target, parts[1])))
            continue;
        g_test_message("%s links to %s, which is not there", page, (char *)links->pdata[i]);
        g_test_fail();
    }
}

static void test_links(void) {
    g_autofree char *readme = g_build_filename(tree, "README.md", NULL);
    g_autofree char *docs = g_build_filename(tree, "docs", NULL);
    check_links(readme);
    g_autoptr(GDir) pages = g_dir_open(docs, 0, NULL);
    g_assert_nonnull(pages);
    for (const char *name = g_dir_read_name(pages); name; name = g_dir_read_name(pages)) {
        g_autofree char *page = g_build_filename(docs, name, NULL);
        if (g_str_has_suffix(name, ".md"))
            check_links(page);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_assert_cmpint(argc, ==, 4);
    tree = argv[1];
    program = argv[2];
    decoding_program = argv[3];
    g_test_add_func("/manual/program", test_program);
    g_test_add_func("/manual/decoding-program", test_decoding_program);
    g_test_add_func("/manual/links", test_links);
    return g_test_run();
}
