/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes one edit unit for each frame's period, from a muxer's two pads.
 *
 * A file has no timestamps: its frames come at one rate, each with its share of the sound. So a
 * frame that is missing is replaced by the one before, and sound that is missing by silence. */
#pragma once

#include "gst/mxf/file_writer.h"
#include "gst/mxf/picture_track.h"
#include "gst/mxf/sound_cutter.h"

GST_DEBUG_CATEGORY_EXTERN(recording_log);

/* A recording goes to a file or to a package. Each of these posts its own errors. */
struct destination {
    /* The recording's tracks are now known. This takes the picture's descriptor, even if it fails.
     */
    GstFlowReturn (*begin)(GstAggregator *element);
    /* `frame` is NULL if the unit repeats the last one. */
    GstFlowReturn (*add)(GstAggregator *element, const struct edit_unit *unit,
                         const struct muxed_frame *frame);
    GstFlowReturn (*finish)(GstAggregator *element);
    /* Forgets whatever was begun, after a flush or a stop. */
    void (*clear)(GstAggregator *element, gboolean flushed);

    /* This is a master: it needs a sound track that ends with the last frame to the sample, and is
     * left unfinished if the input breaks off. */
    gboolean is_master;
};

/* It starts as zeros, but for the element, the destination and the video's pad. */
struct recording {
    GstAggregator *element;
    const struct destination *destination;
    struct frame_input frames;
    struct picture_track picture;
    struct sound_cutter sound;

    struct ratio rate; /* This is zeros until the first frame is on the pad. */
    gint64 origin;     /* The file starts at this running time, which follows the video's drift. */
    guint64 length;    /* So many edit units have been made. */
    struct muxed_frame last;
    gboolean is_repeating;
    gboolean has_told_of_short_sound;
    guint64 warnings;
    guint64 frames_repeated; /* The object's lock guards this. */
};

void recording_reset(struct recording *self, gboolean flushed);

/* Gives the running time of the next edit unit, or GST_CLOCK_TIME_NONE if that must wait for video.
 */
GstClockTime recording_next_time(const struct recording *self);

/* Makes the next edit unit, or finishes. `sound_pad` may be NULL. `overdue` says that the sound
 * cannot be waited for. The sound cutter must have begun, if there is to be a sound track. */
GstFlowReturn recording_advance(struct recording *self, GstAggregatorPad *sound_pad,
                                gboolean overdue);

/* Saves what can be saved, and posts the error that the input has changed in this way. */
GstFlowReturn recording_refuse_change(struct recording *self, const char *what);
