/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This file has the element's pads, properties and events. mux_program.c makes the stream. */
#include "gst/ts/mux.h"

#include "gst/shared/element_helpers.h"
#include "gst/shared/muxer_pads.h"
#include "gst/ts/mux_program.h"
#include "gst/ts/ts_log.h"

#define GST_CAT_DEFAULT muxer_log

enum { PROP_FRAMES_DROPPED = MUX_SETTINGS };

typedef struct {
    GstAggregator parent;
    guint settings[MUX_SETTINGS]; /* The object's lock guards these. */
    struct mux_program program;
} GstHtj2kTsMux;

typedef GstAggregatorClass GstHtj2kTsMuxClass;

G_DEFINE_TYPE(GstHtj2kTsMux, gst_htj2k_ts_mux, GST_TYPE_AGGREGATOR)

#define BASE_CLASS GST_AGGREGATOR_CLASS(gst_htj2k_ts_mux_parent_class)

/* Sound that has not begun is announced all the same, so that receivers make a place for it. */
static void guess_sound_format(GstHtj2kTsMux *self, GstPad *pad) {
    g_autoptr(GstCaps) caps = muxer_guess_sound_caps(pad);
    const GstStructure *sound = gst_caps_get_structure(caps, 0);
    int channels = 2;
    gst_structure_get_int(sound, "channels", &channels);
    struct pcm_format format = {.channels = channels,
                                .sample_size = field_is(sound, "format", "S16LE") ? 2 : 3};
    pcm_format_from_caps(&format, caps);
    sound_input_set_format(&self->program.sound, &format);
}

static GstFlowReturn aggregate(GstAggregator *base, gboolean timeout) {
    GstHtj2kTsMux *self = (GstHtj2kTsMux *)base;
    struct mux_program *program = &self->program;
    g_autoptr(GstPad) audio = muxer_get_audio_pad(self);
    if (muxer_lacks_caps(GST_PAD(program->video.frames.pad)) || muxer_lacks_caps(audio))
        return GST_FLOW_ERROR;
    if (!audio)
        sound_input_clear(&program->sound);
    else if (!program->sound.format.channels)
        guess_sound_format(self, audio);
    return mux_program_advance(program, (GstAggregatorPad *)audio, timeout);
}

static GstClockTime get_next_time(GstAggregator *base) {
    return frame_input_next_time(&((GstHtj2kTsMux *)base)->program.video.frames);
}

static GstBuffer *clip(GstAggregator *base, GstAggregatorPad *pad, GstBuffer *buffer) {
    struct mux_program *program = &((GstHtj2kTsMux *)base)->program;
    return muxer_clip(&program->video.frames, pad, buffer, PCM_RATE,
                      (int)pcm_stride(&program->sound.format));
}

static gboolean set_sound_caps(GstHtj2kTsMux *self, GstCaps *caps) {
    struct pcm_format format;
    if (!pcm_format_from_caps(&format, caps))
        return FALSE;
    sound_input_set_format(&self->program.sound, &format);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
    return TRUE;
}

static gboolean sink_event(GstAggregator *base, GstAggregatorPad *pad, GstEvent *event) {
    GstHtj2kTsMux *self = (GstHtj2kTsMux *)base;
    struct video_input *video = &self->program.video;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        g_autoptr(GstEvent) taken = event;
        GstCaps *caps;
        gst_event_parse_caps(taken, &caps);
        GST_INFO_OBJECT(pad, "The caps are now %" GST_PTR_FORMAT, caps);
        if (pad != video->frames.pad)
            return set_sound_caps(self, caps);
        frame_input_set_caps(&video->frames, caps);
        return TRUE;
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_TAG && pad == video->frames.pad)
        video_input_read_tags(video, event);
    return BASE_CLASS->sink_event(base, pad, event);
}

static GstFlowReturn flush(GstAggregator *base) {
    mux_program_flush(&((GstHtj2kTsMux *)base)->program);
    return GST_FLOW_OK;
}

static gboolean start(GstAggregator *base) {
    GstHtj2kTsMux *self = (GstHtj2kTsMux *)base;
    guint settings[MUX_SETTINGS];
    GST_OBJECT_LOCK(self);
    memcpy(settings, self->settings, sizeof settings);
    GST_OBJECT_UNLOCK(self);
    g_autofree char *conflict = mux_settings_conflict(settings);
    if (conflict) {
        GST_ELEMENT_ERROR(self, LIBRARY, SETTINGS, ("%s", conflict), (NULL));
        return FALSE;
    }
    mux_program_start(&self->program, settings);
    return TRUE;
}

static gboolean stop(GstAggregator *base) {
    mux_program_stop(&((GstHtj2kTsMux *)base)->program);
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    g_assert(id < MUX_SETTINGS);
    GST_OBJECT_LOCK(object);
    ((GstHtj2kTsMux *)object)->settings[id] = g_value_get_uint(value);
    GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    GstHtj2kTsMux *self = (GstHtj2kTsMux *)object;
    GST_OBJECT_LOCK(self);
    if (id == PROP_FRAMES_DROPPED)
        g_value_set_uint64(value, self->program.frames_dropped);
    else
        g_value_set_uint(value, self->settings[id]);
    GST_OBJECT_UNLOCK(self);
}

static void gst_htj2k_ts_mux_init(GstHtj2kTsMux *self) {
    mux_settings_init(self->settings);
    self->program.element = &self->parent;
    self->program.video.frames.pad = muxer_add_video_pad(&self->parent);
}

static void gst_htj2k_ts_mux_class_init(GstHtj2kTsMuxClass *klass) {
    ts_log_init();
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    mux_settings_install(object_class);
    g_object_class_install_property(
        object_class, PROP_FRAMES_DROPPED,
        counter_spec("frames-dropped", "Frames dropped",
                     "Frames that were not whole, or for which mux-rate had no room"));

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    gst_element_class_set_static_metadata(
        element_class, "JPEG 2000 transport stream muxer", "Codec/Muxer",
        "Puts JPEG 2000, PCM and ancillary data into an MPEG transport stream", AUTHOR);

    muxer_class_init(klass, PCM_CAPS, TS_CAPS ", packetsize=188");
    klass->aggregate = aggregate;
    klass->get_next_time = get_next_time;
    klass->clip = clip;
    klass->sink_event = sink_event;
    klass->flush = flush;
    klass->start = start;
    klass->stop = stop;
}
