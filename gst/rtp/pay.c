/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/pay.h"

#include "gst/rtp/cutter.h"
#include "gst/rtp/rtp_log.h"
#include "gst/rtp/signalling.h"
#include "gst/rtp/st2110.h"
#include "gst/rtp/time_grid.h"
#include "gst/rtp/timetable.h"
#include "gst/shared/element_helpers.h"
#include "gst/shared/field_pairs.h"

#include <gst/rtp/rtp.h>

#define GST_CAT_DEFAULT payloader_log

/* The RFC has no interlaced frames. Fields come first in these caps, so that an encoder that can
 * make them will. */
#define CARRIED ", interlace-mode={ progressive, alternate }; "
#define SINK_CAPS TYPE_HTJ2K CARRIED TYPE_JPC CARRIED TYPE_HTJ2K "; " TYPE_JPC

enum { PROP_PACING = 1, PROP_RESYNC_POINTS, PROP_SEGMENTED, PROP_ST2110 };

typedef struct {
    GstRTPBasePayload parent;
    _Atomic double pacing;
    _Atomic gboolean resync_points, segmented, st2110;
    struct timetable timetable;

    /* The rest belongs to the streaming thread. */
    guint64 warnings;
    GstStructure *input;      /* These are the input caps. */
    GstStructure *parameters; /* These are what the output caps announce. */
    struct precinct_finder precincts;
    gboolean lacked_resync_points; /* The log has already said why the last image had none. */
    GArray *pieces;
    gboolean has_sent;
    guint32 next_sequence; /* Its low 24 bits are the next packet's number. */
    GstClockTime next_pts; /* This is for a buffer that has no time. */
    struct time_grid grid;
    struct field_pairs pairs;
    enum segment_side side; /* The last frame lay here. */
    guint maximum_bitrate;  /* This is upstream's tag, or 0. */

    gboolean sends_segments;     /* This follows `segmented`, but only between frames. */
    GstClockTime first_half_pts; /* A first field or segment had this, and no image has followed. */
    GstBuffer *early_segment;    /* This bottom segment waits for the top one of its frame. */
} GstRtpJ2kSclPay;

typedef GstRTPBasePayloadClass GstRtpJ2kSclPayClass;

G_DEFINE_TYPE(GstRtpJ2kSclPay, gst_rtp_j2k_scl_pay, GST_TYPE_RTP_BASE_PAYLOAD)

#define BASE_CLASS GST_RTP_BASE_PAYLOAD_CLASS(gst_rtp_j2k_scl_pay_parent_class)

/* Brings the output caps up to date. Returns the video's description, or NULL if downstream refuses
 * it. `stream` is NULL before the first code-stream, and `flow` is NULL unless it goes by ST 2110.
 */
static GstStructure *announce(GstRtpJ2kSclPay *self, const struct code_stream *stream,
                              const struct st2110_flow *flow) {
    g_autoptr(GstStructure) video =
        stream ? stream_describe(stream, self->input) : gst_structure_copy(self->input);
    gst_structure_set(video, SEGMENTED, G_TYPE_BOOLEAN, self->sends_segments, NULL);
    g_autoptr(GstStructure) parameters = parameters_of_video(video, stream);
    if (flow) {
        st2110_describe(flow, parameters);
        st2110_follow_clock(&self->parent, parameters);
    }
    if (self->parameters && gst_structure_is_equal(parameters, self->parameters))
        return g_steal_pointer(&video);

    if (!gst_rtp_base_payload_set_outcaps_structure(&self->parent, parameters)) {
        GST_WARNING_OBJECT(self, "Downstream did not take %" GST_PTR_FORMAT, parameters);
        return NULL;
    }
    GST_INFO_OBJECT(self, "Announced %" GST_PTR_FORMAT, parameters);
    gst_structure_take(&self->parameters, g_steal_pointer(&parameters));
    return g_steal_pointer(&video);
}

static gboolean wants_segments(GstRtpJ2kSclPay *self) {
    return self->segmented || video_is_segmented(self->input);
}

static gboolean set_caps(GstRTPBasePayload *base, GstCaps *caps) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)base;
    GST_DEBUG_OBJECT(self, "Input caps: %" GST_PTR_FORMAT, caps);
    gst_structure_take(&self->input, gst_structure_copy(gst_caps_get_structure(caps, 0)));
    field_pairs_describe(&self->pairs, self->input);
    if (field_is(self->input, "sampling", "BGR") || field_is(self->input, "sampling", "BGRA"))
        warn_sparingly(self, &self->warnings,
                       "RFC 9828 cannot signal BGR order; receivers will swap red and blue");
    if (self->segmented && !video_has_fields(self->input))
        warn_sparingly(self, &self->warnings,
                       "segmented=true needs fields (interlace-mode=alternate); these frames are "
                       "sent whole");
    /* Later caps wait for their first code-stream, which completes them. */
    if (self->parameters)
        return TRUE;
    self->sends_segments = wants_segments(self);
    g_autoptr(GstStructure) video = announce(self, NULL, NULL);
    return video != NULL;
}

/* The base class keeps the low 16 bits. They are the last packet's, unless it has just chosen a
 * number to start from. */
static void follow_sequence(GstRtpJ2kSclPay *self) {
    if (!self->has_sent || self->parent.seqnum != (guint16)(self->next_sequence - 1))
        self->next_sequence = (self->next_sequence & ~0xFFFFu) | self->parent.seqnum;
}

static void set_marker(GstBuffer *packet) {
    GstRTPBuffer rtp = GST_RTP_BUFFER_INIT;
    if (gst_rtp_buffer_map(packet, GST_MAP_WRITE, &rtp)) {
        gst_rtp_buffer_set_marker(&rtp, TRUE);
        gst_rtp_buffer_unmap(&rtp);
    }
    GST_BUFFER_FLAG_SET(packet, GST_BUFFER_FLAG_MARKER);
}

/* This is an image on its way out. */
struct outgoing {
    GstBuffer *input;
    gsize size;       /* This is the code-stream's. */
    GstClockTime pts; /* The base class makes `timestamp` of this. */
    guint32 timestamp;
};

static GstBuffer *make_packet(GstRtpJ2kSclPay *self, const struct outgoing *image, guint index,
                              const struct departure *departure) {
    struct piece *piece = &g_array_index(self->pieces, struct piece, index);
    guint8 header[PAYLOAD_HEADER_SIZE];
    piece->header.high_sequence = (guint8)(self->next_sequence >> 16);
    piece->header.precise_time = image->timestamp + departure->ticks;
    payload_header_write(header, &piece->header);
    self->next_sequence++;
    self->has_sent = TRUE;

    const gsize padding = piece->offset < image->size ? 0 : piece->size;
    GstBuffer *packet =
        gst_rtp_base_payload_allocate_output_buffer(&self->parent, sizeof header + padding, 0, 0);
    const gsize payload_at = gst_buffer_get_size(packet) - sizeof header - padding;
    gst_buffer_fill(packet, payload_at, header, sizeof header);
    if (padding)
        gst_buffer_memset(packet, payload_at + sizeof header, 0, padding);
    else if (piece->size)
        gst_buffer_copy_into(packet, image->input, GST_BUFFER_COPY_MEMORY, piece->offset,
                             piece->size);
    if (index == 0 && GST_BUFFER_IS_DISCONT(image->input))
        GST_BUFFER_FLAG_SET(packet, GST_BUFFER_FLAG_DISCONT);
    if (piece->offset + piece->size == image->size)
        set_marker(packet);
    GST_BUFFER_PTS(packet) = image->pts;
    GST_BUFFER_DTS(packet) = GST_BUFFER_PTS(image->input) + departure->delay;
    return packet;
}

/* The lists' DTS repeat the timetable, for a sink that synchronises behind a queue. */
static GstFlowReturn send_pieces(GstRtpJ2kSclPay *self, const struct outgoing *image) {
    follow_sequence(self);
    for (guint sent = 0; sent < self->pieces->len;) {
        struct departure departure;
        if (!timetable_await(&self->timetable, sent, &departure))
            return GST_FLOW_FLUSHING;
        GstBufferList *list = gst_buffer_list_new_sized(departure.packets);
        for (guint i = 0; i < departure.packets; i++)
            gst_buffer_list_add(list, make_packet(self, image, sent + i, &departure));
        const GstFlowReturn flow = gst_rtp_base_payload_push_list(&self->parent, list);
        if (flow != GST_FLOW_OK)
            return flow;
        timetable_note_departure(&self->timetable, sent, &departure);
        sent += departure.packets;
    }
    return GST_FLOW_OK;
}

static GstClockTime period_of(const GstBuffer *input) {
    if (GST_BUFFER_DURATION_IS_VALID(input))
        return GST_BUFFER_DURATION(input);
    return GST_SECOND / ASSUMED_FRAME_RATE;
}

/* Returns the PTS from which the base class will make the image's RTP timestamp. */
static GstClockTime stamp(GstRtpJ2kSclPay *self, const GstBuffer *input, enum image_type type) {
    const GstClockTime partner_pts = self->first_half_pts;
    GstClockTime pts = GST_BUFFER_PTS(input);
    self->first_half_pts = GST_CLOCK_TIME_NONE;
    /* Both segments of a frame have the time of the first, even if that one never came. */
    if (type == IMAGE_SECOND_SEGMENT) {
        const GstClockTime period = period_of(input);
        if (GST_CLOCK_TIME_IS_VALID(partner_pts) && pts < partner_pts + 2 * period)
            return partner_pts;
        pts -= MIN(pts, period);
    }
    pts = time_grid_place(&self->grid, &self->parent, self->input, pts);
    if (type == IMAGE_FRAME || type == IMAGE_SECOND_SEGMENT)
        return pts;
    /* A seek into a frame's second field would give both fields the same time. */
    if (image_starts_frame(type))
        self->first_half_pts = pts;
    else if (GST_CLOCK_TIME_IS_VALID(pts) && pts == partner_pts)
        pts = time_just_after(&self->parent, pts);
    return pts;
}

/* The bytes of code-stream that fit into a packet. The cutter needs room for more than an SOP. */
static gsize room_in_packet(GstRtpJ2kSclPay *self, GstBuffer *input) {
    const guint sources = gst_rtp_base_payload_get_source_count(&self->parent, input);
    const guint headers = gst_rtp_buffer_calc_header_len(sources) + PAYLOAD_HEADER_SIZE;
    return MAX(self->parent.mtu, headers + SOP_SIZE + MARKER_SIZE) - headers;
}

/* Returns NULL if the code-stream is to go without resync points. */
static const struct precinct_finder *find_precincts(GstRtpJ2kSclPay *self,
                                                    const struct code_stream *stream) {
    if (!self->resync_points)
        return NULL;
    const char *obstacle = precinct_finder_read(&self->precincts, stream->data, stream->size);
    if (obstacle && !self->lacked_resync_points)
        GST_INFO_OBJECT(self, "A code-stream goes without resync points: %s", obstacle);
    self->lacked_resync_points = obstacle != NULL;
    return obstacle ? NULL : &self->precincts;
}

static struct journey journey_of(GstRtpJ2kSclPay *self, const GstBuffer *input,
                                 const struct st2110_flow *flow) {
    return (struct journey){.pts = GST_BUFFER_PTS(input),
                            .period = GST_BUFFER_DURATION(input),
                            .speed = ABS(self->parent.segment.rate),
                            .pacing = self->pacing,
                            .flow = flow};
}

/* `flow` is NULL unless the image goes by ST 2110. */
static GstFlowReturn send_stream(GstRtpJ2kSclPay *self, GstBuffer *input,
                                 const struct code_stream *stream, enum image_type type,
                                 const struct st2110_flow *flow) {
    g_autoptr(GstStructure) video = announce(self, stream, flow);
    if (!video && GST_PAD_IS_FLUSHING(self->parent.srcpad))
        return GST_FLOW_FLUSHING;
    if (!video)
        return GST_FLOW_NOT_NEGOTIATED;

    struct journey journey = journey_of(self, input, flow);
    struct payload_header header = {.type = type, .has_precise_time = journey_is_timed(&journey)};
    header.has_colour = signalled_colour(video, &header.colour);
    if (flow)
        cut_stream_constantly(self->pieces, stream, header, flow->room, flow->bytes);
    else
        cut_stream(self->pieces, stream, header, room_in_packet(self, input),
                   find_precincts(self, stream));

    struct outgoing image = {input, stream->size, .pts = stamp(self, input, type)};
    image.timestamp = timestamp_of_pts(&self->parent, image.pts);
    journey.packets = self->pieces->len;
    journey.shares_timestamp =
        type == IMAGE_SECOND_SEGMENT && image.timestamp == self->parent.timestamp;
    timetable_begin(&self->timetable, &journey);
    GST_LOG_OBJECT(self, "Sending %zu bytes of image type %d in %u packets, at %" GST_TIME_FORMAT,
                   stream->size, type, self->pieces->len, GST_TIME_ARGS(image.pts));
    return send_pieces(self, &image);
}

static GstFlowReturn send_by_st2110(GstRtpJ2kSclPay *self, GstBuffer *input,
                                    const struct code_stream *stream, enum image_type type) {
    struct st2110_flow flow;
    const char *lack = st2110_plan(&flow, self->input, self->maximum_bitrate,
                                   room_in_packet(self, input), self->parent.mtu);
    if (lack) {
        GST_ELEMENT_ERROR(self, STREAM, FORMAT, ("st2110=true needs %s", lack), (NULL));
        return GST_FLOW_ERROR;
    }
    if (stream->size <= flow.bytes)
        return send_stream(self, input, stream, type, &flow);
    warn_sparingly(self, &self->warnings,
                   "Dropped a code-stream of %zu bytes, since maximum-bitrate=%u allows only %zu",
                   stream->size, self->maximum_bitrate, flow.bytes);
    return GST_FLOW_OK;
}

/* Takes the buffer. */
static GstFlowReturn send_image(GstRtpJ2kSclPay *self, GstBuffer *buffer, enum image_type type) {
    g_autoptr(GstBuffer) input = buffer;
    GstMapInfo map;
    if (!gst_buffer_map(input, &map, GST_MAP_READ)) {
        GST_ELEMENT_ERROR(self, RESOURCE, READ, ("Cannot map the input"), (NULL));
        return GST_FLOW_ERROR;
    }
    struct code_stream stream;
    GstFlowReturn flow = GST_FLOW_OK;
    if (stream_scan(&stream, map.data, map.size, G_MAXSIZE) == SCAN_WHOLE) {
        if (self->st2110)
            flow = send_by_st2110(self, input, &stream, type);
        else
            flow = send_stream(self, input, &stream, type, NULL);
        if (flow == GST_FLOW_OK && !all_zeros(map.data + stream.size, map.size - stream.size))
            warn_sparingly(self, &self->warnings,
                           "Left out %zu bytes after EOC; htj2kparse would part the code-streams",
                           map.size - stream.size);
    } else {
        warn_sparingly(self, &self->warnings,
                       "Dropped a buffer that is no whole code-stream (htj2kparse makes them): %s",
                       stream.fault);
    }
    gst_buffer_unmap(input, &map);
    return flow;
}

/* Sends a bottom segment whose top one will not come. It takes the place after that one. */
static GstFlowReturn send_lone_segment(GstRtpJ2kSclPay *self) {
    GstBuffer *bottom = g_steal_pointer(&self->early_segment);
    if (!bottom)
        return GST_FLOW_OK;
    GST_INFO_OBJECT(self, "A frame lacks its top segment");
    GST_BUFFER_PTS(bottom) += period_of(bottom);
    return send_image(self, bottom, IMAGE_SECOND_SEGMENT);
}

/* Sends a top segment and then the bottom one that came before it, each at the other's time. */
static GstFlowReturn send_segments_swapped(GstRtpJ2kSclPay *self, GstBuffer *top) {
    g_autoptr(GstBuffer) bottom = g_steal_pointer(&self->early_segment);
    const GstClockTime later = GST_BUFFER_PTS(top);
    GST_BUFFER_PTS(top) = GST_BUFFER_PTS(bottom);
    GST_BUFFER_PTS(bottom) = later;
    GST_BUFFER_FLAG_SET(top, GST_BUFFER_FLAGS(bottom) & GST_BUFFER_FLAG_DISCONT);
    GST_BUFFER_FLAG_UNSET(bottom, GST_BUFFER_FLAG_DISCONT);
    const GstFlowReturn flow = send_image(self, top, IMAGE_FIRST_SEGMENT);
    if (flow != GST_FLOW_OK)
        return flow;
    return send_image(self, g_steal_pointer(&bottom), IMAGE_SECOND_SEGMENT);
}

/* The RFC wants a frame's top segment first, whichever comes first here. Takes the buffer. */
static GstFlowReturn send_segment(GstRtpJ2kSclPay *self, GstBuffer *input,
                                  struct field_place field) {
    const gboolean is_bottom = field_place_is_bottom(field);
    if (is_bottom && field.is_first) {
        self->early_segment = input;
        return GST_FLOW_OK;
    }
    if (is_bottom)
        return send_image(self, input, IMAGE_SECOND_SEGMENT);
    if (self->early_segment)
        return send_segments_swapped(self, input);
    if (!field.is_first) /* Its bottom one never came, but has the frame's time. */
        GST_BUFFER_PTS(input) -= MIN(GST_BUFFER_PTS(input), period_of(input));
    return send_image(self, input, IMAGE_FIRST_SEGMENT);
}

static enum image_type image_type_of_field(struct field_place field) {
    if (field.bottom_first)
        return field.is_first ? IMAGE_FIRST_FIELD_BOTTOM : IMAGE_SECOND_FIELD_TOP;
    return field.is_first ? IMAGE_FIRST_FIELD_TOP : IMAGE_SECOND_FIELD_BOTTOM;
}

/* Takes the buffer. */
static GstFlowReturn send_field(GstRtpJ2kSclPay *self, GstBuffer *buffer,
                                struct field_place field) {
    g_autoptr(GstBuffer) input = buffer;
    if (!field.completes) {
        const GstFlowReturn flow = send_lone_segment(self);
        if (flow != GST_FLOW_OK)
            return flow;
        self->sends_segments = wants_segments(self);
    }
    if (self->sends_segments)
        return send_segment(self, g_steal_pointer(&input), field);
    return send_image(self, g_steal_pointer(&input), image_type_of_field(field));
}

/* RTP timestamps must advance, even when a file of code-streams comes with no times. */
static void complete_times(GstRtpJ2kSclPay *self, GstBuffer *input) {
    if (!GST_BUFFER_DURATION_IS_VALID(input))
        GST_BUFFER_DURATION(input) = video_picture_period(self->input);
    if (!GST_BUFFER_PTS_IS_VALID(input))
        GST_BUFFER_PTS(input) = GST_BUFFER_DTS(input);
    if (!GST_BUFFER_PTS_IS_VALID(input)) {
        const GstClockTime next = MAX(self->next_pts, self->parent.segment.start);
        GST_BUFFER_PTS(input) = time_grid_place(&self->grid, &self->parent, self->input, next);
    }
    self->next_pts = GST_BUFFER_PTS(input) + period_of(input);
}

static GstFlowReturn handle_buffer(GstRTPBasePayload *base, GstBuffer *buffer) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)base;
    GstBuffer *input = gst_buffer_make_writable(buffer); /* A copy shares the bytes. */
    complete_times(self, input);
    const gboolean is_field = video_has_fields(self->input);
    struct field_place field = {0};
    if (is_field)
        field = field_pairs_next(&self->pairs, input);
    if (!field.completes)
        self->side =
            segment_side_of(&base->segment, is_field ? field_place_part(field) : PART_WHOLE_FRAME,
                            GST_BUFFER_PTS(input), period_of(input));
    /* Such a frame has no running time to make a timestamp of. */
    if (self->side != INSIDE_SEGMENT) {
        GST_DEBUG_OBJECT(self, "Dropped a buffer outside the segment, at %" GST_TIME_FORMAT,
                         GST_TIME_ARGS(GST_BUFFER_PTS(input)));
        gst_buffer_unref(input);
        return GST_FLOW_OK;
    }
    if (is_field)
        return send_field(self, input, field);
    return send_image(self, input, IMAGE_FRAME);
}

static void forget_position(GstRtpJ2kSclPay *self) {
    gst_clear_buffer(&self->early_segment);
    self->first_half_pts = GST_CLOCK_TIME_NONE;
    self->next_pts = 0;
    self->grid = (struct time_grid){0};
    field_pairs_restart(&self->pairs);
}

static gboolean sink_event(GstRTPBasePayload *base, GstEvent *event) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)base;
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_FLUSH_START:
        pacer_set_flushing(&self->timetable.pacer, TRUE);
        break;
    case GST_EVENT_FLUSH_STOP:
        pacer_set_flushing(&self->timetable.pacer, FALSE);
        forget_position(self);
        break;
    case GST_EVENT_TAG:
        tag_event_read_maximum_bitrate(event, &self->maximum_bitrate);
        break;
    case GST_EVENT_SEGMENT:
        event = segment_event_in_time(event);
        G_GNUC_FALLTHROUGH;
    case GST_EVENT_CAPS:
    case GST_EVENT_EOS:
        send_lone_segment(self);
        break;
    default:
        break;
    }
    return BASE_CLASS->sink_event(base, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)element;
    pacer_change_state(&self->timetable.pacer, transition);
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(BASE_CLASS)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        forget_position(self);
        gst_clear_structure(&self->input);
        gst_clear_structure(&self->parameters);
        precinct_finder_clear(&self->precincts);
        self->lacked_resync_points = FALSE;
        self->warnings = 0;
        self->maximum_bitrate = 0;
        self->next_sequence = 0;
        self->has_sent = FALSE;
    }
    return result;
}

static gboolean set_clock(GstElement *element, GstClock *clock) {
    pacer_set_clock(&((GstRtpJ2kSclPay *)element)->timetable.pacer, clock);
    return GST_ELEMENT_CLASS(BASE_CLASS)->set_clock(element, clock);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)object;
    switch (id) {
    case PROP_PACING:
        self->pacing = g_value_get_double(value);
        break;
    case PROP_RESYNC_POINTS:
        self->resync_points = g_value_get_boolean(value);
        break;
    case PROP_SEGMENTED:
        self->segmented = g_value_get_boolean(value);
        break;
    case PROP_ST2110:
        self->st2110 = g_value_get_boolean(value);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)object;
    switch (id) {
    case PROP_PACING:
        g_value_set_double(value, self->pacing);
        break;
    case PROP_RESYNC_POINTS:
        g_value_set_boolean(value, self->resync_points);
        break;
    case PROP_SEGMENTED:
        g_value_set_boolean(value, self->segmented);
        break;
    case PROP_ST2110:
        g_value_set_boolean(value, self->st2110);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, id, spec);
    }
}

static void finalize(GObject *object) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)object;
    pacer_clear(&self->timetable.pacer);
    g_array_unref(self->pieces);
    G_OBJECT_CLASS(BASE_CLASS)->finalize(object);
}

static void gst_rtp_j2k_scl_pay_init(GstRtpJ2kSclPay *self) {
    self->resync_points = TRUE;
    self->pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    pacer_init(&self->timetable.pacer);
    forget_position(self);
    gst_rtp_base_payload_set_options(&self->parent, "video", TRUE, ENCODING_NAME, TICKS_PER_SECOND);
}

static void gst_rtp_j2k_scl_pay_class_init(GstRtpJ2kSclPayClass *klass) {
    rtp_log_init();
    const GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    object_class->finalize = finalize;
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    g_object_class_install_property(
        object_class, PROP_PACING,
        g_param_spec_double("pacing", "Pacing",
                            "The share of a frame's or field's period to spread its packets over",
                            0, 1, 0, flags));
    g_object_class_install_property(
        object_class, PROP_RESYNC_POINTS,
        g_param_spec_boolean("resync-points", "Resync points",
                             "Start a tagged packet at each precinct, where the stream allows it",
                             TRUE, flags));
    g_object_class_install_property(
        object_class, PROP_SEGMENTED,
        g_param_spec_boolean("segmented", "Segmented",
                             "Send fields as the segments of progressive frames (PsF)", FALSE,
                             flags));
    g_object_class_install_property(
        object_class, PROP_ST2110,
        g_param_spec_boolean("st2110", "ST 2110",
                             "Send the same bytes and packets for every frame, paced as a wide "
                             "sender of SMPTE ST 2110-22",
                             FALSE, flags));

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->change_state = change_state;
    element_class->set_clock = set_clock;
    gst_element_class_set_static_metadata(element_class, "RTP JPEG 2000 SCL payloader",
                                          "Codec/Payloader/Network/RTP",
                                          "Puts JPEG 2000 into RTP packets (RFC 9828)", AUTHOR);
    add_pads(element_class, SINK_CAPS, RTP_CAPS ", payload=[96, 127]");

    klass->set_caps = set_caps;
    klass->handle_buffer = handle_buffer;
    klass->sink_event = sink_event;
}
