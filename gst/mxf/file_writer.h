/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lays out an MXF file: the header; partitions of essence, each followed by one with its index; the
 * footer; and the random index. Sound that is alone in its file is one packet, a clip.
 *
 * Every start of the file is readable, since the header describes the tracks from the first. Where
 * the output allows it, the header's length is kept up to date too. */
#pragma once

#include "gst/mxf/header_metadata.h"

/* This is what a file holds for one frame's period. */
struct edit_unit {
    guint pictures;
    GBytes *picture[2];
    GBytes *sound; /* This is NULL if there is no sound track. */
};

struct file_output {
    /* Takes the buffer, whose bytes belong at this place in the file. */
    GstFlowReturn (*put)(gpointer target, guint64 place, GstBuffer *buffer);
    gpointer target;
    gboolean can_go_back; /* A clip needs this. */
};

/* It starts as zeros. */
struct file_writer {
    struct file_output output;
    struct file_plan plan; /* The preface owns its descriptors, and it has no timecode. */
    struct local_set *preface;
    guint64 length; /* So many edit units have been written. */
    guint64 size;

    GArray *partitions; /* These are struct partition. */
    guint64 essence_size;
    guint64 stated_length; /* The header has this. */
    guint64 indexed;       /* So many edit units are in the index. */
    GByteArray *entries;   /* These are for the others. */
    guint64 clip_place;
};

/* Takes the plan's descriptors, and writes the header. */
GstFlowReturn file_writer_begin(struct file_writer *self, const struct file_plan *plan,
                                struct file_output output);

/* Writes what the file has tracks for. */
GstFlowReturn file_writer_add(struct file_writer *self, const struct edit_unit *unit);

GstFlowReturn file_writer_finish(struct file_writer *self);

void file_writer_clear(struct file_writer *self);
