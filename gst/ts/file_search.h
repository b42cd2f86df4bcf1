/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds frames by their stamps in a file that the demuxer pulls. */
#pragma once

#include "gst/ts/ts_packet.h"

struct searched_file {
    GstPad *sink;
    guint video_pid;
    guint64 size;
    gint64 first_pts;
};

/* Gives the ticks from the first frame to the last, or a negative number if that cannot be told. */
gint64 file_search_length(const struct searched_file *file);

/* Gives a place after which the first frame is at most so many ticks after the file's first. */
guint64 file_search_place(const struct searched_file *file, gint64 ticks);

/* These count ticks from the file's first frame, or are NO_FRAME. */
#define NO_FRAME G_MININT64
struct neighbours {
    gint64 earlier, later;
};

/* Finds the last frame that is at most so many ticks after the file's first, and the next. */
struct neighbours file_search_neighbours(const struct searched_file *file, gint64 ticks);
