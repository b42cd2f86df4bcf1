/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This file has the element's pads, properties and events. mux_program.c makes the stream. */
#include "gst/ts/mux.h"

#include "gst/shared/element_helpers.h"
#include "gst/ts/mux_program.h"
#include "gst/ts/ts_log.h"

#define GST_CAT_DEFAULT muxer_log

/* Fields come first in these caps, so that an encoder that can make them will. */
#define CARRIED ", interlace-mode={ progressive, alternate }; "
#define VIDEO_CAPS TYPE_HTJ2K CARRIED TYPE_JPC CARRIED TYPE_HTJ2K "; " TYPE_JPC

enum { PROP_FRAMES_DROPPED = MUX_SETTINGS };

typedef struct {
    GstAggregator parent;
    guint settings[MUX_SETTINGS]; /* The object's lock guards these. */
    struct mux_program program;
} GstHtj2kTsMux;

typedef GstAggregatorClass GstHtj2kTsMuxClass;

G_DEFINE_TYPE(GstHtj2kTsMux, gst_htj2k_ts_mux, GST_TYPE_AGGREGATOR)

#define BASE_CLASS GST_AGGREGATOR_CLASS(gst_htj2k_ts_mux_parent_class)

static GstStaticPadTemplate video_template =
    GST_STATIC_PAD_TEMPLATE("video", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS(VIDEO_CAPS));
static GstStaticPadTemplate audio_template =
    GST_STATIC_PAD_TEMPLATE("audio", GST_PAD_SINK, GST_PAD_REQUEST, GST_STATIC_CAPS(PCM_CAPS));
static GstStaticPadTemplate src_template = GST_STATIC_PAD_TEMPLATE(
    "src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS(TS_CAPS ", packetsize=188"));

static GstAggregatorPad *new_pad(GstPadTemplate *template) {
    return g_object_new(GST_TYPE_AGGREGATOR_PAD, "name", template->name_template, "direction",
                        GST_PAD_SINK, "template", template, NULL);
}

static GstPad *get_audio_pad(GstHtj2kTsMux *self) {
    return gst_element_get_static_pad(GST_ELEMENT(self), "audio");
}

static GstAggregatorPad *create_new_pad(GstAggregator *base, GstPadTemplate *template,
                                        const char *name, const GstCaps *caps) {
    g_autoptr(GstPad) existing = get_audio_pad((GstHtj2kTsMux *)base);
    return existing || template->presence != GST_PAD_REQUEST ? NULL : new_pad(template);
}

/* Sound that has not begun is announced all the same, so that receivers make a place for it. */
static void guess_sound_format(GstHtj2kTsMux *self, GstPad *pad) {
    g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(pad);
    g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(pad, ours);
    if (gst_caps_is_empty(caps))
        gst_caps_replace(&caps, ours);
    caps = gst_caps_make_writable(gst_caps_truncate(caps));
    gst_structure_fixate_field_nearest_int(gst_caps_get_structure(caps, 0), "channels", 2);
    caps = gst_caps_fixate(caps);
    const GstStructure *sound = gst_caps_get_structure(caps, 0);
    int channels = 2;
    gst_structure_get_int(sound, "channels", &channels);
    struct pcm_format format = {.channels = channels,
                                .sample_size = field_is(sound, "format", "S16LE") ? 2 : 3};
    pcm_format_from_caps(&format, caps);
    sound_input_set_format(&self->program.sound, &format);
}

static gboolean lacks_caps(GstAggregator *base, GstPad *pad) {
    g_autoptr(GstBuffer) buffer =
        pad ? gst_aggregator_pad_peek_buffer(GST_AGGREGATOR_PAD(pad)) : NULL;
    if (!buffer || gst_buffer_get_size(buffer) == 0 || gst_pad_has_current_caps(pad))
        return FALSE;
    GST_ELEMENT_ERROR(base, CORE, NEGOTIATION,
                      ("The %s has no caps; put a parser before the muxer", GST_PAD_NAME(pad)),
                      (NULL));
    return TRUE;
}

static GstFlowReturn aggregate(GstAggregator *base, gboolean timeout) {
    GstHtj2kTsMux *self = (GstHtj2kTsMux *)base;
    struct mux_program *program = &self->program;
    g_autoptr(GstPad) audio = get_audio_pad(self);
    if (lacks_caps(base, GST_PAD(program->video.pad)) || lacks_caps(base, audio))
        return GST_FLOW_ERROR;
    if (!audio)
        sound_input_clear(&program->sound);
    else if (!program->sound.format.channels)
        guess_sound_format(self, audio);
    return mux_program_advance(program, (GstAggregatorPad *)audio, timeout);
}

static GstClockTime get_next_time(GstAggregator *base) {
    return video_input_next_time(&((GstHtj2kTsMux *)base)->program.video);
}

/* The base class waits for ever if it cannot learn the latency, and sound that has not begun may be
 * unable to tell its own. So only the video is asked until then. */
static GstIterator *iterate_inputs(GstPad *src, GstObject *element) {
    GstHtj2kTsMux *self = (GstHtj2kTsMux *)element;
    g_autoptr(GstPad) audio = get_audio_pad(self);
    if (audio && gst_pad_has_current_caps(audio))
        return gst_pad_iterate_internal_links_default(src, element);
    g_auto(GValue) video = G_VALUE_INIT;
    g_value_set_object(g_value_init(&video, GST_TYPE_PAD), self->program.video.pad);
    return gst_iterator_new_single(GST_TYPE_PAD, &video);
}

static GstBuffer *clip(GstAggregator *base, GstAggregatorPad *pad, GstBuffer *buffer) {
    struct mux_program *program = &((GstHtj2kTsMux *)base)->program;
    if (gst_buffer_get_size(buffer) == 0)
        return buffer;
    if (pad == program->video.pad) {
        if (!video_input_admit(&program->video, buffer))
            gst_clear_buffer(&buffer);
        return buffer;
    }
    if (pad->segment.format != GST_FORMAT_TIME || !program->sound.format.channels)
        return buffer;
    return gst_audio_buffer_clip(buffer, &pad->segment, PCM_RATE,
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
        if (pad != video->pad)
            return set_sound_caps(self, caps);
        video_input_set_caps(video, caps);
        return TRUE;
    }
    if (GST_EVENT_TYPE(event) == GST_EVENT_TAG && pad == video->pad)
        video_input_read_tags(video, event);
    return BASE_CLASS->sink_event(base, pad, event);
}

/* Places in the output are not places in the inputs. */
static gboolean src_event(GstAggregator *base, GstEvent *event) {
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return BASE_CLASS->src_event(base, event);
    gst_event_unref(event);
    return FALSE;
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
    self->program.video.pad = new_pad(gst_element_get_pad_template(GST_ELEMENT(self), "video"));
    gst_element_add_pad(GST_ELEMENT(self), GST_PAD(self->program.video.pad));
    gst_pad_set_iterate_internal_links_function(self->parent.srcpad, iterate_inputs);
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
    /* A source that cannot yet tell its caps gets the video pad, and then the first template's. */
    GstStaticPadTemplate *templates[] = {&audio_template, &video_template, &src_template};
    for (gsize i = 0; i < G_N_ELEMENTS(templates); i++)
        gst_element_class_add_static_pad_template_with_gtype(element_class, templates[i],
                                                             GST_TYPE_AGGREGATOR_PAD);

    klass->create_new_pad = create_new_pad;
    klass->aggregate = aggregate;
    klass->get_next_time = get_next_time;
    klass->clip = clip;
    klass->sink_event = sink_event;
    klass->src_event = src_event;
    klass->flush = flush;
    klass->start = start;
    klass->stop = stop;
}
