/* For the fuzz targets, whose input is a script that damages good code-streams. */
#pragma once

#include "stand.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

struct script {
    const guint8 *data;
    gsize size;
};

/* A number below `limit`; 0 once the script has run out. */
guint32 draw(struct script *script, guint32 limit);

/* One of samples_new(), not a new reference. */
GBytes *draw_sample(struct script *script);

/* A copy that is cut short, or has some bytes changed, most often near its start. */
GBytes *draw_damage(struct script *script, GBytes *bytes, guint32 near);

/* It runs from SOC and SIZ to EOC. */
void assert_framed(GBytes *stream);
