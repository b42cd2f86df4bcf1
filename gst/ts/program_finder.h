/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads the tables, chooses a program that has JPEG 2000, and follows the changes to its PMT. It
 * goes by the tables' bytes, since a sender that starts again may use an old version number. */
#pragma once

#include "gst/ts/tables.h"

/* It starts as zeros, but for `wanted`. */
struct program_finder {
    guint wanted; /* This is a program's number, or 0 for the first that has JPEG 2000. */
    struct section_reader pat_reader;
    GBytes *pat;
    GHashTable *pmt_readers; /* It has a section reader for each PID that the PAT names. */

    guint pmt_pid;
    GBytes *section; /* This is the chosen program's PMT, or NULL. */
    struct pmt pmt;  /* It points into that section. */
    gboolean changed;
    guint passed_over; /* This counts the PMTs that had no JPEG 2000 while none was chosen. */
};

void program_finder_clear(struct program_finder *self);

/* Gives the number of programs in the PAT, which must have come. */
guint program_finder_count(const struct program_finder *self);

/* Takes any packet. Is true if it changed the chosen PMT, which may be to none. */
gboolean program_finder_add(struct program_finder *self, const struct ts_packet *packet);
