/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes the boxes that go before a code-stream in a JP2 or JPH file (T.800, Annex I; T.814, Annex
 * D). */
#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/base/sized.h"
#include "common/encode/input_format.h"
#include "common/syntax/boxes.h"

#include <math.h>

#define DEPTHS_VARY 255
#define MAX_FILE_DEPTH 38
#define COMPRESSION_JPEG_2000 7
#define CHANNEL_UNSPECIFIED 65535
#define MAX_CODE_POINT 255

/* ---- ICC profiles (ICC.1, clause 7) ---- */

#define ICC_CLASS_AT 12
#define ICC_SPACE_AT 16
#define ICC_CONNECTION_AT 20
#define ICC_SIGNATURE_AT 36
#define ICC_TAG_COUNT_AT 128
#define ICC_TAGS_AT 132
#define ICC_TAG_SIZE 12
#define MAX_ICC_SIZE (1U << 30)

static bool icc_says(const htj2k_file *file, size_t at, const char *word) {
    return memcmp((const uint8_t *)file->icc_profile + at, word, 4) == 0;
}

/* Gives 0 for a space that has no place in a file. */
static uint32_t icc_colours(const htj2k_file *file) {
    if (icc_says(file, ICC_SPACE_AT, "GRAY"))
        return 1;
    if (icc_says(file, ICC_SPACE_AT, "RGB "))
        return 3;
    return icc_says(file, ICC_SPACE_AT, "CMYK") ? 4 : 0;
}

/* JP2 knows only profiles of scanners and displays that are curves and a matrix (T.800, I.3.2). */
static bool icc_is_restricted(const htj2k_file *file) {
    const uint32_t tags = big_32((const uint8_t *)file->icc_profile + ICC_TAG_COUNT_AT);
    for (size_t i = 0; i < tags && ICC_TAGS_AT + (i + 1) * ICC_TAG_SIZE <= file->icc_size; i++) {
        if (icc_says(file, ICC_TAGS_AT + i * ICC_TAG_SIZE, "A2B0"))
            return false;
    }
    return icc_colours(file) <= 3 && icc_says(file, ICC_CONNECTION_AT, "XYZ ") &&
           (icc_says(file, ICC_CLASS_AT, "scnr") || icc_says(file, ICC_CLASS_AT, "mntr"));
}

/* If the colour space is unknown, the profile sets `colours`. */
static bool check_icc_profile(const htj2k_file *file, uint32_t *colours, htj2k_error *error) {
    if (!file->icc_profile || file->icc_size < ICC_TAGS_AT || file->icc_size > MAX_ICC_SIZE ||
        !icc_says(file, ICC_SIGNATURE_AT, "acsp"))
        return FAIL(error, HTJ2K_ERROR_INVALID, "the %zu bytes of icc_profile are no ICC profile",
                    file->icc_size);
    if (!icc_colours(file))
        return FAIL(error, HTJ2K_ERROR_INVALID, "the ICC profile is not for grey, RGB or CMYK");
    if (file->colour_space == HTJ2K_COLOUR_YCBCR || (*colours && *colours != icc_colours(file)))
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the ICC profile is for \"%.4s\", which is not the picture's colour space",
                    (const char *)file->icc_profile + ICC_SPACE_AT);
    if (file->type == HTJ2K_FILE_JP2 && !icc_is_restricted(file))
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "JP2 takes only a grey or RGB ICC profile of a scanner or display, with no "
                    "look-up table; JPH takes any");
    *colours = icc_colours(file);
    return true;
}

/* ---- Checking ---- */

/* Both hold any real picture's with a wide margin. */
#define LEAST_RESOLUTION 1e-30
#define MOST_RESOLUTION 1e30

struct writer {
    htj2k_file file;
    uint32_t colours; /* It is 0 if nothing says what the components are. */
    uint8_t *to;      /* While this is NULL, bytes are only counted. */
    size_t size;
};

static bool check_shape(const htj2k_file *file, htj2k_error *error) {
    if ((unsigned)file->type > HTJ2K_FILE_JP2 || (unsigned)file->alpha > HTJ2K_ALPHA_PREMULTIPLIED)
        return FAIL(error, HTJ2K_ERROR_INVALID, "the file's type (%d) or alpha (%d) is unknown",
                    file->type, file->alpha);
    if (!file->width || !file->height || !file->components || !file->component ||
        file->components > HTJ2K_MAX_COMPONENTS)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "a file needs a size, and a list of 1 to %d components", HTJ2K_MAX_COMPONENTS);
    for (uint32_t c = 0; c < file->components; c++) {
        if (!file->component[c].depth || file->component[c].depth > MAX_FILE_DEPTH)
            return FAIL(error, HTJ2K_ERROR_INVALID, "component %u must have 1 to %d bits, not %u",
                        c, MAX_FILE_DEPTH, file->component[c].depth);
    }
    return true;
}

static bool check_colour(struct writer *writer, htj2k_error *error) {
    const htj2k_file *file = &writer->file;
    if (!count_colours(file->colour_space, &writer->colours, error))
        return false;
    if (file->icc_size && !check_icc_profile(file, &writer->colours, error))
        return false;
    const bool has_alpha = file->alpha != HTJ2K_ALPHA_NONE;
    if (has_alpha && !writer->colours)
        return FAIL(error, HTJ2K_ERROR_INVALID, "alpha needs a colour space or an ICC profile");
    if (file->components < writer->colours + has_alpha)
        return FAIL(error, HTJ2K_ERROR_INVALID,
                    "the colours and any alpha need %u components, but there are %u",
                    writer->colours + has_alpha, file->components);
    if (file->has_code_points && (file->primaries | file->transfer | file->matrix) > MAX_CODE_POINT)
        return FAIL(error, HTJ2K_ERROR_INVALID, "no code point of H.273 is above %d",
                    MAX_CODE_POINT);
    return true;
}

static bool is_resolution(double value) {
    return value >= LEAST_RESOLUTION && value <= MOST_RESOLUTION;
}

static bool check_resolution(const htj2k_file *file, htj2k_error *error) {
    const double x = file->x_resolution, y = file->y_resolution;
    if ((x == 0 && y == 0) || (is_resolution(x) && is_resolution(y)))
        return true;
    return FAIL(error, HTJ2K_ERROR_INVALID,
                "the resolutions must both be 0, or both be from %g to %g, not %g and %g",
                LEAST_RESOLUTION, MOST_RESOLUTION, x, y);
}

/* ---- Boxes ---- */

static void add_bytes(struct writer *writer, const void *bytes, size_t size) {
    if (writer->to)
        memcpy(writer->to + writer->size, bytes, size);
    writer->size += size;
}

static void add_number(struct writer *writer, uint32_t value, int size) {
    if (writer->to)
        put_number(writer->to + writer->size, value, size);
    writer->size += size;
}

/* Gives the box's place, at which close_box() fills in the length. */
static size_t open_box(struct writer *writer, const char *type) {
    add_number(writer, 0, 4);
    add_bytes(writer, type, 4);
    return writer->size - BOX_HEADER_SIZE;
}

static void close_box(struct writer *writer, size_t box) {
    if (writer->to)
        put_number(writer->to + box, (uint32_t)(writer->size - box), 4);
}

static void add_file_type(struct writer *writer) {
    const char *brand = writer->file.type == HTJ2K_FILE_JPH ? "jph " : "jp2 ";
    const size_t box = open_box(writer, "ftyp");
    add_bytes(writer, brand, 4);
    add_number(writer, 0, 4); /* This is the minor version. */
    add_bytes(writer, brand, 4);
    close_box(writer, box);
}

static uint32_t stored_depth(const htj2k_file *file, uint32_t c) {
    return (file->component[c].depth - 1) | (file->component[c].is_signed ? DEPTH_SIGNED : 0);
}

static bool depths_vary(const htj2k_file *file) {
    for (uint32_t c = 1; c < file->components; c++) {
        if (stored_depth(file, c) != stored_depth(file, 0))
            return true;
    }
    return false;
}

static void add_shape(struct writer *writer) {
    const htj2k_file *file = &writer->file;
    const size_t box = open_box(writer, "ihdr");
    add_number(writer, file->height, 4);
    add_number(writer, file->width, 4);
    add_number(writer, file->components, 2);
    add_number(writer, depths_vary(file) ? DEPTHS_VARY : stored_depth(file, 0), 1);
    add_number(writer, COMPRESSION_JPEG_2000, 1);
    add_number(writer, !writer->colours, 1); /* This says that the colour box is only a guess. */
    add_number(writer, 0, 1);                /* There is no box of rights. */
    close_box(writer, box);
}

static void add_depths(struct writer *writer) {
    const size_t box = open_box(writer, "bpcc");
    for (uint32_t c = 0; c < writer->file.components; c++)
        add_number(writer, stored_depth(&writer->file, c), 1);
    close_box(writer, box);
}

static size_t open_colour_box(struct writer *writer, uint32_t method) {
    const size_t box = open_box(writer, "colr");
    add_number(writer, method, 1);
    add_number(writer, 0, COLOUR_VALUES_AT - 1);
    return box;
}

static void add_code_points(struct writer *writer) {
    const htj2k_file *file = &writer->file;
    const size_t box = open_colour_box(writer, METHOD_H273);
    add_number(writer, file->primaries, 2);
    add_number(writer, file->transfer, 2);
    add_number(writer, file->matrix, 2);
    add_number(writer, file->full_range ? H273_FULL_RANGE : 0, 1);
    close_box(writer, box);
}

static void add_icc_profile(struct writer *writer) {
    const htj2k_file *file = &writer->file;
    const size_t box =
        open_colour_box(writer, icc_is_restricted(file) ? METHOD_RESTRICTED_ICC : METHOD_ANY_ICC);
    add_bytes(writer, file->icc_profile, file->icc_size);
    close_box(writer, box);
}

/* A file must name some space, so the first of unknown components is shown as grey. */
static void add_colour_space(struct writer *writer) {
    static const enum colour_space spaces[] = {[HTJ2K_COLOUR_UNKNOWN] = COLOUR_SPACE_GREY,
                                               [HTJ2K_COLOUR_GREY] = COLOUR_SPACE_GREY,
                                               [HTJ2K_COLOUR_RGB] = COLOUR_SPACE_SRGB,
                                               [HTJ2K_COLOUR_YCBCR] = COLOUR_SPACE_SYCC};
    const size_t box = open_colour_box(writer, METHOD_ENUMERATED);
    add_number(writer, spaces[writer->file.colour_space], 4);
    close_box(writer, box);
}

static void add_definition(struct writer *writer, uint32_t channel, uint32_t type,
                           uint32_t colour) {
    add_number(writer, channel, 2);
    add_number(writer, type, 2);
    add_number(writer, colour, 2);
}

/* Opacity belongs to colour 0, which is the whole picture. */
static void add_definitions(struct writer *writer, uint32_t colours) {
    const htj2k_file *file = &writer->file;
    const size_t box = open_box(writer, "cdef");
    add_number(writer, file->components, 2);
    uint32_t c = 0;
    for (; c < colours; c++)
        add_definition(writer, c, CHANNEL_COLOUR, c + 1);
    if (file->alpha == HTJ2K_ALPHA_STRAIGHT)
        add_definition(writer, c++, CHANNEL_OPACITY, 0);
    if (file->alpha == HTJ2K_ALPHA_PREMULTIPLIED)
        add_definition(writer, c++, CHANNEL_PREMULTIPLIED_OPACITY, 0);
    for (; c < file->components; c++)
        add_definition(writer, c, CHANNEL_UNSPECIFIED, CHANNEL_UNSPECIFIED);
    close_box(writer, box);
}

/* With this power of ten, any whole number of dots an inch is an exact fraction. */
#define USUAL_EXPONENT 4

/* A ratio of two 16-bit terms lies within so many powers of ten of 1. */
#define RATIO_DIGITS 4

struct resolution {
    struct pixel_aspect ratio;
    int exponent;
    double error; /* It is relative. */
};

static struct resolution resolution_with(double value, int exponent) {
    const double wanted = value / power_of_ten(exponent);
    const struct pixel_aspect ratio = nearest_ratio(wanted);
    const double written = ratio.height ? (double)ratio.width / ratio.height : 0;
    return (struct resolution){ratio, exponent, fabs(written / wanted - 1)};
}

/* Another exponent than the usual one is taken only if it is clearly more exact. */
static struct resolution nearest_resolution(double value) {
    const double rounding = 1e-12;
    const int middle = (int)lround(log10(value));
    struct resolution best = resolution_with(value, USUAL_EXPONENT);
    for (int exponent = middle - RATIO_DIGITS; exponent <= middle + RATIO_DIGITS; exponent++) {
        const struct resolution other = resolution_with(value, exponent);
        if (other.error + rounding < best.error / 2)
            best = other;
    }
    return best;
}

static void add_resolution(struct writer *writer) {
    const struct resolution down = nearest_resolution(writer->file.y_resolution),
                            across = nearest_resolution(writer->file.x_resolution);
    const size_t outer = open_box(writer, "res "), inner = open_box(writer, "resd");
    add_number(writer, down.ratio.width, 2);
    add_number(writer, down.ratio.height, 2);
    add_number(writer, across.ratio.width, 2);
    add_number(writer, across.ratio.height, 2);
    add_number(writer, (uint8_t)down.exponent, 1);
    add_number(writer, (uint8_t)across.exponent, 1);
    close_box(writer, inner);
    close_box(writer, outer);
}

static void add_header_box(struct writer *writer) {
    const htj2k_file *file = &writer->file;
    const size_t box = open_box(writer, "jp2h");
    add_shape(writer);
    if (depths_vary(file))
        add_depths(writer);
    /* A reader takes the first colour box that it understands, so the exact one goes first. */
    if (file->type == HTJ2K_FILE_JPH && file->has_code_points)
        add_code_points(writer);
    if (file->icc_size)
        add_icc_profile(writer);
    else
        add_colour_space(writer);
    /* Readers take a fourth component for alpha unless they are told that it is a colour. */
    const uint32_t colours = max_u32(writer->colours, 1);
    if (file->components > min_u32(colours, 3))
        add_definitions(writer, colours);
    if (file->x_resolution != 0)
        add_resolution(writer);
    close_box(writer, box);
}

static void add_boxes(struct writer *writer, size_t code_stream_size) {
    uint8_t last[BOX_HEADER_SIZE];
    box_write_code_stream_header(last, code_stream_size);
    writer->size = 0;
    add_bytes(writer, FILE_SIGNATURE, FILE_SIGNATURE_SIZE);
    add_file_type(writer);
    add_header_box(writer);
    add_bytes(writer, last, sizeof last);
}

/* Checks the caller's file, and counts its header's bytes. */
static bool measure(struct writer *writer, const htj2k_file *file, htj2k_error *error) {
    *writer = (struct writer){0};
    if (!check_given(file, "htj2k_file", error) ||
        !sized_read(&writer->file, sizeof writer->file, file, 0, "HTJ2K_FILE_INIT", error) ||
        !check_shape(&writer->file, error) || !check_colour(writer, error) ||
        !check_resolution(&writer->file, error))
        return false;
    add_boxes(writer, 0);
    return true;
}

size_t htj2k_file_header_size(const htj2k_file *file, htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    struct writer writer;
    return measure(&writer, file, error) ? writer.size : 0;
}

bool htj2k_file_write_header(const htj2k_file *file, size_t code_stream_size, void *header,
                             size_t capacity, htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    struct writer writer;
    if (!measure(&writer, file, error) || !check_given(header, "header", error))
        return false;
    if (writer.size > capacity)
        return FAIL(error, HTJ2K_ERROR_OUTPUT_SIZE,
                    "the file's header has %zu bytes, but there is room for %zu", writer.size,
                    capacity);
    writer.to = header;
    add_boxes(&writer, code_stream_size);
    return true;
}
