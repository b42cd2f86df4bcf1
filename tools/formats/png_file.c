/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/png_file.h"

#include "tools/scratch.h"

#include <math.h>
#include <png.h>

/* This writes a photograph three times as fast as zlib's usual level, and a few percent larger. */
enum { COMPRESSION_LEVEL = 3 };

/* libpng's own limit on a chunk is 8 MB, which a profile with look-up tables may pass. */
enum { MOST_CHUNK_BYTES = 1 << 28 };

/* libpng jumps out of a call that fails. So the callers of setjmp() own all the memory. */
static void on_error(png_structp png, const char *message) {
    GError **error = png_get_error_ptr(png);
    if (!*error)
        (void)FAIL(error, "libpng says: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {}

/* PNG has only a few depths. A sample of another is scaled up, and the chunk sBIT says from what.
 */
static guint32 scale_up(guint32 sample, guint from_depth, guint to_depth) {
    const guint32 from_white = (1u << from_depth) - 1, to_white = (1u << to_depth) - 1;
    return (sample * to_white + from_white / 2) / from_white;
}

/* ---- Reading ---- */

static gboolean starts(FILE *file) {
    return next_bytes_are(file, "\x89PNG", 4);
}

struct reading {
    FILE *file;
    Raster *raster;
};

static void read_bytes(png_structp png, png_bytep data, size_t size) {
    const struct reading *reading = png_get_io_ptr(png);
    if (!read_exactly(reading->file, data, size, png_get_error_ptr(png)))
        png_longjmp(png, 1);
}

/* libpng drops damaged transparency, and a profile that it dislikes, with a mere warning. */
static void on_reading_warning(png_structp png, const char *message) {
    if (g_str_equal(message, "tRNS: CRC error"))
        png_error(png, message);
    const struct reading *reading = png_get_io_ptr(png);
    if (!reading || !g_str_has_prefix(message, "iCCP: "))
        return;
    g_free(reading->raster->profile_fault);
    reading->raster->profile_fault = g_strconcat("libpng says: ", message, NULL);
}

static void read_profile_and_resolution(png_structp png, png_infop info, Raster *raster) {
    png_charp name;
    png_bytep profile;
    png_uint_32 size, across, down;
    int method, unit;
    if (png_get_iCCP(png, info, &name, &method, &profile, &size))
        raster->icc_profile = g_bytes_new(profile, size);
    if (png_get_pHYs(png, info, &across, &down, &unit) && unit == PNG_RESOLUTION_METER) {
        raster->x_resolution = across;
        raster->y_resolution = down;
    }
}

/* Each sample gets a byte or two, a palette is applied, and a transparent colour becomes alpha. */
static void choose_shape(png_structp png, png_infop info, Shape *shape) {
    shape->depth = png_get_bit_depth(png, info);
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE ||
        png_get_valid(png, info, PNG_INFO_tRNS)) {
        png_set_expand(png);
        shape->depth = MAX(shape->depth, 8);
    }
    png_set_packing(png);
    png_read_update_info(png, info);
    shape->width = png_get_image_width(png, info);
    shape->height = png_get_image_height(png, info);
    shape->components = png_get_channels(png, info);
    shape->big_endian = TRUE;
    shape_assume_colours(shape);
}

static gboolean read_all(png_structp png, png_infop info, Raster *raster, GError **error) {
    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_ALWAYS, (png_const_bytep) "acTL", 1);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_read_info(png, info);
    png_unknown_chunkp animation;
    if (png_get_unknown_chunks(png, info, &animation))
        return FAIL(error,
                    "it is an animated PNG, which is not read; FFmpeg can feed it through a pipe");
    read_profile_and_resolution(png, info, raster);
    const int passes = png_set_interlace_handling(png);
    choose_shape(png, info, &raster->shape);
    if (!raster_allocate(raster, error))
        return FALSE;
    const RasterComponent rows = raster_component(raster, 0);
    for (int pass = 0; pass < passes; pass++) {
        for (guint32 y = 0; y < rows.height; y++)
            png_read_row(png, rows.data + y * rows.stride, NULL);
    }
    png_read_end(png, NULL);
    return TRUE;
}

static gboolean is_scaled_from(const Raster *raster, guint depth) {
    const Shape *shape = &raster->shape;
    g_autofree gint32 *row = scratch_new(shape->width, sizeof(gint32));
    for (guint32 y = 0; y < shape->height; y++) {
        for (guint c = 0; c < shape->components; c++) {
            raster_get_row(raster, c, y, row);
            for (guint32 x = 0; x < shape->width; x++) {
                if (scale_up(row[x] >> (shape->depth - depth), depth, shape->depth) !=
                    (guint32)row[x])
                    return FALSE;
            }
        }
    }
    return TRUE;
}

/* sBIT is believed only if the samples bear it out, so that nothing is lost. */
static void undo_scaling(png_structp png, png_infop info, guint asked_depth, Raster *raster) {
    Shape *shape = &raster->shape;
    png_color_8p bits;
    if (!png_get_sBIT(png, info, &bits))
        return;
    const guint depth = shape->components < 3 ? bits->gray : bits->red;
    if (asked_depth && asked_depth != depth)
        return;
    if (depth == 0 || depth >= shape->depth || !is_scaled_from(raster, depth))
        return;
    const guint shift = shape->depth - depth;
    const gsize bytes = shape_bytes(shape);
    for (gsize i = 0; shape->sample_bytes == 1 && i < bytes; i++)
        raster->data[i] >>= shift;
    guint16 *words = (guint16 *)raster->data;
    for (gsize i = 0; shape->sample_bytes == 2 && i < bytes / 2; i++)
        words[i] = GUINT16_TO_BE(GUINT16_FROM_BE(words[i]) >> shift);
    shape->depth = depth;
}

static gboolean read_png(const Source *source, Raster *raster, GError **error) {
    png_structp png =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_reading_warning);
    png_infop info = png_create_info_struct(png);
    struct reading reading = {source->file, raster};
    png_set_read_fn(png, &reading, read_bytes);
    png_set_chunk_malloc_max(png, MOST_CHUNK_BYTES);
    const gboolean done =
        info ? read_all(png, info, raster, error) : FAIL(error, "libpng does not start");
    if (done)
        undo_scaling(png, info, source->depth, raster);
    png_destroy_read_struct(&png, &info, NULL);
    return done;
}

/* ---- Writing ---- */

static gboolean holds(const htj2k_header *header, const char *suffix, GError **error) {
    return check_holding(header, "PNG", 0, error);
}

/* The caller finds a failure in the file. */
static void write_bytes(png_structp png, png_bytep data, size_t size) {
    fwrite(data, 1, size, png_get_io_ptr(png));
}

static guint stored_depth(const htj2k_header *header) {
    const guint depth = header->depth;
    if (header->components == 1 && (depth == 1 || depth == 2 || depth == 4))
        return depth;
    return depth > 8 ? 16 : 8;
}

static void write_header(png_structp png, png_infop info, const htj2k_header *header) {
    static const int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGB_ALPHA};
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_set_compression_level(png, COMPRESSION_LEVEL);
    png_set_IHDR(png, info, header->width, header->height, (int)stored_depth(header),
                 types[header->components - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    const png_byte depth = (png_byte)header->depth;
    if (depth != stored_depth(header))
        png_set_sBIT(png, info, &(png_color_8){depth, depth, depth, depth, depth});
    if (header->icc_profile)
        png_set_iCCP(png, info, "ICC profile", PNG_COMPRESSION_TYPE_BASE, header->icc_profile,
                     (png_uint_32)header->icc_size);
    if (header->x_resolution >= 1 && MAX(header->x_resolution, header->y_resolution) < G_MAXINT32)
        png_set_pHYs(png, info, (png_uint_32)lround(header->x_resolution),
                     (png_uint_32)lround(header->y_resolution), PNG_RESOLUTION_METER);
    png_write_info(png, info);
    png_set_packing(png);
}

static void write_row(png_structp png, const Decoded *picture, guint32 y, guint16 *row) {
    const htj2k_header *header = picture->header;
    const gsize count = (gsize)header->width * header->components;
    const guint depth = stored_depth(header);
    interleave_row(picture, 0, header->components, y, row);
    for (gsize i = 0; depth != header->depth && i < count; i++)
        row[i] = (guint16)scale_up(row[i], header->depth, depth);
    samples_to_bytes(row, count, depth, TRUE);
    png_write_row(png, (png_bytep)row);
}

static gboolean write_all(png_structp png, png_infop info, const Decoded *picture, guint16 *row) {
    if (setjmp(png_jmpbuf(png)))
        return FALSE;
    write_header(png, info, picture->header);
    for (guint32 y = 0; y < picture->header->height; y++)
        write_row(png, picture, y, row);
    png_write_end(png, NULL);
    return TRUE;
}

static gboolean write_png(const Sink *sink, const Decoded *picture, GError **error) {
    g_autofree guint16 *row =
        scratch_new((gsize)picture->header->width * picture->header->components, sizeof(guint16));
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, sink->file, write_bytes, NULL);
    const gboolean done =
        info ? write_all(png, info, picture, row) : FAIL(error, "libpng does not start");
    png_destroy_write_struct(&png, &info);
    return done;
}

const FileFormat png_format = {
    .suffixes = (const char *const[]){"png", NULL},
    .starts = starts,
    .read = read_png,
    .holds = holds,
    .write = write_png,
};
