/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/assembly.h"

#include "gst/rtp/rtp_log.h"
#include "gst/shared/element_helpers.h"

#define GST_CAT_DEFAULT depayloader_log

/* Psot, a tile-part's length, lies this far into its SOT. */
#define PSOT_AT 6

void assembly_discard(struct assembly *assembly) {
    image_bytes_clear(&assembly->bytes);
    gst_clear_buffer(&assembly->first_packet);
}

void assembly_clear(struct assembly *assembly) {
    assembly_discard(assembly);
    assembly->trail = (struct packet_trail){0};
}

static void count_as_dropped(struct assembly *assembly) {
    assembly_discard(assembly);
    assembly->frames_dropped++;
    assembly->discont = TRUE;
    assembly->trail.image_dropped = TRUE;
    assembly->trail.gap = FALSE;
}

/* Loss is ordinary on a network, so it is counted and logged, but not posted. */
static void drop(struct assembly *assembly, const char *why) {
    count_as_dropped(assembly);
    GST_WARNING_OBJECT(assembly->element, "Dropped a frame at or after RTP timestamp %u: %s",
                       assembly->trail.timestamp, why);
}

static void drop_and_warn(struct assembly *assembly, const char *why) {
    count_as_dropped(assembly);
    warn_sparingly(assembly->element, &assembly->warnings, "Dropped a frame: %s", why);
}

void assembly_finish(struct assembly *assembly) {
    if (assembly->bytes.block)
        drop(assembly, "its sender stopped before its last packet");
    assembly_clear(assembly);
}

static void begin_image(struct assembly *assembly, const struct received_packet *packet,
                        gboolean may_lack_start) {
    struct packet_trail *trail = &assembly->trail;
    trail->image_dropped = trail->gap = trail->may_have_lost = trail->may_be_cut = FALSE;
    if (packet->header.cached) {
        drop_and_warn(assembly, "it uses code-block caching, which is not supported");
        return;
    }
    /* Most images are about as long as the last. */
    const guint max_frame_size = assembly->max_frame_size;
    image_bytes_reserve(&assembly->bytes, &assembly->memory,
                        MIN(assembly->last_image_size, max_frame_size));
    assembly->longest_packet = 0;
    assembly->may_lack_start = may_lack_start;
    assembly->first_header = packet->header;
    assembly->began = gst_util_get_timestamp();
    gst_buffer_replace(&assembly->first_packet, packet->buffer);
}

static gboolean is_surely_first(const struct received_packet *packet) {
    return packet->header.kind == PACKET_ONLY_MAIN || received_packet_starts_with_soc(packet);
}

static gboolean has_same_time_and_type(const struct packet_trail *trail,
                                       const struct received_packet *packet) {
    return trail->started && packet->timestamp == trail->timestamp &&
           packet->header.type == trail->type;
}

/* Some senders give several images one timestamp, so the order of packet kinds counts too. */
static gboolean continues_image(const struct packet_trail *trail,
                                const struct received_packet *packet) {
    if (!has_same_time_and_type(trail, packet))
        return FALSE;
    if (packet->header.kind == PACKET_BODY)
        return TRUE;
    return trail->kind == PACKET_MAIN_WITH_MORE && !(trail->gap && is_surely_first(packet));
}

/* Whether a gap between two whole images held another, rather than padding or repair packets. */
static gboolean gap_held_image(const struct packet_trail *trail,
                               const struct received_packet *packet) {
    const guint32 step = packet->timestamp - trail->timestamp;
    if (!trail->shortest_step || image_is_segment(trail->type))
        return !trail->sender_pads;
    return step > trail->shortest_step * 3ull / 2;
}

static void open_image(struct assembly *assembly, const struct received_packet *packet,
                       gboolean after_loss) {
    struct packet_trail *trail = &assembly->trail;
    const gboolean first = is_surely_first(packet);
    if (trail->gap && first && !trail->image_dropped && gap_held_image(trail, packet))
        drop(assembly, "all its packets were lost");

    const guint32 step = packet->timestamp - trail->timestamp;
    if (trail->started && !after_loss && step &&
        (!trail->shortest_step || step < trail->shortest_step))
        trail->shortest_step = step;
    begin_image(assembly, packet, !first && (after_loss || !trail->started));
}

/* Accounts for a body packet that belongs to no image under way. */
static void pass_over_body(struct assembly *assembly, const struct received_packet *packet,
                           gboolean after_loss) {
    struct packet_trail *trail = &assembly->trail;
    const gboolean is_padding = trail->sender_pads && has_same_time_and_type(trail, packet);
    if (!trail->started)
        trail->image_dropped = TRUE; /* It began before we listened, and does not count. */
    else if (after_loss && !is_padding)
        drop(assembly, "its main packets were lost");
    else if (!trail->image_dropped)
        trail->sender_pads = TRUE;
}

/* Settles which image the packet belongs to. If its piece is wanted, `bytes` is there for it. */
static void place(struct assembly *assembly, const struct received_packet *packet) {
    struct packet_trail *trail = &assembly->trail;
    const gboolean continues = continues_image(trail, packet);
    const gboolean after_loss = trail->gap || (trail->may_have_lost && !continues);
    if (assembly->bytes.block && after_loss)
        drop(assembly, "some of its packets were lost");
    else if (assembly->bytes.block && !continues)
        drop_and_warn(assembly, "the next one starts before its marker bit");

    if (continues && (assembly->bytes.block || trail->image_dropped))
        trail->gap = FALSE;
    else if (packet->header.kind != PACKET_BODY)
        open_image(assembly, packet, after_loss);
    else
        pass_over_body(assembly, packet, after_loss);

    trail->started = TRUE;
    trail->timestamp = packet->timestamp;
    trail->kind = packet->header.kind;
    trail->type = packet->header.type;
}

/* Returns the number of tile-parts of a whole code-stream, or 0 if the last states no length. */
static guint count_measured_parts(const struct code_stream *stream) {
    guint count = 0;
    for (gsize at = stream->first_part; at < stream->size - MARKER_SIZE; count++) {
        const guint32 length = big_32(stream->data + at + PSOT_AT);
        if (!length)
            return 0;
        at += length;
    }
    return count;
}

static void drop_as_cut(struct assembly *assembly, const char *fault) {
    g_autofree char *why = g_strdup_printf(
        "all its packets came, but %s. The longest packet has %zu bytes. " ADVICE_ON_CUT_PACKETS,
        fault, assembly->longest_packet);
    drop_and_warn(assembly, why);
}

/* Scans the image under way, and drops it unless it is whole. Padding may lie before SOC and after
 * EOC. */
static gboolean check_image(struct assembly *assembly, struct code_stream *stream) {
    const struct packet_trail *trail = &assembly->trail;
    const guint8 *data = assembly->bytes.map.data;
    const gsize size = assembly->bytes.size;
    const gsize start = stream_find(data, MIN(size, assembly->main_size + START_SIZE));
    if (start >= assembly->main_size) {
        if (assembly->may_lack_start || trail->may_have_lost)
            drop(assembly, "its first packets were lost");
        else
            drop_and_warn(assembly, "its main packets hold no SOC and SIZ");
        return FALSE;
    }

    const gboolean whole = stream_scan(stream, data + start, size - start, G_MAXSIZE) == SCAN_WHOLE;
    /* Only the stated length of a single tile-part proves that no packet is missing. */
    if (trail->may_have_lost && (!whole || count_measured_parts(stream) != 1))
        drop(assembly, "a loss was reported among its packets");
    else if (!whole)
        drop_as_cut(assembly, stream->fault);
    else if (trail->may_be_cut && !count_measured_parts(stream))
        drop_as_cut(assembly, "with stray bytes between them, and it states no length to check");
    return assembly->bytes.block != NULL;
}

/* A meta with no tags, such as a jitter buffer's reference time, holds for the whole image. */
static gboolean copy_meta(GstBuffer *packet, GstMeta **meta, gpointer image) {
    const GstMetaInfo *info = (*meta)->info;
    const char *const *tags = gst_meta_api_type_get_tags(info->api);
    if (info->transform_func && !(tags && *tags))
        info->transform_func(image, *meta, packet, _gst_meta_transform_copy,
                             &(GstMetaTransformCopy){FALSE, 0, -1});
    return TRUE;
}

static GstBuffer *take_image(struct assembly *assembly, const struct code_stream *stream) {
    struct image_bytes *bytes = &assembly->bytes;
    assembly->last_image_size = bytes->size;
    GstBuffer *image = image_bytes_finish(bytes, stream->data - bytes->map.data, stream->size);
    GST_BUFFER_PTS(image) = GST_BUFFER_DTS(image) = GST_BUFFER_PTS(assembly->first_packet);
    gst_buffer_foreach_meta(assembly->first_packet, copy_meta, image);
    gst_clear_buffer(&assembly->first_packet);
    if (assembly->discont)
        GST_BUFFER_FLAG_SET(image, GST_BUFFER_FLAG_DISCONT);
    assembly->discont = FALSE;
    assembly->frames_complete++;
    return image;
}

GstBuffer *assembly_add(struct assembly *assembly, const struct received_packet *packet,
                        guint missing, struct code_stream *stream) {
    g_assert(packet->content == CONTENT_PIECE);
    if (missing) {
        GST_INFO_OBJECT(assembly->element, "Lost %u packets before number %u", missing,
                        packet->sequence);
        assembly->packets_lost += missing;
        assembly->trail.gap = assembly->discont = TRUE;
    }
    place(assembly, packet);
    if (!assembly->bytes.block)
        return NULL;
    if (assembly->bytes.size + packet->piece_size > assembly->max_frame_size) {
        drop_and_warn(assembly, "it is longer than max-frame-size");
        return NULL;
    }
    image_bytes_append(&assembly->bytes, &assembly->memory, packet->piece, packet->piece_size);
    assembly->longest_packet = MAX(assembly->longest_packet, packet->size);
    if (packet->header.kind != PACKET_BODY)
        assembly->main_size = assembly->bytes.size;
    if (!packet->marker || !check_image(assembly, stream))
        return NULL;
    return take_image(assembly, stream);
}
