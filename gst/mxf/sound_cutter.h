/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a recorder's sound into an exact count of samples for each frame.
 *
 * A buffer stays on the pad until all of it is used, so the aggregator waits for sound only when
 * more is needed. Samples follow one another unchanged, unless their times say otherwise. */
#pragma once

#include <gst/audio/audio.h>
#include <gst/base/gstaggregator.h>

/* It starts as zeros, and has no channels while there is no sound track. */
struct sound_cutter {
    GstAudioInfo format;
    GByteArray *run; /* These samples have been gathered. */
    guint64 given;   /* So many came before them. */
    gboolean has_ended;
    gboolean is_absent; /* It has been given up, and none has been taken since. */

    /* The sound's times jumped by so many samples. The recorder takes this count. */
    gint64 jump;

    GstBuffer *buffer;   /* This was last seen on the pad. */
    GstClockTime stamp;  /* This is its timestamp. */
    guint64 after_stamp; /* So many samples had the same one before it. */
    guint64 used;        /* So many of its samples have been taken or passed over. */
    gboolean in_step;    /* The next sample follows the last, whatever its time. */
};

void sound_cutter_begin(struct sound_cutter *self, const GstAudioInfo *format);
void sound_cutter_clear(struct sound_cutter *self);

/* Takes samples from the pad until the track, whose start has the running time `origin`, has
 * `total` of them. Is false if some are yet to come. Silence follows the sound's end, or a pad of
 * NULL. */
gboolean sound_cutter_gather(struct sound_cutter *self, GstAggregatorPad *pad, gint64 origin,
                             guint64 total);

/* Puts silence in place of what has not come. */
void sound_cutter_give_up(struct sound_cutter *self, guint64 total);

GBytes *sound_cutter_take(struct sound_cutter *self);

/* Forgets what has been gathered, so that the track can start at another time. */
void sound_cutter_rewind(struct sound_cutter *self);
