/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/parse/cadence.h"

/* Containers round durations, some of them to whole milliseconds. */
#define ROUNDING GST_MSECOND

static const struct picture_times no_times = {GST_CLOCK_TIME_NONE, GST_CLOCK_TIME_NONE,
                                              GST_CLOCK_TIME_NONE};

void cadence_init(struct cadence *cadence) {
    *cadence = (struct cadence){.seconds = 1, .origin = no_times};
}

/* Gives the time `count` pictures after `start`, which may be GST_CLOCK_TIME_NONE. */
static GstClockTime time_after(const struct cadence *cadence, GstClockTime start, guint64 count) {
    if (!count || !GST_CLOCK_TIME_IS_VALID(start))
        return start;
    if (!cadence->pictures)
        return GST_CLOCK_TIME_NONE;
    return start + gst_util_uint64_scale(count, cadence->seconds * GST_SECOND, cadence->pictures);
}

static guint64 pictures_in(const struct cadence *cadence, GstClockTime time) {
    return gst_util_uint64_scale_round(time, cadence->pictures, cadence->seconds * GST_SECOND);
}

void cadence_set_video(struct cadence *cadence, const GstStructure *video) {
    int frames = 0, seconds = 1;
    gst_structure_get_fraction(video, "framerate", &frames, &seconds);
    /* Where frames give way to fields, a first field comes next. */
    if (cadence->has_video && !cadence->fields)
        cadence->second_field_is_due = FALSE;
    cadence->has_video = TRUE;
    cadence->fields = video_has_fields(video);
    cadence->bottom_first = field_is(video, "field-order", "bottom-field-first");
    const guint64 pictures = (guint64)MAX(frames, 0) * (cadence->fields ? 2 : 1);

    /* The pictures that have passed keep the time that they took at the old rate. */
    const gboolean changes = pictures != cadence->pictures || (guint64)seconds != cadence->seconds;
    if (changes && cadence->pictures && cadence->count) {
        cadence->origin = cadence_times(cadence, FALSE);
        cadence->origin.duration = GST_CLOCK_TIME_NONE;
        cadence->origin_is_stamp = FALSE;
        cadence->count = 0;
    }
    cadence->pictures = pictures;
    cadence->seconds = seconds;
}

void cadence_jump_in_file(struct cadence *cadence, GstClockTime time) {
    const GstClockTime start = cadence->pictures ? 0 : time;
    cadence->origin = (struct picture_times){start, start, GST_CLOCK_TIME_NONE};
    cadence->origin_is_stamp = FALSE;
    cadence->count = pictures_in(cadence, time);
    cadence->second_field_is_due = cadence->count % 2 == 1;
    cadence->last_field.known = FALSE;
}

void cadence_start_stream(struct cadence *cadence) {
    cadence->fields_come_in_pairs = FALSE;
    cadence->last_field.known = FALSE;
}

void cadence_start_segment(struct cadence *cadence) {
    cadence->origin = no_times;
    cadence->origin_is_stamp = FALSE;
    cadence->count = 0;
    cadence->second_field_is_due = FALSE;
    cadence->last_field.pictures_since = 0;
}

/* Some elements copy a buffer's timestamp to every piece that they cut from it. */
void cadence_take_timestamp(struct cadence *cadence, const GstBuffer *buffer) {
    const GstClockTime dts = GST_BUFFER_DTS_OR_PTS(buffer);
    const GstClockTime pts = GST_BUFFER_PTS_IS_VALID(buffer) ? GST_BUFFER_PTS(buffer) : dts;
    if (!GST_CLOCK_TIME_IS_VALID(pts) || (cadence->origin_is_stamp && pts == cadence->origin.pts))
        return;
    cadence->origin = (struct picture_times){pts, dts, GST_BUFFER_DURATION(buffer)};
    cadence->origin_is_stamp = TRUE;
    cadence->count = 0;
}

struct picture_times cadence_times(const struct cadence *cadence, gboolean ends_buffer) {
    const guint64 count = cadence->count;
    struct picture_times times = {time_after(cadence, cadence->origin.pts, count),
                                  time_after(cadence, cadence->origin.dts, count),
                                  count ? GST_CLOCK_TIME_NONE : cadence->origin.duration};
    if (!cadence->pictures)
        return times;
    /* Upstream's duration counts if it is this picture's alone, and really is not the period. */
    const GstClockTime period = time_after(cadence, 0, count + 1) - time_after(cadence, 0, count);
    if (!ends_buffer || !GST_CLOCK_TIME_IS_VALID(times.duration) ||
        ABS(GST_CLOCK_DIFF(period, times.duration)) <= ROUNDING)
        times.duration = period;
    return times;
}

static GstClockTimeDiff stream_time_of(const GstSegment *segment, GstClockTime pts) {
    guint64 magnitude = 0;
    const int sign = gst_segment_to_stream_time_full(segment, GST_FORMAT_TIME, pts, &magnitude);
    return sign * (GstClockTimeDiff)magnitude;
}

/* After a break only the timestamps tell how many fields lie between the last one and this. They
 * are not asked otherwise, since a live source's may waver by more than a field. */
static gboolean is_second_after_break(const struct cadence *cadence, GstClockTimeDiff stream_time) {
    const GstClockTimeDiff distance = stream_time - cadence->last_field.stream_time;
    guint64 fields = pictures_in(cadence, ABS(distance));
    if (distance >= 0)
        fields = MAX(fields, cadence->last_field.pictures_since);
    return cadence->last_field.second != (fields % 2 == 1);
}

static gboolean buffer_lasts_a_frame(const struct cadence *cadence) {
    const GstClockTime duration = cadence->origin.duration;
    return GST_CLOCK_TIME_IS_VALID(duration) && pictures_in(cadence, duration) == 2;
}

static gboolean is_second_field(const struct cadence *cadence, const GstBuffer *buffer,
                                const GstSegment *segment, gboolean discont) {
    if (GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD))
        return GST_VIDEO_BUFFER_IS_TOP_FIELD(buffer) == cadence->bottom_first;
    if (cadence->fields_come_in_pairs && buffer_lasts_a_frame(cadence))
        return cadence->count % 2 == 1;
    if (!discont || !cadence->origin_is_stamp || !cadence->pictures)
        return cadence->second_field_is_due;

    const GstClockTimeDiff stream_time = stream_time_of(segment, GST_BUFFER_PTS(buffer));
    if (cadence->last_field.known)
        return is_second_after_break(cadence, stream_time);
    /* A stream that starts with a seek is taken to have had a first field at 0. */
    if (segment->flags & GST_SEGMENT_FLAG_RESET)
        return pictures_in(cadence, ABS(stream_time)) % 2 == 1;
    return cadence->second_field_is_due;
}

void cadence_flag_field(struct cadence *cadence, GstBuffer *buffer, const GstSegment *segment,
                        gboolean discont) {
    if (!cadence->fields)
        return;
    if (cadence->count == 1 && buffer_lasts_a_frame(cadence))
        cadence->fields_come_in_pairs = TRUE;
    const gboolean second = is_second_field(cadence, buffer, segment, discont);
    const gboolean top = second == cadence->bottom_first;
    GST_BUFFER_FLAG_UNSET(buffer, GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
    GST_BUFFER_FLAG_SET(buffer,
                        top ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);

    cadence->second_field_is_due = second;
    cadence->last_field.known = GST_BUFFER_PTS_IS_VALID(buffer);
    cadence->last_field.second = second;
    cadence->last_field.pictures_since = 0;
    if (cadence->last_field.known)
        cadence->last_field.stream_time = stream_time_of(segment, GST_BUFFER_PTS(buffer));
}

void cadence_pass(struct cadence *cadence) {
    cadence->count++;
    cadence->last_field.pictures_since++;
    cadence->second_field_is_due = !cadence->second_field_is_due;
}
