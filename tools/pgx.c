/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/pgx.h"

#define SUFFIX ".pgx"

gboolean pgx_is_named_by(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && g_ascii_strcasecmp(suffix, SUFFIX) == 0;
}

static guint sample_bytes(guint depth) {
    if (depth <= 8)
        return 1;
    return depth <= 16 ? 2 : 4;
}

gboolean pgx_write(const char *path, guint component, const htj2k_component_info *info,
                   const gint32 *samples) {
    const int stem = (int)(strlen(path) - strlen(SUFFIX));
    g_autofree char *name = g_strdup_printf("%.*s_%u%s", stem, path, component, path + stem);
    /* ML says that the most significant byte comes first. */
    g_autofree char *line = g_strdup_printf("PG ML %c %u %u %u\n", info->is_signed ? '-' : '+',
                                            info->depth, info->width, info->height);
    const guint bytes = sample_bytes(info->depth);
    const gsize count = (gsize)info->width * info->height, size = strlen(line) + count * bytes;
    char *contents = g_try_malloc(size + 1);
    if (!contents) {
        complain("%s: there is no memory for its %zu bytes", name, size);
        return FALSE;
    }
    char *at = g_stpcpy(contents, line);
    for (gsize i = 0; i < count; i++) {
        for (guint byte = bytes; byte-- > 0;)
            *at++ = (char)((guint32)samples[i] >> 8 * byte);
    }
    g_autoptr(GError) error = NULL;
    const gboolean written = g_file_set_contents(name, contents, (gssize)size, &error);
    g_free(contents);
    if (!written)
        complain("%s", error->message);
    return written;
}
