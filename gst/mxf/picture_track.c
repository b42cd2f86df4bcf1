/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/picture_track.h"

#include "gst/mxf/edit_rate.h"

void picture_track_clear(struct picture_track *self) {
    gst_clear_structure(&self->video);
    *self = (struct picture_track){0};
}

/* A timecode may count at another rate than its frames, as at 25 for 50 frames a second. */
static GstVideoTimeCode timecode_of(GstBuffer *buffer, struct ratio rate) {
    const GstVideoTimeCodeMeta *meta = gst_buffer_get_video_time_code_meta(buffer);
    GstVideoTimeCode start = {.config = {.fps_n = rate.numerator, .fps_d = rate.denominator}};
    /* GStreamer counts only whole rates, and those that are a thousandth less. */
    if (rate.denominator != 1001 || rate.numerator % 1000)
        start.config = (GstVideoTimeCodeConfig){
            .fps_n = CLAMP(gst_util_uint64_scale_round(rate.numerator, 1, rate.denominator), 1,
                           G_MAXUINT16),
            .fps_d = 1};
    if (!meta || !meta->tc.config.fps_n || !gst_video_time_code_is_valid(&meta->tc))
        return start;
    const GstVideoTimeCode *given = &meta->tc;
    GstVideoTimeCode scaled = start;
    scaled.hours = given->hours;
    scaled.minutes = given->minutes;
    scaled.seconds = given->seconds;
    scaled.frames =
        gst_util_uint64_scale(given->frames, timecode_base(&start), timecode_base(given));
    scaled.config.flags = given->config.flags & GST_VIDEO_TIME_CODE_FLAGS_DROP_FRAME;
    if (!gst_video_time_code_is_valid(&scaled))
        scaled.config.flags = 0;
    return gst_video_time_code_is_valid(&scaled) ? scaled : start;
}

/* Whether the frame is two fields coded as one picture, and only its buffer tells their order. */
static gboolean has_order_in_flags(const GstStructure *video, GstBuffer *buffer) {
    if (field_is(video, "field-order", "top-field-first") ||
        field_is(video, "field-order", "bottom-field-first"))
        return FALSE;
    return field_is(video, "interlace-mode", "interleaved") ||
           GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_INTERLACED);
}

/* Caps may leave it to the buffers to tell that there are fields, and their order. */
static GstStructure *describe(const GstCaps *caps, const struct muxed_frame *frame) {
    g_autoptr(GstStructure) known = gst_structure_copy(gst_caps_get_structure(caps, 0));
    const char *order = NULL;
    if (frame->pictures == 2) {
        gst_structure_set(known, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
        order = frame->bottom_first ? "bottom-field-first" : "top-field-first";
    } else if (has_order_in_flags(known, frame->buffers[0])) {
        const gboolean top = GST_BUFFER_FLAG_IS_SET(frame->buffers[0], GST_VIDEO_BUFFER_FLAG_TFF);
        order = top ? "top-field-first" : "bottom-field-first";
    }
    if (order)
        gst_structure_set(known, "field-order", G_TYPE_STRING, order, NULL);
    return stream_describe(&frame->streams[0], known);
}

const char *picture_track_begin(struct picture_track *self, const GstCaps *caps, struct ratio rate,
                                const struct muxed_frame *frame) {
    *self = (struct picture_track){.video = describe(caps, frame),
                                   .pictures = frame->pictures,
                                   .bottom_first = frame->bottom_first,
                                   .timecode = timecode_of(frame->buffers[0], rate)};
    if (!gst_structure_has_field(self->video, "sampling"))
        return "MXF describes grey, RGB or YUV, each with or without alpha, and these code-streams "
               "have other components";
    if (video_has_fields(self->video) && frame->pictures == 1)
        return "The code-streams are fields, but the caps do not say so; put htj2kparse before the "
               "muxer";
    self->descriptor = picture_descriptor_new(self->video, &frame->streams[0]);
    self->sub_descriptor = self->descriptor->owned->pdata[0];
    return NULL;
}

static gboolean differ(const struct local_set *a, const struct local_set *b, enum item item) {
    const GByteArray *first = set_get(a, item, 1), *second = set_get(b, item, 1);
    if (!first || !second)
        return first != second;
    return first->len != second->len || memcmp(first->data, second->data, first->len) != 0;
}

static gint64 extent(const struct local_set *sub, enum item end, enum item start) {
    return (gint64)(set_get_number(sub, end, 0) - set_get_number(sub, start, 0));
}

/* The capabilities come to cover every frame. Ccap15 is the last of them. */
static void widen_capabilities(struct local_set *ours, const struct local_set *theirs) {
    const GByteArray *held = set_get(ours, ITEM_J2KExtendedCapabilities, 2);
    const GByteArray *other = set_get(theirs, ITEM_J2KExtendedCapabilities, 2);
    if (!held || !other || held->len != other->len)
        return;
    guint8 *last = held->data + held->len - 2;
    const guint a = big_16(last), b = big_16(other->data + other->len - 2);
    put_number(last, ((a | b) & ~MAGNITUDE_BITS) | MAX(a & MAGNITUDE_BITS, b & MAGNITUDE_BITS), 2);
}

static const char *follow_picture(struct picture_track *self, const struct code_stream *stream) {
    struct local_set *ours = self->sub_descriptor;
    g_autoptr(LocalSet) theirs = code_stream_descriptor_new(stream);
    /* The fields of a frame of odd height differ by a row. */
    const gint64 rows = extent(ours, ITEM_Ysiz, ITEM_YOsiz) - extent(theirs, ITEM_Ysiz, ITEM_YOsiz);
    if (extent(ours, ITEM_Xsiz, ITEM_XOsiz) != extent(theirs, ITEM_Xsiz, ITEM_XOsiz) ||
        ABS(rows) >= self->pictures)
        return "size";
    if (differ(ours, theirs, ITEM_PictureComponentSizing))
        return "depth or sampling";
    if (stream->ht != gst_structure_has_name(self->video, TYPE_HTJ2K))
        return "block coder";
    if (differ(ours, theirs, ITEM_CodingStyleDefault))
        set_remove(ours, ITEM_CodingStyleDefault);
    if (differ(ours, theirs, ITEM_QuantizationDefault))
        set_remove(ours, ITEM_QuantizationDefault);
    widen_capabilities(ours, theirs);
    return NULL;
}

const char *picture_track_follow(struct picture_track *self, const struct muxed_frame *frame) {
    const char *change = frame->pictures == self->pictures ? NULL : "interlacing";
    for (guint i = 0; i < frame->pictures && !change; i++)
        change = follow_picture(self, &frame->streams[i]);
    return change;
}
