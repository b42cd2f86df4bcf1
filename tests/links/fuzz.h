/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The input of each fuzz target here is a script that damages good code-streams. */
#pragma once

#include "tests/fuzz/bytes.h"
#include "tests/links/samples.h"

/* Returns a number below `limit`, or 0 once the script has run out. */
guint32 draw(struct bytes *script, guint32 limit);

/* Returns one of samples_new(), without a new reference. */
GBytes *draw_sample(struct bytes *script);

/* Returns a copy that is cut short, or has some bytes changed, most often near its start. */
GBytes *draw_damage(struct bytes *script, GBytes *bytes, guint32 near);

/* Asserts that the bytes run from SOC and SIZ to EOC. */
void assert_framed(GBytes *stream);

/* Runs one of the type finders over the bytes, and ignores its answer. */
void find_type(const char *finder_name, GByteArray *file);
