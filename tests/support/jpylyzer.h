/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* jpylyzer, which checks files and code-streams against the standards. */
#pragma once

#include <glib.h>

/* Calls test_lacks() unless the environment's HTJ2K_JPYLYZER names the program. */
gboolean have_jpylyzer(void);

/* Asserts that the bytes are valid in this format, such as "jph", and gives the report's XML. */
char *jpylyzer_report(GBytes *stream, const char *format);
