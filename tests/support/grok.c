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
