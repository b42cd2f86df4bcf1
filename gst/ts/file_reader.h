/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Drives the demuxer from a file, which gives it a duration and lets it seek. */
#pragma once

#include "gst/ts/demux_program.h"
#include "gst/ts/file_search.h"

/* The sink pad's stream lock guards all but the last two fields. */
struct file_reader {
    struct demux_program *program;
    guint64 offset;
    struct searched_file file;
    GstClockTime first_time; /* This is the time of the file's first frame. */

    _Atomic GstClockTime duration; /* It can seek once this is valid. */
    _Atomic guint32 last_seek;     /* Each pad's sink sends the same one. */
};

/* Starts or stops the sink pad's task. */
gboolean file_reader_set_active(struct file_reader *self, gboolean active);

gboolean file_reader_seek(struct file_reader *self, GstEvent *seek);
