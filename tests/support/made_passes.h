/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The coding passes of one block. HT's cleanup pass and the classic passes come from the library's
 * encoder. No encoder at hand writes SigProp and MagRef, so those are coded here, as plainly as
 * T.814 describes them and sharing no code with the decoder. */
#pragma once

#include "htj2k_stages.h"
#include "tests/support/encode.h"

struct made_block {
    int width, height;
    const gint32 *samples;
};

/* Codes the bit-planes from `plane` up. It is empty if those hold only zeros. */
GByteArray *made_cleanup(htj2k_device *cpu, struct made_block block, int plane);

/* Codes every bit-plane as one segment, and gives the number of those that are not empty. */
GByteArray *made_classic(htj2k_device *cpu, struct made_block block, htj2k_orientation orientation,
                         int *planes);

/* The segment that follows a cleanup pass, and codes one more bit-plane. */
struct made_refinement {
    GByteArray *bytes;
    guint propagation_size; /* SigProp needs only so many of them. */
    gboolean *propagated;   /* This tells for each sample if SigProp makes it significant. */
};

/* With `causal`, no sample's context reaches into the next stripe. */
struct made_refinement made_refinement_new(struct made_block block, int cleanup_plane,
                                           gboolean causal);
void made_refinement_clear(struct made_refinement *refinement);
