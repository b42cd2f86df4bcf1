/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/frame_figures.h"

#include "common/syntax/qfactor.h"
#include "common/syntax/segments.h"

/* These are places in the parameters of SIZ, COD and QCD (A.5.1, A.6.1, A.6.4). */
enum { FIRST_DEPTH_AT = 36, LEVELS_AT = 5, FIRST_STEP_AT = 1 };

/* A segment's marker and length come before its parameters. */
#define SEGMENT_START 4

void frame_figures_add(struct monitored_frame *figures, const guint8 *stream, gsize size,
                       gboolean with_quality) {
    guint depth = 0, levels = 0, step = 0;
    struct segment_walk walk = {stream + MARKER_SIZE, stream + size};
    for (struct marker_segment segment; next_segment(&walk, &segment);) {
        if (segment.marker == MARKER_SIZ)
            depth = segment.body[FIRST_DEPTH_AT] + 1;
        else if (segment.marker == MARKER_COD)
            levels = segment.body[LEVELS_AT];
        else if (segment.marker == MARKER_QCD)
            step = big_16(segment.body + FIRST_STEP_AT);
        else if (segment.marker == MARKER_COM) /* The encoder writes no other comment. */
            figures->padding += SEGMENT_START + segment.size;
    }
    figures->bytes += size;
    if (!with_quality)
        return;
    const double quality = qfactor_of_step(depth, levels, step);
    if (figures->quality == 0 || quality < figures->quality)
        figures->quality = quality;
}
