/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/demux_program.h"

#include "gst/shared/element_helpers.h"
#include "gst/ts/coded_sound.h"
#include "gst/ts/st2038.h"
#include "gst/ts/ts_log.h"

#define GST_CAT_DEFAULT demuxer_log

/* This is for a PES packet of sound or ancillary data that does not state its length. */
#define MOST_OTHER_PAYLOAD (1 << 18)

/* So many PMTs without JPEG 2000 in a row are no longer just those of other programs. */
#define PMTS_BEFORE_WARNING 64

#define NO_PROGRAM "The transport stream has no program with JPEG 2000"

static void free_tracks(struct track *tracks, guint count) {
    for (guint i = 0; i < count; i++)
        pes_reader_clear(&tracks[i].reader);
    g_free(tracks);
}

void demux_program_start(struct demux_program *self, guint number) {
    self->finder.wanted = number;
    self->outputs.clock = &self->clock;
    outputs_start(&self->outputs);
    self->is_open = FALSE;
    self->continuity_errors = 0;
    self->video.frames_complete = 0;
    self->video.frames_dropped = 0;
    demux_program_flush(self);
}

void demux_program_stop(struct demux_program *self) {
    free_tracks(g_steal_pointer(&self->tracks), self->track_count);
    self->track_count = 0;
    program_finder_clear(&self->finder);
    held_packets_clear(&self->held);
    video_output_close(&self->outputs, &self->video);
    while (self->sound_count)
        sound_output_close(&self->outputs, &self->sounds[--self->sound_count]);
    outputs_stop(&self->outputs);
}

void demux_program_flush(struct demux_program *self) {
    self->splitter = (struct packet_splitter){0};
    self->clock = (struct sender_clock){0};
    held_packets_clear(&self->held);
    for (guint i = 0; i < self->track_count; i++)
        pes_reader_clear(&self->tracks[i].reader);
    video_output_restart(&self->video);
    for (guint i = 0; i < self->sound_count; i++)
        sound_output_restart(&self->sounds[i]);
    gst_flow_combiner_reset(self->outputs.flows);
}

/* ---- A new PMT ---- */

static struct track *find_track(const struct demux_program *self, guint pid) {
    for (guint i = 0; i < self->track_count; i++) {
        if (self->tracks[i].pid == pid)
            return &self->tracks[i];
    }
    return NULL;
}

/* Gives the track the next output, unless it is the second part of the last one's stream. `count`
 * is the number of outputs that this PMT has used. */
static gboolean connect_sound(struct demux_program *self, struct track *track,
                              const struct track_entry *entry, guint *count) {
    struct pcm_format stated = {0};
    if (track->role.kind != TRACK_PCM ||
        !st302_read_descriptor(entry, &stated, &track->role.part)) {
        stated = (struct pcm_format){0};
        track->role.part = 0;
    }
    if (track->role.part > 0) {
        track->role.sound = *count - 1;
        return *count > 0 && pcm_format_equal(&stated, &self->sounds[track->role.sound].stated);
    }
    if (*count == MOST_SOUNDS)
        return FALSE;
    track->role.sound = (*count)++;
    self->sound_count = MAX(self->sound_count, *count);
    GstCaps *coded = track->role.kind == TRACK_CODED_SOUND ? coded_sound_caps(entry) : NULL;
    sound_output_open(&self->outputs, &self->sounds[track->role.sound], track->role.sound, coded,
                      stated);
    return TRUE;
}

static gboolean add_track(struct demux_program *self, const struct track_entry *entry,
                          guint *sounds) {
    struct track track = {.pid = entry->pid, .role.kind = track_kind_of(entry)};
    const gboolean is_video = track.role.kind == TRACK_VIDEO;
    const gboolean is_table = entry->pid == PID_PAT || entry->pid == self->finder.pmt_pid;
    if (track.role.kind == TRACK_UNKNOWN || self->track_count == MOST_TRACKS ||
        (is_video && self->track_count > 0) || find_track(self, entry->pid) || is_table)
        return FALSE;
    if (is_video)
        video_output_open(&self->outputs, &self->video, entry);
    else if (track.role.kind != TRACK_ANCILLARY && !connect_sound(self, &track, entry, sounds))
        return FALSE;
    track.reader = (struct pes_reader){
        .clock = &self->clock, .is_video = is_video, .limit = MOST_OTHER_PAYLOAD};
    self->tracks[self->track_count++] = track;
    return TRUE;
}

static void add_tracks(struct demux_program *self, gboolean video) {
    struct span entries = self->finder.pmt.entries;
    guint sounds = 0;
    for (struct track_entry entry; pmt_next_entry(&entries, &entry);) {
        if ((entry.stream_type == STREAM_JPEG_2000) == video && !add_track(self, &entry, &sounds))
            warn_sparingly(
                self->outputs.element, &self->outputs.warnings,
                "Left out the track on PID %u, of stream type 0x%02X; tsdemux may read it",
                entry.pid, entry.stream_type);
    }
}

/* A track that stays keeps the PES packet that it has begun. */
static void follow_pmt(struct demux_program *self) {
    struct track *old = self->tracks;
    const guint old_count = self->track_count;
    self->tracks = g_new0(struct track, MOST_TRACKS);
    self->track_count = 0;
    if (self->finder.section)
        add_tracks(self, TRUE);
    if (self->track_count > 0) {
        add_tracks(self, FALSE);
        GST_INFO_OBJECT(self->outputs.element, "Program %u has a new PMT, with %u tracks",
                        self->finder.pmt.program, self->track_count);
    }
    for (guint i = 0; i < old_count; i++) {
        struct track *same = find_track(self, old[i].pid);
        if (same && same->role.kind == old[i].role.kind) {
            same->reader = old[i].reader;
            old[i].reader.bytes = NULL;
        }
    }
    free_tracks(old, old_count);
}

/* ---- The tracks' packets ---- */

static GstFlowReturn push_frame(struct demux_program *self, const struct pes *pes) {
    const GstSegment *segment = &self->outputs.segment;
    if (GST_CLOCK_TIME_IS_VALID(pes->time)) {
        if (self->before_first_frame)
            self->before_first_frame(self->listener, pes);
        self->before_first_frame = NULL;
        if (pes->time > segment->stop && pes->time - segment->stop > INTERLEAVING)
            return GST_FLOW_EOS;
        for (guint i = 0; i < self->sound_count && pes->time >= segment->start; i++)
            sound_output_keep_up(&self->outputs, &self->sounds[i], pes->time);
    }
    return video_output_push(&self->outputs, &self->video, pes);
}

static GstFlowReturn push(struct demux_program *self, struct track_role role,
                          const struct pes *pes) {
    if (role.kind == TRACK_VIDEO)
        return push_frame(self, pes);
    video_output_keep_up(&self->outputs, &self->video, pes->time);
    return sound_output_push(&self->outputs, &self->sounds[role.sound], role.part, pes);
}

/* Announces the pads, and pushes what has been held. */
static GstFlowReturn open_outputs(struct demux_program *self) {
    self->is_open = TRUE;
    for (guint i = 0; i < self->sound_count; i++)
        sound_output_announce(&self->outputs, &self->sounds[i]);
    gst_element_no_more_pads(self->outputs.element);
    GstFlowReturn flow = GST_FLOW_OK;
    for (GList *item = self->held.queue.head; item && flow == GST_FLOW_OK; item = item->next) {
        const struct held_packet *packet = item->data;
        flow = push(self, packet->role, &packet->pes);
    }
    held_packets_clear(&self->held);
    return flow;
}

/* Only a whole frame gives the video its caps. Until then decodebin would block any sound, and with
 * it this thread, so the wait for that frame has no end. */
static GstFlowReturn hold(struct demux_program *self, struct track_role role,
                          const struct pes *pes) {
    if (role.kind == TRACK_VIDEO) {
        const GstFlowReturn flow = video_output_preview(&self->outputs, &self->video, pes);
        if (flow != GST_FLOW_OK || !self->video.description)
            return flow;
    } else {
        sound_output_preview(&self->sounds[role.sound], pes);
    }
    held_packets_add(&self->held, role, pes);
    if (!self->video.description) {
        held_packets_trim(&self->held);
        return GST_FLOW_OK;
    }
    gboolean all_known = TRUE;
    for (guint i = 0; i < self->sound_count; i++)
        all_known &= sound_output_is_known(&self->sounds[i]);
    return all_known || held_packets_are_full(&self->held) ? open_outputs(self) : GST_FLOW_OK;
}

static void note_fault(struct demux_program *self, const struct track *track,
                       struct pes_verdict verdict) {
    if (track->role.kind == TRACK_VIDEO) {
        video_output_drop(&self->outputs, &self->video, verdict.fault, verdict.is_loss);
        return;
    }
    GST_WARNING_OBJECT(self->outputs.element, "Dropped a PES packet of PID %u: %s", track->pid,
                       verdict.fault);
    if (track->role.kind != TRACK_ANCILLARY)
        self->sounds[track->role.sound].output.continues = FALSE;
}

static GstFlowReturn act_on(struct demux_program *self, const struct track *track,
                            struct pes_verdict verdict) {
    if (verdict.fault)
        note_fault(self, track, verdict);
    if (!verdict.whole)
        return GST_FLOW_OK;
    if (track->role.kind == TRACK_ANCILLARY) {
        video_output_keep_ancillary(&self->outputs, &self->video, verdict.whole);
        return GST_FLOW_OK;
    }
    return self->is_open ? push(self, track->role, verdict.whole)
                         : hold(self, track->role, verdict.whole);
}

static void lose_open_packet(struct demux_program *self, struct track *track) {
    if (track->reader.state == PES_OPEN)
        act_on(self, track, pes_reader_lose(&track->reader));
}

static GstFlowReturn add_to_track(struct demux_program *self, struct track *track,
                                  const struct ts_packet *packet, const guint8 *data) {
    struct pes_reader *reader = &track->reader;
    switch (pes_reader_follow(reader, packet, data)) {
    case CONTINUITY_COPY:
        return GST_FLOW_OK;
    case CONTINUITY_BROKEN:
        self->continuity_errors++;
        GST_INFO_OBJECT(self->outputs.element, "The counter of PID %u has jumped", track->pid);
        act_on(self, track, pes_reader_lose(reader));
        break;
    case CONTINUITY_RESTARTED:
        lose_open_packet(self, track);
        break;
    case CONTINUITY_KEPT:
        break;
    }
    if (packet->starts_unit) {
        const GstFlowReturn flow = act_on(self, track, pes_reader_end(reader));
        if (flow != GST_FLOW_OK)
            return flow;
        if (reader->is_video)
            reader->limit = self->max_frame_size;
    }
    return act_on(self, track, pes_reader_add(reader, packet));
}

static GstFlowReturn add_packet(struct demux_program *self, const guint8 *data) {
    struct ts_packet packet;
    if (!ts_packet_read(&packet, data) || packet.pid == PID_NULL)
        return GST_FLOW_OK;
    if (packet.has_pcr && self->finder.section && packet.pid == self->finder.pmt.pcr_pid)
        sender_clock_hear_pcr(&self->clock, packet.pcr, packet.discontinuous);
    if (!packet.payload)
        return GST_FLOW_OK;
    struct track *track = find_track(self, packet.pid);
    if (track)
        return add_to_track(self, track, &packet, data);
    const guint passed_over = self->finder.passed_over;
    if (program_finder_add(&self->finder, &packet))
        follow_pmt(self);
    if (passed_over < PMTS_BEFORE_WARNING && self->finder.passed_over >= PMTS_BEFORE_WARNING)
        warn_sparingly(self->outputs.element, &self->outputs.warnings, NO_PROGRAM " so far");
    return GST_FLOW_OK;
}

GstFlowReturn demux_program_add(struct demux_program *self, GstBuffer *buffer,
                                gboolean after_loss) {
    if (after_loss) {
        self->splitter = (struct packet_splitter){0};
        for (guint i = 0; i < self->track_count; i++)
            lose_open_packet(self, &self->tracks[i]);
    }
    GstMapInfo map;
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ)) {
        GST_ELEMENT_ERROR(self->outputs.element, RESOURCE, READ, ("Cannot map the input"), (NULL));
        return GST_FLOW_ERROR;
    }
    struct span bytes = {map.data, map.size};
    GstFlowReturn flow = GST_FLOW_OK;
    for (const guint8 *packet;
         flow == GST_FLOW_OK && (packet = packet_splitter_next(&self->splitter, &bytes));)
        flow = add_packet(self, packet);
    gst_buffer_unmap(buffer, &map);
    return flow;
}

gboolean demux_program_finish(struct demux_program *self) {
    GstElement *element = self->outputs.element;
    for (guint i = 0; i < self->track_count; i++)
        act_on(self, &self->tracks[i], pes_reader_end(&self->tracks[i].reader));
    if (!self->video.output.pad) {
        g_autofree char *number = g_strdup_printf(" whose number is %u", self->finder.wanted);
        GST_ELEMENT_ERROR(
            element, STREAM, DEMUX, (NO_PROGRAM "%s", self->finder.wanted ? number : ""),
            ("Packets must have 188 bytes, and the video must have stream type 0x21"));
        return FALSE;
    }
    if (!self->video.description) {
        GST_ELEMENT_ERROR(element, STREAM, DEMUX, ("The transport stream has no whole frame"),
                          (NULL));
        /* decodebin swallows an error that comes while it is still plugging this element in. Once
         * it knows that all the pads have ended, it posts one of its own. */
        gst_element_no_more_pads(element);
        return FALSE;
    }
    if (!self->is_open)
        open_outputs(self);
    output_push_segment(&self->outputs, &self->video.output);
    for (guint i = 0; i < self->sound_count; i++)
        sound_output_announce(&self->outputs, &self->sounds[i]);
    return TRUE;
}
