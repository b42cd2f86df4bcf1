/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/verification.h"

#include "tools/scratch.h"

#include <math.h>

static gboolean has_shape(const htj2k_header *header, const Raster *source,
                          gboolean alpha_is_optional) {
    const Shape *shape = &source->shape;
    const guint least = shape->components - (alpha_is_optional && shape->alpha != HTJ2K_ALPHA_NONE);
    if (header->components < least || header->components > shape->components)
        return FALSE;
    for (guint c = 0; c < header->components; c++) {
        const htj2k_component_info *info = &header->component[c];
        const RasterComponent own = raster_component(source, c);
        if (info->width != own.width || info->height != own.height || info->depth != shape->depth ||
            info->is_signed != !!shape->is_signed)
            return FALSE;
    }
    return TRUE;
}

static double mean_squared_error(const Decoded *picture, const Raster *source) {
    g_autofree gint32 *expected = scratch_new(source->shape.width, sizeof(gint32));
    double sum = 0, count = 0;
    for (guint c = 0; c < picture->header->components; c++) {
        const htj2k_component_info *info = &picture->header->component[c];
        for (guint32 y = 0; y < info->height; y++) {
            const gint32 *found = decoded_row(picture, c, y);
            raster_get_row(source, c, y, expected);
            gint64 row_sum = 0;
            for (guint32 x = 0; x < info->width; x++)
                row_sum += (gint64)(found[x] - expected[x]) * (found[x] - expected[x]);
            sum += (double)row_sum;
            count += info->width;
        }
    }
    return sum / count;
}

static gboolean compare(Decoders *decoders, const void *data, gsize size, const Raster *source,
                        gboolean alpha_is_optional, double *psnr, GError **error) {
    g_autofree htj2k_component_info *components =
        scratch_new(source->shape.components, sizeof(htj2k_component_info));
    htj2k_header header = HTJ2K_HEADER_INIT;
    header.component = components;
    header.component_room = source->shape.components;
    htj2k_error cause;
    if (!htj2k_probe(data, size, &header, &cause))
        return FAIL_AS(error, cause);
    if (!has_shape(&header, source, alpha_is_optional))
        return FAIL(error, "it has another size, depth or number of components");
    g_auto(Decoded) picture = {0};
    if (!decoded_fill(&picture, decoders, data, size, &header, error))
        return FALSE;
    if (picture.damage.status != HTJ2K_OK)
        return FAIL_AS(error, picture.damage);
    const double squared_error = mean_squared_error(&picture, source);
    const double peak = (1u << source->shape.depth) - 1;
    *psnr = squared_error > 0 ? 10 * log10(peak * peak / squared_error) : INFINITY;
    return !header.reversible || squared_error == 0 || FAIL(error, "its samples differ");
}

gboolean verify_samples(Decoders *decoders, const void *data, gsize size, const Raster *source,
                        gboolean alpha_is_optional, double *psnr, GError **error) {
    if (compare(decoders, data, size, source, alpha_is_optional, psnr, error))
        return TRUE;
    g_prefix_error(error, "its output fails verification: ");
    return FALSE;
}
