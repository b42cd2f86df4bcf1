/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/file_format.h"

#include "tools/scratch.h"

gboolean is_subsampled(const htj2k_header *header) {
    for (guint c = 1; c < header->components; c++) {
        const htj2k_component_info *info = &header->component[c];
        if (info->width != header->width || info->height != header->height)
            return TRUE;
    }
    return FALSE;
}

static gboolean check_samples(const htj2k_header *header, const char *name, enum holding holding,
                              GError **error) {
    const htj2k_component_info *first = header->component;
    for (guint c = 1; c < header->components; c++) {
        if (first[c].depth != first->depth || first[c].is_signed != first->is_signed)
            return FAIL(error, "%s cannot hold components that differ in depth or sign; PGX can",
                        name);
    }
    if (first->depth > 16)
        return FAIL(error, "%s cannot hold %u bits a sample; PGX can", name, first->depth);
    if (first->is_signed && !(holding & HOLDS_SIGNED))
        return FAIL(error, "%s cannot hold signed samples; TIFF, PGX and raw can", name);
    return TRUE;
}

gboolean check_holding(const htj2k_header *header, const char *name, enum holding holding,
                       GError **error) {
    if (!check_samples(header, name, holding, error))
        return FALSE;
    if (!(holding & HOLDS_YCBCR) &&
        (header->colour_space == HTJ2K_COLOUR_YCBCR || is_subsampled(header)))
        return FAIL(error, "%s cannot hold YCbCr or subsampled colours; Y4M, PGX and raw can",
                    name);
    if (!(holding & HOLDS_OTHER_COLOURS) && header->colour_space == HTJ2K_COLOUR_OTHER)
        return FAIL(error, "%s cannot hold colours such as CMYK or Lab; PGX and raw can", name);
    if (!(holding & HOLDS_PREMULTIPLIED) && header->alpha == HTJ2K_ALPHA_PREMULTIPLIED)
        return FAIL(error, "%s cannot hold premultiplied alpha; TIFF can", name);
    if (holding & HOLDS_MORE_COMPONENTS)
        return TRUE;
    if (header->components > (header->colour_space == HTJ2K_COLOUR_GREY ? 2 : 4))
        return FAIL(error, "%s cannot hold its %u components; TIFF, PGX and raw can", name,
                    header->components);
    const gboolean would_get_alpha = header->colours % 2 && header->components > header->colours;
    if (would_get_alpha && header->alpha == HTJ2K_ALPHA_NONE)
        return FAIL(
            error,
            "%s cannot hold a channel that is neither colour nor alpha; TIFF, PGX and raw can",
            name);
    return TRUE;
}

void interleave_row(const Decoded *picture, guint first, guint count, guint32 y, guint16 *samples) {
    const guint32 width = picture->header->component[first].width;
    for (guint c = 0; c < count; c++) {
        const gint32 *row = decoded_row(picture, first + c, y);
        for (gsize x = 0; x < width; x++)
            samples[x * count + c] = (guint16)row[x];
    }
}

gsize samples_to_bytes(guint16 *samples, gsize count, guint depth, gboolean big_endian) {
    if (depth <= 8) {
        for (gsize i = 0; i < count; i++)
            ((guint8 *)samples)[i] = (guint8)samples[i];
        return count;
    }
    for (gsize i = 0; big_endian && i < count; i++)
        samples[i] = GUINT16_SWAP_LE_BE(samples[i]);
    return 2 * count;
}

void write_rows(FILE *file, const Decoded *picture, guint first, guint count, gboolean big_endian) {
    const htj2k_component_info *info = &picture->header->component[first];
    const gsize samples = (gsize)info->width * count;
    g_autofree guint16 *row = scratch_new(samples, sizeof(guint16));
    for (guint32 y = 0; y < info->height; y++) {
        interleave_row(picture, first, count, y, row);
        fwrite(row, 1, samples_to_bytes(row, samples, info->depth, big_endian), file);
    }
}

gboolean read_rows(FILE *file, Raster *raster, GError **error) {
    return raster_allocate(raster, error) &&
           read_exactly(file, raster->data, shape_bytes(&raster->shape), error) &&
           raster_set_depth(raster, raster->shape.depth, error);
}

gboolean read_line(FILE *file, char *line, gsize size, GError **error) {
    if (!fgets(line, (int)size, file))
        return fail_to_read(file, error);
    char *end = strchr(line, '\n');
    if (!end)
        return feof(file) ? fail_to_read(file, error) : FAIL(error, "its header is broken");
    *end = '\0';
    return TRUE;
}
