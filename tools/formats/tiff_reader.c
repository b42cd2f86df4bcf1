/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/tiff_reader.h"

#include "tools/formats/tiff_handle.h"
#include "tools/scratch.h"

/* The samples come in pieces, which are tiles or strips. */
struct layout {
    guint16 photometric, bits;
    guint16 piece_samples; /* A piece has so many samples of each pixel. */
    guint32 piece_width, piece_height;
    guint16 *palette[3];
    guint palette_shift;
};

static guint16 short_tag(TIFF *tiff, guint32 tag, guint16 otherwise) {
    guint16 value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

static guint32 long_tag(TIFF *tiff, guint32 tag, guint32 otherwise) {
    guint32 value;
    return TIFFGetField(tiff, tag, &value) ? value : otherwise;
}

/* ---- Tags ---- */

/* Thumbnails and a pyramid's smaller levels are no pages. */
static gboolean find_page(TiffHandle *handle, GError **error) {
    guint pages = 0;
    tdir_t page = 0;
    for (;;) {
        if (!(long_tag(handle->tiff, TIFFTAG_SUBFILETYPE, 0) & FILETYPE_REDUCEDIMAGE) && !pages++)
            page = TIFFCurrentDirectory(handle->tiff);
        if (pages > 1 || TIFFLastDirectory(handle->tiff))
            break;
        if (!TIFFReadDirectory(handle->tiff))
            return FAIL(error, "it names a further page, which is cut off or broken");
    }
    if (pages > 1)
        return FAIL(error, "it has several pages; tiffsplit makes a file of each");
    if (pages == 0)
        return FAIL(error, "its first picture is a mere preview, as in a camera's raw file");
    if (TIFFCurrentDirectory(handle->tiff) != page && !TIFFSetDirectory(handle->tiff, page))
        return tiff_fail(handle, error);
    g_clear_pointer(&handle->complaint, g_free);
    return TRUE;
}

/* A volume has its slices in one page. So has a stack of ImageJ's that passes 4 GB, and only its
 * description tells. */
static gboolean check_no_stack(TIFF *tiff, GError **error) {
    guint64 slices = long_tag(tiff, TIFFTAG_IMAGEDEPTH, 1);
    const char *text;
    if (TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text) && g_str_has_prefix(text, "ImageJ=")) {
        /* The first page that tiffsplit makes of a stack has its description too. */
        const guint64 after =
            TIFFGetSizeProc(tiff)(TIFFClientdata(tiff)) - TIFFGetStrileOffset(tiff, 0);
        const guint64 page = TIFFScanlineSize64(tiff) * long_tag(tiff, TIFFTAG_IMAGELENGTH, 0);
        const char *line = strstr(text, "\nimages=");
        if (line && after / 2 >= page)
            slices = g_ascii_strtoull(line + strlen("\nimages="), NULL, 10);
    }
    return slices <= 1 ||
           FAIL(error, "it is a stack of %" G_GUINT64_FORMAT " pictures; save each as a file",
                slices);
}

static void read_profile_and_resolution(TIFF *tiff, Raster *raster) {
    guint32 size;
    void *profile;
    if (TIFFGetField(tiff, TIFFTAG_ICCPROFILE, &size, &profile))
        raster->icc_profile = g_bytes_new(profile, size);
    float across, down;
    const guint16 unit = short_tag(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    if (unit != RESUNIT_NONE && TIFFGetField(tiff, TIFFTAG_XRESOLUTION, &across) &&
        TIFFGetField(tiff, TIFFTAG_YRESOLUTION, &down) && across > 0 && down > 0) {
        const double metres = unit == RESUNIT_INCH ? METRES_IN_AN_INCH : 0.01;
        raster->x_resolution = across / metres;
        raster->y_resolution = down / metres;
    }
}

/* A palette's entries have 16 bits, but nearly always hold 8: repeated, shifted up or as they are.
 */
static gboolean describe_palette(TIFF *tiff, struct layout *layout, Shape *shape, GError **error) {
    guint16 **palette = layout->palette;
    if (shape->planar || shape->components > 2 || (shape->components == 2 && layout->bits != 8) ||
        !TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]))
        return FAIL(error, "its palette is missing, or comes with channels that are not read");
    gboolean repeated = TRUE, shifted = TRUE, small = TRUE;
    for (guint i = 0; i < 3u << layout->bits; i++) {
        const guint entry = palette[i % 3][i / 3];
        repeated &= entry >> 8 == (entry & 0xFF);
        shifted &= (entry & 0xFF) == 0;
        small &= entry >> 8 == 0;
    }
    shape->depth = repeated || shifted || small ? 8 : 16;
    layout->palette_shift = small ? 0 : 16 - shape->depth;
    shape->components += 2;
    shape->colour_space = HTJ2K_COLOUR_RGB;
    return TRUE;
}

static gboolean describe_colours(TIFF *tiff, struct layout *layout, Raster *raster,
                                 GError **error) {
    Shape *shape = &raster->shape;
    const gboolean is_jpeg = short_tag(tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG;
    switch (layout->photometric) {
    case PHOTOMETRIC_MINISBLACK:
    case PHOTOMETRIC_MINISWHITE:
        shape->colour_space = HTJ2K_COLOUR_GREY;
        /* Programs that make a picture grey often leave its old profile in. */
        if (shape->components < 3 && raster_has_profile_for(raster, "RGB ")) {
            g_clear_pointer(&raster->icc_profile, g_bytes_unref);
            raster->profile_fault = g_strdup("it is for RGB and the picture is grey");
        }
        return TRUE;
    case PHOTOMETRIC_PALETTE:
        return describe_palette(tiff, layout, shape, error);
    case PHOTOMETRIC_YCBCR:
        if (!is_jpeg || shape->planar ||
            !TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
            return FAIL(error, "its colours are YCbCr, which is read only with JPEG compression");
        G_GNUC_FALLTHROUGH;
    case PHOTOMETRIC_RGB:
        shape->colour_space = HTJ2K_COLOUR_RGB;
        return shape->components >= 3 || FAIL(error, "it is RGB with fewer than three samples");
    case PHOTOMETRIC_SEPARATED:
        return raster_has_profile_for(raster, "CMYK") ||
               FAIL(error, "its colours are CMYK, which needs an ICC profile for CMYK to be kept");
    case PHOTOMETRIC_CIELAB:
    case PHOTOMETRIC_ICCLAB:
    case PHOTOMETRIC_ITULAB:
        return FAIL(error, "its colours are Lab, which cannot be kept");
    default:
        return FAIL(error, "its colours, of photometric interpretation %u, cannot be kept",
                    layout->photometric);
    }
}

/* An extra sample of no stated meaning stays a component of none. */
static gboolean describe_alpha(TIFF *tiff, Shape *shape, GError **error) {
    guint16 count = 0, *kinds = NULL;
    TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (guint i = 0; i < count; i++) {
        if (kinds[i] == EXTRASAMPLE_UNSPECIFIED)
            continue;
        if (count > 1)
            return FAIL(error, "it has further channels beside alpha, which cannot be kept");
        shape->alpha =
            kinds[i] == EXTRASAMPLE_ASSOCALPHA ? HTJ2K_ALPHA_PREMULTIPLIED : HTJ2K_ALPHA_STRAIGHT;
    }
    return TRUE;
}

static gboolean describe(TIFF *tiff, struct layout *layout, Raster *raster, GError **error) {
    Shape *shape = &raster->shape;
    const guint16 format = short_tag(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
    if (format == SAMPLEFORMAT_IEEEFP)
        return FAIL(error, "it has floating-point samples, which cannot be kept");
    if (format == SAMPLEFORMAT_COMPLEXINT || format == SAMPLEFORMAT_COMPLEXIEEEFP)
        return FAIL(error, "it has complex samples, which cannot be kept");
    shape->width = long_tag(tiff, TIFFTAG_IMAGEWIDTH, 0);
    shape->height = long_tag(tiff, TIFFTAG_IMAGELENGTH, 0);
    shape->components = short_tag(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    shape->depth = layout->bits = short_tag(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    shape->is_signed = format == SAMPLEFORMAT_INT;
    shape->planar =
        shape->components > 1 && short_tag(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (layout->bits > 16)
        return FAIL(error, "it has %u bits a sample, and only 1 to 16 can be kept", layout->bits);

    layout->photometric = short_tag(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    layout->piece_samples = shape->planar ? 1 : (guint16)shape->components;
    layout->piece_width = shape->width;
    layout->piece_height = MIN(long_tag(tiff, TIFFTAG_ROWSPERSTRIP, G_MAXUINT32), shape->height);
    if (TIFFIsTiled(tiff)) {
        layout->piece_width = long_tag(tiff, TIFFTAG_TILEWIDTH, 0);
        layout->piece_height = long_tag(tiff, TIFFTAG_TILELENGTH, 0);
    }
    if (!layout->piece_width || !layout->piece_height)
        return FAIL(error, "its strips or tiles have no size");
    read_profile_and_resolution(tiff, raster);
    return describe_colours(tiff, layout, raster, error) && describe_alpha(tiff, shape, error);
}

/* ---- Samples that lie in the file as the encoder wants them ---- */

static gboolean needs_no_unpacking(TIFF *tiff, const struct layout *layout) {
    return !TIFFIsTiled(tiff) && (layout->bits == 8 || layout->bits == 16) && !layout->palette[0] &&
           layout->photometric != PHOTOMETRIC_MINISWHITE;
}

/* Gives the bytes of this strip that are in the picture. A plane's last strip may be short. */
static gsize strip_bytes(const struct layout *layout, const Raster *raster, guint32 strip) {
    const RasterComponent rows = raster_component(raster, 0);
    const guint32 strips_in_plane = (rows.height - 1) / layout->piece_height + 1;
    const guint32 top = strip % strips_in_plane * layout->piece_height;
    return MIN(layout->piece_height, rows.height - top) * rows.stride;
}

static gboolean is_one_run_of_bytes(TIFF *tiff, const struct layout *layout, const Raster *raster) {
    if (short_tag(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE) != COMPRESSION_NONE ||
        short_tag(tiff, TIFFTAG_FILLORDER, FILLORDER_MSB2LSB) != FILLORDER_MSB2LSB)
        return FALSE;
    guint64 end = TIFFGetStrileOffset(tiff, 0);
    for (guint32 strip = 0; strip < TIFFNumberOfStrips(tiff); strip++) {
        const gsize bytes = strip_bytes(layout, raster, strip);
        if (TIFFGetStrileOffset(tiff, strip) != end || TIFFGetStrileByteCount(tiff, strip) < bytes)
            return FALSE;
        end += bytes;
    }
    return TRUE;
}

/* This is the usual master. One call to the system reads it, and the encoder swaps its bytes. */
static gboolean read_run(TIFF *tiff, Raster *raster, GError **error) {
    raster->shape.big_endian = TIFFIsBigEndian(tiff) && raster->shape.sample_bytes > 1;
    const gsize size = shape_bytes(&raster->shape);
    for (gsize done = 0; done < size;) {
        const gssize got = pread(TIFFFileno(tiff), raster->data + done, size - done,
                                 (off_t)(TIFFGetStrileOffset(tiff, 0) + done));
        if (got <= 0)
            return FAIL(error, "%s", got ? g_strerror(errno) : "it is cut short");
        done += (gsize)got;
    }
    return TRUE;
}

static gboolean read_strips(TiffHandle *handle, const struct layout *layout, Raster *raster,
                            GError **error) {
    guint8 *at = raster->data;
    for (guint32 strip = 0; strip < TIFFNumberOfStrips(handle->tiff); strip++) {
        const tmsize_t bytes = (tmsize_t)strip_bytes(layout, raster, strip);
        if (TIFFReadEncodedStrip(handle->tiff, strip, at, bytes) != bytes || handle->complaint)
            return tiff_fail(handle, error);
        at += bytes;
    }
    return TRUE;
}

/* ---- Any other samples ---- */

/* libtiff gives 16 bits in the host's order, and packs any other number from the top bit down. */
static void unpack(const guint8 *bytes, guint bits, gboolean is_signed, guint16 *samples,
                   gsize count) {
    if (bits == 16) {
        memcpy(samples, bytes, 2 * count);
        return;
    }
    const guint32 sign = is_signed ? 1u << (bits - 1) : 0;
    guint32 held = 0, held_bits = 0;
    for (gsize i = 0; i < count; i++) {
        for (; held_bits < bits; held_bits += 8)
            held = held << 8 | *bytes++;
        held_bits -= bits;
        samples[i] = (guint16)(((held >> held_bits & ((1u << bits) - 1)) ^ sign) - sign);
    }
}

/* A place is a piece's top left corner, in one plane. */
struct place {
    guint32 x, y;
    guint16 plane;
};

static void put_row(const struct layout *layout, Raster *raster, struct place place,
                    guint16 *samples, guint32 count) {
    const gsize step = layout->piece_samples;
    if (layout->photometric == PHOTOMETRIC_MINISWHITE && place.plane == 0) {
        const guint16 all_bits = raster->shape.is_signed ? G_MAXUINT16 : (1u << layout->bits) - 1;
        for (gsize x = 0; x < count; x++)
            samples[x * step] ^= all_bits;
    }
    if (!layout->palette[0]) {
        for (guint c = 0; c < step; c++)
            raster_put(raster, place.plane + c, place.x, place.y, samples + c, step, count);
        return;
    }
    g_autofree guint16 *colours = scratch_new(count, sizeof(guint16));
    for (guint c = 0; c < 3; c++) {
        for (gsize x = 0; x < count; x++)
            colours[x] = layout->palette[c][samples[x * step]] >> layout->palette_shift;
        raster_put(raster, c, place.x, place.y, colours, 1, count);
    }
    if (step == 1)
        return;
    /* Alpha has 8 bits, and must be as deep as the colours. */
    for (gsize x = 0; raster->shape.depth == 16 && x < count; x++)
        samples[x * step + 1] *= G_MAXUINT16 / G_MAXUINT8;
    raster_put(raster, 3, place.x, place.y, samples + 1, step, count);
}

static gsize piece_stride(const struct layout *layout) {
    return ((gsize)layout->piece_width * layout->piece_samples * layout->bits + 7) / 8;
}

static gboolean read_piece(TiffHandle *handle, const struct layout *layout, Raster *raster,
                           struct place place, guint8 *piece) {
    TIFF *tiff = handle->tiff;
    const guint32 rows = MIN(layout->piece_height, raster->shape.height - place.y);
    const guint32 columns = MIN(layout->piece_width, raster->shape.width - place.x);
    const tmsize_t size = (tmsize_t)(piece_stride(layout) * layout->piece_height);
    tmsize_t got;
    if (TIFFIsTiled(tiff))
        got = TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, place.x, place.y, 0, place.plane),
                                  piece, size);
    else
        got = TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, place.y, place.plane), piece, size);
    if (got < (tmsize_t)(piece_stride(layout) * rows) || handle->complaint)
        return FALSE;
    const gsize count = (gsize)columns * layout->piece_samples;
    g_autofree guint16 *samples = scratch_new(count, sizeof(guint16));
    for (guint32 row = 0; row < rows; row++, place.y++) {
        unpack(piece + row * piece_stride(layout), layout->bits,
               raster->shape.is_signed && !layout->palette[0], samples, count);
        put_row(layout, raster, place, samples, columns);
    }
    return TRUE;
}

static gboolean read_pieces(TiffHandle *handle, const struct layout *layout, Raster *raster,
                            GError **error) {
    const Shape *shape = &raster->shape;
    g_autofree guint8 *piece = scratch_try_new(layout->piece_height, piece_stride(layout));
    if (!piece)
        return FAIL(error, "there is no memory for its tiles");
    for (guint plane = 0; plane < (shape->planar ? shape->components : 1); plane++) {
        for (guint64 y = 0; y < shape->height; y += layout->piece_height) {
            for (guint64 x = 0; x < shape->width; x += layout->piece_width) {
                const struct place place = {(guint32)x, (guint32)y, (guint16)plane};
                if (!read_piece(handle, layout, raster, place, piece))
                    return tiff_fail(handle, error);
            }
        }
    }
    return TRUE;
}

/* ---- The whole ---- */

static gboolean read_samples(TiffHandle *handle, const struct layout *layout, Raster *raster,
                             GError **error) {
    if (!needs_no_unpacking(handle->tiff, layout))
        return read_pieces(handle, layout, raster, error);
    if (is_one_run_of_bytes(handle->tiff, layout, raster))
        return read_run(handle->tiff, raster, error);
    return read_strips(handle, layout, raster, error);
}

static gboolean turn_upright(TIFF *tiff, Raster *raster, GError **error) {
    const guint16 way = short_tag(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    const gboolean from_right = way == ORIENTATION_TOPRIGHT || way == ORIENTATION_BOTRIGHT ||
                                way == ORIENTATION_RIGHTTOP || way == ORIENTATION_RIGHTBOT;
    const gboolean from_bottom = way == ORIENTATION_BOTRIGHT || way == ORIENTATION_BOTLEFT ||
                                 way == ORIENTATION_RIGHTBOT || way == ORIENTATION_LEFTBOT;
    return raster_turn(raster, way >= ORIENTATION_LEFTTOP, from_right, from_bottom, error);
}

/* Nothing says where a TIFF file ends, so a pipe must not bring another. That shows as a signature
 * with samples after it, behind this one's samples. */
static gboolean check_alone_in_pipe(const TiffHandle *handle, GError **error) {
    if (!handle->copy)
        return TRUE;
    TIFF *tiff = handle->tiff;
    const guint32 pieces = TIFFIsTiled(tiff) ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    guint64 end = 0;
    for (guint32 i = 0; i < pieces; i++)
        end = MAX(end, TIFFGetStrileOffset(tiff, i) + TIFFGetStrileByteCount(tiff, i));
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(fileno(handle->copy), FALSE, error);
    if (!mapped)
        return FALSE;
    const char *bytes = g_mapped_file_get_contents(mapped);
    const gsize size = g_mapped_file_get_length(mapped);
    const char *next = end < size ? memmem(bytes + end, size - end, bytes, 4) : NULL;
    return !next || (gsize)(bytes + size - next) < end / 4 ||
           FAIL(error,
                "a pipe can bring only one TIFF file; PAM, PNG and DPX may follow one another");
}

gboolean tiff_read(const Source *source, Raster *raster, GError **error) {
    g_auto(TiffHandle) handle = {0};
    struct layout layout = {0};
    return tiff_open_input(&handle, source->file, error) && find_page(&handle, error) &&
           check_no_stack(handle.tiff, error) && check_alone_in_pipe(&handle, error) &&
           describe(handle.tiff, &layout, raster, error) && raster_allocate(raster, error) &&
           read_samples(&handle, &layout, raster, error) &&
           turn_upright(handle.tiff, raster, error);
}
