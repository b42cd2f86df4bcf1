/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/testing.h"

#include <gst/gst.h>

#ifdef UNDER_ASAN
#include <sanitizer/lsan_interface.h>

/* GLib, GStreamer and the plugins that it scans leak a little as they start, from before main() on.
 * Their stacks are too short to suppress by name, so nothing counts until they are done. */
__attribute__((section(".preinit_array"),
               used)) static void (*const ignore_leaks)(void) = __lsan_disable;

static void count_leaks_from_now(void) {
    /* GLib abandons its table of quarks when it outgrows it, so this makes it grow. */
    for (int i = 0; g_quark_from_static_string(g_strdup_printf("filler %d", i)) % 2048 != 1; i++)
        continue;
    __lsan_enable();
}
#else
#define count_leaks_from_now() (void)0
#endif

void test_init_fuzzer(void) {
    gst_init(NULL, NULL);
    count_leaks_from_now();
}

void test_init(int *argc, char ***argv) {
    g_test_init(argc, argv, NULL);
    test_init_fuzzer();
}

static gboolean is_excused(const char *what) {
    const char *list = g_getenv("HTJ2K_TEST_EXCUSED");
    g_auto(GStrv) patterns = g_strsplit(list ? list : "", ",", 0);
    for (char **pattern = patterns; *pattern; pattern++) {
        if (g_pattern_match_simple(*pattern, what))
            return TRUE;
    }
    return FALSE;
}

void test_lacks(const char *what) {
    if (is_excused(what))
        g_test_skip_printf("needs %s, which is excused in this build", what);
    else if (g_getenv("HTJ2K_TEST_STRICT"))
        g_test_fail_printf("needs %s", what);
    else
        g_test_skip_printf("needs %s", what);
}

gboolean have_element(const char *name) {
#ifdef UNDER_ASAN
    if (g_str_equal(name, "mpegtsmux")) {
        g_test_skip("mpegtsmux leaks, so it cannot run under ASan");
        return FALSE;
    }
#endif
    g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
    if (factory)
        return TRUE;
    if (g_str_has_prefix(name, "nv"))
        g_test_skip_printf("needs %s, and so a GPU", name);
    else
        test_lacks(name);
    return FALSE;
}

GStrv test_photographs(void) {
    const char *list = g_getenv("HTJ2K_TEST_PHOTOS");
    return g_strsplit(list ? list : "", ":", 0);
}

guint32 case_count(guint32 usual) {
    const char *text = g_getenv("HTJ2K_TEST_CASES");
    return text ? (guint32)g_ascii_strtoull(text, NULL, 10) : usual;
}
