/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two tables that describe a transport stream (H.222.0, 2.4.4). The PAT names the PID of each
 * program's PMT, and a PMT lists that program's tracks. Each travels as a section with a CRC. */
#pragma once

#include "gst/ts/ts_packet.h"

#define MOST_SECTION_SIZE 1024

enum stream_type {
    STREAM_MPEG_1_AUDIO = 0x03,
    STREAM_MPEG_2_AUDIO = 0x04,
    STREAM_PRIVATE = 0x06, /* Its descriptors say what it is. */
    STREAM_AAC_ADTS = 0x0F,
    STREAM_AAC_LATM = 0x11,
    STREAM_JPEG_2000 = 0x21,
    STREAM_AC_3 = 0x81,
    STREAM_E_AC_3 = 0x87,
};

enum descriptor_tag {
    DESCRIPTOR_REGISTRATION = 0x05,
    DESCRIPTOR_JPEG_2000 = 0x32,
    DESCRIPTOR_AC_3 = 0x6A,
    DESCRIPTOR_E_AC_3 = 0x7A,
    DESCRIPTOR_DVB_EXTENSION = 0x7F,
    DESCRIPTOR_ANCILLARY = 0xC4,
    DESCRIPTOR_OWN = 0xF8, /* This is in the range for private use, and starts with OWN_MARK. */
};

/* These are bytes that belong to someone else. */
struct span {
    const guint8 *data;
    gsize size;
};

/* This is a PMT's entry for one track. */
struct track_entry {
    guint stream_type, pid;
    struct span descriptors;
};

/* ---- Writing ---- */

/* Appends a descriptor whose body is `mark`, unless that is NULL, and then `size` more bytes. */
void descriptor_append(GByteArray *to, guint tag, const char *mark, const guint8 *body, gsize size);

/* Appends an entry to the list that pmt_new() takes. */
void track_entry_append(GByteArray *to, guint stream_type, guint pid,
                        const GByteArray *descriptors);

/* Each gives the payloads of whole packets. */
GBytes *pat_new(guint program, guint pmt_pid);
GBytes *pmt_new(guint program, guint version, guint pcr_pid, const GByteArray *entries);

/* ---- Reading ---- */

/* This collects the sections of one PID, and starts as zeros. */
struct section_reader {
    gboolean is_open;
    gsize size;
    guint8 data[MOST_SECTION_SIZE];
};

typedef void section_handler(gpointer owner, guint pid, struct span section);

/* Calls the handler for each section that this packet completes, if its CRC is right. */
void section_reader_add(struct section_reader *reader, const struct ts_packet *packet,
                        section_handler *handle, gpointer owner);

/* These point into a section, and are false if it is no such table or not yet in force. */
gboolean pat_read(struct span section, struct span *programs);

struct pmt {
    guint program, pcr_pid;
    struct span entries;
};
gboolean pmt_read(struct span section, struct pmt *pmt);

/* These take the first item off a list, and are false at its end. */
gboolean pat_next_program(struct span *programs, guint *program, guint *pmt_pid);
gboolean pmt_next_entry(struct span *entries, struct track_entry *entry);

/* Finds a descriptor that starts with `mark`, unless that is NULL. Its `body`, which may be NULL,
 * is what follows the mark. */
gboolean descriptor_find(const struct track_entry *entry, guint tag, const char *mark,
                         struct span *body);
