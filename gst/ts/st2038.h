/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Ancillary data by SMPTE ST 2038: the packets of ST 291 that SDI has between its pictures. */
#pragma once

#include "gst/ts/tables.h"

#define MOST_ANCILLARY_WORDS 255

struct ancillary {
    gboolean in_chroma;
    guint line, offset;
    guint8 did, sdid; /* These say what kind of data it is. */
    guint count;
    guint16 words[MOST_ANCILLARY_WORDS]; /* Each has 10 bits. */
};

/* Gives the word for a byte, which adds its parity and the opposite of that. */
guint16 ancillary_word(guint8 byte);

guint16 ancillary_checksum(const struct ancillary *packet);

void st2038_append_descriptors(GByteArray *to);

gboolean st2038_is_track(const struct track_entry *entry);

/* Appends a packet to a PES packet's payload. */
void st2038_append(GByteArray *to, const struct ancillary *packet);

/* Appends a payload's packets to an array of struct ancillary. It leaves out any whose checksum is
 * wrong, and is false then. */
gboolean st2038_read(GArray *to, struct span payload);
