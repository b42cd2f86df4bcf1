/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/coded_file.h"

static gboolean probe(CodedFile *file) {
    htj2k_error error;
    if (htj2k_probe(file->data, file->size, &file->header, &error))
        return TRUE;
    complain("%s: %s", file->path, error.message);
    return FALSE;
}

gboolean coded_file_read(CodedFile *file) {
    g_autoptr(GError) error = NULL;
    if (!g_file_get_contents(file->path, &file->data, &file->size, &error)) {
        complain("%s", error->message);
        return FALSE;
    }
    if (!probe(file))
        return FALSE;
    file->header.component_room = file->header.components;
    file->header.component = g_new(htj2k_component_info, file->header.components);
    return probe(file);
}

void coded_file_clear(CodedFile *file) {
    g_free(file->data);
    g_free(file->header.component);
}
