/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/pgx_file.h"

#include "tools/file_names.h"

char *pgx_component_path(const char *path, guint component) {
    const char *suffix = name_suffix(path);
    if (!*suffix)
        return g_strdup_printf("%s_%u.pgx", path, component);
    return g_strdup_printf("%.*s_%u.%s", (int)(suffix - 1 - path), path, component, suffix);
}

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
