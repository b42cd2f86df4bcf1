/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/peers.h"

#include <glib/gstdio.h>

/* A PGX file has "PG ML + depth width height", and then the samples, highest byte first. */
static gboolean add_component(Image *image, const char *path) {
    g_autofree char *contents = NULL;
    gsize size;
    if (!g_file_get_contents(path, &contents, &size, NULL))
        return FALSE;
    g_remove(path);
    char *end = contents + strlen("PG ML +");
    int numbers[3];
    for (int i = 0; i < 3; i++)
        numbers[i] = (int)g_ascii_strtoll(end, &end, 10);
    const struct image_component *out = image_add(image, numbers[1], numbers[2], numbers[0], 0, 0);
    const gsize count = (gsize)out->width * out->height, bytes = out->depth > 8 ? 2 : 1;
    const guint8 *at = (const guint8 *)contents + size - count * bytes;
    for (gsize i = 0; i < count; i++, at += bytes)
        out->samples[i] = bytes == 2 ? at[0] << 8 | at[1] : at[0];
    return TRUE;
}

Image *grok_decode(GBytes *stream) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *input = g_build_filename(folder, "in.j2k", NULL);
    g_autofree char *output = g_build_filename(folder, "out.pgx", NULL);
    g_assert_true(g_file_set_contents(input, g_bytes_get_data(stream, NULL),
                                      (gssize)g_bytes_get_size(stream), NULL));
    const char *command[] = {GROK_PROGRAM, "-H", "1", "-i", input, "-o", output, NULL};
    int status;
    g_assert_true(g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                               NULL, &status, NULL));
    g_autoptr(Image) image = g_new0(Image, 1);
    for (int c = 0; c < 4; c++) {
        g_autofree char *path = g_strdup_printf("%s/out_%d.pgx", folder, c);
        if (!add_component(image, path))
            break;
    }
    g_remove(input);
    g_rmdir(folder);
    return status == 0 && image->components ? g_steal_pointer(&image) : NULL;
}

static void append_picture_options(GString *line, const Image *image,
                                   const struct peer_options *options) {
    g_string_append_printf(line, " -F %d,%d,%d,%d,%c", image->at[0].width, image->at[0].height,
                           image->components, image->at[0].depth, options->is_signed ? 's' : 'u');
    g_string_append_printf(line, " -d %d,%d -T %d,%d -t %d,%d -Y %d", options->left, options->top,
                           options->tile_left, options->tile_top, options->tile_width,
                           options->tile_height, options->colour_transform);
}

static void append_coding_options(GString *line, const struct peer_options *options) {
    g_string_append_printf(line, " -n %d -b %d,%d -M %d -p %s%s%s%s%s", options->levels + 1,
                           options->block_width, options->block_height, options->block_style,
                           progression_name(options->progression), options->reversible ? "" : " -I",
                           options->sop ? " -S" : "", options->eph ? " -E" : "",
                           options->plt ? " -L" : "");
    if (options->precinct_side)
        g_string_append_printf(line, " -c [%d,%d]", options->precinct_side, options->precinct_side);
    if (options->tile_parts)
        g_string_append_printf(line, " -u %c", options->tile_parts);
    if (options->roi_shift)
        g_string_append_printf(line, " -R c=0,U=%d", options->roi_shift);
    for (int layer = 0; options->layers > 1 && layer < options->layers; layer++)
        g_string_append_printf(line, "%s%d", layer ? "," : " -r ", layer_ratio(options, layer));
}

GBytes *grok_encode_as(const Image *image, const struct peer_options *options) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *input = g_build_filename(folder, "in.rawl", NULL);
    g_autofree char *output = g_build_filename(folder, "out.j2k", NULL);
    g_autoptr(GBytes) planes = image_planes(image);
    g_assert_true(g_file_set_contents_full(input, g_bytes_get_data(planes, NULL),
                                           (gssize)g_bytes_get_size(planes),
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(GString) line = g_string_new(GROK_ENCODER " -H 1 -i in.rawl -o out.j2k");
    append_picture_options(line, image, options);
    append_coding_options(line, options);
    g_test_message("%s", line->str);
    g_auto(GStrv) command = g_strsplit(line->str, " ", 0);
    int status;
    g_assert_true(g_spawn_sync(folder, command, NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                               NULL, &status, NULL));
    char *contents;
    gsize size;
    const gboolean written = status == 0 && g_file_get_contents(output, &contents, &size, NULL);
    g_remove(input);
    g_remove(output);
    g_rmdir(folder);
    return written ? g_bytes_new_take(contents, size) : NULL;
}
