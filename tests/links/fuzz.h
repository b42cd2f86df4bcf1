/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For the fuzz targets, whose input is a script that damages good code-streams. */
#pragma once

#include "tests/fuzz/bytes.h"
#include "tests/links/samples.h"

/* A number below `limit`; 0 once the script has run out. */
guint32 draw(struct bytes *script, guint32 limit);

/* One of samples_new(), not a new reference. */
GBytes *draw_sample(struct bytes *script);

/* A copy that is cut short, or has some bytes changed, most often near its start. */
GBytes *draw_damage(struct bytes *script, GBytes *bytes, guint32 near);

/* It runs from SOC and SIZ to EOC. */
void assert_framed(GBytes *stream);
