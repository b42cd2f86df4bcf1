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

static gboolean make_room(struct reader *reader, gsize count) {
    CodedFile *file = reader->file;
    if (file->size + count <= file->room)
        return TRUE;
    guint8 *larger = g_try_realloc(file->data, 2 * file->size + count);
    reader->out_of_memory |= !larger;
    if (!larger)
        return FALSE;
    file->data = larger;
    file->room = 2 * file->size + count;
    return TRUE;
}

/* Appends so many bytes, and tells whether they were all there. */
static gboolean take(struct reader *reader, guint64 count) {
    CodedFile *file = reader->file;
    for (gsize step; count > 0; count -= step) {
        step = MIN(count, STEP);
        if (!make_room(reader, step))
            return FALSE;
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

static gboolean starts_code_stream(FILE *input) {
    return next_bytes_are(input, CODE_STREAM_START, sizeof CODE_STREAM_START - 1);
}

static gboolean starts_picture(FILE *input) {
    return starts_code_stream(input) || next_bytes_are(input, FILE_START, sizeof FILE_START - 1);
}

/* The lengths in a picture's headers lead to one of these. */
enum ending {
    AT_END,
    AT_OPEN_PART, /* The last tile-part or box may have the length 0, for all that is left. */
    AT_DAMAGE,
};

/* Follows the lengths of segments and tile-parts. */
static enum ending take_code_stream(struct reader *reader) {
    gboolean sound = take(reader, 2);
    while (sound && take(reader, 2)) {
        const guint32 marker = number_at(reader, 2, 2);
        if (marker == EOC)
            return AT_END;
        if (marker != SOT) {
            sound = marker >> 8 == 0xFF && take(reader, 2) && number_at(reader, 2, 2) >= 2 &&
                    take(reader, number_at(reader, 2, 2) - 2);
            continue;
        }
        if (!take(reader, SOT_BYTES - 2))
            break;
        const guint32 length = number_at(reader, 6, 4);
        if (length == 0)
            return AT_OPEN_PART;
        sound = length >= SOT_BYTES && take(reader, length - SOT_BYTES);
    }
    return AT_DAMAGE;
}

/* Follows the lengths of boxes. The length 1 says that one of 64 bits comes next. */
static enum ending take_boxes(struct reader *reader) {
    do {
        const gsize start = reader->file->size;
        if (!take(reader, BOX_HEADER_BYTES))
            return AT_DAMAGE;
        guint64 length = number_at(reader, BOX_HEADER_BYTES, 4);
        if (length == 0)
            return AT_OPEN_PART;
        if (length == 1 && take(reader, 8))
            length = (guint64)number_at(reader, 8, 4) << 32 | number_at(reader, 4, 4);
        const gsize taken = reader->file->size - start;
        if (length < taken || !take(reader, length - taken))
            return AT_DAMAGE;
    } while (!starts_picture(reader->input) && !is_at_end(reader->input));
    return AT_END;
}

/* Takes any padding after a picture's end, or an open part, which ends with EOC. */
static void take_up_to_next_picture(struct reader *reader, enum ending ending) {
    CodedFile *file = reader->file;
    while (make_room(reader, 1)) {
        const gboolean may_end = ending == AT_END || number_at(reader, 2, 2) == EOC;
        if (may_end && starts_picture(reader->input))
            return;
        const int byte = getc_unlocked(reader->input);
        if (byte == EOF)
            return;
        file->data[file->size++] = (guint8)byte;
    }
}

/* Nothing tells where a picture with a wrong length ends, so it gets all that is left. */
static void take_picture(struct reader *reader) {
    const enum ending ending =
        starts_code_stream(reader->input) ? take_code_stream(reader) : take_boxes(reader);
    if (ending == AT_DAMAGE)
        take(reader, G_MAXUINT64);
    else
        take_up_to_next_picture(reader, ending);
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
