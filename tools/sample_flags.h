/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The flags that say how a picture file's samples lie, where the file itself does not. */
#pragma once

#include "tools/command.h"
#include "tools/formats/file_format.h"

typedef struct {
    struct stream_facts raw; /* Its shape has no width unless the inputs are raw. */

    /* These are the other flags as they were given. */
    char *pixel_format;
    ByteOrder byte_order;
    gboolean planar, is_signed;
    guint32 components, reduce;
    FrameRate rate;
} SampleFlags;

/* Each adds a command's flags to the context. Parsing sets them. */
void sample_flags_add_for_reading(SampleFlags *flags, GOptionContext *context);
void sample_flags_add_for_writing(SampleFlags *flags, GOptionContext *context);

/* Completes `raw` after parsing. `depth` is that of --bit-depth, or 0. */
gboolean sample_flags_describe_raw(SampleFlags *flags, guint32 depth, GError **error);

void sample_flags_clear(SampleFlags *flags);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SampleFlags, sample_flags_clear)
