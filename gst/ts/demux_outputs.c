/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/demux_outputs.h"

void outputs_start(struct outputs *all) {
    all->flows = gst_flow_combiner_new();
    gst_segment_init(&all->segment, GST_FORMAT_TIME);
    all->seqnum = GST_SEQNUM_INVALID;
    all->group = gst_util_group_id_next();
    all->warnings = 0;
}

void outputs_stop(struct outputs *all) {
    g_clear_pointer(&all->flows, gst_flow_combiner_unref);
}

void output_restart(struct output *output) {
    *output =
        (struct output){.pad = output->pad, .next_pts = NO_TICKS, .position = GST_CLOCK_TIME_NONE};
}

void output_add(struct outputs *all, struct output *output, const char *template_name,
                const char *name, GstCaps *caps) {
    if (output->pad)
        return;
    GstPad *pad =
        gst_pad_new_from_template(gst_element_get_pad_template(all->element, template_name), name);
    output->pad = pad;
    output_restart(output);
    gst_pad_set_query_function(pad, all->query);
    gst_pad_set_event_function(pad, all->event);
    gst_pad_use_fixed_caps(pad);
    gst_pad_set_active(pad, TRUE);
    g_autofree char *id = gst_pad_create_stream_id(pad, all->element, name);
    GstEvent *start = gst_event_new_stream_start(id);
    gst_event_set_group_id(start, all->group);
    gst_pad_push_event(pad, start);
    if (caps)
        gst_pad_set_caps(pad, caps);
    gst_flow_combiner_add_pad(all->flows, pad);
    gst_element_add_pad(all->element, pad);
}

void output_remove(struct outputs *all, struct output *output) {
    if (output->pad)
        gst_element_remove_pad(all->element, output->pad);
    output->pad = NULL;
}

void output_set_caps(struct output *output, GstCaps *caps) {
    g_autoptr(GstCaps) present = gst_pad_get_current_caps(output->pad);
    if (!present || !gst_caps_is_equal(present, caps))
        gst_pad_set_caps(output->pad, caps);
}

GstClockTimeDiff output_follow(struct output *output, const struct pes *pes,
                               GstClockTime duration) {
    GstClockTimeDiff missing = 0;
    if (pes->jumps != output->jumps)
        output->continues = FALSE;
    else if (pes->pts != NO_TICKS && output->next_pts != NO_TICKS)
        missing = ticks_to_time(ticks_between(output->next_pts, pes->pts));
    const gboolean has_end = pes->pts != NO_TICKS && GST_CLOCK_TIME_IS_VALID(duration);
    output->next_pts = has_end ? pes->pts + time_to_ticks(duration) : NO_TICKS;
    output->jumps = pes->jumps;
    return missing;
}

gboolean outputs_want(const struct outputs *all, GstClockTime time, GstClockTime duration) {
    /* A stamp is rounded to a tick, and that must not bring in the frame before a seek's. */
    const GstClockTime tick = ticks_to_time(1);
    if (!GST_CLOCK_TIME_IS_VALID(time))
        return TRUE;
    if (GST_CLOCK_TIME_IS_VALID(duration) && time + duration <= all->segment.start + tick)
        return FALSE;
    return time + tick < all->segment.stop;
}

void output_push_segment(struct outputs *all, struct output *output) {
    if (output->has_segment)
        return;
    GstEvent *event = gst_event_new_segment(&all->segment);
    if (all->seqnum != GST_SEQNUM_INVALID)
        gst_event_set_seqnum(event, all->seqnum);
    output->has_segment = TRUE;
    gst_pad_push_event(output->pad, event);
}

GstFlowReturn output_push(struct outputs *all, struct output *output, GstBuffer *buffer) {
    output_push_segment(all, output);
    if (!output->continues)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    output->continues = TRUE;
    if (GST_BUFFER_PTS_IS_VALID(buffer)) {
        output->position = GST_BUFFER_PTS(buffer);
        if (GST_BUFFER_DURATION_IS_VALID(buffer))
            output->position += GST_BUFFER_DURATION(buffer);
        all->clock->position = MAX(all->clock->position, output->position);
    }
    return gst_flow_combiner_update_pad_flow(all->flows, output->pad,
                                             gst_pad_push(output->pad, buffer));
}

void output_push_gap(struct outputs *all, struct output *output, GstClockTime until) {
    output_push_segment(all, output);
    gst_pad_push_event(output->pad, gst_event_new_gap(output->position, until - output->position));
    output->position = until;
    output->continues = FALSE;
}
