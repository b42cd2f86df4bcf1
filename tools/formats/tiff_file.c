/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/tiff_file.h"

#include "tools/formats/tiff_handle.h"
#include "tools/formats/tiff_reader.h"
#include "tools/scratch.h"

enum { STRIP_BYTES = 1 << 18 };

static gboolean starts(FILE *file) {
    return next_bytes_are(file, "II*\0", 4) || next_bytes_are(file, "MM\0*", 4) ||
           next_bytes_are(file, "II+\0", 4) || next_bytes_are(file, "MM\0+", 4);
}

static gboolean is_cmyk(const htj2k_header *header) {
    return header->components >= 4 && profile_is_for(header->icc_profile, header->icc_size, "CMYK");
}

static gboolean holds(const htj2k_header *header, const char *suffix, GError **error) {
    const enum holding holding = HOLDS_SIGNED | HOLDS_PREMULTIPLIED | HOLDS_MORE_COMPONENTS;
    return check_holding(header, "TIFF", holding | (is_cmyk(header) ? HOLDS_OTHER_COLOURS : 0),
                         error);
}

static void set_colours(TIFF *tiff, const htj2k_header *header) {
    guint colours = 1, photometric = PHOTOMETRIC_MINISBLACK;
    const gboolean looks_like_rgb = header->colour_space == HTJ2K_COLOUR_UNKNOWN &&
                                    (header->components == 3 || header->components == 4);
    if (is_cmyk(header)) {
        colours = 4;
        photometric = PHOTOMETRIC_SEPARATED;
    } else if ((header->rgb && header->components >= 3) || looks_like_rgb) {
        colours = 3;
        photometric = PHOTOMETRIC_RGB;
    }
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, photometric);
    if (header->components == colours)
        return;
    g_autofree guint16 *kinds = scratch_new(header->components - colours, sizeof(guint16));
    if (header->alpha != HTJ2K_ALPHA_NONE)
        kinds[0] =
            header->alpha == HTJ2K_ALPHA_STRAIGHT ? EXTRASAMPLE_UNASSALPHA : EXTRASAMPLE_ASSOCALPHA;
    TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, header->components - colours, kinds);
}

/* A resolution was rounded on its way here, so one that is nearly a whole number was that. */
static double in_an_inch(double in_a_metre) {
    const double exact = in_a_metre * METRES_IN_AN_INCH,
                 whole = (double)(guint64)(MIN(exact, G_MAXUINT32) + 0.5);
    return ABS(exact - whole) < exact / 10000 ? whole : exact;
}

static void set_tags(TIFF *tiff, const htj2k_header *header, gsize row_bytes) {
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, header->width);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, header->height);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, header->components);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, header->depth);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, (guint32)(STRIP_BYTES / (row_bytes + 1) + 1));
    if (header->component->is_signed)
        TIFFSetField(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT);
    set_colours(tiff, header);
    if (header->icc_profile)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (guint32)header->icc_size, header->icc_profile);
    if (header->x_resolution > 0) {
        TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
        TIFFSetField(tiff, TIFFTAG_XRESOLUTION, in_an_inch(header->x_resolution));
        TIFFSetField(tiff, TIFFTAG_YRESOLUTION, in_an_inch(header->y_resolution));
    }
}

/* Packs samples of under 16 bits in place, from the top bit down. */
static void pack(guint16 *samples, gsize count, guint bits) {
    guint8 *bytes = (guint8 *)samples;
    guint32 held = 0, held_bits = 0;
    for (gsize i = 0; i < count; i++) {
        held = held << bits | (samples[i] & ((1u << bits) - 1));
        for (held_bits += bits; held_bits >= 8; held_bits -= 8)
            *bytes++ = (guint8)(held >> (held_bits - 8));
    }
    if (held_bits)
        *bytes = (guint8)(held << (8 - held_bits));
}

static gboolean write_tiff(const Sink *sink, const Decoded *picture, GError **error) {
    const htj2k_header *header = picture->header;
    const gsize count = (gsize)header->width * header->components;
    const gsize row_bytes = (count * header->depth + 7) / 8;
    /* Plain TIFF's offsets have 32 bits, and the tags need room too. */
    const gboolean big_tiff = row_bytes * header->height + header->icc_size > G_MAXUINT32 / 16 * 15;
    g_auto(TiffHandle) handle = {0};
    if (!tiff_open_output(&handle, sink->file, big_tiff, error))
        return FALSE;
    set_tags(handle.tiff, header, row_bytes);
    g_autofree guint16 *row = scratch_new(count, sizeof(guint16));
    for (guint32 y = 0; y < header->height; y++) {
        interleave_row(picture, 0, header->components, y, row);
        if (header->depth < 16)
            pack(row, count, header->depth);
        if (TIFFWriteScanline(handle.tiff, row, y, 0) < 0)
            return tiff_fail_to_write(error);
    }
    return tiff_finish_output(&handle, sink->file, error);
}

const FileFormat tiff_format = {
    .suffixes = (const char *const[]){"tif", "tiff", NULL},
    .starts = starts,
    .read = tiff_read,
    .holds = holds,
    .write = write_tiff,
};
