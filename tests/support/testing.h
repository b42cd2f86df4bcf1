/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Starting a test program, and what the environment tells it. */
#pragma once

#include <glib.h>
#include <string.h>

#ifndef __has_feature
#define __has_feature(name) 0 // NOLINT(bugprone-reserved-identifier): clang's, for gcc
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define UNDER_ASAN
#endif

/* A test that has waited for so many seconds takes it for a hang. */
#define PATIENCE 60

#define ASSERT_OK(call, error)                                                                     \
    do {                                                                                           \
        if (!(call))                                                                               \
            g_error("%s: %s", #call, (error).message);                                             \
    } while (0)

#define ASSERT_CONTAINS(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            g_error("\"%s\" lacks \"%s\"", text, part);                                            \
    } while (0)

/* Starts GLib's test framework and GStreamer. */
void test_init(int *argc, char ***argv);

/* Starts GStreamer alone. */
void test_init_fuzzer(void);

/* Skips the test for want of something. CI has everything, so in strict mode the test fails, unless
 * `what` matches one of the patterns in the environment's HTJ2K_TEST_EXCUSED. */
void test_lacks(const char *what);

/* Calls test_lacks() if GStreamer has no such element. NVIDIA's codecs are only ever skipped. */
gboolean have_element(const char *name);

/* Gives the paths that the environment's HTJ2K_TEST_PHOTOS lists, with colons between. */
GStrv test_photographs(void);

/* Gives `usual`, or the environment's HTJ2K_TEST_CASES for a longer or shorter run. */
guint32 case_count(guint32 usual);
