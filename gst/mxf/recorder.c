/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/recorder.h"

#include "gst/shared/element_helpers.h"
#include "gst/shared/muxer_pads.h"

#define GST_CAT_DEFAULT recording_log

/* A master with no sound gets a track of silence. */
#define SILENCE_CAPS "audio/x-raw, format=S24LE, layout=interleaved, rate=48000, channels=2"

G_DEFINE_ABSTRACT_TYPE(GstHtj2kRecorder, gst_htj2k_recorder, GST_TYPE_AGGREGATOR)

#define BASE_CLASS GST_AGGREGATOR_CLASS(gst_htj2k_recorder_parent_class)

/* ---- Watching the inputs ---- */

static GstCaps **held_caps_of(GstHtj2kRecorder *self, gpointer pad) {
    return pad == self->recording.frames.pad ? &self->held_video : &self->held_sound;
}

static GstCaps *essentials_of(const GstCaps *caps) {
    static const char *const fields[] = {
        "width",          "height",      "framerate",  "pixel-aspect-ratio",
        "interlace-mode", "field-order", "sampling",   "colorspace",
        "num-components", "colorimetry", "reversible", "profile",
        "main-level",     "format",      "layout",     "rate",
        "channels",       "channel-mask"};
    const GstStructure *all = gst_caps_get_structure(caps, 0);
    GstCaps *essentials = gst_caps_new_empty_simple(gst_structure_get_name(all));
    for (gsize i = 0; i < G_N_ELEMENTS(fields); i++) {
        const GValue *value = gst_structure_get_value(all, fields[i]);
        if (value && !(G_VALUE_HOLDS_STRING(value) && !g_value_get_string(value)))
            gst_caps_set_value(essentials, fields[i], value);
    }
    return essentials;
}

/* Gives the caps that the pad is held to, which are these unless it was held before. */
static GstCaps *hold_caps(GstHtj2kRecorder *self, GstPad *pad, const GstCaps *caps) {
    GST_OBJECT_LOCK(self);
    GstCaps **held = held_caps_of(self, pad);
    if (!*held && caps)
        *held = essentials_of(caps);
    GstCaps *result = *held ? gst_caps_ref(*held) : NULL;
    GST_OBJECT_UNLOCK(self);
    return result;
}

/* One type serves both block coders, and only `profile` tells an encoder to keep to its own. */
static void add_block_coder(GstCaps *caps, GstBuffer *picture) {
    const GstStructure *video = gst_caps_get_structure(caps, 0);
    guint8 rsiz[2];
    if (!gst_structure_has_name(video, TYPE_JPC) || gst_structure_has_field(video, "profile") ||
        gst_buffer_extract(picture, RSIZ_AT, rsiz, sizeof rsiz) != sizeof rsiz)
        return;
    const gboolean ht = (big_16(rsiz) & RSIZ_HT) != 0;
    gst_caps_set_simple(caps, "profile", GST_TYPE_INT_RANGE, ht ? RSIZ_HT : 0,
                        ht ? G_MAXUINT16 : RSIZ_HT - 1, NULL);
}

/* Upstream must learn of the hold as soon as it has sent a buffer, before that is written. */
static GstPadProbeReturn hold_at_buffer(GstPad *pad, GstPadProbeInfo *info, gpointer self) {
    g_autoptr(GstCaps) held = hold_caps(self, pad, NULL);
    g_autoptr(GstCaps) caps = held ? NULL : gst_pad_get_current_caps(pad);
    if (caps) {
        caps = gst_caps_make_writable(caps);
        add_block_coder(caps, GST_PAD_PROBE_INFO_BUFFER(info));
        gst_caps_unref(hold_caps(self, pad, caps));
    }
    return GST_PAD_PROBE_OK;
}

static gboolean counts_time(GstPad *pad) {
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0);
    const GstSegment *segment = NULL;
    if (event)
        gst_event_parse_segment(event, &segment);
    return segment && segment->format == GST_FORMAT_TIME;
}

/* The aggregator queues buffers until their times span its latency, which is without end if those
 * stand still. Such a buffer waits here until the ones before it have gone. */
static GstPadProbeReturn bound_queue(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    GstClockTime *last = data;
    const GstClockTime time = GST_BUFFER_DTS_OR_PTS(GST_PAD_PROBE_INFO_BUFFER(info));
    if (!GST_CLOCK_TIME_IS_VALID(time) || time == *last || !counts_time(pad)) {
        g_autoptr(GstQuery) drain = gst_query_new_drain();
        gst_pad_query(pad, drain);
    }
    *last = time;
    return GST_PAD_PROBE_OK;
}

static GstAggregatorPad *watched(GstHtj2kRecorder *self, GstAggregatorPad *pad) {
    if (!pad)
        return NULL;
    gst_pad_add_probe(GST_PAD(pad), GST_PAD_PROBE_TYPE_BUFFER, hold_at_buffer, self, NULL);
    gst_pad_add_probe(GST_PAD(pad), GST_PAD_PROBE_TYPE_BUFFER, bound_queue,
                      g_memdup2(&(GstClockTime){GST_CLOCK_TIME_NONE}, sizeof(GstClockTime)),
                      g_free);
    return pad;
}

static gboolean sink_query(GstAggregator *base, GstAggregatorPad *pad, GstQuery *query) {
    const GstQueryType type = GST_QUERY_TYPE(query);
    if (type == GST_QUERY_DRAIN)
        return TRUE;
    if (type != GST_QUERY_CAPS && type != GST_QUERY_ACCEPT_CAPS)
        return BASE_CLASS->sink_query(base, pad, query);
    g_autoptr(GstCaps) allowed = hold_caps((GstHtj2kRecorder *)base, GST_PAD(pad), NULL);
    if (!allowed)
        allowed = gst_pad_get_pad_template_caps(GST_PAD(pad));
    if (type == GST_QUERY_CAPS) {
        caps_query_answer(query, allowed);
        return TRUE;
    }
    GstCaps *asked;
    gst_query_parse_accept_caps(query, &asked);
    gst_query_set_accept_caps_result(query, gst_caps_can_intersect(asked, allowed));
    return TRUE;
}

/* ---- Sound ---- */

/* GStreamer insists on a mask for more than two channels. */
static gboolean read_sound_format(GstAudioInfo *format, const GstCaps *given) {
    g_autoptr(GstCaps) caps = gst_caps_copy(given);
    const GstStructure *sound = gst_caps_get_structure(caps, 0);
    int channels = 0;
    gst_structure_get_int(sound, "channels", &channels);
    if (channels > 2 && !gst_structure_has_field(sound, "channel-mask"))
        gst_caps_set_simple(caps, "channel-mask", GST_TYPE_BITMASK, G_GUINT64_CONSTANT(0), NULL);
    return gst_audio_info_from_caps(format, caps);
}

/* Sound that has not begun gets a track all the same, and must then suit it. */
static gboolean settle_tracks(GstHtj2kRecorder *self, GstPad *audio) {
    GST_OBJECT_LOCK(self);
    self->has_tracks = TRUE;
    GST_OBJECT_UNLOCK(self);
    if (!audio && !self->recording.destination->is_master)
        return TRUE;
    g_autoptr(GstCaps) caps =
        audio ? gst_pad_get_current_caps(audio) : gst_caps_from_string(SILENCE_CAPS);
    if (!caps)
        caps = muxer_guess_sound_caps(audio);
    gst_caps_take(&caps, hold_caps(self, audio, caps));
    GstAudioInfo format;
    if (!read_sound_format(&format, caps)) {
        g_autofree char *text = gst_caps_to_string(caps);
        GST_ELEMENT_ERROR(self, CORE, NEGOTIATION, ("The sound's caps are not valid: %s", text),
                          (NULL));
        return FALSE;
    }
    sound_cutter_begin(&self->recording.sound, &format);
    return TRUE;
}

static GstAggregatorPad *create_new_pad(GstAggregator *base, GstPadTemplate *template,
                                        const char *name, const GstCaps *caps) {
    GstHtj2kRecorder *self = (GstHtj2kRecorder *)base;
    GST_OBJECT_LOCK(self);
    const gboolean is_late = self->has_tracks;
    GST_OBJECT_UNLOCK(self);
    if (!is_late)
        return watched(self, muxer_new_audio_pad(base, template, name, caps));
    GST_ELEMENT_WARNING(self, STREAM, MUX, ("The file has begun, and can take no new sound"),
                        (NULL));
    return NULL;
}

/* ---- Streaming ---- */

static GstFlowReturn aggregate(GstAggregator *base, gboolean timeout) {
    GstHtj2kRecorder *self = (GstHtj2kRecorder *)base;
    struct recording *recording = &self->recording;
    g_autoptr(GstPad) audio = muxer_get_audio_pad(self);
    if (muxer_lacks_caps(GST_PAD(recording->frames.pad)) || muxer_lacks_caps(audio))
        return GST_FLOW_ERROR;
    if (!self->has_tracks && !settle_tracks(self, audio))
        return GST_FLOW_ERROR;
    self->waiting_since = 0;
    return recording_advance(
        recording, recording->sound.format.channels ? (GstAggregatorPad *)audio : NULL, timeout);
}

/* After a stall, as of the disk, every frame is late and its sound is on the way. So sound that has
 * been coming gets the whole latency, counted from when it is first missed. */
static GstClockTime get_next_time(GstAggregator *base) {
    GstHtj2kRecorder *self = (GstHtj2kRecorder *)base;
    const GstClockTime due = recording_next_time(&self->recording);
    if (!GST_CLOCK_TIME_IS_VALID(due) || self->recording.sound.is_absent)
        return due;
    const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(self));
    if (!self->waiting_since && GST_CLOCK_TIME_IS_VALID(now))
        self->waiting_since = now;
    return MAX(due, self->waiting_since);
}

static GstBuffer *clip(GstAggregator *base, GstAggregatorPad *pad, GstBuffer *buffer) {
    GstHtj2kRecorder *self = (GstHtj2kRecorder *)base;
    return muxer_clip(&self->recording.frames, pad, buffer, self->arriving.rate,
                      self->arriving.bpf);
}

static void warn_of_new_details(GstHtj2kRecorder *self, const GstCaps *caps) {
    static const char *const details[] = {"mastering-display-info", "content-light-level"};
    struct recording *recording = &self->recording;
    for (gsize i = 0; recording->length && i < G_N_ELEMENTS(details); i++) {
        const char *value = gst_structure_get_string(gst_caps_get_structure(caps, 0), details[i]);
        if (value && !field_is(recording->picture.video, details[i], value))
            warn_sparingly(self, &recording->warnings,
                           "The file has begun, so the input's new %s is left out", details[i]);
    }
}

static gboolean set_caps(GstHtj2kRecorder *self, GstAggregatorPad *pad, GstCaps *caps) {
    struct recording *recording = &self->recording;
    GST_INFO_OBJECT(pad, "The caps are now %" GST_PTR_FORMAT, caps);
    if (pad == recording->frames.pad) {
        warn_of_new_details(self, caps);
        frame_input_set_caps(&recording->frames, caps);
        return TRUE;
    }
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
    /* These caps may have been accepted just before the track was settled by a guess. */
    const GstAudioInfo *track = &recording->sound.format;
    if (read_sound_format(&self->arriving, caps) && track->channels &&
        (track->channels != self->arriving.channels || track->rate != self->arriving.rate)) {
        recording_refuse_change(recording, "format of sound");
        return FALSE;
    }
    return TRUE;
}

static gboolean sink_event(GstAggregator *base, GstAggregatorPad *pad, GstEvent *event) {
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS)
        return BASE_CLASS->sink_event(base, pad, event);
    g_autoptr(GstEvent) taken = event;
    GstCaps *caps;
    gst_event_parse_caps(taken, &caps);
    return set_caps((GstHtj2kRecorder *)base, pad, caps);
}

static void reset(GstHtj2kRecorder *self, gboolean flushed) {
    recording_reset(&self->recording, flushed);
    self->waiting_since = 0;
    GST_OBJECT_LOCK(self);
    gst_clear_caps(&self->held_video);
    gst_clear_caps(&self->held_sound);
    self->has_tracks = FALSE;
    GST_OBJECT_UNLOCK(self);
}

/* A flush empties a file sink's file, so the recording starts again. */
static GstFlowReturn flush(GstAggregator *base) {
    GstHtj2kRecorder *self = (GstHtj2kRecorder *)base;
    frame_input_flush(&self->recording.frames);
    reset(self, TRUE);
    return GST_FLOW_OK;
}

static gboolean start(GstAggregator *base) {
    GST_OBJECT_LOCK(base);
    ((GstHtj2kRecorder *)base)->recording.frames_repeated = 0;
    GST_OBJECT_UNLOCK(base);
    return TRUE;
}

static gboolean stop(GstAggregator *base) {
    GstHtj2kRecorder *self = (GstHtj2kRecorder *)base;
    frame_input_clear(&self->recording.frames);
    self->arriving = (GstAudioInfo){0};
    reset(self, FALSE);
    return TRUE;
}

GParamSpec *frames_repeated_spec(void) {
    return counter_spec("frames-repeated", "Frames repeated",
                        "Frames that were written again, in place of missing or damaged ones");
}

guint64 recorder_frames_repeated(GstHtj2kRecorder *self) {
    GST_OBJECT_LOCK(self);
    const guint64 count = self->recording.frames_repeated;
    GST_OBJECT_UNLOCK(self);
    return count;
}

static void gst_htj2k_recorder_init(GstHtj2kRecorder *self) {
    self->recording.element = &self->parent;

    self->recording.frames.pad = watched(self, muxer_add_video_pad(&self->parent));
    g_object_set(self, "latency", RECORDER_LATENCY, NULL);
}

static void gst_htj2k_recorder_class_init(GstHtj2kRecorderClass *klass) {
    GST_DEBUG_CATEGORY_INIT(recording_log, "htj2kmxfmux", 0, "Writing MXF files and IMF packages");
    muxer_class_init(klass, RECORDED_SOUND_CAPS, MXF_CAPS);
    klass->create_new_pad = create_new_pad;
    klass->aggregate = aggregate;
    klass->get_next_time = get_next_time;
    klass->clip = clip;
    klass->sink_query = sink_query;
    klass->sink_event = sink_event;
    klass->flush = flush;
    klass->start = start;
    klass->stop = stop;
}
