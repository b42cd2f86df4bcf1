/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/demux_reader.h"

#include "gst/mxf/demux_log.h"
#include "gst/mxf/demux_pictures.h"
#include "gst/mxf/edit_rate.h"
#include "gst/shared/buffer_bytes.h"
#include "gst/shared/element_helpers.h"
#include "gst/shared/framing.h"

#define FIRST_CLIP_WINDOW (64 << 10)

/* Sound goes out in buffers of at most this part of a second, and of this many bytes. */
#define SOUND_BUFFERS_A_SECOND 10
#define LARGEST_SOUND_BUFFER (1 << 20)

/* No writer stores a track further than this from the others. */
#define LONGEST_INTERLEAVING (10 * GST_SECOND)

#define WARN(self, ...) warn_sparingly((self)->pads.element, &(self)->pads.warnings, __VA_ARGS__)

void mxf_reader_reset(struct mxf_reader *self) {
    track_pads_remove(&self->pads);
    places_clear(&self->places);
    contents_clear(&self->contents);
    header_sets_clear(&self->header);
    file_input_restart(&self->input, 0);
    gst_segment_init(&self->pads.segment, GST_FORMAT_TIME);
    self->pads.seqnum = GST_SEQNUM_INVALID;
    self->duration = GST_CLOCK_TIME_NONE;
    self->stage = READING_HEADER;
    self->cursor = (struct cursor){0};
    self->clip_window = FIRST_CLIP_WINDOW;
    self->has_measured = self->must_move = self->has_lost_count = FALSE;
}

void mxf_reader_move(struct mxf_reader *self, const GstSegment *segment,
                     const struct cursor *cursor) {
    self->pads.segment = *segment;
    track_pads_restart(&self->pads);
    self->must_move = !cursor;
    if (cursor)
        self->cursor = *cursor;
    if (self->pads.count > 0)
        self->stage = READING_ESSENCE;
}

/* ---- The header ---- */

static GstFlowReturn refuse(struct mxf_reader *self, GstStreamError code, const char *why) {
    gst_element_message_full(self->pads.element, GST_MESSAGE_ERROR, GST_STREAM_ERROR, (int)code,
                             g_strdup(why), NULL, __FILE__, GST_FUNCTION, __LINE__);
    /* decodebin swallows an error that comes while it is still plugging this element in. Once it
     * knows that no pad will come, it posts one of its own. */
    if (self->pads.count == 0)
        gst_element_no_more_pads(self->pads.element);
    self->stage = READING_REFUSED;
    return GST_FLOW_ERROR;
}

static GstFlowReturn end_header(struct mxf_reader *self) {
    const struct contents *contents = &self->contents;
    contents_read(&self->contents, &self->header);
    self->cursor.in_other_stream =
        contents->essence_stream && self->header.partition.essence_stream &&
        self->header.partition.essence_stream != contents->essence_stream;
    header_sets_clear(&self->header);
    if (contents->count == 0)
        return refuse(self, GST_STREAM_ERROR_WRONG_TYPE,
                      "The MXF file has no track of JPEG 2000 or PCM that can be read. For another "
                      "codec, use mxfdemux. Encrypted tracks are not supported");
    if (contents->left_out)
        WARN(self, "Leaving out %u of the tracks, which have another codec, wrapping or package",
             contents->left_out);
    if (contents->is_edited)
        WARN(self, "The file is not OP1a or OP-Atom. Its tracks are played as they are stored, "
                   "without its edits");
    self->duration = self->pads.segment.duration = contents->duration;
    self->stage = READING_ESSENCE;
    places_start(&self->places, &self->cursor);
    track_pads_add(&self->pads, contents);
    return GST_FLOW_OK;
}

static GstFlowReturn add_to_header(struct mxf_reader *self, const struct packet *packet) {
    g_autoptr(GstBuffer) value = NULL;
    const GstFlowReturn flow =
        file_input_get(&self->input, packet->value, packet->klv.size, &value);
    if (flow != GST_FLOW_OK)
        return flow;
    g_autoptr(GBytes) bytes = buffer_bytes(value);
    if (!header_sets_add(&self->header, packet->klv.key, bytes))
        return refuse(self, GST_STREAM_ERROR_DEMUX, "The MXF file's header has too much metadata");
    return GST_FLOW_OK;
}

static GstFlowReturn read_header(struct mxf_reader *self) {
    struct packet packet = {0};
    const gboolean is_first = self->cursor.place == 0;
    GstFlowReturn flow = file_input_get_packet(&self->input, self->cursor.place, &packet);
    const gboolean has_bytes = flow == GST_FLOW_OK || flow == FLOW_DAMAGED;
    if (is_first && has_bytes && packet.partition.kind != PARTITION_HEADER)
        return refuse(self, GST_STREAM_ERROR_WRONG_TYPE,
                      "The input does not start as an MXF file does, with a header partition");
    if (flow == FLOW_DAMAGED)
        return refuse(self, GST_STREAM_ERROR_DEMUX, "The MXF file's header is damaged");
    if (flow != GST_FLOW_OK)
        return flow;
    if (is_first)
        self->header.partition = packet.partition;
    else if (packet.partition.kind || essence_track_number(packet.klv.key))
        return end_header(self);
    else if (header_sets_want(&packet.klv))
        flow = add_to_header(self, &packet);
    if (flow == GST_FLOW_OK)
        self->cursor.place = packet.end;
    return flow;
}

/* ---- Damage ---- */

static guint64 count_frames(const struct mxf_reader *self) {
    guint64 frames = 0;
    for (guint i = 0; i < self->contents.count; i++) {
        const struct stored_track *track = &self->contents.tracks[i];
        if (track->packets_per_frame)
            frames += self->cursor.passed[i] / track->packets_per_frame;
    }
    return frames;
}

/* `lost_track` is the track of pictures whose packet this is, or NO_TRACK. */
static GstFlowReturn skip_damage(struct mxf_reader *self, const char *fault, guint lost_track) {
    const guint64 place = self->cursor.place, frames = count_frames(self);
    track_pads_break(&self->pads);
    const gboolean knows_times = places_find_next_unit(&self->places, &self->cursor);
    if (!knows_times) {
        self->cursor.place++;
        if (lost_track != NO_TRACK)
            self->cursor.passed[lost_track]++;
        self->stage = READING_AFTER_DAMAGE;
        self->has_lost_count = TRUE;
    }
    self->pads.frames_dropped += MAX(count_frames(self), frames) - frames;
    WARN(self, "Skipping from byte %" G_GUINT64_FORMAT ": %s%s", place, fault,
         knows_times ? "" : ". Without an index, later times may be too early");
    return GST_FLOW_OK;
}

/* Nothing tells a first field's packet from a second's, but a partition starts with a first. */
static GstFlowReturn search(struct mxf_reader *self) {
    gboolean has_fields = FALSE;
    for (guint i = 0; i < self->contents.count; i++) {
        if (self->contents.tracks[i].packets_per_frame == 2) {
            has_fields = TRUE;
            self->cursor.passed[i] += self->cursor.passed[i] % 2;
        }
    }
    gboolean found;
    const GstFlowReturn flow =
        file_input_search(&self->input, &self->cursor.place, !has_fields, &found);
    if (found)
        self->stage = READING_ESSENCE;
    return flow;
}

/* ---- Essence ---- */

static GstFlowReturn read_picture(struct mxf_reader *self, const struct packet *packet,
                                  guint index) {
    struct stored_track *track = &self->contents.tracks[index];
    struct track_pad *pad = &self->pads.pads[index];
    const guint64 number = self->cursor.passed[index];
    if (packet->klv.size > self->max_frame_size)
        return skip_damage(self, "a picture is longer than max-frame-size", index);
    if (!pictures_want(&self->pads, pad, number)) {
        cursor_pass(&self->cursor, &self->contents, packet);
        return GST_FLOW_OK;
    }
    g_autoptr(GstBuffer) value = NULL;
    const GstFlowReturn flow =
        file_input_get(&self->input, packet->value, packet->klv.size, &value);
    if (flow != GST_FLOW_OK)
        return flow;
    /* The next step reads the packet again, once it has measured the file. */
    if (!track->packets_per_frame) {
        pictures_settle(track, value);
        return GST_FLOW_OK;
    }
    cursor_pass(&self->cursor, &self->contents, packet);
    return pictures_push(&self->pads, pad, value, number, &self->contents.timecode);
}

/* Only a code-stream itself tells where it ends in a clip. */
static GstFlowReturn read_clip(struct mxf_reader *self) {
    struct cursor *cursor = &self->cursor;
    struct stored_track *track = &self->contents.tracks[cursor->track];
    const guint window = MIN(self->clip_window, cursor->left), limit = self->max_frame_size;
    g_autoptr(GstBuffer) buffer = NULL;
    const GstFlowReturn flow = file_input_get_some(&self->input, cursor->place, window, &buffer);
    if (flow != GST_FLOW_OK)
        return flow;
    g_autoptr(GBytes) bytes = buffer_bytes(buffer);
    struct framing_input input = {g_bytes_get_data(bytes, NULL),
                                  MIN(g_bytes_get_size(bytes), window), limit, FALSE};
    if (input.size == 0)
        return GST_FLOW_EOS;
    input.more_may_come = input.size == window && window < cursor->left && window <= limit;
    struct piece piece;
    framing_look(&(struct framing){0}, input, &piece);
    if (piece.kind == PIECE_UNDECIDED) {
        self->clip_window = MIN(2 * window, limit + 1);
        return GST_FLOW_OK;
    }
    if (piece.kind != PIECE_PICTURE && piece.kind != PIECE_DAMAGED_PICTURE) {
        cursor_pass_bytes(cursor, &self->contents, piece.size);
        return GST_FLOW_OK;
    }
    self->clip_window = piece.size + piece.size / 4 + START_SIZE;
    g_autoptr(GstBuffer) picture =
        gst_buffer_copy_region(buffer, GST_BUFFER_COPY_MEMORY, 0, piece.size);
    if (!track->packets_per_frame) {
        pictures_settle(track, picture);
        return GST_FLOW_OK;
    }
    cursor_pass_bytes(cursor, &self->contents, piece.size);
    const guint64 number = cursor->passed[cursor->track]++;
    /* A first packet that has just one picture shows that there is no clip after all. */
    if (number == 0 && cursor->left == 0)
        track->is_clip = FALSE;
    return pictures_push(&self->pads, &self->pads.pads[cursor->track], picture, number,
                         &self->contents.timecode);
}

/* Gives the number of the track's bytes that start before this time. */
static guint64 sound_before(const GstAudioInfo *sound, GstClockTime time) {
    const guint64 most = G_MAXINT64 / sound->bpf;
    return MIN(gst_util_uint64_scale_ceil(time, sound->rate, GST_SECOND), most) * sound->bpf;
}

/* Reads some of the packet that the cursor is in. Only samples of the segment are read at all. */
static GstFlowReturn read_sound(struct mxf_reader *self) {
    struct cursor *cursor = &self->cursor;
    struct track_pad *pad = &self->pads.pads[cursor->track];
    const GstAudioInfo *sound = &pad->track->sound;
    const GstSegment segment = track_pad_segment(&self->pads, pad);
    const guint64 passed = cursor->passed[cursor->track];
    const guint64 start = sound_before(sound, segment.start);
    const guint64 stop = sound_before(sound, segment.stop);
    if (passed < start || passed >= stop || cursor->left < (guint)sound->bpf) {
        cursor_pass_bytes(cursor, &self->contents,
                          passed < start ? MIN(start - passed, cursor->left) : cursor->left);
        return GST_FLOW_OK;
    }
    const guint64 most =
        MIN(sound_before(sound, GST_SECOND / SOUND_BUFFERS_A_SECOND), LARGEST_SOUND_BUFFER);
    g_autoptr(GstBuffer) bytes = NULL;
    const GstFlowReturn flow = file_input_get_some(
        &self->input, cursor->place, MIN(MIN(cursor->left, stop - passed), most), &bytes);
    if (flow != GST_FLOW_OK)
        return flow;
    const gsize size = MIN(gst_buffer_get_size(bytes), cursor->left) / sound->bpf * sound->bpf;
    if (size == 0)
        return GST_FLOW_EOS;
    cursor_pass_bytes(cursor, &self->contents, size);
    return track_pad_push_sound(
        &self->pads, pad, gst_buffer_copy_region(bytes, GST_BUFFER_COPY_MEMORY, 0, size), passed);
}

/* A wrong length must not make noise of the pictures that follow. */
static gboolean fits_edit_unit(const struct stored_track *track, guint64 size) {
    const GstClockTime unit = time_of_unit(1, track->edit_rate);
    return size % track->sound.bpf == 0 && size <= sound_before(&track->sound, 2 * unit);
}

/* A damaged key makes a packet look like somebody else's, and only the count shows that. */
static void reach_footer(struct mxf_reader *self) {
    self->stage = READING_FOOTER;
    for (guint i = 0; i < self->contents.count && !self->has_lost_count; i++) {
        const struct stored_track *track = &self->contents.tracks[i];
        const guint64 frames = self->cursor.passed[i] / MAX(track->packets_per_frame, 1);
        if (track->video && frames < track->frames && !track->lead)
            WARN(self,
                 "The file has only %" G_GUINT64_FORMAT " of the %" G_GUINT64_FORMAT
                 " frames that its header claims, so some times may be too early",
                 frames, track->frames);
    }
}

static GstFlowReturn read_packet(struct mxf_reader *self) {
    struct packet packet;
    const GstFlowReturn flow = file_input_get_packet(&self->input, self->cursor.place, &packet);
    if (flow == FLOW_DAMAGED && self->stage == READING_FOOTER)
        return GST_FLOW_EOS;
    if (flow == FLOW_DAMAGED)
        return skip_damage(self, "no packet starts there", NO_TRACK);
    if (flow != GST_FLOW_OK)
        return flow;
    if (packet.partition.kind == PARTITION_HEADER) {
        WARN(self, "Another MXF file starts at byte %" G_GUINT64_FORMAT ", and is not read",
             self->cursor.place);
        self->stage = READING_FOOTER;
        return GST_FLOW_EOS;
    }
    if (packet.partition.kind == PARTITION_FOOTER)
        reach_footer(self);
    const guint index = cursor_track_of(&self->cursor, &self->contents, &packet);
    const struct stored_track *track = index == NO_TRACK ? NULL : &self->contents.tracks[index];
    if (track && track->video && !track->is_clip)
        return read_picture(self, &packet, index);
    if (track && !track->is_clip && !fits_edit_unit(track, packet.klv.size))
        return skip_damage(self, "a packet of sound has the wrong length", NO_TRACK);
    cursor_pass(&self->cursor, &self->contents, &packet);
    return GST_FLOW_OK;
}

/* ---- A step ---- */

static GstFlowReturn measure(struct mxf_reader *self) {
    GstClockTime duration = self->duration;
    if (!GST_CLOCK_TIME_IS_VALID(duration) && file_input_pulls(&self->input)) {
        const GstFlowReturn flow = places_measure(&self->places, &duration);
        if (flow != GST_FLOW_OK)
            return flow;
        GstElement *element = self->pads.element;
        self->duration = duration;
        gst_element_post_message(element, gst_message_new_duration_changed(GST_OBJECT(element)));
    }
    self->has_measured = TRUE;
    return GST_FLOW_OK;
}

/* A segment of no length still has the picture at its start. */
static gboolean is_past_segment(const struct mxf_reader *self, GstClockTime furthest) {
    const GstClockTime stop = self->pads.segment.stop;
    if (furthest <= stop)
        return FALSE;
    for (guint i = 0; i < self->contents.count; i++) {
        const struct stored_track *track = &self->contents.tracks[i];
        if (self->pads.pads[i].first_field ||
            track_time(track, self->cursor.passed[i]) <= stop + track->lead)
            return furthest - stop > LONGEST_INTERLEAVING;
    }
    return TRUE;
}

/* Tells why the reader has stopped, if that is because the bytes have run out too soon. */
static GstFlowReturn review_end(struct mxf_reader *self) {
    if (self->stage == READING_HEADER)
        return refuse(self, GST_STREAM_ERROR_DEMUX, "The input ends before any MXF essence");
    if (self->stage != READING_FOOTER)
        WARN(self,
             "The file ends without a footer at %" GST_TIME_FORMAT
             ". It was cut off or damaged, or is still being written",
             GST_TIME_ARGS(cursor_time(&self->cursor, &self->contents)));
    for (guint i = 0; i < self->pads.count; i++) {
        if (self->contents.tracks[i].video && !self->pads.pads[i].description)
            return refuse(self, GST_STREAM_ERROR_DEMUX, "The MXF file has no whole frame");
    }
    return GST_FLOW_EOS;
}

static GstFlowReturn read_on(struct mxf_reader *self) {
    if (self->stage == READING_REFUSED)
        return GST_FLOW_ERROR;
    if (self->stage == READING_HEADER)
        return read_header(self);
    if (self->stage == READING_AFTER_DAMAGE)
        return search(self);
    if (self->cursor.left == 0)
        return read_packet(self);
    return self->contents.tracks[self->cursor.track].video ? read_clip(self) : read_sound(self);
}

GstFlowReturn mxf_reader_step(struct mxf_reader *self) {
    if (self->stage == READING_ESSENCE) {
        if (!self->has_measured && can_count_frames(&self->contents))
            return measure(self);
        if (self->must_move) {
            self->cursor = places_before(&self->places, self->pads.segment.start);
            self->must_move = FALSE;
        }
        const GstClockTime time = cursor_time(&self->cursor, &self->contents);
        if (is_past_segment(self, time))
            return GST_FLOW_EOS;
        places_note(&self->places, &self->cursor, time);
    }
    file_input_release(&self->input, self->cursor.place);
    const GstFlowReturn flow = read_on(self);
    return flow == GST_FLOW_EOS && !self->pads.want_no_more ? review_end(self) : flow;
}
