/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/mux_program.h"

#include "gst/shared/element_helpers.h"
#include "gst/ts/ts_log.h"

#define GST_CAT_DEFAULT muxer_log

/* A shorter gap between frames becomes a part of the next one's slot. */
#define SHORTEST_GAP GST_MSECOND

/* The clock jumps over a longer gap. Live, its filling would come late and all at once. */
#define LONGEST_GAP (60 * GST_SECOND)
#define LONGEST_LIVE_GAP (200 * GST_MSECOND)

void mux_program_flush(struct mux_program *self) {
    frame_input_flush(&self->video.frames);
    self->sound.is_timed = FALSE;
    self->last_frame = self->position = GST_CLOCK_TIME_NONE;
}

void mux_program_start(struct mux_program *self, const guint settings[MUX_SETTINGS]) {
    struct multiplexer *multiplexer = &self->multiplexer;
    *multiplexer = (struct multiplexer){
        .element = self->element,
        .rate = settings[MUX_RATE],
        .pcr_pid = settings[MUX_PCR_PID],
        .pat = {.pid = PID_PAT, .payloads = pat_new(settings[MUX_PROGRAM], settings[MUX_PMT_PID])},
        .pmt = {.pid = settings[MUX_PMT_PID]}};
    multiplexer->lanes[LANE_VIDEO].pid = settings[MUX_VIDEO_PID];
    multiplexer->lanes[LANE_ANCILLARY].pid = settings[MUX_ANCILLARY_PID];
    for (guint part = 0; part < MOST_PARTS; part++)
        multiplexer->lanes[LANE_SOUND + part].pid = settings[MUX_AUDIO_PID] + part;
    self->number = settings[MUX_PROGRAM];
    self->version = 0;
    self->ancillary.caption_count = 0;
    self->warnings = 0;
    self->frames_dropped = 0;
    mux_program_flush(self);
}

void mux_program_stop(struct mux_program *self) {
    video_input_clear(&self->video);
    sound_input_clear(&self->sound);
    multiplexer_clear(&self->multiplexer);
    g_clear_pointer(&self->video_descriptors, g_byte_array_unref);
}

/* ---- What goes into a slot ---- */

static void describe_video(struct mux_program *self, const struct video_format *format) {
    g_autoptr(GByteArray) old = self->video_descriptors;
    GByteArray *fresh = self->video_descriptors = g_byte_array_new();
    video_format_append_descriptors(format, fresh);
    self->video_has_changed |=
        !old || old->len != fresh->len || memcmp(old->data, fresh->data, old->len) != 0;
}

static void update_pmt(struct mux_program *self) {
    if (!self->video_has_changed && pcm_format_equal(&self->sound.format, &self->listed_sound))
        return;
    self->video_has_changed = FALSE;
    self->listed_sound = self->sound.format;

    struct multiplexer *multiplexer = &self->multiplexer;
    const struct lane *lanes = multiplexer->lanes;
    g_autoptr(GByteArray) entries = g_byte_array_new();
    track_entry_append(entries, STREAM_JPEG_2000, lanes[LANE_VIDEO].pid, self->video_descriptors);
    for (guint part = 0; part < pcm_parts(&self->sound.format); part++) {
        g_autoptr(GByteArray) descriptors = g_byte_array_new();
        st302_append_descriptors(&self->sound.format, part, descriptors);
        track_entry_append(entries, STREAM_PRIVATE, lanes[LANE_SOUND + part].pid, descriptors);
    }
    /* This is listed before it has data, since a new track makes some receivers start again. */
    if (lanes[LANE_ANCILLARY].pid) {
        g_autoptr(GByteArray) descriptors = g_byte_array_new();
        st2038_append_descriptors(descriptors);
        track_entry_append(entries, STREAM_PRIVATE, lanes[LANE_ANCILLARY].pid, descriptors);
    }
    GST_INFO_OBJECT(self->element,
                    "The PMT is new, with %u bit/s of video and %u channels of sound",
                    self->video.bit_rate, self->sound.format.channels);
    g_bytes_unref(multiplexer->pmt.payloads);
    multiplexer->pmt.payloads =
        pmt_new(self->number, self->version++, multiplexer->pcr_pid, entries);
}

/* ST 2038 gives each line a PES packet of its own. */
static void add_ancillary(struct mux_program *self, const struct outgoing_frame *frame,
                          GstClockTime pts) {
    enum { FULL_PAYLOAD = PES_MOST_PAYLOAD / 2 };
    g_autoptr(GArray) packets = g_array_new(FALSE, FALSE, sizeof(struct ancillary));
    self->ancillary.rate_numerator = frame->format.rate_numerator;
    self->ancillary.rate_denominator = frame->format.rate_denominator;
    for (gsize i = 0; i < G_N_ELEMENTS(frame->coded.buffers) && frame->coded.buffers[i]; i++) {
        if (!ancillary_from_metas(packets, frame->coded.buffers[i], &self->ancillary))
            warn_sparingly(self->element, &self->warnings,
                           "Left out captions that are too long for an ancillary packet");
    }
    const struct ancillary *all = (struct ancillary *)packets->data;
    for (guint i = 0; i < packets->len;) {
        GByteArray *line = g_byte_array_new();
        do
            st2038_append(line, &all[i++]);
        while (i < packets->len && all[i].line == all[i - 1].line && line->len < FULL_PAYLOAD);
        GBytes *payload = g_byte_array_free_to_bytes(line);
        multiplexer_add(&self->multiplexer, LANE_ANCILLARY, pts, &payload, 1);
    }
}

static void drop_frame(struct mux_program *self, const char *why) {
    self->frames_dropped++;
    warn_sparingly(self->element, &self->warnings, "Dropped a frame: %s", why);
}

/* Gives the mux rate that such frames need, or the largest that upstream may send. */
static guint64 rate_needed(const struct mux_program *self, const struct outgoing_frame *frame,
                           GstClockTime duration) {
    enum { FOR_HEADER_AND_CAPTIONS = 3 };
    const gsize largest = gst_util_uint64_scale(self->video.stated_rate / 8, duration, GST_SECOND);
    return rate_for_packets(packets_for_payload(MAX(frame->size, largest)) +
                                sound_input_packets(&self->sound, duration) +
                                FOR_HEADER_AND_CAPTIONS,
                            duration);
}

static GstFlowReturn add_frame(struct mux_program *self, const struct outgoing_frame *frame,
                               const struct frame_time *time) {
    struct multiplexer *multiplexer = &self->multiplexer;
    const GstClockTime pts = time->start + self->delay;
    const guint64 needed = rate_needed(self, frame, time->duration);
    if (!self->video_descriptors && multiplexer->rate && needed > multiplexer->rate) {
        GST_ELEMENT_ERROR(self->element, LIBRARY, SETTINGS,
                          ("mux-rate=%u is too low: this video and sound need %" G_GUINT64_FORMAT
                           " kbit/s",
                           multiplexer->rate, needed),
                          (NULL));
        return GST_FLOW_ERROR;
    }
    /* A frame may borrow time from the next one's slot. */
    if (!multiplexer_has_room(multiplexer, packets_for_payload(frame->size), pts + self->delay)) {
        g_autofree char *why =
            g_strdup_printf("mux-rate=%u has no room for it; it needs %" G_GUINT64_FORMAT,
                            multiplexer->rate, needed);
        drop_frame(self, why);
        return GST_FLOW_OK;
    }
    GST_LOG_OBJECT(self->element, "Sending %zu bytes of video for %" GST_TIME_FORMAT, frame->size,
                   GST_TIME_ARGS(time->start));
    describe_video(self, &frame->format);
    if (multiplexer->lanes[LANE_ANCILLARY].pid)
        add_ancillary(self, frame, pts);
    for (guint i = 0; i < frame->pieces->len; i++)
        g_bytes_ref(frame->pieces->pdata[i]);
    multiplexer_add(multiplexer, LANE_VIDEO, pts, (GBytes **)frame->pieces->pdata,
                    frame->pieces->len);
    return GST_FLOW_OK;
}

static GstFlowReturn take_frame(struct mux_program *self, const struct frame_time *time) {
    struct outgoing_frame frame;
    const char *fault = video_input_take(&self->video, time, &frame);
    const GstFlowReturn flow = fault ? GST_FLOW_OK : add_frame(self, &frame, time);
    if (fault)
        drop_frame(self, fault);
    outgoing_frame_clear(&frame);
    self->last_frame = time->start;
    return flow;
}

/* ---- Which slot comes next ---- */

/* Sets the clock if the frame does not follow the last one, or has another period. */
static void follow_time(struct mux_program *self, const struct frame_time *time) {
    const gboolean live = GST_CLOCK_TIME_IS_VALID(gst_aggregator_get_latency(self->element));
    const gboolean jumps = !GST_CLOCK_TIME_IS_VALID(self->last_frame) ||
                           time->start < self->last_frame ||
                           time->start > self->position + (live ? LONGEST_LIVE_GAP : LONGEST_GAP);
    const gboolean new_period = time->is_regular ? time->duration != self->delay
                                                 : time->duration > self->delay + SHORTEST_GAP;
    if (!jumps && !new_period)
        return;
    GST_DEBUG_OBJECT(self->element, "The clock starts at %" GST_TIME_FORMAT,
                     GST_TIME_ARGS(time->start));
    multiplexer_restart(&self->multiplexer, time->start);
    self->last_frame = self->position = time->start;
    self->delay = time->duration;
    if (jumps)
        self->sound.is_timed = FALSE;
}

struct slot {
    struct frame_time time;
    gboolean has_frame;
};

static struct slot empty_slot(const struct mux_program *self, GstClockTime latest_end) {
    return (struct slot){.time = {.start = self->position,
                                  .duration = MIN(self->delay, latest_end - self->position)}};
}

/* Is false if the buffer was a gap that has now passed, and so gives no slot. */
static gboolean slot_for_buffer(struct mux_program *self, struct frame_time time,
                                struct slot *slot) {
    const gboolean has_begun = self->video_descriptors && GST_CLOCK_TIME_IS_VALID(self->position);
    if (!GST_CLOCK_TIME_IS_VALID(time.start))
        time.start = has_begun ? self->position : 0;
    if (!time.is_gap)
        follow_time(self, &time);
    const GstClockTime gap_end = time.start + (time.is_gap ? time.duration : 0);
    if (has_begun && gap_end > self->position + SHORTEST_GAP &&
        gap_end <= self->position + LONGEST_GAP) {
        *slot = empty_slot(self, gap_end);
        return TRUE;
    }
    if (time.is_gap)
        gst_aggregator_pad_drop_buffer(self->video.frames.pad);
    *slot = (struct slot){.time = time, .has_frame = TRUE};
    return !time.is_gap;
}

static GstFlowReturn end_without_video(struct mux_program *self) {
    if (self->video_descriptors)
        return GST_FLOW_EOS;
    GST_ELEMENT_ERROR(self->element, STREAM, MUX, ("The video ended, and no frame could be sent"),
                      (NULL));
    return GST_FLOW_ERROR;
}

/* After the video's end, slots go on for as long as there is sound. */
static GstFlowReturn choose_slot(struct mux_program *self, gboolean has_sound, struct slot *slot) {
    struct frame_time time;
    const gboolean has_buffer = frame_input_look(&self->video.frames, &time);
    for (; self->video.frames.lone_fields; self->video.frames.lone_fields--)
        drop_frame(self, "one of its fields is missing");
    if (has_buffer)
        return slot_for_buffer(self, time, slot) ? GST_FLOW_OK : GST_AGGREGATOR_FLOW_NEED_DATA;
    if (!gst_aggregator_pad_is_eos(self->video.frames.pad))
        return GST_AGGREGATOR_FLOW_NEED_DATA;
    if (!has_sound || !self->video_descriptors || !GST_CLOCK_TIME_IS_VALID(self->position))
        return end_without_video(self);
    *slot = empty_slot(self, GST_CLOCK_TIME_NONE);
    return GST_FLOW_OK;
}

GstFlowReturn mux_program_advance(struct mux_program *self, GstAggregatorPad *sound_pad,
                                  gboolean overdue) {
    struct slot slot;
    GstFlowReturn flow = choose_slot(self, sound_pad != NULL, &slot);
    if (flow != GST_FLOW_OK)
        return flow;
    const GstClockTime start = slot.time.start, end = start + slot.time.duration;
    if (sound_pad && !sound_input_gather(&self->sound, sound_pad, start, end)) {
        if (!overdue)
            return GST_AGGREGATOR_FLOW_NEED_DATA;
        GST_DEBUG_OBJECT(self->element, "The sound for %" GST_TIME_FORMAT " is late",
                         GST_TIME_ARGS(start));
        if (sound_input_miss(&self->sound, start, end))
            warn_sparingly(self->element, &self->warnings,
                           "The sound is missing or over half a second late, and silence is sent. "
                           "If it is only late, raise the muxer's latency");
    }
    if (gst_aggregator_pad_is_eos(self->video.frames.pad) && !slot.has_frame &&
        sound_input_is_empty(&self->sound))
        return GST_FLOW_EOS;

    sound_input_send(&self->sound, &self->multiplexer, self->delay);
    if (slot.has_frame)
        flow = take_frame(self, &slot.time);
    if (flow != GST_FLOW_OK)
        return flow;
    if (!self->video_descriptors) {
        multiplexer_discard(&self->multiplexer);
        mux_program_flush(self);
        return GST_FLOW_OK;
    }
    update_pmt(self);
    self->position = MAX(self->position, end);
    return multiplexer_send(&self->multiplexer, self->position);
}
