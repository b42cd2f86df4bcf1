/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The property `stats-interval`, and the messages of docs/monitoring.md that it turns on.
 *
 * An element tells its monitor of each frame that it passes. The monitor posts from the system
 * clock's thread, so its reports go on when the frames stop. Any thread may make these calls. Those
 * that post must be made without the element's object lock.
 */
#pragma once

#include <gst/gst.h>

/* A field is 0 if the element does not know it. */
struct monitored_frame {
    gsize bytes;           /* Its code-streams are this long. */
    gsize padding;         /* So many of those bytes are only there to keep a rate. */
    gsize budget;          /* The code-streams were allowed to be this long. */
    double quality;        /* It is on the scale of the encoder's property. */
    GstClockTime latency;  /* It spent this long in the element. */
    GstClockTime duration; /* It may also be GST_CLOCK_TIME_NONE. */
};

/* Adds the element's own fields, such as its counters, to a report. Any thread may run it. */
typedef void monitor_describer(GstElement *element, GstStructure *report);

static inline void monitor_add_counter(GstStructure *report, const char *name, guint64 count) {
    gst_structure_set(report, name, G_TYPE_UINT64, count, NULL);
}

struct gauge {
    guint64 count;
    double sum, least, most;
};

/* This is what has passed since the last report. */
struct monitor_window {
    GstClockTime start;
    guint64 frames, bytes;
    struct gauge fill, quality, latency;
};

struct monitor {
    GstElement *element;
    monitor_describer *describe;
    GstClock *clock;

    GMutex lock; /* It guards the rest, and is not held while posting or describing. */
    guint interval_ms;
    gboolean playing;
    GstClockID report_timer, signal_timer; /* They are NULL unless it is reporting. */
    guint64 frames;
    struct monitor_window window;
    enum { SIGNAL_AWAITED, SIGNAL_PRESENT, SIGNAL_LOST, SIGNAL_ENDED } signal;
    GstClockTime last_frame, patience; /* The signal is lost at their sum. */
};

/* The monitor must be a part of the element's own struct. */
void monitor_init(struct monitor *monitor, GstElement *element, monitor_describer *describe);
void monitor_clear(struct monitor *monitor);

/* These make, set and get the property `stats-interval`. */
GParamSpec *monitor_interval_spec(void);
void monitor_set_interval(struct monitor *monitor, const GValue *value);
void monitor_get_interval(struct monitor *monitor, GValue *value);

/* Tells whether `stats-interval` is set, so that figures are worth working out. */
gboolean monitor_is_on(struct monitor *monitor);

/* The element calls this for every change of state, before it chains up. */
void monitor_change_state(struct monitor *monitor, GstStateChange transition);

/* Counts a frame that the element passes on. It posts if the signal was missing. */
void monitor_frame(struct monitor *monitor, const struct monitored_frame *frame);

/* Posts a last report at the end of the stream. The silence that follows is no loss of signal. */
void monitor_end_of_stream(struct monitor *monitor);
