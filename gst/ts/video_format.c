/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/video_format.h"

#include <gst/base/base.h>

enum { EXTENDED = 0x8000 };
enum { HAS_STRIPES = 0x80, HAS_BLOCKS = 0x40, HAS_MASTERING = 0x20 };
enum { INTERLACED = 0x40, FULL_RANGE = 0x80 };

/* These are the sizes of the descriptor's parts. */
enum { BASIC_SIZE = 24, COLOUR_SIZE = 4, BLOCKS_SIZE = 16, MASTERING_SIZE = 28 };
enum { OWN_SIZE = 17 };

/* GStreamer's primaries go red, green, blue. The descriptor's go green, blue, red. */
static const int primary_order[] = {1, 2, 0};

static const struct {
    const char *colorimetry, *colorspace;
} coded_colours[] = {
    [COLOUR_CODE_SRGB] = {GST_VIDEO_COLORIMETRY_SRGB, "sRGB"},
    [COLOUR_CODE_BT601] = {GST_VIDEO_COLORIMETRY_BT601, "sYUV"},
    [COLOUR_CODE_BT709] = {GST_VIDEO_COLORIMETRY_BT709, "sYUV"},
};

static gboolean has_display(const struct video_format *format) {
    return format->display.max_display_mastering_luminance != 0;
}

static gboolean has_light(const struct video_format *format) {
    return format->light.max_content_light_level || format->light.max_frame_average_light_level;
}

static void take_colour(struct video_format *format, const GstCaps *caps) {
    GstVideoColorimetry colour = {0};
    const gboolean known = video_colorimetry(gst_caps_get_structure(caps, 0), &colour);
    format->colour = h273_of_colorimetry(&colour);
    for (guint code = COLOUR_CODE_SRGB; code < G_N_ELEMENTS(coded_colours); code++) {
        if (gst_video_colorimetry_matches(&colour, coded_colours[code].colorimetry))
            format->colour_code = code;
    }
    gst_video_mastering_display_info_from_caps(&format->display, caps);
    gst_video_content_light_level_from_caps(&format->light, caps);
    format->extended = (known && !format->colour_code) || has_display(format) || has_light(format);
}

static guint traits_of(const GstStructure *video) {
    const char *sampling = gst_structure_get_string(video, "sampling");
    gboolean segmented = FALSE;
    gst_structure_get_boolean(video, "segmented", &segmented);
    guint traits = segmented ? VIDEO_SEGMENTED : 0;
    if (field_is(video, "colorspace", "sYUV"))
        traits |= VIDEO_YUV;
    if (sampling && g_str_has_prefix(sampling, "BGR"))
        traits |= VIDEO_BGR;
    if (!field_is(video, "interlace-mode", "interleaved") &&
        !field_is(video, "interlace-mode", "mixed"))
        return traits;
    if (field_is(video, "field-order", "top-field-first"))
        traits |= VIDEO_WOVEN_TOP_FIRST;
    if (field_is(video, "field-order", "bottom-field-first"))
        traits |= VIDEO_WOVEN_BOTTOM_FIRST;
    return traits | VIDEO_WOVEN;
}

void video_format_from_caps(struct video_format *format, const GstCaps *caps,
                            const struct code_stream *stream) {
    g_autoptr(GstStructure) video = stream_describe(stream, gst_caps_get_structure(caps, 0));
    *format = (struct video_format){.rsiz = big_16(stream->data + RSIZ_AT) & ~EXTENDED,
                                    .width = stream->x1 - stream->x0,
                                    .height = stream->y1 - stream->y0,
                                    .rate_denominator = 1,
                                    .has_fields = video_has_fields(video),
                                    .is_own = TRUE,
                                    .traits = traits_of(video)};
    gst_structure_get_fraction(video, "framerate", &format->rate_numerator,
                               &format->rate_denominator);
    gst_structure_get_fraction(video, "pixel-aspect-ratio", &format->aspect_numerator,
                               &format->aspect_denominator);
    take_colour(format, caps);
}

void video_format_to_header(const struct video_format *format, struct frame_header *header) {
    /* A rate such as 120000/1001 does not fit, and only the private descriptor has it exactly. */
    guint numerator = format->rate_numerator, denominator = format->rate_denominator;
    if (MAX(numerator, denominator) > G_MAXUINT16) {
        const guint shorter =
            gst_util_uint64_scale(denominator, G_MAXUINT16, MAX(numerator, denominator));
        numerator = gst_util_uint64_scale_round(numerator, shorter, denominator);
        denominator = MAX(shorter, 1);
    }
    header->rate_numerator = numerator;
    header->rate_denominator = denominator;
    header->bit_rate = format->bit_rate;
    header->colour = format->colour_code;
}

static guint8 *put_point(guint8 *at, GstVideoMasteringDisplayInfoCoordinates point) {
    return put_number(put_number(at, point.x, 2), point.y, 2);
}

static guint8 *put_mastering(guint8 *at, const struct video_format *format) {
    for (gsize i = 0; i < G_N_ELEMENTS(primary_order); i++)
        at = put_point(at, format->display.display_primaries[primary_order[i]]);
    at = put_point(at, format->display.white_point);
    at = put_number(at, format->display.max_display_mastering_luminance, 4);
    at = put_number(at, format->display.min_display_mastering_luminance, 4);
    at = put_number(at, format->light.max_content_light_level, 2);
    return put_number(at, format->light.max_frame_average_light_level, 2);
}

static void append_standard(const struct video_format *format, GByteArray *to) {
    const gboolean mastered = has_display(format) || has_light(format);
    struct frame_header header;
    video_format_to_header(format, &header);
    guint8 body[BASIC_SIZE + COLOUR_SIZE + MASTERING_SIZE];
    guint8 *at = put_number(body, format->rsiz | (format->extended ? EXTENDED : 0), 2);
    at = put_number(at, format->width, 4);
    at = put_number(at, format->height, 4);
    at = put_number(at, format->bit_rate, 4);
    at = put_number(at, format->buffer_size, 4);
    at = put_number(at, header.rate_denominator, 2);
    at = put_number(at, header.rate_numerator, 2);
    if (format->extended)
        *at++ = mastered ? HAS_MASTERING : 0;
    else
        *at++ = format->colour_code;
    /* The bits below the last flag of a byte are reserved, and are ones. */
    *at++ = (format->has_fields ? INTERLACED : 0) | (INTERLACED - 1);
    if (format->extended) {
        *at++ = format->colour.primaries;
        *at++ = format->colour.transfer;
        *at++ = format->colour.matrix;
        *at++ = (format->colour.full_range ? FULL_RANGE : 0) | (FULL_RANGE - 1);
    }
    if (mastered)
        at = put_mastering(at, format);
    descriptor_append(to, DESCRIPTOR_JPEG_2000, NULL, body, at - body);
}

void video_format_append_descriptors(const struct video_format *format, GByteArray *to) {
    append_standard(format, to);
    guint8 body[OWN_SIZE];
    guint8 *at = put_number(body, format->traits, 1);
    at = put_number(at, format->rate_numerator, 4);
    at = put_number(at, format->rate_denominator, 4);
    at = put_number(at, format->aspect_numerator, 4);
    put_number(at, format->aspect_denominator, 4);
    descriptor_append(to, DESCRIPTOR_OWN, OWN_MARK, body, sizeof body);
}

static GstVideoMasteringDisplayInfoCoordinates point_at(const guint8 *data, int index) {
    return (GstVideoMasteringDisplayInfoCoordinates){big_16(data + 4 * index),
                                                     big_16(data + 4 * index + 2)};
}

static void read_extension(struct video_format *format, guint flags, GstByteReader *reader) {
    const guint8 *data;
    format->extended = gst_byte_reader_get_data(reader, COLOUR_SIZE, &data);
    if (!format->extended)
        return;
    format->colour = (struct h273){data[0], data[1], data[2], data[3] & FULL_RANGE};
    format->in_stripes = (flags & HAS_STRIPES) != 0;
    const guint between = flags & HAS_BLOCKS ? BLOCKS_SIZE : 0;
    if (!(flags & HAS_MASTERING) || !gst_byte_reader_skip(reader, between) ||
        !gst_byte_reader_get_data(reader, MASTERING_SIZE, &data))
        return;
    for (int i = 0; i < 3; i++)
        format->display.display_primaries[primary_order[i]] = point_at(data, i);
    format->display.white_point = point_at(data, 3);
    format->display.max_display_mastering_luminance = big_32(data + 16);
    format->display.min_display_mastering_luminance = big_32(data + 20);
    format->light.max_content_light_level = big_16(data + 24);
    format->light.max_frame_average_light_level = big_16(data + 26);
}

/* Sizes and rates are left unread, since each frame has them too. */
void video_format_read(struct video_format *format, const struct track_entry *entry) {
    enum { COLOUR_AT = 22 };
    *format = (struct video_format){0};
    struct span body;
    if (descriptor_find(entry, DESCRIPTOR_JPEG_2000, NULL, &body) && body.size >= BASIC_SIZE) {
        GstByteReader rest;
        gst_byte_reader_init(&rest, body.data + BASIC_SIZE, body.size - BASIC_SIZE);
        if (big_16(body.data) & EXTENDED)
            read_extension(format, body.data[COLOUR_AT], &rest);
        else if (body.data[COLOUR_AT] < G_N_ELEMENTS(coded_colours))
            format->colour_code = body.data[COLOUR_AT];
    }
    format->is_own =
        descriptor_find(entry, DESCRIPTOR_OWN, OWN_MARK, &body) && body.size >= OWN_SIZE;
    if (!format->is_own)
        return;
    format->traits = body.data[0];
    format->rate_numerator = (int)big_32(body.data + 1);
    format->rate_denominator = (int)big_32(body.data + 5);
    format->aspect_numerator = (int)big_32(body.data + 9);
    format->aspect_denominator = (int)big_32(body.data + 13);
}

static void set_string(GstStructure *video, const char *name, const char *value) {
    gst_structure_set(video, name, G_TYPE_STRING, value, NULL);
}

static void set_ratio(GstStructure *video, const char *name, int numerator, int denominator) {
    if (numerator > 0 && denominator > 0)
        gst_structure_set(video, name, GST_TYPE_FRACTION, numerator, denominator, NULL);
}

static void describe_scan(GstStructure *video, guint traits, const struct frame_header *header) {
    if (header->pictures == 2) {
        set_string(video, "interlace-mode", "alternate");
        set_string(video, "field-order",
                   header->bottom_first ? "bottom-field-first" : "top-field-first");
        if (traits & VIDEO_SEGMENTED)
            gst_structure_set(video, "segmented", G_TYPE_BOOLEAN, TRUE, NULL);
        return;
    }
    set_string(video, "interlace-mode", traits & VIDEO_WOVEN ? "interleaved" : "progressive");
    if (traits & VIDEO_WOVEN_TOP_FIRST)
        set_string(video, "field-order", "top-field-first");
    if (traits & VIDEO_WOVEN_BOTTOM_FIRST)
        set_string(video, "field-order", "bottom-field-first");
}

static void describe_mastering(GstStructure *video, const struct video_format *format) {
    g_autofree char *display = gst_video_mastering_display_info_to_string(&format->display);
    g_autofree char *light = gst_video_content_light_level_to_string(&format->light);
    if (has_display(format))
        set_string(video, "mastering-display-info", display);
    if (has_light(format))
        set_string(video, "content-light-level", light);
}

/* Another writer's colour code gives the same fields as from tsdemux, which labels.h knows how to
 * weigh. stream_describe() reads only the start of a `sampling`. */
static void describe_colour(GstStructure *video, const struct video_format *format) {
    if (format->extended) {
        video_set_h273(video, format->colour);
    } else if (format->colour_code || !format->is_own) {
        set_string(video, "colorimetry", coded_colours[format->colour_code].colorimetry);
        set_string(video, "colorspace", coded_colours[format->colour_code].colorspace);
    }
    if (format->traits & VIDEO_YUV)
        set_string(video, "sampling", "YCbCr");
    else if (format->is_own)
        set_string(video, "sampling", format->traits & VIDEO_BGR ? "BGR" : "RGB");
}

GstStructure *video_format_describe(const struct video_format *format,
                                    const struct frame_header *header) {
    GstStructure *video = gst_structure_new(TYPE_JPC, "framerate", GST_TYPE_FRACTION, 0, 1, NULL);
    set_ratio(video, "framerate", (int)header->rate_numerator, (int)header->rate_denominator);
    set_ratio(video, "framerate", format->rate_numerator, format->rate_denominator);
    set_ratio(video, "pixel-aspect-ratio", format->aspect_numerator, format->aspect_denominator);
    describe_scan(video, format->traits, header);
    describe_colour(video, format);
    describe_mastering(video, format);
    return video;
}
