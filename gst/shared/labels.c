/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/labels.h"

/* sYCC has sRGB's primaries and transfer, and BT.601's matrix at full range. */
#define COLORIMETRY_SYCC "1:4:7:1"
/* These are RGB and grey at full range, with primaries and a transfer that caps cannot name. */
#define COLORIMETRY_OTHER_RGB "1:1:0:0"
#define COLORIMETRY_OTHER_GREY "1:0:0:0"

static void set_if_missing(GstStructure *video, const char *name, const char *value) {
    if (!gst_structure_get_string(video, name))
        gst_structure_set(video, name, G_TYPE_STRING, value, NULL);
}

/* Gives the value that downstream insists on in all its structures, or NULL. */
static const GValue *demanded(const GstCaps *downstream, const char *name) {
    const GValue *first = NULL;
    for (guint i = 0; i < gst_caps_get_size(downstream); i++) {
        const GValue *value = gst_structure_get_value(gst_caps_get_structure(downstream, i), name);
        if (!value || !gst_value_is_fixed(value))
            return NULL;
        if (first && gst_value_compare(first, value) != GST_VALUE_EQUAL)
            return NULL;
        first = value;
    }
    return first;
}

static void add_demanded(GstStructure *video, const GstCaps *downstream, const char *name) {
    const GValue *value = demanded(downstream, name);
    if (value && !gst_structure_has_field(video, name))
        gst_structure_set_value(video, name, value);
}

/* These decide the height and the flags, so they are needed before negotiation adds the others. */
static void add_demanded_interlacing(GstStructure *video, const GstCaps *downstream) {
    if (gst_caps_is_empty(downstream) || !video_has_fields(gst_caps_get_structure(downstream, 0)))
        return;
    g_autoptr(GstCaps) preferred = gst_caps_copy_nth(downstream, 0);
    add_demanded(video, preferred, "interlace-mode");
    add_demanded(video, preferred, "field-order");
    add_demanded(video, preferred, "height");
}

/* A demand for YUV goes in as a `colorspace`, which the colour transform overrules. */
static void add_demanded_colour(GstStructure *video, const GstCaps *downstream) {
    add_demanded(video, downstream, "colorimetry");
    add_demanded(video, downstream, "colorspace");
    const GValue *sampling = demanded(downstream, "sampling");
    const char *name =
        sampling && G_VALUE_HOLDS_STRING(sampling) ? g_value_get_string(sampling) : NULL;
    if (name && g_str_has_prefix(name, "YCbCr"))
        set_if_missing(video, "colorspace", "sYUV");
    else
        add_demanded(video, downstream, "sampling");
}

/* mpegtsmux calls every colour but BT.601 and BT.709 sRGB, and tsdemux gives NULL for those that it
 * does not know. Its caps have just these four fields. */
static gboolean is_colourless_transport_stream(const GstStructure *upstream) {
    if (!gst_structure_has_field(upstream, "framerate") ||
        !gst_structure_has_field(upstream, "interlace-mode") ||
        !gst_structure_has_field(upstream, "colorspace") ||
        !gst_structure_has_field(upstream, "colorimetry") ||
        gst_structure_has_field(upstream, "sampling") || gst_structure_has_field(upstream, "width"))
        return FALSE;
    return field_is(upstream, "colorimetry", GST_VIDEO_COLORIMETRY_SRGB) ||
           field_is(upstream, "colorimetry", NULL);
}

/* MOV has no place for the range, and qtdemux then says that it is limited. Version 1.22 says so of
 * MP4 too. Only that demuxer gives this type with `fields`, and not parsed. */
static gboolean has_guessed_range(const GstStructure *upstream, GstVideoColorimetry *colour) {
    return gst_structure_has_name(upstream, TYPE_J2C) &&
           gst_structure_has_field(upstream, "fields") &&
           !gst_structure_has_field(upstream, "parsed") && video_colorimetry(upstream, colour) &&
           colour->range == GST_VIDEO_COLOR_RANGE_16_235;
}

/* RGB and grey nearly always have the full range. A caps filter may say either. */
static void correct_range(GstStructure *video, const struct code_stream *stream,
                          const GstCaps *downstream) {
    GstVideoColorimetry colour, asked;
    if (!has_guessed_range(video, &colour))
        return;
    const GValue *filter = demanded(downstream, "colorimetry");
    if (filter && G_VALUE_HOLDS_STRING(filter) &&
        gst_video_colorimetry_from_string(&asked, g_value_get_string(filter)))
        colour.range = asked.range;
    else if (colour.matrix == GST_VIDEO_COLOR_MATRIX_RGB || stream->components < 3)
        colour.range = GST_VIDEO_COLOR_RANGE_0_255;
    video_set_colorimetry(video, &colour);
}

static gboolean is_enumerated(const struct file_colour *colour, enum colour_space space) {
    return colour->method == COLOUR_ENUMERATED && colour->space == space;
}

static gboolean is_yuv(const struct file_colour *colour) {
    if (colour->method == COLOUR_H273)
        return colour->h273.matrix != H273_MATRIX_RGB && colour->h273.matrix != H273_UNSPECIFIED;
    return is_enumerated(colour, COLOUR_SPACE_SYCC);
}

/* Whether the colours are the first channels, in their own order or in reverse. Caps call any
 * channel after them alpha. */
static gboolean channels_run(const struct piece *picture, gboolean backwards) {
    const guint colours = picture->stream.components >= 3 ? 3 : 1;
    for (guint c = 0; c < colours; c++) {
        const struct channel channel = file_channel(&picture->file, c);
        /* With one colour, writers also say that it is the whole picture's. */
        const gboolean in_place = channel.colour == (backwards ? colours - c : c + 1);
        if (channel.type != CHANNEL_COLOUR || !(in_place || colours == 1))
            return FALSE;
    }
    return TRUE;
}

/* Gives NULL, or why no `sampling` is true of the file's code-stream. */
static const char *why_nameless(const struct piece *picture) {
    const struct file_colour *colour = &picture->file.colour;
    if (picture->file.mapped_channels)
        return "The file has a palette, which caps cannot carry. The samples are not its colours";
    if (colour->method == COLOUR_ENUMERATED && !is_enumerated(colour, COLOUR_SPACE_SRGB) &&
        !is_enumerated(colour, COLOUR_SPACE_GREY) && !is_enumerated(colour, COLOUR_SPACE_SYCC))
        return "The file's colour space is not sRGB, sYCC or grey, and caps cannot name it";
    if (!channels_run(picture, FALSE) && (is_yuv(colour) || !channels_run(picture, TRUE)))
        return "The file has its channels in an order that caps cannot name";
    return NULL;
}

gboolean labels_need_boxes(const struct piece *picture) {
    return picture->in_file && why_nameless(picture);
}

/* Adds what the file states exactly. stream_describe() reads only the start of a `sampling`. */
static void add_file_facts(GstStructure *video, const struct piece *picture) {
    const struct file_colour *colour = &picture->file.colour;
    if (colour->method == COLOUR_H273 && !gst_structure_has_field(video, "colorimetry"))
        video_set_h273(video, colour->h273);
    if (!channels_run(picture, FALSE))
        gst_structure_set(video, "sampling", G_TYPE_STRING, "BGR", NULL);
    else if (is_yuv(colour))
        set_if_missing(video, "sampling", "YCbCr");
    else if (colour->method == COLOUR_ICC || is_enumerated(colour, COLOUR_SPACE_SRGB))
        set_if_missing(video, "sampling", "RGB");
}

/* JP2 has only three named colour spaces, and writers use the nearest. So these count last. */
static void add_file_colorimetry(GstStructure *video, const struct piece *picture) {
    const struct file_colour *colour = &picture->file.colour;
    if (stream_is_cinema(&picture->stream))
        return;
    if (colour->method == COLOUR_ICC && picture->stream.components < 3)
        set_if_missing(video, "colorimetry", COLORIMETRY_OTHER_GREY);
    else if (colour->method == COLOUR_ICC)
        set_if_missing(video, "colorimetry", COLORIMETRY_OTHER_RGB);
    else if (is_enumerated(colour, COLOUR_SPACE_SRGB))
        set_if_missing(video, "colorimetry", GST_VIDEO_COLORIMETRY_SRGB);
    else if (is_enumerated(colour, COLOUR_SPACE_SYCC))
        set_if_missing(video, "colorimetry", COLORIMETRY_SYCC);
}

/* A pixel's shape is that of the reference grid's cells, times the subsampling. */
static void add_pixel_aspect(GstStructure *video, const struct piece *picture) {
    struct pixel_aspect aspect = stream_pixel_size(&picture->stream);
    if (picture->in_file && picture->file.aspect.width) {
        aspect.width *= picture->file.aspect.width;
        aspect.height *= picture->file.aspect.height;
    }
    if (aspect.width != aspect.height && !gst_structure_has_field(video, "pixel-aspect-ratio"))
        gst_structure_set(video, "pixel-aspect-ratio", GST_TYPE_FRACTION, (int)aspect.width,
                          (int)aspect.height, NULL);
}

static gboolean has_premultiplied_alpha(const struct piece *picture) {
    const guint last = picture->stream.components - 1;
    return picture->in_file &&
           file_channel(&picture->file, last).type == CHANNEL_PREMULTIPLIED_OPACITY;
}

/* Gives NULL, or what is lost unless caps name the colorimetry. */
static const char *why_colorimetry_is_needed(const struct piece *picture) {
    if (stream_is_cinema(&picture->stream))
        return "This is digital cinema's XYZ, with a gamma of 2.6 that caps cannot name. It will "
               "look wrong if it is shown as RGB";
    if (picture->in_file && picture->file.colour.method == COLOUR_ICC)
        return "The file has an ICC profile, which caps cannot carry. Name its colorimetry in a "
               "caps filter";
    return NULL;
}

static GstStructure *describe_nameless(const struct piece *picture, const GstStructure *known) {
    GstStructure *video = stream_describe(&picture->stream, known);
    gst_structure_remove_fields(video, "sampling", "colorspace", "colorimetry", NULL);
    return video;
}

/* RGB nearly always has the colour transform, and television is nearly always YUV. */
static GstStructure *describe_guessing_yuv(const struct piece *picture, GstStructure *known,
                                           const char **caveat) {
    g_autoptr(GstStructure) unguessed = stream_describe(&picture->stream, known);
    gst_structure_set(known, "colorspace", G_TYPE_STRING, "sYUV", NULL);
    GstStructure *video = stream_describe(&picture->stream, known);
    if (!gst_structure_is_equal(video, unguessed))
        *caveat = "The transport stream does not tell RGB from YUV 4:4:4. This is taken for YUV; "
                  "name its sampling or colorimetry in a caps filter";
    return video;
}

static gboolean names_any_colour(const GstStructure *video) {
    return gst_structure_has_field(video, "colorimetry") ||
           gst_structure_has_field(video, "colorspace") ||
           gst_structure_has_field(video, "sampling");
}

GstStructure *labels_describe(const struct piece *picture, const GstStructure *upstream,
                              const GstCaps *downstream, const char **caveat) {
    g_autoptr(GstStructure) known = gst_structure_copy(upstream);
    const gboolean colourless = is_colourless_transport_stream(upstream);
    if (colourless)
        gst_structure_remove_fields(known, "colorspace", "colorimetry", NULL);
    correct_range(known, &picture->stream, downstream);
    add_demanded_interlacing(known, downstream);
    add_demanded(known, downstream, "pixel-aspect-ratio");
    add_pixel_aspect(known, picture);

    *caveat = picture->in_file ? why_nameless(picture) : NULL;
    if (*caveat)
        return describe_nameless(picture, known);
    if (picture->in_file)
        add_file_facts(known, picture);
    add_demanded_colour(known, downstream);
    if (has_premultiplied_alpha(picture))
        *caveat = CAVEAT_PREMULTIPLIED;
    else if (!gst_structure_has_field(known, "colorimetry"))
        *caveat = why_colorimetry_is_needed(picture);
    if (picture->in_file)
        add_file_colorimetry(known, picture);

    if (colourless && !names_any_colour(known))
        return describe_guessing_yuv(picture, known, caveat);
    return stream_describe(&picture->stream, known);
}
