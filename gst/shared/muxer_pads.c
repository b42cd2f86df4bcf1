/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/muxer_pads.h"

#include <gst/audio/audio.h>

/* Fields come first in these caps, so that an encoder that can make them will. */
#define CARRIED ", interlace-mode={ progressive, alternate }; "
#define VIDEO_CAPS TYPE_HTJ2K CARRIED TYPE_JPC CARRIED TYPE_HTJ2K "; " TYPE_JPC

static GstAggregatorPad *new_pad(GstPadTemplate *template) {
    return g_object_new(GST_TYPE_AGGREGATOR_PAD, "name", template->name_template, "direction",
                        GST_PAD_SINK, "template", template, NULL);
}

GstPad *muxer_get_audio_pad(gpointer muxer) {
    return gst_element_get_static_pad(muxer, "audio");
}

/* Gives the size of a sample in all channels, or 0 unless the pad has raw sound. */
static gssize stride_on(GstPad *pad) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    const GstStructure *sound = caps ? gst_caps_get_structure(caps, 0) : NULL;
    const char *format = sound ? gst_structure_get_string(sound, "format") : NULL;
    int channels;
    if (!format || !gst_structure_get_int(sound, "channels", &channels))
        return 0;
    return (gssize)channels *
           gst_audio_format_get_info(gst_audio_format_from_string(format))->width / 8;
}

/* A source of plain bytes, such as filesrc, may end a buffer within a sample. The pad keeps those
 * bytes for the next buffer. This is a probe, because an aggregator's `clip` may add no bytes. */
static GstPadProbeReturn keep_samples_whole(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    static const char key[] = "htj2k-split-sample";
    const gssize stride = stride_on(pad);
    if (!stride || gst_buffer_get_size(info->data) == 0)
        return GST_PAD_PROBE_OK;
    g_autoptr(GstMemory) start = g_object_steal_data(G_OBJECT(pad), key);
    if (start && !GST_BUFFER_IS_DISCONT(info->data)) {
        info->data = gst_buffer_make_writable(info->data);
        gst_buffer_prepend_memory(info->data, g_steal_pointer(&start));
    }
    const gssize size = (gssize)gst_buffer_get_size(info->data), whole = size - size % stride;
    if (whole == size)
        return GST_PAD_PROBE_OK;
    g_autoptr(GstMemory) bytes = gst_buffer_get_all_memory(info->data);
    g_object_set_data_full(G_OBJECT(pad), key, gst_memory_copy(bytes, whole, size - whole),
                           (GDestroyNotify)gst_memory_unref);
    if (whole == 0)
        return GST_PAD_PROBE_DROP;
    g_autoptr(GstBuffer) all = info->data;
    info->data = gst_buffer_copy_region(all, GST_BUFFER_COPY_ALL, 0, whole);
    return GST_PAD_PROBE_OK;
}

GstAggregatorPad *muxer_new_audio_pad(GstAggregator *muxer, GstPadTemplate *template,
                                      const char *name, const GstCaps *caps) {
    g_autoptr(GstPad) existing = muxer_get_audio_pad(muxer);
    if (existing || template->presence != GST_PAD_REQUEST)
        return NULL;
    GstAggregatorPad *pad = new_pad(template);
    gst_pad_add_probe(GST_PAD(pad), GST_PAD_PROBE_TYPE_BUFFER, keep_samples_whole, NULL, NULL);
    return pad;
}

/* Places in the output are not places in the inputs. */
static gboolean src_event(GstAggregator *muxer, GstEvent *event) {
    const GstAggregatorClass *base = g_type_class_peek(GST_TYPE_AGGREGATOR);
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return base->src_event(muxer, event);
    gst_event_unref(event);
    return FALSE;
}

static void add_template(GstElementClass *klass, const char *name, GstPadDirection direction,
                         GstPadPresence presence, const char *text) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    const GType type =
        GST_IS_AGGREGATOR_CLASS(klass) ? GST_TYPE_AGGREGATOR_PAD : GST_TYPE_GHOST_PAD;
    gst_element_class_add_pad_template(
        klass, gst_pad_template_new_with_gtype(name, direction, presence, caps, type));
}

/* A source that cannot yet tell its caps gets the video pad, and then the first template's. */
void muxer_add_input_templates(GstElementClass *klass, const char *sound_caps) {
    add_template(klass, "audio", GST_PAD_SINK, GST_PAD_REQUEST, sound_caps);
    add_template(klass, "video", GST_PAD_SINK, GST_PAD_ALWAYS, VIDEO_CAPS);
}

void muxer_class_init(GstAggregatorClass *klass, const char *sound_caps, const char *src_caps) {
    muxer_add_input_templates(GST_ELEMENT_CLASS(klass), sound_caps);
    add_template(GST_ELEMENT_CLASS(klass), "src", GST_PAD_SRC, GST_PAD_ALWAYS, src_caps);
    klass->create_new_pad = muxer_new_audio_pad;
    klass->src_event = src_event;
}

/* The base class waits for ever if it cannot learn the latency, and sound that has not begun may be
 * unable to tell its own. So only the video is asked until then. */
static GstIterator *iterate_inputs(GstPad *src, GstObject *muxer) {
    g_autoptr(GstPad) audio = muxer_get_audio_pad(muxer);
    if (audio && gst_pad_has_current_caps(audio))
        return gst_pad_iterate_internal_links_default(src, muxer);
    g_auto(GValue) video = G_VALUE_INIT;
    g_value_take_object(g_value_init(&video, GST_TYPE_PAD),
                        gst_element_get_static_pad(GST_ELEMENT(muxer), "video"));
    return gst_iterator_new_single(GST_TYPE_PAD, &video);
}

GstAggregatorPad *muxer_add_video_pad(GstAggregator *muxer) {
    GstAggregatorPad *pad = new_pad(gst_element_get_pad_template(GST_ELEMENT(muxer), "video"));
    gst_element_add_pad(GST_ELEMENT(muxer), GST_PAD(pad));
    gst_pad_set_iterate_internal_links_function(muxer->srcpad, iterate_inputs);
    return pad;
}

GstCaps *muxer_guess_sound_caps(GstPad *pad) {
    g_autoptr(GstCaps) ours = gst_pad_get_pad_template_caps(pad);
    GstCaps *caps = gst_pad_peer_query_caps(pad, ours);
    if (gst_caps_is_empty(caps))
        gst_caps_replace(&caps, ours);
    caps = gst_caps_make_writable(gst_caps_truncate(caps));
    gst_structure_fixate_field_nearest_int(gst_caps_get_structure(caps, 0), "channels", 2);
    return gst_caps_fixate(caps);
}

gboolean muxer_lacks_caps(GstPad *pad) {
    g_autoptr(GstBuffer) buffer =
        pad ? gst_aggregator_pad_peek_buffer(GST_AGGREGATOR_PAD(pad)) : NULL;
    if (!buffer || gst_buffer_get_size(buffer) == 0 || gst_pad_has_current_caps(pad))
        return FALSE;
    GST_ELEMENT_ERROR(GST_PAD_PARENT(pad), CORE, NEGOTIATION,
                      ("The %s has no caps; put a parser before the muxer", GST_PAD_NAME(pad)),
                      (NULL));
    return TRUE;
}

GstBuffer *muxer_clip(struct frame_input *video, GstAggregatorPad *pad, GstBuffer *buffer, int rate,
                      int stride) {
    if (gst_buffer_get_size(buffer) == 0)
        return buffer;
    if (pad == video->pad) {
        if (!frame_input_admit(video, buffer))
            gst_clear_buffer(&buffer);
        return buffer;
    }
    if (pad->segment.format != GST_FORMAT_TIME || !stride)
        return buffer;
    return gst_audio_buffer_clip(buffer, &pad->segment, rate, stride);
}
