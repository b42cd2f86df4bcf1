/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/describe.h"

#include "common/syntax/headers.h"

gboolean video_is_file(const GstStructure *video) {
    return gst_structure_has_name(video, TYPE_JP2) || gst_structure_has_name(video, TYPE_JPH);
}

gboolean video_is_for_movie(const GstStructure *video) {
    return gst_structure_has_name(video, TYPE_MOV) || gst_structure_has_name(video, TYPE_MP4);
}

gboolean video_has_fields(const GstStructure *video) {
    return field_is(video, "interlace-mode", "alternate");
}

GstClockTime video_picture_period(const GstStructure *video) {
    int frames, seconds;
    if (!gst_structure_get_fraction(video, "framerate", &frames, &seconds) || frames <= 0)
        return GST_CLOCK_TIME_NONE;
    return gst_util_uint64_scale_int(GST_SECOND >> video_has_fields(video), seconds, frames);
}

gboolean video_colorimetry(const GstStructure *video, GstVideoColorimetry *colour) {
    const char *text = gst_structure_get_string(video, "colorimetry");
    return text && gst_video_colorimetry_from_string(colour, text);
}

void video_set_colorimetry(GstStructure *video, const GstVideoColorimetry *colour) {
    g_autofree char *text = gst_video_colorimetry_to_string(colour);
    gst_structure_set(video, "colorimetry", G_TYPE_STRING, text, NULL);
}

void video_set_h273(GstStructure *video, struct h273 colour) {
    video_set_colorimetry(
        video, &(GstVideoColorimetry){colour.full_range ? GST_VIDEO_COLOR_RANGE_0_255
                                                        : GST_VIDEO_COLOR_RANGE_16_235,
                                      gst_video_color_matrix_from_iso(colour.matrix),
                                      gst_video_transfer_function_from_iso(colour.transfer),
                                      gst_video_color_primaries_from_iso(colour.primaries)});
}

struct h273 h273_of_colorimetry(const GstVideoColorimetry *colour) {
    return (struct h273){.primaries = gst_video_color_primaries_to_iso(colour->primaries),
                         .transfer = gst_video_transfer_function_to_iso(colour->transfer),
                         .matrix = gst_video_color_matrix_to_iso(colour->matrix),
                         .full_range = colour->range == GST_VIDEO_COLOR_RANGE_0_255};
}

/* What holds of a code-stream after every tile and component has had its say. */
struct transforms {
    gboolean known;      /* The headers of Part 2 cannot be read. */
    gboolean reversible; /* Every component of every tile has the 5/3 wavelet. */
    gboolean colour;     /* Some tile has the colour transform, which is meant for RGB. */
};

static void add_tile_coding(struct transforms *transforms, const struct tile_coding *coding) {
    transforms->colour |= coding->colour_transform;
    for (size_t c = 0; c < coding->components.count; c++)
        transforms->reversible &= coding->components.at[c].reversible;
}

static gboolean add_tiles(struct transforms *transforms, struct headers *headers) {
    /* No real picture has this many components in all its tiles, and they would take long. */
    enum { MOST_TILE_COMPONENTS = 1 << 20 };
    if (headers->tiles.count * headers->components.count > MOST_TILE_COMPONENTS)
        return FALSE;
    for (guint tile = 0; tile < headers->tiles.count; tile++) {
        const struct tile_coding *coding = headers_of_tile(headers, tile, NULL);
        if (!coding)
            return FALSE;
        add_tile_coding(transforms, coding);
    }
    return TRUE;
}

static struct transforms transforms_of(const struct code_stream *stream) {
    struct headers headers = {0};
    struct transforms transforms = {.reversible = TRUE};
    transforms.known = headers_read_main(&headers, stream->data, stream->size, NULL) &&
                       headers_find_parts(&headers, NULL) && add_tiles(&transforms, &headers);
    headers_free(&headers);
    return transforms;
}

gboolean stream_is_cinema(const struct code_stream *stream) {
    return rsiz_is_cinema(big_16(stream->data + RSIZ_AT)) && stream->components >= 3;
}

static GstVideoColorMatrix matrix_of(const GstStructure *video) {
    GstVideoColorimetry colour;
    return video_colorimetry(video, &colour) ? colour.matrix : GST_VIDEO_COLOR_MATRIX_UNKNOWN;
}

/* The headers cannot always tell what three components of one size are. A `sampling` counts even
 * against the colour transform, which openjpegenc also uses for YUV. */
static gboolean seems_yuv(const GstStructure *video, gboolean colour_transform) {
    const char *sampling = gst_structure_get_string(video, "sampling");
    if (sampling)
        return g_str_has_prefix(sampling, "YCbCr");
    if (colour_transform)
        return FALSE;
    return field_is(video, "colorspace", "sYUV") || matrix_of(video) > GST_VIDEO_COLOR_MATRIX_RGB;
}

static gboolean same_subsampling(const struct code_stream *stream, guint a, guint b) {
    return stream_component(stream, a).dx == stream_component(stream, b).dx &&
           stream_component(stream, a).dy == stream_component(stream, b).dy;
}

/* Gives NULL if there is no name for it. */
static const char *yuv_sampling(guint dx, guint dy, gboolean alpha) {
    static const struct {
        guint dx, dy;
        const char *opaque, *with_alpha;
    } samplings[] = {
        {1, 1, "YCbCr-4:4:4", "YCbCrA-4:4:4:4"},
        {2, 1, "YCbCr-4:2:2", "YCbCrA-4:2:2:4"},
        {2, 2, "YCbCr-4:2:0", "YCbCrA-4:2:0:4"},
        {4, 1, "YCbCr-4:1:1", NULL},
        {4, 4, "YCbCr-4:1:0", NULL},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(samplings); i++) {
        if (samplings[i].dx == dx && samplings[i].dy == dy)
            return alpha ? samplings[i].with_alpha : samplings[i].opaque;
    }
    return NULL;
}

static const char *rgb_sampling(const GstStructure *video, gboolean alpha) {
    const char *sampling = gst_structure_get_string(video, "sampling");
    if (sampling && g_str_has_prefix(sampling, "BGR"))
        return alpha ? "BGRA" : "BGR";
    return alpha ? "RGBA" : "RGB";
}

/* These are the values of two caps fields. Each is NULL if no value would be true. */
struct colour_names {
    const char *colorspace, *sampling;
};

/* Video has a first component of full size, perhaps two equal ones of its size or a fraction of it,
 * and perhaps alpha of full size. A code-stream may have any others. */
static struct colour_names name_colour(const struct code_stream *stream, const GstStructure *video,
                                       gboolean colour_transform) {
    const struct colour_names nameless = {colour_transform ? "sRGB" : NULL, NULL};
    const guint count = stream->components;
    const gboolean alpha = count == 2 || count == 4;
    if (count > 4 || (alpha && !same_subsampling(stream, 0, count - 1)))
        return nameless;
    if (count <= 2)
        return (struct colour_names){"GRAY", "GRAYSCALE"};

    const struct component_size luma = stream_component(stream, 0);
    const struct component_size chroma = stream_component(stream, 1);
    if (!same_subsampling(stream, 1, 2) || chroma.dx % luma.dx || chroma.dy % luma.dy)
        return nameless;
    if (same_subsampling(stream, 0, 1) && !seems_yuv(video, colour_transform))
        return (struct colour_names){"sRGB", rgb_sampling(video, alpha)};
    return (struct colour_names){"sYUV",
                                 yuv_sampling(chroma.dx / luma.dx, chroma.dy / luma.dy, alpha)};
}

static void set_or_remove(GstStructure *video, const char *name, const char *value) {
    if (value)
        gst_structure_set(video, name, G_TYPE_STRING, value, NULL);
    else
        gst_structure_remove_field(video, name);
}

static void describe_colour(GstStructure *video, const struct code_stream *stream,
                            gboolean colour_transform) {
    /* GStreamer has no name for cinema's gamma of 2.6. */
    static const GstVideoColorimetry xyz = {GST_VIDEO_COLOR_RANGE_0_255, GST_VIDEO_COLOR_MATRIX_RGB,
                                            GST_VIDEO_TRANSFER_UNKNOWN,
                                            GST_VIDEO_COLOR_PRIMARIES_SMPTEST428};
    const struct colour_names names = name_colour(stream, video, colour_transform);
    set_or_remove(video, "colorspace", names.colorspace);
    set_or_remove(video, "sampling", names.sampling);
    if (field_is(video, "colorspace", "sYUV") && matrix_of(video) == GST_VIDEO_COLOR_MATRIX_RGB)
        gst_structure_remove_field(video, "colorimetry");
    if (field_is(video, "colorspace", "sRGB") && stream_is_cinema(stream) &&
        !gst_structure_has_field(video, "colorimetry"))
        video_set_colorimetry(video, &xyz);
}

/* Demuxers call a frame interlaced even if it is stored as two fields, and mxfdemux does so with a
 * field from the time before `interlace-mode`. Their height may be one for display, which differs
 * from the stored one by some rows. */
static void describe_interlacing(GstStructure *video, int coded_height) {
    gboolean interlaced = FALSE;
    gst_structure_get_boolean(video, "interlaced", &interlaced);
    gst_structure_remove_field(video, "interlaced");
    if (interlaced && !gst_structure_has_field(video, "interlace-mode"))
        gst_structure_set(video, "interlace-mode", G_TYPE_STRING, "interleaved", NULL);

    int height = 0;
    gst_structure_get_int(video, "height", &height);
    const double ratio = (double)height / coded_height;
    if (field_is(video, "interlace-mode", "interleaved") && ratio >= 1.5 && ratio <= 2.5)
        gst_structure_set(video, "interlace-mode", G_TYPE_STRING, "alternate", NULL);
}

/* The caps of fields have the frame's height, which may be odd. */
static int frame_height(const GstStructure *video, int coded_height) {
    int known;
    if (!video_has_fields(video))
        return coded_height;
    if (gst_structure_get_int(video, "height", &known) && known > coded_height &&
        ABS(known - 2 * coded_height) <= 1)
        return known;
    return 2 * coded_height;
}

struct pixel_aspect stream_pixel_size(const struct code_stream *stream) {
    struct pixel_aspect size = {G_MAXUINT32, G_MAXUINT32};
    for (guint c = 0; c < stream->components; c++) {
        size.width = MIN(size.width, stream_component(stream, c).dx);
        size.height = MIN(size.height, stream_component(stream, c).dy);
    }
    return size;
}

/* The picture is as large as its largest component, which may be smaller than the reference grid.
 */
static void describe_size(GstStructure *video, const struct code_stream *stream) {
    const struct pixel_aspect pixel = stream_pixel_size(stream);
    const struct rect grid = {
        .x0 = stream->x0, .y0 = stream->y0, .x1 = stream->x1, .y1 = stream->y1};
    const struct rect picture = subsampled_rect(grid, pixel.width, pixel.height);
    const int width = (int)MAX(picture.x1 - picture.x0, 1);
    const int height = (int)MAX(picture.y1 - picture.y0, 1);
    describe_interlacing(video, height);
    gst_structure_set(video, "width", G_TYPE_INT, width, "height", G_TYPE_INT,
                      frame_height(video, height), NULL);
}

/* Names Rsiz's broadcast profiles as jpeg2000parse does; but the level is unsigned, or mpegtsmux
 * would not take it. */
static void describe_profile(GstStructure *video, const struct code_stream *stream) {
    enum { FIRST_BROADCAST = 0x0100, LAST_BROADCAST = 0x0300, LAST_LEVEL = 11 };
    const guint rsiz = big_16(stream->data + RSIZ_AT), profile = rsiz & 0xFF00, level = rsiz & 0xFF;
    gst_structure_remove_field(video, "main-level");
    if (profile >= FIRST_BROADCAST && profile <= LAST_BROADCAST && level <= LAST_LEVEL)
        gst_structure_set(video, "profile", G_TYPE_INT, profile, "main-level", G_TYPE_UINT, level,
                          NULL);
}

/* tsdemux gives these for a colour that it does not know. */
static void remove_null_strings(GstStructure *video) {
    for (int i = gst_structure_n_fields(video) - 1; i >= 0; i--) {
        const char *name = gst_structure_nth_field_name(video, i);
        if (gst_structure_has_field_typed(video, name, G_TYPE_STRING) &&
            !gst_structure_get_string(video, name))
            gst_structure_remove_field(video, name);
    }
}

GstStructure *stream_describe(const struct code_stream *stream, const GstStructure *known) {
    GstStructure *video = known ? gst_structure_copy(known) : gst_structure_new_empty(TYPE_JPC);
    remove_null_strings(video);
    gst_structure_set_name(video, stream->ht ? TYPE_HTJ2K : TYPE_JPC);
    gst_structure_set(video, "alignment", G_TYPE_STRING, "frame", "parsed", G_TYPE_BOOLEAN, TRUE,
                      "num-components", G_TYPE_INT, (int)stream->components, NULL);
    const struct transforms transforms = transforms_of(stream);
    if (transforms.known)
        gst_structure_set(video, "reversible", G_TYPE_BOOLEAN, transforms.reversible, NULL);
    describe_size(video, stream);
    describe_colour(video, stream, transforms.colour);
    describe_profile(video, stream);
    return video;
}
