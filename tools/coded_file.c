/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/coded_file.h"

#include "tools/reading.h"

const char *const coded_file_suffixes[] = {"jph", "jp2", "j2c", "j2k", "jhc",
                                           "jpc", "jpx", "jpf", NULL};

/* A code-stream starts with the markers SOC and SIZ, and a file with its signature box. */
#define CODE_STREAM_START "\xFF\x4F\xFF\x51"
#define FILE_START "\0\0\0\x0CjP  "

enum { SOT = 0xFF90, EOC = 0xFFD9, SOT_BYTES = 12, BOX_HEADER_BYTES = 8, STEP = 1 << 20 };

struct reader {
    CodedFile *file;
    FILE *input;
    gboolean out_of_memory;
};

/* Appends so many bytes, and tells whether they were all there. */
static gboolean take(struct reader *reader, guint64 count) {
    CodedFile *file = reader->file;
    for (gsize step; count > 0; count -= step) {
        step = MIN(count, STEP);
        if (file->size + step > file->room) {
            guint8 *larger = g_try_realloc(file->data, 2 * file->size + step);
            reader->out_of_memory |= !larger;
            if (!larger)
                return FALSE;
            file->data = larger;
            file->room = 2 * file->size + step;
        }
        const gsize got = fread(file->data + file->size, 1, step, reader->input);
        file->size += got;
        if (got < step)
            return FALSE;
    }
    return TRUE;
}

/* Reads a big-endian number that starts so many bytes before the end of what was taken. */
static guint32 number_at(const struct reader *reader, gsize back, gsize bytes) {
    guint32 number = 0;
    for (gsize i = 0; i < bytes; i++)
        number = number << 8 | reader->file->data[reader->file->size - back + i];
    return number;
}

/* Follows the lengths of segments and tile-parts, and tells whether they lead to EOC. */
static gboolean take_code_stream(struct reader *reader) {
    gboolean sound = take(reader, 2);
    while (sound && take(reader, 2)) {
        const guint32 marker = number_at(reader, 2, 2);
        if (marker == EOC)
            return TRUE;
        if (marker == SOT)
            sound = take(reader, SOT_BYTES - 2) && number_at(reader, 6, 4) >= SOT_BYTES &&
                    take(reader, number_at(reader, 6, 4) - SOT_BYTES);
        else
            sound = marker >> 8 == 0xFF && take(reader, 2) && number_at(reader, 2, 2) >= 2 &&
                    take(reader, number_at(reader, 2, 2) - 2);
    }
    return FALSE;
}

/* Tells whether the box was whole, and had a length of the usual kind. */
static gboolean take_box(struct reader *reader) {
    return take(reader, BOX_HEADER_BYTES) && number_at(reader, 8, 4) >= BOX_HEADER_BYTES &&
           take(reader, number_at(reader, 8, 4) - BOX_HEADER_BYTES);
}

static gboolean starts_code_stream(FILE *input) {
    return next_bytes_are(input, CODE_STREAM_START, sizeof CODE_STREAM_START - 1);
}

static gboolean starts_file(FILE *input) {
    return next_bytes_are(input, FILE_START, sizeof FILE_START - 1);
}

/* Whatever is not plainly followed by another picture goes to the decoder whole. */
static void take_picture(struct reader *reader) {
    if (starts_code_stream(reader->input)) {
        if (take_code_stream(reader) && starts_code_stream(reader->input))
            return;
    } else {
        while (take_box(reader)) {
            if (starts_file(reader->input))
                return;
        }
    }
    take(reader, G_MAXUINT64);
}

static gboolean probe(CodedFile *file, GError **error) {
    htj2k_error cause;
    return htj2k_probe(file->data, file->size, &file->header, &cause) || FAIL_AS(error, cause);
}

gboolean coded_file_read(CodedFile *file, FILE *input, GError **error) {
    struct reader reader = {.file = file, .input = input};
    take_picture(&reader);
    if (ferror(input))
        return fail_to_read(input, error);
    if (reader.out_of_memory)
        return FAIL(error, "there is no memory to read it into");
    if (file->size == 0)
        return FAIL(error, "it is empty");
    if (!probe(file, error))
        return FALSE;
    file->header.component_room = file->header.components;
    file->header.component = g_new(htj2k_component_info, file->header.components);
    return probe(file, error);
}

gboolean coded_file_read_for(CodedFile *file, Task *task, GError **error) {
    FILE *input = task_open_input(task, error);
    return input && coded_file_read(file, input, error) && task_close_input(task, TRUE, error);
}

void coded_file_clear(CodedFile *file) {
    g_free(file->data);
    g_free(file->header.component);
}
