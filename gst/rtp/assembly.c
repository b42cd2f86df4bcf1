/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/assembly.h"

#include "gst/shared/element_helpers.h"

#define SEQUENCE_SPAN (1 << 24)
/* A packet up to this far behind is late or a copy; farther back, the sender has jumped. */
#define STALE_WINDOW (1 << 15)
/* So has one that is this far ahead: a gigabyte and more. */
#define LONGEST_GAP (1 << 20)

void assembly_clear(struct assembly *assembly) {
    g_clear_pointer(&assembly->bytes, g_byte_array_unref);
    gst_clear_buffer(&assembly->first_packet);
    assembly->started = assembly->gap = assembly->dropped = assembly->pads = FALSE;
    assembly->stale_run = RUN_NONE;
}

/* `fault` is NULL for plain loss, which is only counted. */
static void drop(struct assembly *assembly, const char *fault) {
    g_clear_pointer(&assembly->bytes, g_byte_array_unref);
    assembly->frames_dropped++;
    assembly->dropped = assembly->discont = TRUE;
    assembly->gap = FALSE;
    if (fault)
        warn_sparingly(assembly->element, &assembly->warnings, "Dropped a frame: %s", fault);
}

void assembly_finish(struct assembly *assembly) {
    if (assembly->bytes)
        drop(assembly, NULL);
    assembly_clear(assembly);
}

/* Whether the packet's turn is over. A sender that starts again with old numbers looks the same,
 * and is believed once it has sent a whole frame's packets in turn and begins another. */
static gboolean is_stale(struct assembly *assembly, GstRTPBuffer *rtp, guint32 sequence,
                         enum packet_kind kind) {
    const gboolean in_turn = (sequence - assembly->stale_sequence) % SEQUENCE_SPAN == 1;
    const enum stale_run run = in_turn ? assembly->stale_run : RUN_NONE;
    assembly->stale_run = RUN_NONE;
    if ((assembly->sequence - sequence) % SEQUENCE_SPAN >= STALE_WINDOW ||
        (gint32)(gst_rtp_buffer_get_timestamp(rtp) - assembly->timestamp) > 0 ||
        (run == RUN_ENDED && kind != PACKET_BODY))
        return FALSE;
    assembly->stale_sequence = sequence;
    assembly->stale_run = kind != PACKET_BODY ? RUN_BEGUN : run;
    if (assembly->stale_run && gst_rtp_buffer_get_marker(rtp))
        assembly->stale_run = RUN_ENDED;
    return TRUE;
}

/* False if the packet is to be ignored. Notes any gap before it. */
static gboolean take_turn(struct assembly *assembly, GstRTPBuffer *rtp,
                          const struct payload_header *header) {
    const guint32 sequence = header->high_sequence << 16 | gst_rtp_buffer_get_seq(rtp),
                  skipped = (sequence - assembly->sequence - 1) % SEQUENCE_SPAN;
    if (assembly->started) {
        const gboolean same_sender = gst_rtp_buffer_get_ssrc(rtp) == assembly->ssrc;
        if (same_sender && is_stale(assembly, rtp, sequence, header->kind))
            return FALSE;
        if (!same_sender || skipped >= LONGEST_GAP) {
            assembly_finish(assembly);
            assembly->discont = TRUE;
        } else if (skipped) {
            assembly->packets_lost += skipped;
            assembly->gap = assembly->discont = TRUE;
        }
    }
    assembly->ssrc = gst_rtp_buffer_get_ssrc(rtp);
    assembly->sequence = sequence;
    return TRUE;
}

static void begin(struct assembly *assembly, GstRTPBuffer *rtp, const struct payload_header *header,
                  gboolean may_lack_start) {
    assembly->dropped = assembly->gap = FALSE;
    if (header->cached) {
        drop(assembly, "it uses code-block caching, which is not supported");
        return;
    }
    /* Most frames are about as long as the last. */
    assembly->bytes = g_byte_array_sized_new(MIN(assembly->last_size, assembly->limit));
    assembly->may_lack_start = may_lack_start;
    assembly->image = *header;
    gst_buffer_replace(&assembly->first_packet, rtp->buffer);
}

/* Settles which frame the packet belongs to. There are `bytes` afterwards if it is wanted.
 * `opens` if it is surely the first of its frame. */
static void place(struct assembly *assembly, GstRTPBuffer *rtp, const struct payload_header *header,
                  gboolean opens) {
    const gboolean body = header->kind == PACKET_BODY, after_gap = assembly->gap;
    const gboolean same_image = assembly->started && header->type == assembly->type &&
                                gst_rtp_buffer_get_timestamp(rtp) == assembly->timestamp;
    const gboolean same_frame =
        same_image && (body || (assembly->kind == PACKET_MAIN_WITH_MORE && !(after_gap && opens)));
    if (assembly->bytes && (after_gap || !same_frame))
        drop(assembly, after_gap ? NULL : "the next one starts before its marker bit");

    if (same_frame && (assembly->bytes || assembly->dropped)) {
        assembly->gap = FALSE;
    } else if (!body) {
        /* A gap between two whole frames held at least one more, unless it held padding. */
        if (after_gap && !assembly->dropped && !assembly->pads && opens)
            drop(assembly, NULL);
        begin(assembly, rtp, header, !opens && (after_gap || !assembly->started));
    } else if (after_gap && !(same_image && assembly->pads)) {
        drop(assembly, NULL); /* its main packets are lost */
    } else if (!assembly->started) {
        assembly->dropped = TRUE; /* it began before we listened, and does not count */
    } else {
        assembly->pads |= !assembly->dropped;
    }
    assembly->started = TRUE;
    assembly->timestamp = gst_rtp_buffer_get_timestamp(rtp);
    assembly->kind = header->kind;
    assembly->type = header->type;
}

/* Those with no tags, such as a jitter buffer's reference time, hold for the whole frame. */
static gboolean copy_meta(GstBuffer *packet, GstMeta **meta, gpointer frame) {
    const GstMetaInfo *info = (*meta)->info;
    const char *const *tags = gst_meta_api_type_get_tags(info->api);
    if (info->transform_func && !(tags && *tags))
        info->transform_func(frame, *meta, packet, _gst_meta_transform_copy,
                             &(GstMetaTransformCopy){FALSE, 0, -1});
    return TRUE;
}

/* Padding may lie before SOC and after EOC. */
static GstBuffer *complete(struct assembly *assembly, struct code_stream *stream) {
    const guint8 *data = assembly->bytes->data;
    const gsize size = assembly->bytes->len;
    const gsize start = stream_find(data, MIN(size, assembly->main_size + START_SIZE));
    if (start >= assembly->main_size) {
        drop(assembly, assembly->may_lack_start ? NULL : "its main packets hold no SOC and SIZ");
        return NULL;
    }
    if (stream_scan(stream, data + start, size - start, G_MAXSIZE) != SCAN_WHOLE) {
        drop(assembly, stream->fault);
        return NULL;
    }
    GstBuffer *frame =
        gst_buffer_new_wrapped_full(0, assembly->bytes->data, size, start, stream->size,
                                    assembly->bytes, (GDestroyNotify)g_byte_array_unref);
    assembly->bytes = NULL;
    GST_BUFFER_PTS(frame) = GST_BUFFER_DTS(frame) = GST_BUFFER_PTS(assembly->first_packet);
    gst_buffer_foreach_meta(assembly->first_packet, copy_meta, frame);
    gst_clear_buffer(&assembly->first_packet);
    if (assembly->discont)
        GST_BUFFER_FLAG_SET(frame, GST_BUFFER_FLAG_DISCONT);
    assembly->discont = FALSE;
    assembly->last_size = size;
    assembly->frames_complete++;
    return frame;
}

GstBuffer *assembly_add(struct assembly *assembly, GstRTPBuffer *rtp, struct code_stream *stream) {
    const guint size = gst_rtp_buffer_get_payload_len(rtp);
    if (!size) { /* RTP's own padding, which takes a number but has no ESEQ */
        if (gst_rtp_buffer_get_ssrc(rtp) == assembly->ssrc &&
            gst_rtp_buffer_get_seq(rtp) == (guint16)(assembly->sequence + 1))
            assembly->sequence++;
        return NULL;
    }
    const guint8 *payload = gst_rtp_buffer_get_payload(rtp);
    struct payload_header header;
    const gsize skip = payload_header_read(&header, payload, size);
    if (!skip || header.type == IMAGE_EXTENSION) {
        warn_sparingly(assembly->element, &assembly->warnings, "Dropped a packet: %s",
                       skip ? "its image type is an extension" : "it is shorter than its header");
        return NULL;
    }
    if (!take_turn(assembly, rtp, &header))
        return NULL;
    place(assembly, rtp, &header,
          header.kind == PACKET_ONLY_MAIN ||
              (size - skip >= MARKER_SIZE && big_16(payload + skip) == MARKER_SOC));
    if (!assembly->bytes)
        return NULL;
    if (assembly->bytes->len + (size - skip) > assembly->limit) {
        drop(assembly, "it is longer than max-frame-size");
        return NULL;
    }
    g_byte_array_append(assembly->bytes, payload + skip, (guint)(size - skip));
    if (header.kind != PACKET_BODY)
        assembly->main_size = assembly->bytes->len;
    return gst_rtp_buffer_get_marker(rtp) ? complete(assembly, stream) : NULL;
}
