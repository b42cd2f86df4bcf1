/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides when an undecided piece gets its next look. GstBaseParse copies all that it holds for
 * each look, so a long picture in small chunks cannot have one for every chunk. */
#pragma once

#include <gst/base/gstbaseparse.h>

struct waiting {
    GstBaseParse *parse;
    gboolean active;
    guint early_looks;

    /* These are of the last input buffer. */
    gboolean ended_with_ff, was_discont;
    GstClockTime pts;
};

/* The next look comes when the input has doubled from `size` or reached `enough`, or when what may
 * be an EOC arrives. */
void waiting_start(struct waiting *waiting, gsize size, gsize enough);

void waiting_stop(struct waiting *waiting);

/* Sees each input buffer before the base class does. It takes the buffer, and gives the one that is
 * to go on. */
GstBuffer *waiting_see_input(struct waiting *waiting, GstBuffer *buffer);
