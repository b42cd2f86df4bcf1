/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/recording.h"

#include "gst/mxf/edit_rate.h"
#include "gst/shared/element_helpers.h"

GST_DEBUG_CATEGORY(recording_log);
#define GST_CAT_DEFAULT recording_log

#define WARN(self, ...) warn_sparingly((self)->element, &(self)->warnings, __VA_ARGS__)

/* A longer gap in the video is closed, since it is more likely a jump of the clock. */
#define LONGEST_GAP (60 * GST_SECOND)

/* Each frame corrects this part of the error in its time. */
#define SMOOTHING 16

/* A slower rate is no video, and its frames would have more sound than is wise to hold. */
#define LONGEST_PERIOD 60

void recording_reset(struct recording *self, gboolean flushed) {
    self->destination->clear(self->element, flushed);
    picture_track_clear(&self->picture);
    sound_cutter_clear(&self->sound);
    muxed_frame_clear(&self->last);
    self->rate = (struct ratio){0};
    self->length = self->warnings = 0;
    self->is_repeating = self->has_told_of_short_sound = FALSE;
}

static gint64 duration_of(const struct recording *self, guint64 frames) {
    return (gint64)time_of_unit(frames, self->rate);
}

static gint64 due_time(const struct recording *self) {
    return self->origin + duration_of(self, self->length);
}

GstClockTime recording_next_time(const struct recording *self) {
    if (gst_aggregator_pad_is_eos(self->frames.pad))
        return self->length ? MAX(due_time(self), 0) : 0;
    return frame_input_next_time(&self->frames);
}

/* ---- Sound ---- */

static gboolean has_sound(const struct recording *self) {
    return self->sound.format.channels > 0;
}

/* Rounding gives SMPTE's sequences, such as 801, 801, 800, 801, 801 at 59.94 frames a second. */
static guint64 samples_in(const struct recording *self, guint64 frames) {
    return gst_util_uint64_scale_round(
        frames, (guint64)self->sound.format.rate * self->rate.denominator, self->rate.numerator);
}

struct sound_supply {
    GstAggregatorPad *pad;
    gboolean overdue;
};

/* Is false if the next unit's sound is yet to come. */
static gboolean gather_sound(struct recording *self, struct sound_supply supply) {
    if (!has_sound(self))
        return TRUE;
    const guint64 total = samples_in(self, self->length + 1);
    const gboolean complete = sound_cutter_gather(&self->sound, supply.pad, self->origin, total);
    const double jump = 1e3 * (double)self->sound.jump / self->sound.format.rate;
    self->sound.jump = 0;
    if (jump > 0)
        WARN(self, "The sound has a gap of %.0f ms, which silence fills", jump);
    else if (jump < 0)
        WARN(self, "The sound overlaps by %.0f ms, which are left out", -jump);
    if (complete || !supply.overdue)
        return complete;
    if (!self->sound.is_absent && !gst_aggregator_pad_is_eos(self->frames.pad))
        WARN(self, "The sound is missing or late, and silence is recorded. If it is only late, "
                   "raise the property latency");
    sound_cutter_give_up(&self->sound, total);
    return TRUE;
}

/* ---- Edit units ---- */

static GstFlowReturn write_unit(struct recording *self, gboolean is_new) {
    const struct muxed_frame *frame = &self->last;
    /* Fields keep their places in the picture, even if that turns their times around. */
    const guint swapped = frame->pictures == 2 && frame->bottom_first != self->picture.bottom_first;
    if (swapped && is_new)
        WARN(self, "A frame's field order is not the file's, so its fields will be shown in the "
                   "wrong order");
    g_autoptr(GBytes) sound = has_sound(self) ? sound_cutter_take(&self->sound) : NULL;
    const struct edit_unit unit = {
        frame->pictures, {frame->bytes[swapped], frame->bytes[!swapped]}, sound};
    self->is_repeating = !is_new;
    self->length++;
    GST_OBJECT_LOCK(self->element);
    self->frames_repeated += !is_new;
    GST_OBJECT_UNLOCK(self->element);
    return self->destination->add(self->element, &unit, is_new ? frame : NULL);
}

static GstFlowReturn repeat_frame(struct recording *self, struct sound_supply supply,
                                  const char *why) {
    if (!gather_sound(self, supply))
        return GST_AGGREGATOR_FLOW_NEED_DATA;
    if (!self->is_repeating)
        WARN(self, "Frame %" G_GUINT64_FORMAT " repeats the one before: %s", self->length, why);
    return write_unit(self, FALSE);
}

GstFlowReturn recording_refuse_change(struct recording *self, const char *what) {
    if (self->length && !self->destination->is_master)
        self->destination->finish(self->element);
    GST_ELEMENT_ERROR(self->element, STREAM, FORMAT,
                      ("The input's %s changed after %" G_GUINT64_FORMAT
                       " frames, and a file holds only one kind",
                       what, self->length),
                      (NULL));
    return GST_FLOW_ERROR;
}

static GstFlowReturn begin(struct recording *self) {
    const char *fault =
        picture_track_begin(&self->picture, self->frames.caps, self->rate, &self->last);
    if (fault) {
        GST_ELEMENT_ERROR(self->element, STREAM, FORMAT, ("%s", fault), (NULL));
        return GST_FLOW_ERROR;
    }
    const GstStructure *video = self->picture.video;
    GST_INFO_OBJECT(self->element, "Recording %" GST_PTR_FORMAT, video);
    const GstFlowReturn flow = self->destination->begin(self->element);
    const char *part = unlabelled_colour(video);
    if (flow == GST_FLOW_OK && part)
        WARN(self, "MXF has no label for the %s of colorimetry=%s, so readers will have to guess",
             part, gst_structure_get_string(video, "colorimetry"));
    return flow;
}

static GstFlowReturn check_frame(struct recording *self) {
    const GstFlowReturn flow = self->length ? GST_FLOW_OK : begin(self);
    if (flow != GST_FLOW_OK)
        return flow;
    const char *change = picture_track_follow(&self->picture, &self->last);
    return change ? recording_refuse_change(self, change) : GST_FLOW_OK;
}

/* The file begins with the first frame that is whole. */
static void forget_start(struct recording *self) {
    self->rate = (struct ratio){0};
    if (has_sound(self))
        sound_cutter_rewind(&self->sound);
}

static GstFlowReturn take_frame(struct recording *self) {
    struct muxed_frame frame;
    const char *fault = frame_input_take(&self->frames, &frame);
    if (fault) {
        muxed_frame_clear(&frame);
        WARN(self, "Dropped a frame: %s", fault);
        if (self->length)
            return write_unit(self, FALSE);
        forget_start(self);
        return GST_FLOW_OK;
    }
    muxed_frame_clear(&self->last);
    self->last = frame;
    const GstFlowReturn flow = check_frame(self);
    return flow == GST_FLOW_OK ? write_unit(self, TRUE) : flow;
}

/* ---- Time ---- */

static gboolean choose_rate(struct recording *self, const struct frame_time *time) {
    struct ratio *rate = &self->rate;
    if (time->is_regular) {
        gst_structure_get_fraction(gst_caps_get_structure(self->frames.caps, 0), "framerate",
                                   &rate->numerator, &rate->denominator);
    } else {
        gst_video_guess_framerate(time->duration, &rate->numerator, &rate->denominator);
        WARN(self, "The caps have no frame rate, so the file's is %d/%d. videorate can set one",
             rate->numerator, rate->denominator);
    }
    if ((gint64)rate->numerator * LONGEST_PERIOD >= rate->denominator && rate->denominator > 0)
        return TRUE;
    GST_ELEMENT_ERROR(self->element, STREAM, FORMAT,
                      ("The frame rate is below one frame in %d seconds", LONGEST_PERIOD), (NULL));
    return FALSE;
}

/* Whether a frame is missing before one that is so much later than due. A frame that is a little
 * late or early keeps its place. */
static gboolean leaves_gap(const struct recording *self, gint64 lateness) {
    return lateness >= duration_of(self, 3) / 4 && lateness <= LONGEST_GAP + duration_of(self, 1);
}

static GstFlowReturn pass_gap(struct recording *self, const struct frame_time *time,
                              struct sound_supply supply) {
    if (self->length && GST_CLOCK_TIME_IS_VALID(time->start) &&
        leaves_gap(self, (gint64)(time->start + time->duration) - due_time(self)))
        return repeat_frame(self, supply, "the video has a gap");
    gst_aggregator_pad_drop_buffer(self->frames.pad);
    return GST_FLOW_OK;
}

/* In a master, a whole frame after the end of the sound may mean that its source has failed. */
static void tell_of_short_sound(struct recording *self, struct sound_supply supply) {
    if (!self->destination->is_master || !supply.pad || !self->sound.has_ended ||
        self->has_told_of_short_sound)
        return;
    self->has_told_of_short_sound = TRUE;
    WARN(self, "The sound ends before frame %" G_GUINT64_FORMAT ", and silence fills the rest",
         self->length);
}

static GstFlowReturn pass_frame(struct recording *self, const struct frame_time *time,
                                struct sound_supply supply) {
    const gboolean is_timed = GST_CLOCK_TIME_IS_VALID(time->start);
    const gint64 start = (gint64)(time->start - time->cut);
    if (!self->rate.numerator) {
        if (!choose_rate(self, time))
            return GST_FLOW_ERROR;
        self->origin = is_timed ? start : 0;
    }
    gint64 lateness = is_timed ? start - due_time(self) : 0;
    if (self->length && leaves_gap(self, lateness))
        return repeat_frame(self, supply, "the video has a gap");
    if (ABS(lateness) > duration_of(self, 1)) {
        WARN(self,
             "The video's time jumps by %.0f ms at frame %" G_GUINT64_FORMAT
             ", and the file goes straight on",
             (double)lateness / GST_MSECOND, self->length);
        self->origin += lateness;
        lateness = 0;
    }
    tell_of_short_sound(self, supply);
    if (!gather_sound(self, supply))
        return GST_AGGREGATOR_FLOW_NEED_DATA;
    self->origin += lateness / SMOOTHING;
    return take_frame(self);
}

/* ---- The end ---- */

/* At 29.97 frames a second and 48 kHz, only every fifth frame ends with a sample. */
static gboolean ends_with_sample(const struct recording *self) {
    const guint64 scaled = (guint64)self->sound.format.rate * self->rate.denominator;
    return self->length * (scaled % self->rate.numerator) % self->rate.numerator == 0;
}

static GstFlowReturn end(struct recording *self, struct sound_supply supply) {
    if (self->length == 0) {
        GST_ELEMENT_ERROR(self->element, STREAM, MUX,
                          ("The video ended, and no frame could be recorded"), (NULL));
        return GST_FLOW_ERROR;
    }
    if (self->destination->is_master && !ends_with_sample(self))
        return repeat_frame(
            self, supply,
            "IMF's picture and sound must end together, so at this rate the frames come in fives");
    /* Live sound is bound to go on a little. Other sound may, if it is less than a frame's. */
    if (supply.pad && !GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(self->element))) {
        if (!gather_sound(self, supply))
            return GST_AGGREGATOR_FLOW_NEED_DATA;
        if (!self->sound.has_ended)
            WARN(self, "The sound goes on after the last frame, and is cut there");
    }
    const GstFlowReturn flow = self->destination->finish(self->element);
    return flow == GST_FLOW_OK ? GST_FLOW_EOS : flow;
}

GstFlowReturn recording_advance(struct recording *self, GstAggregatorPad *sound_pad,
                                gboolean overdue) {
    const struct sound_supply supply = {sound_pad, overdue};
    struct frame_time time;
    const gboolean has_buffer = frame_input_look(&self->frames, &time);
    for (; self->frames.lone_fields; self->frames.lone_fields--)
        WARN(self, "Dropped a frame: one of its fields is missing");
    if (has_buffer)
        return time.is_gap ? pass_gap(self, &time, supply) : pass_frame(self, &time, supply);
    return gst_aggregator_pad_is_eos(self->frames.pad) ? end(self, supply)
                                                       : GST_AGGREGATOR_FLOW_NEED_DATA;
}
