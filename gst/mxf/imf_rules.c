/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/imf_rules.h"

#define BIT(n) (G_GUINT64_CONSTANT(1) << (n))

/* ---- The format ---- */

/* The standard calls these COLOR.1 to COLOR.8. Caps cannot name COLOR.4, which is xvYCC. */
enum colour { NO_COLOUR, BT601_625, BT601_525, BT709, BT2020 = 5, P3_PQ, BT2020_PQ, BT2020_HLG };

static const struct {
    enum key primaries, transfer, matrix;
} colours[] = {
    [BT601_625] = {KEY_PrimariesBT470, KEY_TransferBT709, KEY_MatrixBT601},
    [BT601_525] = {KEY_Primaries170M, KEY_TransferBT709, KEY_MatrixBT601},
    [BT709] = {KEY_PrimariesBT709, KEY_TransferBT709, KEY_MatrixBT709},
    [BT2020] = {KEY_PrimariesBT2020, KEY_TransferBT2020, KEY_MatrixBT2020},
    [P3_PQ] = {KEY_PrimariesP3D65, KEY_TransferPQ, KEY_UNKNOWN},
    [BT2020_PQ] = {KEY_PrimariesBT2020, KEY_TransferPQ, KEY_MatrixBT2020},
    [BT2020_HLG] = {KEY_PrimariesBT2020, KEY_TransferHLG, KEY_MatrixBT2020},
};

/* Each set of rates has the one before it. */
static const struct ratio rates[] = {{25, 1}, {30000, 1001}, {30, 1}, {24000, 1001}, {24, 1},
                                     {50, 1}, {60000, 1001}, {60, 1}, {120, 1}};
enum { HD_RATES = 3, UHD_RATES = 8, ALL_RATES = 9 };

enum kind { YUV_422_FIELDS, YUV_422, YUV_444, RGB_NARROW, RGB_FULL };

#define HD_COLOURS (BIT(BT601_625) | BIT(BT601_525) | BIT(BT709))
#define WIDE_COLOURS (BIT(BT2020) | BIT(BT2020_HLG))
#define RGB (BIT(RGB_NARROW) | BIT(RGB_FULL))
#define TO_10 (BIT(8) | BIT(10))
#define FROM_10 (BIT(10) | BIT(12) | BIT(16))
#define ANY_DEPTH (BIT(8) | FROM_10)

/* This is the standard's table of image characteristics. The first three columns are sets. */
static const struct {
    guint64 kinds, colours, depths;
    int width, height;
    guint rates;
} formats[] = {
    {BIT(YUV_422_FIELDS) | BIT(YUV_422) | BIT(YUV_444) | BIT(RGB_NARROW), HD_COLOURS, TO_10, 1920,
     1080, HD_RATES},
    {BIT(YUV_422), BIT(BT709), ANY_DEPTH, 3840, 2160, UHD_RATES},
    {BIT(YUV_422), WIDE_COLOURS, BIT(10) | BIT(12), 3840, 2160, UHD_RATES},
    {BIT(YUV_422), BIT(BT2020_PQ), FROM_10, 3840, 2160, UHD_RATES},
    {RGB, BIT(BT709), ANY_DEPTH, 4096, 3112, ALL_RATES},
    {RGB, WIDE_COLOURS, BIT(10) | BIT(12), 4096, 3112, ALL_RATES},
    {RGB, BIT(P3_PQ) | BIT(BT2020_PQ), FROM_10, 4096, 3112, ALL_RATES},
};

static const char *const kind_names[] = {"YUV 4:2:2 in fields", "YUV 4:2:2", "YUV 4:4:4",
                                         "narrow-range RGB", "full-range RGB"};

/* Gives NULL, or the rule that leaves the picture no kind. */
static const char *find_kind(const struct picture_track *track, enum kind *kind) {
    const struct local_set *set = track->descriptor;
    const gboolean is_422 = field_is(track->video, "sampling", "YCbCr-4:2:2");
    const guint layout = set_get_number(set, ITEM_FrameLayout, 0);
    if (set_get_number(track->sub_descriptor, ITEM_Csiz, 0) == 4)
        return "three components, with no alpha; set alpha=drop on the encoder";
    if (layout == LAYOUT_MIXED_FIELDS || layout == LAYOUT_SEGMENTED_FRAME)
        return "progressive frames, or interlaced ones with a code-stream for each field";
    if (layout == LAYOUT_SEPARATE_FIELDS && !is_422)
        return "YUV 4:2:2 if the video is interlaced";
    if (field_is(track->video, "sampling", "RGB")) {
        *kind = set_get_number(set, ITEM_ComponentMinRef, 0) ? RGB_NARROW : RGB_FULL;
        return NULL;
    }
    if (!is_422 && !field_is(track->video, "sampling", "YCbCr-4:4:4"))
        return "YUV 4:2:2, YUV 4:4:4 or RGB";
    if (!set_get_number(set, ITEM_BlackRefLevel, 0))
        return "narrow range for YUV";
    *kind = is_422 ? YUV_422 : YUV_444;
    if (layout == LAYOUT_SEPARATE_FIELDS)
        *kind = YUV_422_FIELDS;
    return NULL;
}

static enum colour colour_of(const struct local_set *set) {
    for (enum colour colour = BT601_625; colour < G_N_ELEMENTS(colours); colour++) {
        if (colours[colour].primaries &&
            colours[colour].primaries == set_get_label(set, ITEM_ColorPrimaries) &&
            colours[colour].transfer == set_get_label(set, ITEM_TransferCharacteristic) &&
            (set->kind == KEY_RGBADescriptor ||
             colours[colour].matrix == set_get_label(set, ITEM_CodingEquations)))
            return colour;
    }
    return NO_COLOUR;
}

static gboolean has_rate(struct ratio rate, guint count) {
    for (guint i = 0; i < count; i++) {
        if (rates[i].numerator == rate.numerator && rates[i].denominator == rate.denominator)
            return TRUE;
    }
    return FALSE;
}

static char *name_depths(guint64 depths) {
    GString *text = g_string_new(NULL);
    for (guint depth = 0; depths >> depth; depth++) {
        if (depths & BIT(depth))
            g_string_append_printf(text, "%s%u", text->len ? " or " : "", depth);
    }
    return g_string_free(text, FALSE);
}

/* Gives NULL if the picture fits the row, whose kind and colour it has. */
static char *check_row(const struct picture_track *track, gsize row) {
    int width = 0, height = 0;
    struct ratio rate = {0, 1};
    gst_structure_get(track->video, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height,
                      "framerate", GST_TYPE_FRACTION, &rate.numerator, &rate.denominator, NULL);
    const guint depth = set_get(track->sub_descriptor, ITEM_J2CLayout, 2)->data[1];
    if (!(formats[row].depths & BIT(MIN(depth, 63)))) {
        g_autofree char *depths = name_depths(formats[row].depths);
        return g_strdup_printf("%s bits, not %u", depths, depth);
    }
    if (width > formats[row].width || height > formats[row].height)
        return g_strdup_printf("at most %dx%d pixels, not %dx%d", formats[row].width,
                               formats[row].height, width, height);
    if (has_rate(rate, formats[row].rates))
        return NULL;
    GString *text = g_string_new("a frame rate of ");
    for (guint i = 0; i < formats[row].rates; i++)
        g_string_append_printf(text, "%s%d/%d", i ? " or " : "", rates[i].numerator,
                               rates[i].denominator);
    g_string_append_printf(text, ", not %d/%d", rate.numerator, rate.denominator);
    return g_string_free(text, FALSE);
}

char *imf_check_format(const struct picture_track *track) {
    const char *sampling = gst_structure_get_string(track->video, "sampling");
    const char *colorimetry = gst_structure_get_string(track->video, "colorimetry");
    enum kind kind = YUV_422;
    const char *rule = find_kind(track, &kind);
    if (rule)
        return g_strdup_printf("IMF App 2E needs %s. This has sampling=%s", rule, sampling);
    const enum colour colour = colour_of(track->descriptor);
    if (colour == NO_COLOUR)
        return g_strdup_printf(
            "IMF App 2E needs the colorimetry bt601, bt709, bt2020, bt2100-pq or bt2100-hlg; for "
            "RGB, their primaries and transfers (as in 1:1:5:1 for BT.709), or P3 with PQ. This "
            "has %s. Convert the video, or correct its label with capssetter",
            colorimetry ? colorimetry : "none");
    /* Later rows allow more, so the last one's rule is the one to tell. */
    g_autofree char *broken = NULL;
    for (gsize row = 0; row < G_N_ELEMENTS(formats); row++) {
        if (!(formats[row].kinds & BIT(kind)) || !(formats[row].colours & BIT(colour)))
            continue;
        g_free(broken);
        broken = check_row(track, row);
        if (!broken)
            return NULL;
    }
    if (!broken)
        return g_strdup_printf("IMF App 2E has no %s with colorimetry=%s", kind_names[kind],
                               colorimetry);
    return g_strdup_printf("For %s with colorimetry=%s, IMF App 2E needs %s", kind_names[kind],
                           colorimetry, broken);
}

/* ---- The coding ---- */

/* These are places in the body of COD. */
enum {
    LAYERS_AT = 2,
    COLOUR_AT = 4,
    LEVELS_AT,
    WIDTH_AT,
    HEIGHT_AT,
    STYLE_AT,
    WAVELET_AT,
    PRECINCTS_AT
};
enum { HT_ALONE = 0x40, PRECINCT_128 = 0x77, PRECINCT_256 = 0x88 };

/* CAP has only Part 15's bit, and its Ccap15 has these fields. */
enum { PART_15 = 1 << 17, CAPABILITIES_SIZE = 14, RARE_FEATURES = 0xF000 };

static gboolean has_usual_precincts(const GByteArray *cod) {
    gboolean usual = cod->len == PRECINCTS_AT + cod->data[LEVELS_AT] + 1u;
    for (guint at = PRECINCTS_AT; usual && at < cod->len; at++)
        usual = cod->data[at] == (at == PRECINCTS_AT ? PRECINCT_128 : PRECINCT_256);
    return usual;
}

/* Gives the most bits that a coefficient may have, which the standard calls B. */
static guint magnitude_bound(guint depth, const guint8 *cod) {
    if (cod[WAVELET_AT])
        return depth + 3 + cod[COLOUR_AT] + (cod[LEVELS_AT] > 5);
    return depth + 1 + (cod[COLOUR_AT] && depth > 10);
}

static const char *check_ht(const struct code_stream *stream, const struct local_set *sub) {
    const GByteArray *style = set_get(sub, ITEM_CodingStyleDefault, PRECINCTS_AT);
    const GByteArray *cap = set_get(sub, ITEM_J2KExtendedCapabilities, CAPABILITIES_SIZE);
    if (!style || !cap || big_32(cap->data) != PART_15 ||
        big_16(cap->data + CAPABILITIES_SIZE - 2) & RARE_FEATURES ||
        style->data[STYLE_AT] != HT_ALONE)
        return "only HT blocks of the plainest kind";
    const guint8 *cod = style->data;
    const guint side = MAX(stream->x1, stream->y1);
    if (stream->x0 || stream->y0 || set_get_number(sub, ITEM_XTsiz, 0) < stream->x1 ||
        set_get_number(sub, ITEM_YTsiz, 0) < stream->y1)
        return "one tile, with no offset";
    if (big_16(cod + LAYERS_AT) != 1)
        return "one layer";
    if (cod[LEVELS_AT] < 1 || cod[LEVELS_AT] > (side <= 2048 ? 5 : 6))
        return "1 to 5 wavelet levels, or 6 above 2048 samples a side";
    /* A block's side is 4 times 2 to this power. */
    if (cod[WIDTH_AT] < 3 || cod[WIDTH_AT] > 5 || cod[HEIGHT_AT] < 3 || cod[HEIGHT_AT] > 4)
        return "blocks of 32 to 128 by 32 or 64";
    if (!has_usual_precincts(style))
        return "precincts of 128x128 at the lowest resolution, and 256x256 above";
    if ((cap->data[CAPABILITIES_SIZE - 1] & MAGNITUDE_BITS) + 8u >
        magnitude_bound(stream_component(stream, 0).depth, cod))
        return "fewer bits in a coefficient (the parameter B)";
    return NULL;
}

/* A classic code-stream is taken at its word, which is Rsiz. */
static const char *check_classic(const struct code_stream *stream, const struct local_set *sub) {
    const guint rsiz = set_get_number(sub, ITEM_Rsiz, 0), profile = rsiz >> 8, level = rsiz & 0xFF;
    const gboolean above_2k = stream->x1 > 2048;
    if ((profile == 1 && level >= 1 && level <= 5) || (profile == 3 && level >= 6 && level <= 7))
        return stream->x1 <= 3840 && stream->y1 <= 2160 ? NULL
                                                        : "at most UHD in a broadcast profile";
    if (((profile == 4 || profile == 7) && !above_2k && stream->y1 <= 1556) ||
        ((profile == 5 || profile == 8) && above_2k))
        return NULL;
    return "HT blocks, or else the IMF profile for this size, or a broadcast profile up to level 5";
}

static const char *check_components(const struct code_stream *stream) {
    const struct component_size first = stream_component(stream, 0);
    for (guint c = 0; c < stream->components; c++) {
        const struct component_size component = stream_component(stream, c);
        if (component.depth != first.depth || component.is_signed || component.dy != 1 ||
            first.dx != 1)
            return "unsigned components of one depth, on a grid of whole pixels";
    }
    return NULL;
}

char *imf_check_coding(const struct code_stream *stream) {
    g_autoptr(LocalSet) sub = code_stream_descriptor_new(stream);
    const char *rule = check_components(stream);
    if (!rule)
        rule = stream->ht ? check_ht(stream, sub) : check_classic(stream, sub);
    if (!rule)
        return NULL;
    return g_strdup_printf(
        "IMF App 2E needs code-streams with %s. Code the video with cudahtj2kenc profile=imf",
        rule);
}
