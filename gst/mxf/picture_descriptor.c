/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/picture_descriptor.h"

#include "common/syntax/segments.h"

enum { COMPONENTS_SIZE = 16, SIZING_SIZE = 3 };
enum { FIRST_FIELD = 1, SECOND_FIELD = 2 };

/* A list of these ends with zeros. Where a label or a value stands twice, the first row counts. */
struct labelled {
    enum key label;
    int value;
};

static const struct labelled transfers[] = {
    {KEY_TransferBT709, GST_VIDEO_TRANSFER_BT709},
    {KEY_TransferBT709, GST_VIDEO_TRANSFER_BT601},
    {KEY_Transfer274M, GST_VIDEO_TRANSFER_BT709},
    {KEY_TransferBT2020, GST_VIDEO_TRANSFER_BT2020_10},
    {KEY_TransferBT2020, GST_VIDEO_TRANSFER_BT2020_12},
    {KEY_TransferPQ, GST_VIDEO_TRANSFER_SMPTE2084},
    {KEY_TransferHLG, GST_VIDEO_TRANSFER_ARIB_STD_B67},
    {KEY_TransferSRGB, GST_VIDEO_TRANSFER_SRGB},
    {KEY_TransferLinear, GST_VIDEO_TRANSFER_GAMMA10},
    {KEY_TransferBT470, GST_VIDEO_TRANSFER_GAMMA22},
    {KEY_Transfer240M, GST_VIDEO_TRANSFER_SMPTE240M},
    {0},
};

static const struct labelled matrices[] = {
    {KEY_MatrixBT601, GST_VIDEO_COLOR_MATRIX_BT601},
    {KEY_MatrixBT709, GST_VIDEO_COLOR_MATRIX_BT709},
    {KEY_Matrix240M, GST_VIDEO_COLOR_MATRIX_SMPTE240M},
    {KEY_MatrixBT2020, GST_VIDEO_COLOR_MATRIX_BT2020},
    {0},
};

static const struct labelled primaries[] = {
    {KEY_Primaries170M, GST_VIDEO_COLOR_PRIMARIES_SMPTE170M},
    {KEY_Primaries170M, GST_VIDEO_COLOR_PRIMARIES_SMPTE240M},
    {KEY_PrimariesBT470, GST_VIDEO_COLOR_PRIMARIES_BT470BG},
    {KEY_PrimariesBT709, GST_VIDEO_COLOR_PRIMARIES_BT709},
    {KEY_PrimariesBT2020, GST_VIDEO_COLOR_PRIMARIES_BT2020},
    {KEY_PrimariesXYZ, GST_VIDEO_COLOR_PRIMARIES_SMPTEST428},
    {KEY_PrimariesP3D65, GST_VIDEO_COLOR_PRIMARIES_SMPTEEG432},
    {KEY_PrimariesP3DCI, GST_VIDEO_COLOR_PRIMARIES_SMPTERP431},
    {0},
};

/* These are the values of ColorSiting that caps can name. */
enum { SITING_UNKNOWN = 0xFF };
static const char *const sitings[] = {
    [0] = "cosited", [1] = "v-cosited", [3] = "jpeg", [5] = "dv", [6] = "mpeg2"};

static enum key label_of(const struct labelled *row, int value) {
    while (row->label && row->value != value)
        row++;
    return row->label;
}

static int value_of(const struct labelled *row, enum key label) {
    while (row->label && row->label != label)
        row++;
    return row->value;
}

static void put_siz(struct local_set *sub, struct marker_segment siz) {
    static const enum item numbers[] = {ITEM_Xsiz,  ITEM_Ysiz,  ITEM_XOsiz,  ITEM_YOsiz,
                                        ITEM_XTsiz, ITEM_YTsiz, ITEM_XTOsiz, ITEM_YTOsiz};
    set_put_number(sub, ITEM_Rsiz, big_16(siz.body));
    const guint8 *at = siz.body + 2;
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++, at += 4)
        set_put_number(sub, numbers[i], big_32(at));
    const guint components = big_16(at);
    set_put_number(sub, ITEM_Csiz, components);
    GByteArray *sizings = set_put(sub, ITEM_PictureComponentSizing);
    append_batch_header(sizings, components, SIZING_SIZE);
    g_byte_array_append(sizings, at + 2, components * SIZING_SIZE);
}

static void put_capabilities(struct local_set *sub, struct marker_segment cap) {
    enum { PCAP_SIZE = 4, MOST_PARTS = 32 };
    if (cap.size < PCAP_SIZE)
        return;
    const guint parts = MIN((cap.size - PCAP_SIZE) / 2, MOST_PARTS);
    GByteArray *value = set_put(sub, ITEM_J2KExtendedCapabilities);
    g_byte_array_append(value, cap.body, PCAP_SIZE);
    append_batch_header(value, parts, 2);
    g_byte_array_append(value, cap.body + PCAP_SIZE, 2 * parts);
}

static void put_main_header(struct local_set *sub, const struct code_stream *stream) {
    struct segment_walk walk = {stream->data + MARKER_SIZE, stream->data + stream->first_part};
    struct marker_segment segment;
    if (next_segment(&walk, &segment))
        put_siz(sub, segment);
    while (next_segment(&walk, &segment)) {
        if (segment.marker == MARKER_CAP)
            put_capabilities(sub, segment);
        else if (segment.marker == MARKER_COD)
            set_put_bytes(sub, ITEM_CodingStyleDefault, segment.body, segment.size);
        else if (segment.marker == MARKER_QCD)
            set_put_bytes(sub, ITEM_QuantizationDefault, segment.body, segment.size);
    }
}

struct local_set *code_stream_descriptor_new(const struct code_stream *stream) {
    struct local_set *sub = set_new_empty(KEY_JPEG2000SubDescriptor);
    put_main_header(sub, stream);
    return sub;
}

/* IMF's profiles have a label for each main level and each of its sublevels, in that order. */
static guint imf_level_number(guint level, guint sublevel) {
    guint number = 1;
    for (guint below = 0; below < level; below++)
        number += below == 0 ? 1 : MAX(below, 3) - 1;
    return number + sublevel;
}

static struct ul coding_label(const struct code_stream *stream) {
    enum {
        CINEMA_2K = 3,
        CINEMA_4K,
        BROADCAST = 1,
        REVERSIBLE_BROADCAST = 3,
        IMF = 4,
        LAST_IMF = 9
    };
    const guint rsiz = big_16(stream->data + RSIZ_AT);
    const guint profile = rsiz >> 8, level = rsiz & 0xF, sublevel = rsiz >> 4 & 0xF;
    if (stream->ht)
        return key_ul(KEY_HTJ2K);
    struct ul label = key_ul(KEY_JPEG2000Profile);
    if (rsiz == CINEMA_2K || rsiz == CINEMA_4K)
        label.tail |= 0x0100 + rsiz;
    else if ((profile == BROADCAST && level >= 1 && level <= 5) ||
             (profile == REVERSIBLE_BROADCAST && level >= 6 && level <= 7))
        label.tail |= 0x0110 + level;
    else if (profile >= IMF && profile <= LAST_IMF)
        label.tail |= (profile - 2) << 8 | imf_level_number(level, sublevel);
    else
        label = key_ul(KEY_JPEG2000Part1);
    return label;
}

static void put_components(struct local_set *set, enum item item, const GstStructure *video,
                           const struct code_stream *stream) {
    const char *letters = "YUVA";
    if (field_is(video, "colorspace", "GRAY"))
        letters = "YA";
    else if (field_is(video, "colorspace", "sRGB"))
        letters = *gst_structure_get_string(video, "sampling") == 'B' ? "BGRA" : "RGBA";
    guint8 layout[COMPONENTS_SIZE] = {0};
    for (guint c = 0; c < stream->components && letters[c]; c++) {
        layout[2 * c] = letters[c];
        layout[2 * c + 1] = stream_component(stream, c).depth;
    }
    set_put_bytes(set, item, layout, sizeof layout);
}

/* Gives a level of 8-bit video at another depth. */
static guint32 level_at(guint depth, guint level) {
    return ((guint64)level << depth) >> 8;
}

static guint32 top_level(guint depth) {
    return (G_GUINT64_CONSTANT(1) << depth) - 1;
}

static void put_rgba(struct local_set *set, guint depth, GstVideoColorRange range) {
    const gboolean narrow = range == GST_VIDEO_COLOR_RANGE_16_235;
    set_put_number(set, ITEM_ComponentMaxRef, narrow ? level_at(depth, 235) : top_level(depth));
    set_put_number(set, ITEM_ComponentMinRef, narrow ? level_at(depth, 16) : 0);
    set_put_number(set, ITEM_ScanningDirection, 0);
}

static guint siting_of(const GstStructure *video, guint dx, guint dy) {
    const char *name = gst_structure_get_string(video, "chroma-site");
    GstVideoChromaSite site = name ? gst_video_chroma_site_from_string(name) : 0;
    if (dx == 1 || (dy == 1 && !site))
        return 0;
    if (dy == 1)
        site = (site & GST_VIDEO_CHROMA_SITE_H_COSITED) | GST_VIDEO_CHROMA_SITE_V_COSITED;
    for (guint i = 0; i < G_N_ELEMENTS(sitings); i++) {
        if (sitings[i] && gst_video_chroma_site_from_string(sitings[i]) == site)
            return i;
    }
    return SITING_UNKNOWN;
}

static void put_cdci(struct local_set *set, const GstStructure *video,
                     const struct code_stream *stream, GstVideoColorRange range) {
    const struct component_size luma = stream_component(stream, 0);
    const struct component_size chroma = stream_component(stream, stream->components >= 3);
    const guint depth = luma.depth, dx = chroma.dx / luma.dx, dy = chroma.dy / luma.dy;
    const gboolean full = range == GST_VIDEO_COLOR_RANGE_0_255;
    set_put_number(set, ITEM_ComponentDepth, depth);
    set_put_number(set, ITEM_HorizontalSubsampling, dx);
    set_put_number(set, ITEM_VerticalSubsampling, dy);
    set_put_number(set, ITEM_ColorSiting, siting_of(video, dx, dy));
    set_put_number(set, ITEM_BlackRefLevel, full ? 0 : level_at(depth, 16));
    set_put_number(set, ITEM_WhiteRefLevel, full ? top_level(depth) : level_at(depth, 235));
    set_put_number(set, ITEM_ColorRange, 1 + (full ? top_level(depth) : level_at(depth, 224)));
    if (stream->components % 2 == 0)
        set_put_number(set, ITEM_AlphaSampleDepth,
                       stream_component(stream, stream->components - 1).depth);
}

static enum frame_layout layout_of(const GstStructure *video) {
    gboolean segmented = FALSE;
    gst_structure_get_boolean(video, "segmented", &segmented);
    if (video_has_fields(video))
        return segmented ? LAYOUT_SEGMENTED_FRAME : LAYOUT_SEPARATE_FIELDS;
    if (field_is(video, "interlace-mode", "interleaved") ||
        field_is(video, "interlace-mode", "mixed"))
        return LAYOUT_MIXED_FIELDS;
    return LAYOUT_FULL_FRAME;
}

/* The map has the number of each stored field's first line on the wire. The first field is the top
 * one if their sum is odd. */
static void put_line_map(struct local_set *set, const GstStructure *video, int height) {
    static const struct {
        int height;
        guint frame, first, second;
    } rasters[] = {{1080, 42, 21, 584}, {720, 26, 1, 2},    {576, 45, 23, 336},
                   {486, 42, 21, 283},  {480, 45, 23, 286}, {0, 1, 1, 2}};
    gsize row = 0;
    while (rasters[row].height && rasters[row].height != height)
        row++;
    guint first = rasters[row].frame, second = 0;
    if (layout_of(video) != LAYOUT_FULL_FRAME) {
        const gboolean top_first = !field_is(video, "field-order", "bottom-field-first");
        first = rasters[row].first;
        second = rasters[row].second;
        if ((first + second) % 2 != (guint)top_first)
            second += top_first ? 1 : -1;
        set_put_number(set, ITEM_FieldDominance, FIRST_FIELD);
    }
    GByteArray *map = set_put(set, ITEM_VideoLineMap);
    append_batch_header(map, 2, 4);
    append_number(map, first, 4);
    append_number(map, second, 4);
}

static void put_shape(struct local_set *set, const GstStructure *video) {
    int width = 1, height = 1;
    gst_structure_get(video, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, NULL);
    set_put_number(set, ITEM_FrameLayout, layout_of(video));
    set_put_number(set, ITEM_StoredWidth, width);
    set_put_number(set, ITEM_StoredHeight, video_has_fields(video) ? height - height / 2 : height);
    if (video_has_fields(video) && height % 2)
        set_put_number(set, ITEM_StoredF2Offset, -1);
    struct ratio pixel = {1, 1}, image = {width, height};
    gst_structure_get_fraction(video, "pixel-aspect-ratio", &pixel.numerator, &pixel.denominator);
    if (pixel.numerator > 0)
        gst_util_fraction_multiply(width, height, pixel.numerator, pixel.denominator,
                                   &image.numerator, &image.denominator);
    set_put_ratio(set, ITEM_ImageAspectRatio, image);
    put_line_map(set, video, height);
}

static void append_point(GByteArray *to, GstVideoMasteringDisplayInfoCoordinates point) {
    append_number(to, point.x, 2);
    append_number(to, point.y, 2);
}

/* Caps and MXF have the same units, and both go red, green, blue. */
static void put_mastering(struct local_set *set, const GstStructure *video) {
    const char *text = gst_structure_get_string(video, "mastering-display-info");
    GstVideoMasteringDisplayInfo display;
    if (!text || !gst_video_mastering_display_info_from_string(&display, text))
        return;
    GByteArray *points = set_put(set, ITEM_MasteringDisplayPrimaries);
    for (int i = 0; i < 3; i++)
        append_point(points, display.display_primaries[i]);
    append_point(set_put(set, ITEM_MasteringDisplayWhitePointChromaticity), display.white_point);
    set_put_number(set, ITEM_MasteringDisplayMaximumLuminance,
                   display.max_display_mastering_luminance);
    set_put_number(set, ITEM_MasteringDisplayMinimumLuminance,
                   display.min_display_mastering_luminance);
}

const char *unlabelled_colour(const GstStructure *video) {
    GstVideoColorimetry colour = {0};
    video_colorimetry(video, &colour);
    if (colour.primaries && !label_of(primaries, colour.primaries))
        return "primaries";
    if (colour.transfer && !label_of(transfers, colour.transfer))
        return "transfer function";
    if (colour.matrix > GST_VIDEO_COLOR_MATRIX_RGB && !label_of(matrices, colour.matrix))
        return "matrix";
    return NULL;
}

struct local_set *picture_descriptor_new(const GstStructure *video,
                                         const struct code_stream *stream) {
    const gboolean is_rgb = field_is(video, "colorspace", "sRGB");
    GstVideoColorimetry colour = {0};
    video_colorimetry(video, &colour);
    struct local_set *set = set_new(is_rgb ? KEY_RGBADescriptor : KEY_CDCIDescriptor);
    put_shape(set, video);
    append_ul(set_put(set, ITEM_PictureCompression), coding_label(stream));
    set_put_label(set, ITEM_ColorPrimaries, label_of(primaries, colour.primaries));
    set_put_label(set, ITEM_TransferCharacteristic, label_of(transfers, colour.transfer));
    put_mastering(set, video);
    if (is_rgb) {
        put_rgba(set, stream_component(stream, 0).depth, colour.range);
        put_components(set, ITEM_PixelLayout, video, stream);
    } else {
        set_put_label(set, ITEM_CodingEquations, label_of(matrices, colour.matrix));
        put_cdci(set, video, stream, colour.range);
    }
    struct local_set *sub = set_adopt(set, ITEM_SubDescriptors, set_new(KEY_JPEG2000SubDescriptor));
    put_main_header(sub, stream);
    put_components(sub, ITEM_J2CLayout, video, stream);
    return set;
}

static void set_string(GstStructure *video, const char *name, const char *value) {
    gst_structure_set(video, name, G_TYPE_STRING, value, NULL);
}

/* Gives 0 for a side that no picture has. */
static int side_of(const struct local_set *set, enum item item, int otherwise) {
    const guint64 side = set_get_number(set, item, otherwise);
    return side <= G_MAXINT / 2 ? (int)side : 0;
}

static void describe_shape(GstStructure *video, const struct local_set *set) {
    const int fields = video_has_fields(video) ? 2 : 1;
    const int width = side_of(set, ITEM_StoredWidth, 0), rows = side_of(set, ITEM_StoredHeight, 0);
    const int missing = fields == 2 && set_get_number(set, ITEM_StoredF2Offset, 0) == G_MAXUINT32;
    if (!width || !rows)
        return;
    gst_structure_set(video, "width", G_TYPE_INT, width, "height", G_TYPE_INT,
                      fields * rows - missing, NULL);
    const int shown_width = side_of(set, ITEM_DisplayWidth, width);
    const int shown_height = fields * side_of(set, ITEM_DisplayHeight, rows) - missing;
    const struct ratio image = set_get_ratio(set, ITEM_ImageAspectRatio);
    struct ratio pixel;
    if (image.numerator && shown_width > 0 && shown_height > 0 &&
        gst_util_fraction_multiply(image.numerator, image.denominator, shown_height, shown_width,
                                   &pixel.numerator, &pixel.denominator))
        gst_structure_set(video, "pixel-aspect-ratio", GST_TYPE_FRACTION, pixel.numerator,
                          pixel.denominator, NULL);
}

gboolean shows_second_field_first(const struct local_set *descriptor) {
    return set_get_number(descriptor, ITEM_FieldDominance, 0) == SECOND_FIELD;
}

static gboolean is_top_first(const struct local_set *set) {
    const struct batch map = set_get_batch(set, ITEM_VideoLineMap, 4);
    const guint first = map.count == 2 ? big_32(map.data) : 0;
    const guint second = map.count == 2 ? big_32(map.data + map.element_size) : 0;
    const gboolean first_is_top = !first || !second || (first + second) % 2 == 1;
    return first_is_top != shows_second_field_first(set);
}

static void describe_scan(GstStructure *video, const struct local_set *set) {
    const guint layout = set_get_number(set, ITEM_FrameLayout, LAYOUT_FULL_FRAME);
    if (layout != LAYOUT_SEPARATE_FIELDS && layout != LAYOUT_MIXED_FIELDS &&
        layout != LAYOUT_SEGMENTED_FRAME) {
        set_string(video, "interlace-mode", "progressive");
        return;
    }
    set_string(video, "interlace-mode",
               layout == LAYOUT_MIXED_FIELDS ? "interleaved" : "alternate");
    set_string(video, "field-order", is_top_first(set) ? "top-field-first" : "bottom-field-first");
    if (layout == LAYOUT_SEGMENTED_FRAME)
        gst_structure_set(video, "segmented", G_TYPE_BOOLEAN, TRUE, NULL);
}

/* GStreamer has several names for one curve, and its usual colorimetries each take another. */
static GstVideoTransferFunction usual_transfer(GstVideoColorimetry colour, guint depth) {
    if (colour.transfer == GST_VIDEO_TRANSFER_BT709 &&
        colour.matrix == GST_VIDEO_COLOR_MATRIX_BT601)
        return GST_VIDEO_TRANSFER_BT601;
    if (colour.transfer == GST_VIDEO_TRANSFER_BT2020_10 && depth > 10)
        return GST_VIDEO_TRANSFER_BT2020_12;
    return colour.transfer;
}

/* mxfmux describes every picture as RGBA, and names only its components truly. */
static gboolean has_chroma(const struct local_set *set) {
    const GByteArray *layout = set_get(set, ITEM_PixelLayout, 2);
    for (guint at = 0; layout && at < layout->len; at += 2) {
        if (layout->data[at] == 'U')
            return TRUE;
    }
    return FALSE;
}

/* stream_describe() reads only the start of a `sampling`. */
static void describe_colour(GstStructure *video, const struct local_set *set,
                            const struct local_set *sub) {
    /* FFmpeg describes every picture as CDCI, and may name RGB by its matrix. */
    const gboolean is_rgba = set->kind == KEY_RGBADescriptor && !has_chroma(set);
    const gboolean is_rgb = is_rgba || set_get_label(set, ITEM_CodingEquations) == KEY_MatrixGBR;
    const GByteArray *layout = sub ? set_get(sub, ITEM_J2CLayout, 2) : NULL;
    const guint depth = set_get_number(set, ITEM_ComponentDepth, layout ? layout->data[1] : 0);
    const guint64 black = is_rgba ? set_get_number(set, ITEM_ComponentMinRef, 0)
                                  : set_get_number(set, ITEM_BlackRefLevel, 16);
    GstVideoColorimetry colour = {
        black ? GST_VIDEO_COLOR_RANGE_16_235 : GST_VIDEO_COLOR_RANGE_0_255,
        value_of(matrices, set_get_label(set, ITEM_CodingEquations)),
        value_of(transfers, set_get_label(set, ITEM_TransferCharacteristic)),
        value_of(primaries, set_get_label(set, ITEM_ColorPrimaries))};
    const gboolean is_stated = colour.matrix || colour.transfer || colour.primaries;
    if (is_rgb) {
        colour.matrix = GST_VIDEO_COLOR_MATRIX_RGB;
        set_string(video, "sampling", layout && layout->data[0] == 'B' ? "BGR" : "RGB");
    } else if (colour.matrix || has_chroma(set)) {
        set_string(video, "sampling", "YCbCr");
    } else if (set->kind == KEY_CDCIDescriptor) {
        /* A code-stream with the colour transform overrules this. */
        set_string(video, "colorspace", "sYUV");
    }
    colour.transfer = usual_transfer(colour, depth);
    /* With no label and the usual range, GStreamer's own guess is as good as any. */
    const gboolean has_usual_range = is_rgb ? black == 0 : black != 0;
    if (is_stated || !has_usual_range)
        video_set_colorimetry(video, &colour);
}

/* With every row there, only the horizontal place matters. */
static void describe_siting(GstStructure *video, const struct local_set *set) {
    const guint siting = set_get_number(set, ITEM_ColorSiting, SITING_UNKNOWN);
    if (set_get_number(set, ITEM_HorizontalSubsampling, 1) == 1 ||
        siting >= G_N_ELEMENTS(sitings) || !sitings[siting])
        return;
    const GstVideoChromaSite site = gst_video_chroma_site_from_string(sitings[siting]);
    if (set_get_number(set, ITEM_VerticalSubsampling, 1) > 1)
        set_string(video, "chroma-site", sitings[siting]);
    else
        set_string(video, "chroma-site", site & GST_VIDEO_CHROMA_SITE_H_COSITED ? "mpeg2" : "jpeg");
}

static GstVideoMasteringDisplayInfoCoordinates point_at(const GByteArray *points, int index) {
    return (GstVideoMasteringDisplayInfoCoordinates){big_16(points->data + 4 * index),
                                                     big_16(points->data + 4 * index + 2)};
}

/* Writers differ on the order of the primaries. Red has the greatest x, and green the greatest y.
 */
static void sort_primaries(GstVideoMasteringDisplayInfoCoordinates point[3]) {
    for (int place = 0; place < 2; place++) {
        for (int other = place + 1; other < 3; other++) {
            const GstVideoMasteringDisplayInfoCoordinates held = point[place];
            if (place == 0 ? point[other].x > held.x : point[other].y > held.y) {
                point[place] = point[other];
                point[other] = held;
            }
        }
    }
}

static void describe_mastering(GstStructure *video, const struct local_set *set) {
    const GByteArray *points = set_get(set, ITEM_MasteringDisplayPrimaries, 12);
    const GByteArray *white = set_get(set, ITEM_MasteringDisplayWhitePointChromaticity, 4);
    if (!points || !white)
        return;
    GstVideoMasteringDisplayInfo display = {
        .display_primaries = {point_at(points, 0), point_at(points, 1), point_at(points, 2)},
        .white_point = point_at(white, 0),
        .max_display_mastering_luminance =
            set_get_number(set, ITEM_MasteringDisplayMaximumLuminance, 0),
        .min_display_mastering_luminance =
            set_get_number(set, ITEM_MasteringDisplayMinimumLuminance, 0)};
    sort_primaries(display.display_primaries);
    g_autofree char *text = gst_video_mastering_display_info_to_string(&display);
    set_string(video, "mastering-display-info", text);
}

GstStructure *picture_descriptor_describe(const struct local_set *descriptor,
                                          const struct local_set *sub) {
    GstStructure *video = gst_structure_new_empty(TYPE_JPC);
    describe_scan(video, descriptor);
    describe_shape(video, descriptor);
    describe_colour(video, descriptor, sub);
    describe_siting(video, descriptor);
    describe_mastering(video, descriptor);
    return video;
}
