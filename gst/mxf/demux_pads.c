/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/demux_pads.h"

#include "gst/mxf/demux_log.h"
#include "gst/shared/describe.h"

/* A track that has been silent while the others went on so far has ended early. A queue holds twice
 * as much. */
#define LONGEST_LAG (500 * GST_MSECOND)

/* Gives the sound as it goes out, with its channels in GStreamer's order. */
static GstAudioInfo in_usual_order(const GstAudioInfo *stored) {
    GstAudioInfo sound = *stored;
    if (!GST_AUDIO_INFO_IS_UNPOSITIONED(&sound))
        gst_audio_channel_positions_to_valid_order(sound.position, sound.channels);
    return sound;
}

/* A new pad needs caps: applications look at them, and decodebin blocks every pad until all have
 * some. Those of the first whole frame replace the descriptor's, as a rule before any are sent. */
static GstCaps *first_caps(const struct stored_track *track) {
    if (!track->video) {
        const GstAudioInfo sound = in_usual_order(&track->sound);
        return gst_audio_info_to_caps(&sound);
    }
    g_autoptr(GstCaps) stated = gst_caps_new_full(gst_structure_copy(track->video), NULL);
    gst_structure_remove_field(gst_caps_get_structure(stated, 0), "sampling");
    g_autoptr(GstCaps) framed = gst_caps_from_string(TYPE_JPC ", " FRAMED);
    return gst_caps_fixate(gst_caps_intersect(stated, framed));
}

static void add_pad(struct track_pads *all, const struct stored_track *track, guint number,
                    guint group) {
    const char *template = track->video ? "video_%u" : "audio_%u";
    g_autofree char *name = g_strdup_printf("%s_%u", track->video ? "video" : "audio", number);
    GstPad *pad =
        gst_pad_new_from_template(gst_element_get_pad_template(all->element, template), name);
    all->pads[all->count++] = (struct track_pad){.pad = pad, .track = track};
    gst_pad_set_query_function(pad, all->query);
    gst_pad_set_event_function(pad, all->event);
    if (!track->video)
        gst_pad_use_fixed_caps(pad);
    gst_pad_set_active(pad, TRUE);
    g_autofree char *id = gst_pad_create_stream_id(pad, all->element, name);
    GstEvent *start = gst_event_new_stream_start(id);
    gst_event_set_group_id(start, group);
    gst_pad_push_event(pad, start);
    g_autoptr(GstCaps) caps = first_caps(track);
    GST_INFO_OBJECT(pad, "The descriptor says %" GST_PTR_FORMAT, caps);
    gst_pad_set_caps(pad, caps);
    gst_flow_combiner_add_pad(all->flows, pad);
    gst_element_add_pad(all->element, pad);
}

void track_pads_add(struct track_pads *all, const struct contents *contents) {
    const guint group = gst_util_group_id_next();
    guint videos = 0, sounds = 0;
    all->flows = gst_flow_combiner_new();
    for (guint i = 0; i < contents->count; i++)
        add_pad(all, &contents->tracks[i], contents->tracks[i].video ? videos++ : sounds++, group);
    gst_element_no_more_pads(all->element);
}

void track_pads_remove(struct track_pads *all) {
    track_pads_break(all);
    for (guint i = 0; i < all->count; i++) {
        gst_clear_structure(&all->pads[i].description);
        gst_element_remove_pad(all->element, all->pads[i].pad);
    }
    all->count = 0;
    all->want_no_more = FALSE;
    g_clear_pointer(&all->flows, gst_flow_combiner_unref);
}

void track_pads_break(struct track_pads *all) {
    for (guint i = 0; i < all->count; i++) {
        all->pads[i].continues = FALSE;
        gst_clear_buffer(&all->pads[i].first_field);
    }
}

void track_pads_restart(struct track_pads *all) {
    track_pads_break(all);
    for (guint i = 0; i < all->count; i++) {
        all->pads[i].has_segment = FALSE;
        all->pads[i].position = all->pads[i].silent_since = all->segment.start;
    }
    all->want_no_more = FALSE;
    if (all->flows)
        gst_flow_combiner_reset(all->flows);
}

GstSegment track_pad_segment(const struct track_pads *all, const struct track_pad *pad) {
    GstSegment segment = all->segment;
    segment.start += pad->track->lead;
    segment.position = segment.start;
    if (GST_CLOCK_TIME_IS_VALID(segment.stop))
        segment.stop += pad->track->lead;
    return segment;
}

static void push_event(const struct track_pads *all, const struct track_pad *pad, GstEvent *event) {
    if (all->seqnum != GST_SEQNUM_INVALID)
        gst_event_set_seqnum(event, all->seqnum);
    gst_pad_push_event(pad->pad, event);
}

static void begin_segment(const struct track_pads *all, struct track_pad *pad) {
    if (pad->has_segment)
        return;
    const GstSegment segment = track_pad_segment(all, pad);
    push_event(all, pad, gst_event_new_segment(&segment));
    pad->has_segment = TRUE;
}

/* A sink that waited for a track that has ended would hold up the others. */
static void bring_up_laggards(struct track_pads *all, GstClockTime time) {
    for (guint i = 0; i < all->count; i++) {
        struct track_pad *pad = &all->pads[i];
        if (MAX(pad->position, pad->silent_since) + LONGEST_LAG >= time)
            continue;
        begin_segment(all, pad);
        gst_pad_push_event(
            pad->pad, gst_event_new_gap(pad->position + pad->track->lead, time - pad->position));
        pad->position = time;
    }
}

GstFlowReturn track_pad_push(struct track_pads *all, struct track_pad *pad, GstBuffer *buffer) {
    const GstClockTime start = GST_BUFFER_PTS(buffer), end = start + GST_BUFFER_DURATION(buffer);
    const GstClockTime lead = pad->track->lead;
    begin_segment(all, pad);
    if (!pad->continues)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    pad->continues = TRUE;
    pad->position = end - MIN(end, lead);
    all->segment.position = MAX(all->segment.position, MIN(pad->position, all->segment.stop));
    pad->silent_since = all->segment.position;
    GST_LOG_OBJECT(pad->pad, "Pushing %" GST_PTR_FORMAT, buffer);
    const GstFlowReturn flow = gst_pad_push(pad->pad, buffer);
    bring_up_laggards(all, start - MIN(start, lead));
    const GstFlowReturn combined = gst_flow_combiner_update_pad_flow(all->flows, pad->pad, flow);
    all->want_no_more = combined == GST_FLOW_EOS;
    return combined;
}

GstFlowReturn track_pad_push_sound(struct track_pads *all, struct track_pad *pad,
                                   GstBuffer *samples, guint64 passed) {
    const GstAudioInfo *stored = &pad->track->sound;
    const GstAudioInfo sound = in_usual_order(stored);
    const gsize size = gst_buffer_get_size(samples);
    GstBuffer *buffer = gst_buffer_copy_region(samples, GST_BUFFER_COPY_MEMORY, 0, size);
    gst_buffer_unref(samples);
    if (memcmp(sound.position, stored->position, sound.channels * sizeof *sound.position) != 0)
        gst_audio_buffer_reorder_channels(buffer, GST_AUDIO_INFO_FORMAT(&sound), sound.channels,
                                          stored->position, sound.position);
    GST_BUFFER_PTS(buffer) = track_time(pad->track, passed);
    GST_BUFFER_DURATION(buffer) = track_time(pad->track, passed + size) - GST_BUFFER_PTS(buffer);
    GST_BUFFER_OFFSET(buffer) = passed / sound.bpf;
    GST_BUFFER_OFFSET_END(buffer) = (passed + size) / sound.bpf;
    return track_pad_push(all, pad, buffer);
}

void track_pads_end(struct track_pads *all, GstEvent *event) {
    for (guint i = 0; i < all->count; i++) {
        begin_segment(all, &all->pads[i]);
        push_event(all, &all->pads[i], gst_event_copy(event));
    }
    gst_event_unref(event);
}
