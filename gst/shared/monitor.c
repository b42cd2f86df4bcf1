/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/monitor.h"

#include <math.h>

/* The signal is lost when no frame has come for both this long and so many frames' durations. */
#define LEAST_PATIENCE (500 * GST_MSECOND)
#define MISSED_FRAMES 3
#define SIGNAL_CHECK_PERIOD (100 * GST_MSECOND)

/* ---- The messages. The caller holds the lock while one is made, but not while it is posted. */

static void gauge_add(struct gauge *gauge, double value) {
    if (value == 0)
        return;
    gauge->least = gauge->count ? MIN(gauge->least, value) : value;
    gauge->most = MAX(gauge->most, value);
    gauge->sum += value;
    gauge->count++;
}

/* A person reads these in gst-launch's output. Eighths are exact, so they print in few digits. */
static void set_figure(GstStructure *report, const char *name, double value) {
    gst_structure_set(report, name, G_TYPE_DOUBLE, round(value * 8) / 8, NULL);
}

static void set_time(GstStructure *report, const char *name, double time) {
    gst_structure_set(report, name, G_TYPE_UINT64, (guint64)time, NULL);
}

static void set_gauges(GstStructure *report, const struct monitor_window *window) {
    const struct gauge *fill = &window->fill, *quality = &window->quality;
    const struct gauge *latency = &window->latency;
    if (fill->count) {
        set_figure(report, "fill", fill->sum / (double)fill->count);
        set_figure(report, "fill-max", fill->most);
    }
    if (quality->count) {
        set_figure(report, "quality", quality->sum / (double)quality->count);
        set_figure(report, "quality-min", quality->least);
    }
    if (latency->count) {
        set_time(report, "latency", latency->sum / (double)latency->count);
        set_time(report, "latency-max", latency->most);
    }
}

static GstStructure *take_report(struct monitor *monitor) {
    const struct monitor_window *window = &monitor->window;
    const GstClockTime now = gst_clock_get_time(monitor->clock);
    const double seconds = (double)MAX(now - window->start, 1) / GST_SECOND;
    const guint64 kilobits = (guint64)round((double)window->bytes * 8 / 1000 / seconds);
    GstStructure *report = gst_structure_new("htj2k-stats", "signal", G_TYPE_BOOLEAN,
                                             monitor->signal == SIGNAL_PRESENT, "bitrate",
                                             G_TYPE_UINT64, kilobits, NULL);
    set_figure(report, "fps", (double)window->frames / seconds);
    set_gauges(report, window);
    monitor_add_counter(report, "frames", monitor->frames);
    monitor->window = (struct monitor_window){.start = now};
    return report;
}

static GstStructure *signal_news(const struct monitor *monitor, GstClockTime now) {
    return gst_structure_new("htj2k-signal", "signal", G_TYPE_BOOLEAN,
                             monitor->signal == SIGNAL_PRESENT, "silence", G_TYPE_UINT64,
                             now - monitor->last_frame, NULL);
}

/* These two take the structure, which may be NULL. */
static void post(struct monitor *monitor, GstStructure *structure) {
    if (structure)
        gst_element_post_message(monitor->element,
                                 gst_message_new_element(GST_OBJECT(monitor->element), structure));
}

static void post_report(struct monitor *monitor, GstStructure *report) {
    if (report)
        monitor->describe(monitor->element, report);
    post(monitor, report);
}

/* ---- The timers ---- */

/* A timer may fire as the element is being freed, so it holds the element weakly. */
struct timer_target {
    GWeakRef element;
    struct monitor *monitor;
};

static void free_target(gpointer data) {
    struct timer_target *target = data;
    g_weak_ref_clear(&target->element);
    g_free(target);
}

static GstStructure *check_signal(struct monitor *monitor) {
    const GstClockTime now = gst_clock_get_time(monitor->clock);
    if (monitor->signal != SIGNAL_PRESENT || now - monitor->last_frame < monitor->patience)
        return NULL;
    monitor->signal = SIGNAL_LOST;
    return signal_news(monitor, now);
}

static gboolean on_timer(GstClock *clock, GstClockTime time, GstClockID timer, gpointer data) {
    struct timer_target *target = data;
    g_autoptr(GstElement) element = g_weak_ref_get(&target->element);
    if (!element)
        return TRUE;
    struct monitor *monitor = target->monitor;
    GstStructure *news = NULL, *report = NULL;
    g_mutex_lock(&monitor->lock);
    if (timer == monitor->signal_timer)
        news = check_signal(monitor);
    else if (timer == monitor->report_timer && monitor->signal != SIGNAL_ENDED)
        report = take_report(monitor);
    g_mutex_unlock(&monitor->lock);
    post(monitor, news);
    post_report(monitor, report);
    return TRUE;
}

static GstClockID start_timer(struct monitor *monitor, GstClockTime now, GstClockTime period) {
    struct timer_target *target = g_new0(struct timer_target, 1);
    g_weak_ref_init(&target->element, monitor->element);
    target->monitor = monitor;
    GstClockID timer = gst_clock_new_periodic_id(monitor->clock, now + period, period);
    gst_clock_id_wait_async(timer, on_timer, target, free_target);
    return timer;
}

static void stop_timer(GstClockID timer) {
    gst_clock_id_unschedule(timer);
    gst_clock_id_unref(timer);
}

static void clear_window(struct monitor *monitor) {
    monitor->window = (struct monitor_window){.start = gst_clock_get_time(monitor->clock)};
}

/* Follows `playing` and `interval_ms`. The caller holds the lock. */
static void restart_timers(struct monitor *monitor) {
    g_clear_pointer(&monitor->report_timer, stop_timer);
    g_clear_pointer(&monitor->signal_timer, stop_timer);
    if (!monitor->playing || !monitor->interval_ms)
        return;
    const GstClockTime now = gst_clock_get_time(monitor->clock);
    monitor->window.start = now;        /* Frames that prerolled count in the first report. */
    if (monitor->signal != SIGNAL_LOST) /* A pause is no silence. */
        monitor->last_frame = now;
    monitor->report_timer = start_timer(monitor, now, monitor->interval_ms * GST_MSECOND);
    monitor->signal_timer = start_timer(monitor, now, SIGNAL_CHECK_PERIOD);
}

/* ---- The element's calls ---- */

void monitor_init(struct monitor *monitor, GstElement *element, monitor_describer *describe) {
    *monitor = (struct monitor){
        .element = element, .describe = describe, .clock = gst_system_clock_obtain()};
    g_mutex_init(&monitor->lock);
}

void monitor_clear(struct monitor *monitor) {
    monitor->playing = FALSE;
    restart_timers(monitor);
    gst_clear_object(&monitor->clock);
    g_mutex_clear(&monitor->lock);
}

GParamSpec *monitor_interval_spec(void) {
    return g_param_spec_uint(
        "stats-interval", "Statistics interval",
        "Post statistics every so many milliseconds, and tell when the signal comes or goes; 0 is "
        "off",
        0, G_MAXUINT, 0, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING);
}

void monitor_set_interval(struct monitor *monitor, const GValue *value) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&monitor->lock);
    monitor->interval_ms = g_value_get_uint(value);
    clear_window(monitor);
    restart_timers(monitor);
}

void monitor_get_interval(struct monitor *monitor, GValue *value) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&monitor->lock);
    g_value_set_uint(value, monitor->interval_ms);
}

gboolean monitor_is_on(struct monitor *monitor) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&monitor->lock);
    return monitor->interval_ms > 0;
}

void monitor_change_state(struct monitor *monitor, GstStateChange transition) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&monitor->lock);
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED) {
        monitor->frames = 0;
        monitor->signal = SIGNAL_AWAITED;
    }
    if (transition == GST_STATE_CHANGE_READY_TO_PAUSED ||
        transition == GST_STATE_CHANGE_PLAYING_TO_PAUSED)
        clear_window(monitor);
    const gboolean playing = GST_STATE_TRANSITION_NEXT(transition) == GST_STATE_PLAYING;
    if (playing != monitor->playing) {
        monitor->playing = playing;
        restart_timers(monitor);
    }
}

static void add_to_window(struct monitor_window *window, const struct monitored_frame *frame) {
    window->frames++;
    window->bytes += frame->bytes;
    if (frame->budget)
        gauge_add(&window->fill,
                  100 * (double)(frame->bytes - frame->padding) / (double)frame->budget);
    gauge_add(&window->quality, frame->quality);
    gauge_add(&window->latency, (double)frame->latency);
}

void monitor_frame(struct monitor *monitor, const struct monitored_frame *frame) {
    GstStructure *news = NULL;
    g_mutex_lock(&monitor->lock);
    const GstClockTime now = gst_clock_get_time(monitor->clock);
    if (monitor->signal == SIGNAL_ENDED) /* A seek has followed the end. */
        clear_window(monitor);
    monitor->frames++;
    add_to_window(&monitor->window, frame);
    if (monitor->signal != SIGNAL_PRESENT) {
        monitor->signal = SIGNAL_PRESENT;
        if (monitor->signal_timer)
            news = signal_news(monitor, now);
    }
    monitor->last_frame = now;
    monitor->patience = LEAST_PATIENCE;
    if (GST_CLOCK_TIME_IS_VALID(frame->duration))
        monitor->patience = MAX(LEAST_PATIENCE, MISSED_FRAMES * frame->duration);
    g_mutex_unlock(&monitor->lock);
    post(monitor, news);
}

void monitor_end_of_stream(struct monitor *monitor) {
    g_mutex_lock(&monitor->lock);
    GstStructure *report = monitor->interval_ms ? take_report(monitor) : NULL;
    monitor->signal = SIGNAL_ENDED;
    g_mutex_unlock(&monitor->lock);
    post_report(monitor, report);
}
