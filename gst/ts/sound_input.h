/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts the muxer's sound into a run of samples for each slot.
 *
 * A buffer stays on the pad until all of it is used, so the aggregator waits for sound only when
 * more is needed. Times follow the input's as those drift, and no sample changes for that. */
#pragma once

#include "gst/ts/multiplexer.h"

/* It starts as zeros. */
struct sound_input {
    struct pcm_format format; /* It has no channels while there is no pad. */
    GByteArray *run;          /* These samples have not been sent. */
    gboolean is_timed;
    gint64 origin; /* The run starts `sent` samples after this running time. */
    guint64 sent;
    guint64 blocks; /* This also counts samples, and never starts again. */

    GstBuffer *buffer; /* This was last seen on the pad. */
    gsize used;        /* So many of its samples have been taken or passed over. */
    gboolean aligning; /* The next sample must go exactly where its time says. */
    gboolean absent;   /* Silence stands in for the input. */
};

void sound_input_clear(struct sound_input *self);

void sound_input_set_format(struct sound_input *self, const struct pcm_format *format);

/* Takes the samples for a slot from the pad. Is false if some are yet to come. */
gboolean sound_input_gather(struct sound_input *self, GstAggregatorPad *pad, GstClockTime start,
                            GstClockTime end);

/* Says that the slot cannot wait. Sound that is a little late goes in a later slot. If it stays
 * away, this fills the slot with silence, and is true the first time. */
gboolean sound_input_miss(struct sound_input *self, GstClockTime start, GstClockTime end);

gboolean sound_input_is_empty(const struct sound_input *self);

/* Gives the transport packets that sound of this length needs. */
guint64 sound_input_packets(const struct sound_input *self, GstClockTime duration);

/* Queues what has been gathered, to be presented `delay` after its time. */
void sound_input_send(struct sound_input *self, struct multiplexer *to, GstClockTime delay);
