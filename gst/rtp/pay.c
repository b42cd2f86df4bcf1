/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/pay.h"

#include "gst/rtp/cutter.h"
#include "gst/rtp/signalling.h"
#include "gst/shared/element_helpers.h"

#include <gst/rtp/rtp.h>

/* Packets in a list. A paced one fits many times into Linux's default socket buffer; the others
 * are short enough for the first packets to leave while the last are still to be made. */
#define PACED_BURST 16
#define BURST 256
/* Nothing interrupts a wait, so even a still picture is not spread over longer than this. */
#define LONGEST_SPREAD (100 * GST_MSECOND)

/* The RFC has no interlaced frames, so fields come first, and an encoder that can will choose them.
 */
#define CARRIED ", interlace-mode={ progressive, alternate }; "
#define SINK_CAPS TYPE_HTJ2K CARRIED TYPE_JPC CARRIED TYPE_HTJ2K "; " TYPE_JPC

enum { PROP_PACING = 1, PROP_RESYNC_POINTS, PROP_SEGMENTED };

typedef struct {
    GstRTPBasePayload parent;
    _Atomic double pacing;
    _Atomic gboolean resync_points, segmented;
    guint64 warnings;

    GstStructure *input, *parameters;
    GArray *pieces;
    gboolean started;
    guint32 sequence;          /* the next packet's; 24 bits of it are sent */
    enum image_type last_type; /* of the last code-stream */
    GstClockTime last_pts;
    GstClockTime next_pts; /* for a buffer that has none */
} GstRtpJ2kSclPay;

typedef GstRTPBasePayloadClass GstRtpJ2kSclPayClass;

G_DEFINE_TYPE(GstRtpJ2kSclPay, gst_rtp_j2k_scl_pay, GST_TYPE_RTP_BASE_PAYLOAD)

/* Gives the video's description, or NULL if downstream refuses it. */
static GstStructure *announce(GstRtpJ2kSclPay *self, const struct code_stream *stream) {
    g_autoptr(GstStructure) video =
        stream ? stream_describe(stream, self->input) : gst_structure_copy(self->input);
    if (self->segmented)
        gst_structure_set(video, SEGMENTED, G_TYPE_BOOLEAN, TRUE, NULL);
    g_autoptr(GstStructure) parameters = parameters_of_video(video, stream);
    if (!self->parameters || !gst_structure_is_equal(parameters, self->parameters)) {
        if (!gst_rtp_base_payload_set_outcaps_structure(&self->parent, parameters))
            return NULL;
        gst_structure_take(&self->parameters, g_steal_pointer(&parameters));
    }
    return g_steal_pointer(&video);
}

static gboolean set_caps(GstRTPBasePayload *base, GstCaps *caps) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)base;
    gst_structure_take(&self->input, gst_structure_copy(gst_caps_get_structure(caps, 0)));
    if (field_is(self->input, "sampling", "BGR") || field_is(self->input, "sampling", "BGRA"))
        warn_sparingly(self, &self->warnings,
                       "RFC 9828 cannot signal BGR order; receivers will swap red and blue");
    /* Later caps wait for their first code-stream, which completes them. */
    if (self->parameters)
        return TRUE;
    g_autoptr(GstStructure) video = announce(self, NULL);
    return video != NULL;
}

/* The caps' order and the buffer's flags count where there are any. Otherwise fields take turns. */
static enum image_type image_type_of(const GstRtpJ2kSclPay *self, const GstStructure *video,
                                     GstBuffer *buffer) {
    if (!video_has_fields(video))
        return IMAGE_FRAME;
    const gboolean psf = field_is(self->parameters, "signal", "psf"),
                   bff = field_is(self->parameters, "signal", "bff"),
                   ordered = gst_structure_has_field(self->parameters, "signal");
    const gboolean after_first = self->last_type & 1,
                   after_top = flags_of_image(self->last_type) == GST_VIDEO_BUFFER_FLAG_TOP_FIELD;
    const gboolean top = GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD)
                             ? GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF)
                         : after_first ? !after_top
                                       : !bff;
    if (psf)
        return top ? IMAGE_FIRST_SEGMENT : IMAGE_SECOND_SEGMENT;
    /* A lost field is no change of order. */
    const gboolean resumes = GST_BUFFER_IS_DISCONT(buffer) && self->last_type != IMAGE_FRAME;
    if (ordered   ? top == bff
        : resumes ? top == (after_first != after_top)
                  : after_first && top != after_top)
        return top ? IMAGE_SECOND_FIELD_TOP : IMAGE_SECOND_FIELD_BOTTOM;
    return top ? IMAGE_FIRST_FIELD_TOP : IMAGE_FIRST_FIELD_BOTTOM;
}

/* The base class has the low 16 bits: the last packet's, or the next's if it has just set them. */
static void follow_sequence(GstRtpJ2kSclPay *self) {
    if (!self->started || self->parent.seqnum != (guint16)(self->sequence - 1))
        self->sequence = (self->sequence & ~0xFFFFu) | self->parent.seqnum;
    self->started = TRUE;
}

static GstBuffer *packet_of(GstRtpJ2kSclPay *self, GstBuffer *input, guint index) {
    struct piece *piece = &g_array_index(self->pieces, struct piece, index);
    GstBuffer *packet =
        gst_rtp_base_payload_allocate_output_buffer(&self->parent, PAYLOAD_HEADER_SIZE, 0, 0);
    guint8 header[PAYLOAD_HEADER_SIZE];
    const gboolean last = index + 1 == self->pieces->len;
    piece->header.high_sequence = (guint8)(self->sequence++ >> 16);
    payload_header_write(header, &piece->header);
    gst_buffer_fill(packet, gst_buffer_get_size(packet) - sizeof header, header, sizeof header);
    gst_buffer_copy_into(packet, input, GST_BUFFER_COPY_MEMORY, piece->offset, piece->size);
    GstRTPBuffer rtp = GST_RTP_BUFFER_INIT;
    if (last && gst_rtp_buffer_map(packet, GST_MAP_WRITE, &rtp)) {
        gst_rtp_buffer_set_marker(&rtp, TRUE);
        gst_rtp_buffer_unmap(&rtp);
        GST_BUFFER_FLAG_SET(packet, GST_BUFFER_FLAG_MARKER);
    }
    if (!index && GST_BUFFER_IS_DISCONT(input))
        GST_BUFFER_FLAG_SET(packet, GST_BUFFER_FLAG_DISCONT);
    return packet;
}

/* Lists leave at even steps over `spread`, counted from when downstream took the first. Their DTS
 * say the same, for a sink that synchronises behind a queue. The PTS makes the RTP timestamp. */
static GstFlowReturn send_pieces(GstRtpJ2kSclPay *self, GstBuffer *input, GstClockTime pts,
                                 GstClockTime spread) {
    const guint count = self->pieces->len, burst = spread ? PACED_BURST : BURST;
    GstFlowReturn flow = GST_FLOW_OK;
    gint64 start = 0;
    follow_sequence(self);
    for (guint first = 0; first < count && flow == GST_FLOW_OK; first += burst) {
        const GstClockTime delay = gst_util_uint64_scale(spread, first, count);
        GstBufferList *list = gst_buffer_list_new_sized(burst);
        for (guint i = first; i < MIN(first + burst, count); i++) {
            GstBuffer *packet = packet_of(self, input, i);
            GST_BUFFER_PTS(packet) = pts;
            if (GST_BUFFER_PTS_IS_VALID(input))
                GST_BUFFER_DTS(packet) = GST_BUFFER_PTS(input) + delay;
            gst_buffer_list_add(list, packet);
        }
        const gint64 early = start + (gint64)GST_TIME_AS_USECONDS(delay) - g_get_monotonic_time();
        if (early > 0)
            g_usleep(early);
        flow = gst_rtp_base_payload_push_list(&self->parent, list);
        start = first ? start : g_get_monotonic_time();
    }
    return flow;
}

/* RTP timestamps must advance, also when a file of code-streams comes with none. */
static GstClockTime time_of(GstRtpJ2kSclPay *self, const GstBuffer *input, GstClockTime period) {
    const GstClockTime pts =
        GST_BUFFER_PTS_IS_VALID(input) ? GST_BUFFER_PTS(input) : self->next_pts;
    self->next_pts =
        pts + (GST_CLOCK_TIME_IS_VALID(period) ? period : GST_SECOND / ASSUMED_FRAME_RATE);
    return pts;
}

static GstFlowReturn send_stream(GstRtpJ2kSclPay *self, GstBuffer *input,
                                 const struct code_stream *stream) {
    g_autoptr(GstStructure) video = announce(self, stream);
    if (!video)
        return GST_PAD_IS_FLUSHING(self->parent.srcpad) ? GST_FLOW_FLUSHING
                                                        : GST_FLOW_NOT_NEGOTIATED;
    struct payload_header image = {.type = image_type_of(self, video, input)};
    image.has_colour = signalled_colour(video, &image.colour);
    const guint headers =
        PAYLOAD_HEADER_SIZE +
        gst_rtp_buffer_calc_header_len(gst_rtp_base_payload_get_source_count(&self->parent, input));
    cut_stream(self->pieces, stream, image, MAX(self->parent.mtu, headers + SOP_SIZE + 2) - headers,
               self->resync_points);

    const GstClockTime period = GST_BUFFER_DURATION_IS_VALID(input) ? GST_BUFFER_DURATION(input)
                                                                    : video_picture_period(video);
    const GstClockTime pts = time_of(self, input, period);
    /* Both segments of a frame have its timestamp. */
    if (image.type != IMAGE_SECOND_SEGMENT || self->last_type != IMAGE_FIRST_SEGMENT)
        self->last_pts = pts;
    self->last_type = image.type;
    const double spread = GST_CLOCK_TIME_IS_VALID(period) ? self->pacing * (double)period : 0;
    return send_pieces(self, input, self->last_pts, (GstClockTime)MIN(spread, LONGEST_SPREAD));
}

static GstFlowReturn handle_buffer(GstRTPBasePayload *base, GstBuffer *buffer) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)base;
    g_autoptr(GstBuffer) input = buffer;
    GstMapInfo map;
    if (!gst_buffer_map(input, &map, GST_MAP_READ)) {
        GST_ELEMENT_ERROR(self, RESOURCE, READ, ("Cannot map the input"), (NULL));
        return GST_FLOW_ERROR;
    }
    struct code_stream stream;
    GstFlowReturn flow = GST_FLOW_OK;
    if (stream_scan(&stream, map.data, map.size, G_MAXSIZE) != SCAN_WHOLE)
        warn_sparingly(self, &self->warnings,
                       "Dropped a buffer that is no whole code-stream (htj2kparse makes them): %s",
                       stream.fault);
    else if ((flow = send_stream(self, input, &stream)) == GST_FLOW_OK &&
             !all_zeros(map.data + stream.size, map.size - stream.size))
        warn_sparingly(self, &self->warnings,
                       "Left out %zu bytes after EOC; htj2kparse would part the code-streams",
                       map.size - stream.size);
    gst_buffer_unmap(input, &map);
    return flow;
}

static gboolean sink_event(GstRTPBasePayload *base, GstEvent *event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        ((GstRtpJ2kSclPay *)base)->last_type = IMAGE_FRAME;
    return GST_RTP_BASE_PAYLOAD_CLASS(gst_rtp_j2k_scl_pay_parent_class)->sink_event(base, event);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)element;
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_rtp_j2k_scl_pay_parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY) {
        gst_clear_structure(&self->input);
        gst_clear_structure(&self->parameters);
        self->warnings = self->next_pts = self->sequence = self->started = 0;
        self->last_type = IMAGE_FRAME;
    }
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)object;
    if (id == PROP_PACING)
        self->pacing = g_value_get_double(value);
    else
        *(id == PROP_SEGMENTED ? &self->segmented : &self->resync_points) =
            g_value_get_boolean(value);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec) {
    GstRtpJ2kSclPay *self = (GstRtpJ2kSclPay *)object;
    if (id == PROP_PACING)
        g_value_set_double(value, self->pacing);
    else
        g_value_set_boolean(value, id == PROP_SEGMENTED ? self->segmented : self->resync_points);
}

static void finalize(GObject *object) {
    g_array_unref(((GstRtpJ2kSclPay *)object)->pieces);
    G_OBJECT_CLASS(gst_rtp_j2k_scl_pay_parent_class)->finalize(object);
}

static void gst_rtp_j2k_scl_pay_init(GstRtpJ2kSclPay *self) {
    self->resync_points = TRUE;
    self->pieces = g_array_new(FALSE, FALSE, sizeof(struct piece));
    gst_rtp_base_payload_set_options(&self->parent, "video", TRUE, ENCODING_NAME, CLOCK_RATE);
}

static void gst_rtp_j2k_scl_pay_class_init(GstRtpJ2kSclPayClass *klass) {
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

    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);
    element_class->change_state = change_state;
    gst_element_class_set_static_metadata(element_class, "RTP JPEG 2000 SCL payloader",
                                          "Codec/Payloader/Network/RTP",
                                          "Puts JPEG 2000 into RTP packets (RFC 9828)", AUTHOR);
    add_pads(element_class, SINK_CAPS, RTP_CAPS ", payload=[96, 127]");

    klass->set_caps = set_caps;
    klass->handle_buffer = handle_buffer;
    klass->sink_event = sink_event;
}
