/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/pgx_file.h"

#include "tools/file_names.h"

char *pgx_component_path(const char *path, guint component) {
    const char *suffix = name_suffix(path);
    if (!*suffix)
        return g_strdup_printf("%s_%u.pgx", path, component);
    return g_strdup_printf("%.*s_%u.%s", (int)(suffix - 1 - path), path, component, suffix);
}

/* ---- Writing ---- */

static guint sample_bytes(guint depth) {
    if (depth <= 8)
        return 1;
    return depth <= 16 ? 2 : 4;
}

void pgx_write(FILE *output, const Decoded *picture, guint component) {
    const htj2k_component_info *info = &picture->header->component[component];
    /* ML says that the most significant byte comes first. */
    fprintf(output, "PG ML %c %u %u %u\n", info->is_signed ? '-' : '+', info->depth, info->width,
            info->height);
    const guint bytes = sample_bytes(info->depth);
    const gint32 *samples = decoded_row(picture, component, 0);
    for (gsize i = 0; i < (gsize)info->width * info->height; i++) {
        for (guint byte = bytes; byte-- > 0;)
            putc_unlocked((guint8)((guint32)samples[i] >> 8 * byte), output);
    }
}

/* ---- Reading ---- */

static gboolean starts(FILE *file) {
    return next_bytes_are(file, "PG", 2);
}

/* The sign may be left out, and spaces may or may not follow it. */
static gboolean read_header(FILE *file, Shape *shape, GError **error) {
    char line[128];
    if (!read_line(file, line, sizeof line, error))
        return FALSE;
    char order[3], sign[8];
    *shape = (Shape){.components = 1, .planar = TRUE, .colour_space = HTJ2K_COLOUR_GREY};
    if (sscanf(line, "PG %2[LM]%7[ \t+-]%9u %9u %9u", order, sign, &shape->depth, &shape->width,
               &shape->height) != 5)
        return FAIL(error, "its PGX header is broken");
    shape->is_signed = strchr(sign, '-') != NULL;
    shape->big_endian = order[0] == 'M' && shape->depth > 8;
    return TRUE;
}

static gboolean read_pgx(const Source *source, Raster *raster, GError **error) {
    return read_header(source->file, &raster->shape, error) &&
           read_rows(source->file, raster, error);
}

static gboolean has_component(const char *path, guint component) {
    g_autofree char *name = pgx_component_path(path, component);
    return g_file_test(name, G_FILE_TEST_EXISTS);
}

gboolean pgx_is_set(const char *path) {
    return name_has_suffix(path, pgx_format.suffixes) && !g_file_test(path, G_FILE_TEST_EXISTS) &&
           has_component(path, 0);
}

/* Gives the file with its samples next. */
static FILE *open_component(const char *path, guint component, Shape *shape, GError **error) {
    g_autofree char *name = pgx_component_path(path, component);
    g_autoptr(FILE) file = open_for_reading(name, error);
    if (file && read_header(file, shape, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "%s: ", name);
    return NULL;
}

/* Three components are RGB, or YCbCr if the second is smaller than the first. */
static gboolean describe_set(const char *path, Shape *shape, GError **error) {
    g_autoptr(FILE) first = open_component(path, 0, shape, error);
    if (!first)
        return FALSE;
    while (has_component(path, shape->components))
        shape->components++;
    if (shape->components > 1)
        shape->colour_space = HTJ2K_COLOUR_UNKNOWN;
    if (shape->components != 3)
        return TRUE;
    Shape chroma;
    g_autoptr(FILE) second = open_component(path, 1, &chroma, error);
    if (!second)
        return FALSE;
    shape->half_height_chroma = chroma.height < shape->height;
    shape->half_width_chroma = chroma.width < shape->width || shape->half_height_chroma;
    shape->colour_space = shape->half_width_chroma ? HTJ2K_COLOUR_YCBCR : HTJ2K_COLOUR_RGB;
    return TRUE;
}

gboolean pgx_read_set(const char *path, Raster *raster, GError **error) {
    const Shape *shape = &raster->shape;
    if (!describe_set(path, &raster->shape, error) || !raster_allocate(raster, error))
        return FALSE;
    for (guint c = 0; c < shape->components; c++) {
        Shape own;
        g_autoptr(FILE) file = open_component(path, c, &own, error);
        if (!file)
            return FALSE;
        const RasterComponent to = raster_component(raster, c);
        if (own.width != to.width || own.height != to.height || own.depth != shape->depth ||
            own.is_signed != shape->is_signed || own.big_endian != shape->big_endian)
            return FAIL(
                error, "component %u differs from the first in size, depth, sign or byte order", c);
        if (!read_exactly(file, to.data, to.stride * to.height, error))
            return FALSE;
    }
    return raster_set_depth(raster, shape->depth, error);
}

const FileFormat pgx_format = {
    .suffixes = (const char *const[]){"pgx", NULL},
    .starts = starts,
    .read = read_pgx,
};
