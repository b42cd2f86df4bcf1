/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/input_pictures.h"

#include "gst/shared/buffer_bytes.h"

gboolean refuse_picture(htj2k_error *error, htj2k_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->status = status;
    g_vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    return FALSE;
}

/* Finds the code-stream behind any boxes. Unlike the parser, it takes one that is cut short, which
 * then lasts to the end of the bytes. `piece->size` counts the boxes too. */
static gboolean find_code_stream(struct piece *piece, const guint8 *data, gsize size) {
    *piece = (struct piece){.kind = PIECE_PICTURE};
    if (size < START_SIZE)
        return FALSE;
    gsize start = 0;
    struct box box;
    piece->in_file = file_starts(data, size);
    if (piece->in_file) {
        if (file_read_header(&piece->file, data, size) != SCAN_WHOLE)
            return FALSE;
        start = piece->file.size;
    } else if (box_read(&box, data, size) == SCAN_WHOLE && box_is_code_stream(&box)) {
        start = box.header_size;
    }
    if (size - start < START_SIZE || stream_find(data + start, START_SIZE) != 0)
        return FALSE;
    if (stream_scan(&piece->stream, data + start, size - start, G_MAXSIZE) != SCAN_WHOLE)
        piece->stream.size = size - start;
    piece->size = start + piece->stream.size;
    return piece->stream.components > 0;
}

/* A file's later boxes may hold a thumbnail, so only bare code-streams are taken for a pair. */
void pictures_of_buffer(GstBuffer *buffer, GBytes *pictures[2]) {
    g_autoptr(GBytes) all = buffer_bytes(buffer);
    gsize size;
    const guint8 *data = g_bytes_get_data(all, &size);
    struct piece first;
    gsize second = size;
    if (find_code_stream(&first, data, size) && !first.in_file)
        second = first.size + stream_find(data + first.size, size - first.size);
    if (second == size) {
        pictures[0] = g_steal_pointer(&all);
        pictures[1] = NULL;
        return;
    }
    pictures[0] = g_bytes_new_from_bytes(all, 0, first.size);
    pictures[1] = g_bytes_new_from_bytes(all, second, size - second);
}

/* These are a file's boxes, and the segments on sizes and coding. The others may change with every
 * frame, as the steps do under rate control. */
GBytes *picture_signature(GBytes *picture) {
    gsize size;
    const guint8 *data = g_bytes_get_data(picture, &size);
    struct piece piece;
    if (!find_code_stream(&piece, data, size))
        return NULL;
    GByteArray *signature = g_byte_array_new();
    if (piece.in_file)
        g_byte_array_append(signature, data, piece.file.size - piece.file.last_box.header_size);
    const guint8 *stream = piece.stream.data;
    for (gsize at = MARKER_SIZE; at + 2 * MARKER_SIZE <= piece.stream.size;) {
        const guint marker = big_16(stream + at);
        const gsize length = MARKER_SIZE + big_16(stream + at + MARKER_SIZE);
        if (marker == MARKER_SOT || length > piece.stream.size - at)
            break;
        if (marker == MARKER_SIZ || marker == MARKER_COD || marker == MARKER_COC)
            g_byte_array_append(signature, stream + at, length);
        at += length;
    }
    return g_byte_array_free_to_bytes(signature);
}

gboolean shape_read(struct shape *shape, GBytes *picture, guint reduce, htj2k_error *error) {
    gsize size;
    const guint8 *data = g_bytes_get_data(picture, &size);
    if (!size)
        return refuse_picture(error, HTJ2K_ERROR_UNREADABLE,
                              "the buffer is empty, or cannot be mapped");
    shape->header = (htj2k_header)HTJ2K_HEADER_INIT;
    shape->header.component = shape->components;
    shape->header.component_room = MAX_VIDEO_COMPONENTS;
    if (!htj2k_probe(data, size, &shape->header, error))
        return FALSE;
    shape->header.reduce = MIN(reduce, shape->header.levels);
    if (shape->header.reduce > 0 && !htj2k_probe(data, size, &shape->header, error))
        return FALSE;
    if (!find_code_stream(&shape->piece, data, size))
        return refuse_picture(error, HTJ2K_ERROR_UNREADABLE, "the code-stream's SIZ is damaged");
    return TRUE;
}
