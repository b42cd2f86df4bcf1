/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/dpx_file.h"

#include "tools/scratch.h"

/* These are the places of the header's fields. Those from SIGN_AT on are the first element's. */
enum {
    DATA_AT = 4,
    VERSION_AT = 8,
    FILE_SIZE_AT = 16,
    DITTO_AT = 20,
    GENERIC_SIZE_AT = 24,
    CREATOR_AT = 160,
    ENCRYPTION_AT = 660,
    ORIENTATION_AT = 768,
    ELEMENTS_AT = 770,
    WIDTH_AT = 772,
    HEIGHT_AT = 776,
    SIGN_AT = 780,
    REFERENCES_AT = 784,
    DESCRIPTOR_AT = 800,
    DEPTH_AT = 803,
    PACKING_AT = 804,
    ENCODING_AT = 806,
    ELEMENT_DATA_AT = 808,
    LINE_PADDING_AT = 812,
    ASPECT_AT = 1628,
    GENERIC_SIZE = 1664,
};

enum descriptor {
    LUMA = 6,
    DEPTH_MAP = 8,
    RGB = 50,
    RGBA,
    ABGR,
    CBYCRY = 100,
    CBYCR = 102,
    CBYCRA
};

/* Samples of 10 and 12 bits lie end to end, or fill 32 and 16 bits with the spare ones at one end.
 */
enum packing { PACKED, SPARE_BITS_LOW, SPARE_BITS_HIGH };

struct header {
    guint8 bytes[GENERIC_SIZE];
    gboolean big_endian;
};

struct rows {
    guint depth;
    enum packing packing;
    gboolean big_endian;
    /* The first of three 10-bit samples is in a word's low bits in a picture of one component. */
    gboolean first_is_low;
};

static guint32 get_number(const guint8 *at, guint bytes, gboolean big_endian) {
    guint32 number = 0;
    for (guint i = 0; i < bytes; i++)
        number = number << 8 | at[big_endian ? i : bytes - 1 - i];
    return number;
}

static void put_number(guint8 *at, guint bytes, gboolean big_endian, guint32 number) {
    for (guint i = 0; i < bytes; i++)
        at[big_endian ? bytes - 1 - i : i] = (guint8)(number >> 8 * i);
}

static guint32 field(const struct header *header, guint at, guint bytes) {
    return get_number(header->bytes + at, bytes, header->big_endian);
}

static void set_field(struct header *header, guint at, guint bytes, guint32 number) {
    put_number(header->bytes + at, bytes, header->big_endian, number);
}

/* This is for samples that start at a word of 32 bits, and leaves out any padding to the next. */
static guint64 bytes_for(const struct rows *rows, guint64 samples) {
    if (rows->depth == 8)
        return samples;
    if (rows->depth == 16 || (rows->depth == 12 && rows->packing != PACKED))
        return samples * 2;
    return 4 * (rows->packing == PACKED ? (samples * rows->depth + 31) / 32 : (samples + 2) / 3);
}

static guint64 padded_bytes_for(const struct rows *rows, guint64 samples) {
    return (bytes_for(rows, samples) + 3) / 4 * 4;
}

static guint shift_in_word(const struct rows *rows, gsize index) {
    const guint spare = rows->packing == SPARE_BITS_LOW ? 2 : 0;
    return spare + 10 * (rows->first_is_low ? index % 3 : 2 - index % 3);
}

/* ---- Reading ---- */

static gboolean starts(FILE *file) {
    return next_bytes_are(file, "SDPX", 4) || next_bytes_are(file, "XPDS", 4);
}

static guint32 word_at(const struct rows *rows, const guint8 *bytes, gsize index) {
    guint32 word;
    memcpy(&word, bytes + 4 * index, sizeof word);
    return rows->big_endian ? GUINT32_FROM_BE(word) : word;
}

/* Packed samples fill each word from its lowest bit up. */
static guint16 packed_sample(const struct rows *rows, const guint8 *bytes, gsize index) {
    const gsize bit = index * rows->depth;
    guint64 bits = word_at(rows, bytes, bit / 32);
    if (bit % 32 + rows->depth > 32)
        bits |= (guint64)word_at(rows, bytes, bit / 32 + 1) << 32;
    return (guint16)(bits >> bit % 32 & ((1u << rows->depth) - 1));
}

/* Gives `count` samples, starting with number `first` in these bytes. */
static void unpack(const struct rows *rows, const guint8 *bytes, gsize first, guint16 *samples,
                   gsize count) {
    if (rows->depth == 8) {
        for (gsize i = 0; i < count; i++)
            samples[i] = bytes[first + i];
    } else if (rows->depth != 16 && rows->packing == PACKED) {
        for (gsize i = 0; i < count; i++)
            samples[i] = packed_sample(rows, bytes, first + i);
    } else if (rows->depth == 10) {
        for (gsize i = first; i < first + count; i++)
            *samples++ = word_at(rows, bytes, i / 3) >> shift_in_word(rows, i) & 0x3FF;
    } else {
        const guint shift = rows->packing == SPARE_BITS_LOW ? 16 - rows->depth : 0;
        for (gsize i = 0; i < count; i++)
            samples[i] = get_number(bytes + 2 * (first + i), 2, rows->big_endian) >> shift &
                         ((1u << rows->depth) - 1);
    }
}

/* This says where each component's samples are in a row: its first, and the step to the next. */
struct order {
    guint first[4], step[4];
};

static gboolean describe_components(enum descriptor descriptor, Shape *shape, struct order *order,
                                    GError **error) {
    static const struct {
        enum descriptor descriptor;
        guint components;
        struct order order;
    } kinds[] = {
        {RGB, 3, {{0, 1, 2}, {3, 3, 3}}},        {RGBA, 4, {{0, 1, 2, 3}, {4, 4, 4, 4}}},
        {ABGR, 4, {{3, 2, 1, 0}, {4, 4, 4, 4}}}, {CBYCRY, 3, {{1, 0, 2}, {2, 4, 4}}},
        {CBYCR, 3, {{1, 0, 2}, {3, 3, 3}}},      {CBYCRA, 4, {{1, 0, 2, 3}, {4, 4, 4, 4}}},
    };
    *order = (struct order){{0}, {1}};
    shape->components = descriptor <= DEPTH_MAP ? 1 : 0;
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (kinds[i].descriptor == descriptor) {
            shape->components = kinds[i].components;
            *order = kinds[i].order;
        }
    }
    shape->half_width_chroma = descriptor == CBYCRY;
    if (!shape->components)
        return FAIL(error, "its components, of DPX descriptor %u, are not read", descriptor);
    if (shape->half_width_chroma && shape->width % 2)
        return FAIL(error, "it is 4:2:2 DPX of an odd width, which is not read");
    shape_assume_colours(shape);
    if (descriptor >= CBYCRY)
        shape->colour_space = HTJ2K_COLOUR_YCBCR;
    return TRUE;
}

static gboolean describe(const struct header *header, struct rows *rows, Shape *shape,
                         struct order *order, GError **error) {
    *rows = (struct rows){field(header, DEPTH_AT, 1), field(header, PACKING_AT, 2),
                          header->big_endian, field(header, DESCRIPTOR_AT, 1) <= DEPTH_MAP};
    const guint32 elements = field(header, ELEMENTS_AT, 2);
    if (rows->depth == 32 || rows->depth == 64)
        return FAIL(error, "it has floating-point samples, which cannot be kept");
    if (rows->depth != 8 && rows->depth != 10 && rows->depth != 12 && rows->depth != 16)
        return FAIL(error, "it has %u bits a sample, and DPX is read with 8, 10, 12 or 16",
                    rows->depth);
    if (rows->depth % 8 && rows->packing > SPARE_BITS_HIGH)
        return FAIL(error, "its DPX packing %u is not read", rows->packing);
    if (elements > 1 && elements != G_MAXUINT16)
        return FAIL(error, "it has %u DPX elements, and only files of one are read", elements);
    if (field(header, ENCODING_AT, 2) == 1)
        return FAIL(error, "it is run-length coded DPX, which is not read");
    if (field(header, SIGN_AT, 4) == 1)
        return FAIL(error, "it is DPX with signed samples, which is not read");
    *shape = (Shape){.width = field(header, WIDTH_AT, 4),
                     .height = field(header, HEIGHT_AT, 4),
                     .depth = rows->depth,
                     .planar = TRUE};
    return describe_components(field(header, DESCRIPTOR_AT, 1), shape, order, error);
}

/* Gives the bytes from the first sample to the picture's end, or G_MAXUINT64 if that is not known.
 * ImageMagick states too few, so the header is asked only where another picture may follow. */
static guint64 data_size(FILE *file, const struct header *header, const struct rows *rows,
                         gsize row_samples, guint32 height) {
    const guint64 start = field(header, DATA_AT, 4), stated = field(header, FILE_SIZE_AT, 4);
    const guint64 least = rows->depth == 8 ? padded_bytes_for(rows, row_samples) * height
                                           : bytes_for(rows, row_samples * height);
    const gboolean is_believed = stated != G_MAXUINT32 && stated >= start + least &&
                                 bytes_left(file) >= stated - start + GENERIC_SIZE + least;
    return is_believed ? stated - start : bytes_left(file);
}

/* Each row should start at a word, but some writers run them on. Only the size tells. The stride is
 * then 0. */
static gboolean find_stride(const struct header *header, const struct rows *rows, gsize row_samples,
                            guint32 height, guint64 size, gsize *stride, GError **error) {
    const guint32 padding = field(header, LINE_PADDING_AT, 4);
    *stride = padded_bytes_for(rows, row_samples);
    if (size == G_MAXUINT64 && rows->depth > 8 && *stride != bytes_for(rows, row_samples))
        return FAIL(error, "it is DPX of an odd width and no stated size, so it cannot be piped");
    if (padding != G_MAXUINT32 && *stride + padding <= size / height)
        *stride += padding;
    const guint64 run_on_size = bytes_for(rows, row_samples * height);
    if (size / height < *stride && size >= run_on_size && size < run_on_size + 4)
        *stride = 0;
    return TRUE;
}

static gboolean read_samples(FILE *file, const struct header *header, const struct rows *rows,
                             const struct order *order, Raster *raster, GError **error) {
    const Shape *shape = &raster->shape;
    const gsize count = (gsize)shape->width * order->step[0];
    const guint64 size = data_size(file, header, rows, count, shape->height);
    gsize stride;
    if (!find_stride(header, rows, count, shape->height, size, &stride, error))
        return FALSE;

    /* Rows that run on are read all at once. */
    const gsize piece = stride ? stride : bytes_for(rows, count * shape->height);
    g_autofree guint8 *bytes = scratch_try_new(piece, 1);
    g_autofree guint16 *samples = scratch_try_new(count, sizeof(guint16));
    if (!bytes || !samples)
        return FAIL(error, "there is no memory for its rows");
    for (guint32 y = 0; y < shape->height; y++) {
        if ((y == 0 || stride) && !read_exactly(file, bytes, piece, error))
            return FALSE;
        unpack(rows, bytes, stride ? 0 : y * count, samples, count);
        for (guint c = 0; c < shape->components; c++)
            raster_put(raster, c, 0, y, samples + order->first[c], order->step[c],
                       raster_component(raster, c).width);
    }
    const guint64 used = stride ? stride * shape->height : piece;
    if (size != G_MAXUINT64 && size > used)
        skip_exactly(file, size - used, NULL);
    return TRUE;
}

static gboolean turn_upright(const struct header *header, Raster *raster, GError **error) {
    enum { FROM_RIGHT = 1, FROM_BOTTOM = 2, IN_COLUMNS = 4, WAYS = 8 };
    const guint32 way = field(header, ORIENTATION_AT, 2);
    if (way == 0 || way >= WAYS)
        return TRUE;
    if (raster->shape.half_width_chroma)
        return FAIL(error,
                    "it is 4:2:2 DPX that does not start at the top left, which is not read");
    return raster_turn(raster, way & IN_COLUMNS, way & FROM_RIGHT, way & FROM_BOTTOM, error);
}

static gboolean read_dpx(const Source *source, Raster *raster, GError **error) {
    FILE *file = source->file;
    struct header header;
    struct rows rows;
    struct order order;
    if (!read_exactly(file, header.bytes, sizeof header.bytes, error))
        return FALSE;
    header.big_endian = header.bytes[0] == 'S';
    const guint32 start = field(&header, DATA_AT, 4);
    if (start < GENERIC_SIZE)
        return FAIL(error, "its DPX header is broken");
    return describe(&header, &rows, &raster->shape, &order, error) &&
           skip_exactly(file, start - GENERIC_SIZE, error) && raster_allocate(raster, error) &&
           read_samples(file, &header, &rows, &order, raster, error) &&
           turn_upright(&header, raster, error);
}

/* ---- Writing ---- */

static gboolean holds(const htj2k_header *header, const char *suffix, GError **error) {
    const guint depth = header->depth;
    if (!check_holding(header, "DPX", 0, error))
        return FALSE;
    if (depth != 8 && depth != 10 && depth != 12 && depth != 16)
        return FAIL(error, "DPX cannot hold %u bits a sample; TIFF can", depth);
    return header->components != 2 || FAIL(error, "DPX cannot hold grey with alpha; TIFF can");
}

/* The bytes are zero to begin with. */
static void pack(const struct rows *rows, const guint16 *samples, gsize count, guint8 *bytes) {
    guint32 word = 0;
    for (gsize i = 0; i < count; i++) {
        if (rows->depth == 8) {
            bytes[i] = (guint8)samples[i];
        } else if (rows->depth == 10) {
            word = (i % 3 ? word : 0) | (guint32)samples[i] << shift_in_word(rows, i);
            put_number(bytes + i / 3 * 4, 4, rows->big_endian, word);
        } else {
            put_number(bytes + 2 * i, 2, rows->big_endian,
                       (guint32)samples[i] << (16 - rows->depth));
        }
    }
}

/* A field that is all ones is not stated. */
static void write_header(FILE *file, const htj2k_header *picture, const struct rows *rows,
                         gsize stride) {
    static const enum descriptor descriptors[] = {[1] = LUMA, [3] = RGB, [4] = RGBA};
    struct header header = {.big_endian = rows->big_endian};
    memcpy(header.bytes, rows->big_endian ? "SDPX" : "XPDS", sizeof "SDPX");
    memcpy(header.bytes + VERSION_AT, "V2.0", sizeof "V2.0");
    memcpy(header.bytes + CREATOR_AT, "cudahtj2k", sizeof "cudahtj2k");
    set_field(&header, DATA_AT, 4, GENERIC_SIZE);
    set_field(&header, FILE_SIZE_AT, 4,
              (guint32)MIN(GENERIC_SIZE + stride * picture->height, G_MAXUINT32));
    set_field(&header, DITTO_AT, 4, 1);
    set_field(&header, GENERIC_SIZE_AT, 4, GENERIC_SIZE);
    set_field(&header, ENCRYPTION_AT, 4, G_MAXUINT32);
    set_field(&header, ELEMENTS_AT, 2, 1);
    set_field(&header, WIDTH_AT, 4, picture->width);
    set_field(&header, HEIGHT_AT, 4, picture->height);
    memset(header.bytes + REFERENCES_AT, 0xFF, DESCRIPTOR_AT - REFERENCES_AT);
    set_field(&header, DESCRIPTOR_AT, 1, descriptors[picture->components]);
    set_field(&header, DEPTH_AT, 1, rows->depth);
    set_field(&header, PACKING_AT, 2, rows->packing);
    set_field(&header, ELEMENT_DATA_AT, 4, GENERIC_SIZE);
    set_field(&header, ASPECT_AT, 4, 1);
    set_field(&header, ASPECT_AT + 4, 4, 1);
    fwrite(header.bytes, 1, sizeof header.bytes, file);
}

static gboolean write_dpx(const Sink *sink, const Decoded *picture, GError **error) {
    const htj2k_header *header = picture->header;
    const struct rows rows = {header->depth, header->depth % 8 ? SPARE_BITS_LOW : PACKED,
                              sink->byte_order != ORDER_LITTLE, header->components == 1};
    const gsize count = (gsize)header->width * header->components;
    /* ImageMagick misreads padded rows of 12 or 16 bits, and FFmpeg reads either kind. */
    const gsize stride = rows.depth == 8 ? padded_bytes_for(&rows, count) : bytes_for(&rows, count);
    g_autofree guint16 *samples = scratch_new(count, sizeof(guint16));
    g_autofree guint8 *bytes = scratch_new(stride, 1);
    write_header(sink->file, header, &rows, stride);
    for (guint32 y = 0; y < header->height; y++) {
        interleave_row(picture, 0, header->components, y, samples);
        pack(&rows, samples, count, bytes);
        fwrite(bytes, 1, stride, sink->file);
    }
    return TRUE;
}

const FileFormat dpx_format = {
    .suffixes = (const char *const[]){"dpx", NULL},
    .starts = starts,
    .read = read_dpx,
    .holds = holds,
    .write = write_dpx,
};
