/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/jpylyzer.h"

#include "tests/support/testing.h"

#include <glib/gstdio.h>

gboolean have_jpylyzer(void) {
    if (g_getenv("HTJ2K_JPYLYZER"))
        return TRUE;
    test_lacks("jpylyzer 2.2, named by HTJ2K_JPYLYZER");
    return FALSE;
}

char *jpylyzer_report(GBytes *stream, const char *format) {
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    g_assert_true(g_file_set_contents(path, g_bytes_get_data(stream, NULL),
                                      (gssize)g_bytes_get_size(stream), NULL));
    const char *command[] = {g_getenv("HTJ2K_JPYLYZER"), "--format", format,
                             "--packetmarkers",          path,       NULL};
    char *report = NULL;
    g_assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                               &report, NULL, NULL, NULL));
    g_remove(path);
    ASSERT_CONTAINS(report, ">True</isValid>");
    return report;
}
