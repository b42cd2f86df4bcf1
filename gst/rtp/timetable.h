/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides how many of an image's packets make each list, and when each list leaves. */
#pragma once

#include "gst/rtp/pacer.h"
#include "gst/rtp/st2110.h"

/* This says how one image is to be sent. */
struct journey {
    guint packets;
    GstClockTime pts;
    GstClockTime period;            /* It may be GST_CLOCK_TIME_NONE. */
    double speed;                   /* The video plays so many times as fast as usual. */
    double pacing;                  /* The packets spread over this share of the period, */
    const struct st2110_flow *flow; /* or else as this says, unless it is NULL. */
    gboolean shares_timestamp;      /* The image before had the same RTP timestamp. */
};

/* Whether the times at which its packets leave are known well enough for PTSTAMP. */
gboolean journey_is_timed(const struct journey *journey);

struct departure {
    guint packets;
    GstClockTime delay; /* The list is due this long after the image's first. */
    guint32 ticks;      /* It leaves so long after the first with its RTP timestamp. */
};

/* The times are the pacer's. All but the pacer belongs to the streaming thread. */
struct timetable {
    struct pacer pacer;
    struct journey journey;
    GstClockTime start;              /* Downstream took the image's first list then. */
    GstClockTime origin, origin_pts; /* These are of the first image with its RTP timestamp. */
    GstClockTime bucket_empty;       /* ST 2110's bucket will have drained by then. */
};

/* The journey's flow must stay valid until its last list has left. */
void timetable_begin(struct timetable *timetable, const struct journey *journey);

/* Waits until the list after so many packets may leave. Returns false, at once, on a flush. */
gboolean timetable_await(struct timetable *timetable, guint sent, struct departure *departure);

/* Notes that downstream has taken that list. */
void timetable_note_departure(struct timetable *timetable, guint sent,
                              const struct departure *departure);
