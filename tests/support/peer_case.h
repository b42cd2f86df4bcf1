/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small code-streams that other encoders write, with a picture and options drawn from a seed. */
#pragma once

#include "tests/support/peers.h"

enum peer { PEER_OPENJPEG, PEER_GROK, PEER_FFMPEG };

/* FFmpeg's cases take turns among so many pixel formats. */
#define FFMPEG_FORMATS 9

struct peer_case {
    Image *source;
    GBytes *stream; /* OpenJPEG and Grok give up on a few small pictures, and leave it NULL. */
    struct peer_options options;
    gboolean lossless;
};

/* Calls test_lacks() if the peer is missing. */
gboolean have_peer(enum peer peer);

/* `cut` becomes the option of that name. */
struct peer_case peer_case_new(enum peer peer, guint32 seed, int cut);
void peer_case_clear(struct peer_case *drawn);
