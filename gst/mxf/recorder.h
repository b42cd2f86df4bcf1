/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The base of the elements that write MXF. It has their pads, caps and events, and holds each input
 * to the caps with which it began. */
#pragma once

#include "gst/mxf/recording.h"

#define RECORDED_SOUND_CAPS                                                                        \
    "audio/x-raw, format=S24LE, layout=interleaved, rate={ 48000, 96000 }, channels=[ 1, 64 ]"

typedef struct {
    GstAggregator parent;
    struct recording recording; /* A subclass sets its destination. */
    GstAudioInfo arriving; /* This is the format of the buffers that now reach the audio pad. */
    /* The wait for sound began at this running time, or else it is 0. */
    GstClockTime waiting_since;

    /* The object's lock guards the rest. Each of the caps is NULL until its input has begun. */
    GstCaps *held_video, *held_sound;
    gboolean has_tracks; /* It is settled whether there is sound. */
} GstHtj2kRecorder;

typedef GstAggregatorClass GstHtj2kRecorderClass;

GType gst_htj2k_recorder_get_type(void);

/* Makes the property frames-repeated. */
GParamSpec *frames_repeated_spec(void);
guint64 recorder_frames_repeated(GstHtj2kRecorder *self);

/* Live sound may be so late, at first, before silence takes its place. */
#define RECORDER_LATENCY (500 * GST_MSECOND)
