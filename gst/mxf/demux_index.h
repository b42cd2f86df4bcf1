/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the index of a file that is pulled. It needs no footer, so a recording that was cut off has
 * the index of all but its last partition. */
#pragma once

#include "gst/mxf/demux_contents.h"
#include "gst/mxf/demux_input.h"

/* Gives the place of each edit unit from the first on, as guint64, for as far as the index goes and
 * makes sense. That may be none. The result is NULL if a flush came meanwhile. */
GArray *file_index_read(struct file_input *input, const struct contents *contents);
