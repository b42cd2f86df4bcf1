/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/ancillary_metas.h"

/* SMPTE ST 334-1 gives these to CEA-708 in a caption distribution packet (CDP), and to CEA-608. */
enum { DID_CAPTIONS = 0x61, SDID_CDP = 1, SDID_CEA_608 = 2 };

/* A caption meta has no line, and this is the usual one. */
#define CAPTION_LINE 9

/* Captions of both kinds come in threes: a byte that says what they are for, and two of text. */
#define TRIPLET 3

static gboolean add_caption(GArray *to, guint sdid, const guint8 *data, gsize size) {
    if (size > MOST_ANCILLARY_WORDS)
        return FALSE;
    struct ancillary packet = {
        .line = CAPTION_LINE, .did = DID_CAPTIONS, .sdid = sdid, .count = size};
    for (gsize i = 0; i < size; i++)
        packet.words[i] = ancillary_word(data[i]);
    g_array_append_val(to, packet);
    return TRUE;
}

/* Gives ST 334-2's code for the frame rate, or for the nearest one that has a code. */
static guint cdp_rate_code(const struct ancillary_context *context) {
    static const double rates[] = {24 / 1.001, 24, 25, 30 / 1.001, 30, 50, 60 / 1.001, 60};
    const double rate = (double)context->rate_numerator / context->rate_denominator;
    guint nearest = 0;
    for (guint i = 1; i < G_N_ELEMENTS(rates); i++) {
        if (ABS(rates[i] - rate) < ABS(rates[nearest] - rate))
            nearest = i;
    }
    return nearest + 1;
}

/* Wraps bare CEA-708 triplets in a CDP (ST 334-2). */
static gboolean add_as_cdp(GArray *to, const guint8 *triplets, gsize count,
                           struct ancillary_context *context) {
    enum { IDENTIFIER = 0x9669, HAS_ACTIVE_CAPTIONS = 0x43, CAPTIONS = 0x72, FOOTER = 0x74 };
    enum { MOST_TRIPLETS = 31, WRAPPING = 13 };
    if (count > MOST_TRIPLETS)
        return FALSE;
    const gsize size = WRAPPING + count * TRIPLET;
    guint8 cdp[WRAPPING + MOST_TRIPLETS * TRIPLET];
    guint8 *at = put_number(cdp, IDENTIFIER, 2);
    *at++ = size;
    *at++ = cdp_rate_code(context) << 4 | 0x0F;
    *at++ = HAS_ACTIVE_CAPTIONS;
    at = put_number(at, context->caption_count, 2);
    *at++ = CAPTIONS;
    *at++ = 0xE0 | count;
    memcpy(at, triplets, count * TRIPLET);
    at += count * TRIPLET;
    *at++ = FOOTER;
    at = put_number(at, context->caption_count++, 2);
    /* The last byte makes the sum of all 0. */
    guint8 sum = 0;
    for (const guint8 *byte = cdp; byte < at; byte++)
        sum += *byte;
    *at = -sum;
    return add_caption(to, SDID_CDP, cdp, size);
}

static gboolean add_caption_meta(GArray *to, const GstVideoCaptionMeta *meta,
                                 struct ancillary_context *context) {
    enum { FOR_FIRST_FIELD = 0x80 };
    switch (meta->caption_type) {
    case GST_VIDEO_CAPTION_TYPE_CEA708_CDP:
        return add_caption(to, SDID_CDP, meta->data, meta->size);
    case GST_VIDEO_CAPTION_TYPE_CEA708_RAW:
        return add_as_cdp(to, meta->data, meta->size / TRIPLET, context);
    case GST_VIDEO_CAPTION_TYPE_CEA608_S334_1A:
        for (gsize at = 0; at + TRIPLET <= meta->size; at += TRIPLET)
            add_caption(to, SDID_CEA_608, meta->data + at, TRIPLET);
        return TRUE;
    case GST_VIDEO_CAPTION_TYPE_CEA608_RAW:
        for (gsize at = 0; at + 2 <= meta->size; at += 2)
            add_caption(to, SDID_CEA_608,
                        (const guint8[]){FOR_FIRST_FIELD, meta->data[at], meta->data[at + 1]},
                        TRIPLET);
        return TRUE;
    default:
        return TRUE;
    }
}

#if GST_CHECK_VERSION(1, 24, 0)

static void add_general_metas(GArray *to, GstBuffer *buffer) {
    gpointer state = NULL;
    for (GstAncillaryMeta *meta; (meta = gst_buffer_iterate_ancillary_meta(buffer, &state));) {
        struct ancillary packet = {.in_chroma = meta->c_not_y_channel,
                                   .line = meta->line,
                                   .offset = meta->offset,
                                   .did = (guint8)meta->DID,
                                   .sdid = (guint8)meta->SDID_block_number,
                                   .count = meta->data ? (guint8)meta->data_count : 0};
        for (guint i = 0; i < packet.count; i++)
            packet.words[i] = meta->data[i];
        g_array_append_val(to, packet);
    }
}

/* ST 2038 has only the line, which counts on through both fields. */
static GstAncillaryMetaField field_of(guint line, const struct ancillary_context *context) {
    enum { FIRST_SPECIAL_LINE = 0x7FD };
    if (!context->interlaced || line >= FIRST_SPECIAL_LINE)
        return GST_ANCILLARY_META_FIELD_PROGRESSIVE;
    guint second_starts = 564;
    if (context->frame_height < 576)
        second_starts = 266;
    else if (context->frame_height < 720)
        second_starts = 313;
    return line < second_starts ? GST_ANCILLARY_META_FIELD_INTERLACED_FIRST
                                : GST_ANCILLARY_META_FIELD_INTERLACED_SECOND;
}

static void attach_general_meta(GstBuffer *buffer, const struct ancillary *packet,
                                const struct ancillary_context *context) {
    GstAncillaryMeta *meta = gst_buffer_add_ancillary_meta(buffer);
    meta->field = field_of(packet->line, context);
    meta->c_not_y_channel = packet->in_chroma;
    meta->line = packet->line;
    meta->offset = packet->offset;
    meta->DID = ancillary_word(packet->did);
    meta->SDID_block_number = ancillary_word(packet->sdid);
    meta->data_count = ancillary_word(packet->count);
    meta->data = g_memdup2(packet->words, packet->count * sizeof *packet->words);
    meta->checksum = ancillary_checksum(packet);
}

#else

static void add_general_metas(GArray *to, GstBuffer *buffer) {}

static void attach_general_meta(GstBuffer *buffer, const struct ancillary *packet,
                                const struct ancillary_context *context) {}

#endif

gboolean ancillary_from_metas(GArray *to, GstBuffer *buffer, struct ancillary_context *context) {
    const guint first = to->len;
    add_general_metas(to, buffer);
    /* Capture cards give the same captions in both kinds of meta. */
    for (guint i = first; i < to->len; i++) {
        if (g_array_index(to, struct ancillary, i).did == DID_CAPTIONS)
            return TRUE;
    }
    gboolean all_fit = TRUE;
    gpointer state = NULL;
    const GType api = GST_VIDEO_CAPTION_META_API_TYPE;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered(buffer, &state, api));)
        all_fit &= add_caption_meta(to, (GstVideoCaptionMeta *)meta, context);
    return all_fit;
}

/* Readers of CEA-608 expect the triplets of both fields in one meta. */
static void attach_cea_608(GstBuffer *buffer, const guint8 *data, gsize size) {
    const GstVideoCaptionType type = GST_VIDEO_CAPTION_TYPE_CEA608_S334_1A;
    const GType api = GST_VIDEO_CAPTION_META_API_TYPE;
    g_autoptr(GByteArray) all = g_byte_array_new();
    gpointer state = NULL;
    for (GstMeta *meta; (meta = gst_buffer_iterate_meta_filtered(buffer, &state, api));) {
        const GstVideoCaptionMeta *earlier = (GstVideoCaptionMeta *)meta;
        if (earlier->caption_type == type) {
            g_byte_array_append(all, earlier->data, earlier->size);
            gst_buffer_remove_meta(buffer, meta);
            break;
        }
    }
    g_byte_array_append(all, data, size);
    gst_buffer_add_video_caption_meta(buffer, type, all->data, all->len);
}

void ancillary_to_metas(GstBuffer *buffer, const struct ancillary *packet,
                        const struct ancillary_context *context) {
    attach_general_meta(buffer, packet, context);
    if (packet->did != DID_CAPTIONS || packet->count == 0)
        return;
    guint8 data[MOST_ANCILLARY_WORDS];
    for (guint i = 0; i < packet->count; i++)
        data[i] = (guint8)packet->words[i];
    if (packet->sdid == SDID_CDP)
        gst_buffer_add_video_caption_meta(buffer, GST_VIDEO_CAPTION_TYPE_CEA708_CDP, data,
                                          packet->count);
    else if (packet->sdid == SDID_CEA_608)
        attach_cea_608(buffer, data, packet->count);
}
