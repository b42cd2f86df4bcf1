/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/framing.h"

#include <string.h>

/* A code-stream's start and its box's header, less a byte, may end the input unrecognised. */
#define UNRECOGNISED_SIZE (START_SIZE + LONG_BOX_HEADER_SIZE)

static void decide(struct piece *piece, enum piece_kind kind, gsize size) {
    piece->kind = kind;
    piece->size = size;
}

static gboolean stream_starts(const guint8 *data, gsize size) {
    return size >= START_SIZE && stream_find(data, START_SIZE) == 0;
}

static void look_at_code_stream(struct framing_input input, gsize start, struct piece *piece) {
    struct code_stream *stream = &piece->stream;
    const gsize size = input.size - start;
    const enum scan result = stream_scan(stream, input.data + start, size, input.limit);
    piece->fault = stream->fault;
    if (result == SCAN_WHOLE)
        decide(piece, PIECE_PICTURE, start + stream->size);
    else if (result == SCAN_INCOMPLETE && input.more_may_come)
        decide(piece, PIECE_UNDECIDED, start + input.limit + 1);
    else
        decide(piece, PIECE_DAMAGED_PICTURE, start + MIN(stream->resume, size));
}

/* Some boxes may hold anything. But if one of these two reaches over the start of a code-stream,
 * its length is wrong and not worth waiting for. */
static gboolean header_is_overtaken(const struct file_header *file, struct framing_input input) {
    const struct box *box = &file->last_box;
    if (!box->start || !(box_is(box, "ftyp") || box_is(box, "jp2h")))
        return FALSE;
    const gsize size = input.data + input.size - box->start;
    return stream_find(box->start, size) < size;
}

static void look_at_file(struct framing_input input, struct piece *piece) {
    struct file_header *file = &piece->file;
    const gsize most = MAX(input.limit, MAX_WRITTEN_HEADER);
    const enum scan result = file_read_header(file, input.data, MIN(input.size, most));
    piece->in_file = TRUE;
    piece->fault = file->fault;
    if (result == SCAN_WHOLE) {
        look_at_code_stream(input, file->size, piece);
        return;
    }
    decide(piece, PIECE_DAMAGED_FILE, FILE_SIGNATURE_SIZE);
    if (result == SCAN_DAMAGED)
        return;
    if (input.size >= most)
        piece->fault = "its boxes are longer than max-frame-size";
    else if (header_is_overtaken(file, input))
        piece->fault = "a box's length reaches over a code-stream";
    else if (input.more_may_come)
        decide(piece, PIECE_UNDECIDED, most);
}

/* Whether a box could end here. Coded data seldom passes for one of these. */
static gboolean may_follow_box(const guint8 *data, gsize size) {
    struct box next;
    return box_read(&next, data, size) != SCAN_DAMAGED || all_zeros(data, 2) ||
           big_16(data) == MARKER_SOC;
}

/* The size of a box that may follow a code-stream in its file, or 0 if there is no such box. One of
 * unstated length lasts up to the next file. */
static guint64 later_box_size(struct framing_input input) {
    struct box box;
    if (box_read(&box, input.data, input.size) != SCAN_WHOLE || box_is_code_stream(&box) ||
        box_is(&box, "jP  ") || box_is(&box, "ftyp") || box_is(&box, "jp2h"))
        return 0;
    if (box.size)
        return box.size;
    const guint8 *next = memmem(input.data, input.size, FILE_SIGNATURE, FILE_SIGNATURE_SIZE);
    if (next)
        return next - input.data;
    /* Its end is not in sight, so it may be as long as any box. */
    if (input.more_may_come && input.size < input.limit)
        return input.limit;
    return input.size;
}

/* A box is passed only when it is seen to lead somewhere. Otherwise it might be a file's cut-off
 * end, or coded data, and the next picture would vanish in it unnoticed. */
static gboolean look_at_later_box(struct framing_input input, struct piece *piece) {
    const guint64 size = later_box_size(input);
    if (!size || size > input.limit)
        return FALSE;
    if (input.more_may_come && input.size < size + FILE_SIGNATURE_SIZE) {
        decide(piece, PIECE_UNDECIDED, size + FILE_SIGNATURE_SIZE);
        return TRUE;
    }
    if (size > input.size || !may_follow_box(input.data + size, input.size - size))
        return FALSE;
    decide(piece, PIECE_LATER_BOX, size);
    return TRUE;
}

/* The size of the header of a code-stream's box that ends at `start`, or 0 if none does. */
static gsize box_header_before(const guint8 *data, gsize start) {
    static const gsize sizes[] = {BOX_HEADER_SIZE, LONG_BOX_HEADER_SIZE};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes) && sizes[i] <= start; i++) {
        const struct box box = {.start = data + start - sizes[i]};
        if (box_is_code_stream(&box))
            return sizes[i];
    }
    return 0;
}

/* What is left of a damaged code-stream may include a binary comment that holds a thumbnail. */
static gboolean is_in_comment(const guint8 *data, gsize start) {
    enum { COMMENT_HEADER_SIZE = 6 };
    return start >= COMMENT_HEADER_SIZE &&
           big_16(data + start - COMMENT_HEADER_SIZE) == MARKER_COM &&
           big_16(data + start - 2) == 0;
}

/* Looks at input that starts with neither a file nor a bare code-stream. */
static void search(struct framing_input input, struct piece *piece) {
    const gsize stream = stream_find(input.data, input.size);
    const guint8 *file = memmem(input.data, stream, FILE_SIGNATURE, FILE_SIGNATURE_SIZE);
    const gsize next = file ? (gsize)(file - input.data) : stream;
    if (next == input.size) {
        if (!input.more_may_come)
            decide(piece, PIECE_GAP, input.size);
        else if (input.size > UNRECOGNISED_SIZE)
            decide(piece, PIECE_GAP, input.size - UNRECOGNISED_SIZE);
        else
            decide(piece, PIECE_UNDECIDED, UNRECOGNISED_SIZE + 1);
        return;
    }
    const gsize box_header = file ? 0 : box_header_before(input.data, next);
    if (is_in_comment(input.data, next))
        decide(piece, PIECE_GAP, next + 1);
    else if (next > box_header)
        decide(piece, PIECE_GAP, next - box_header);
    else
        look_at_code_stream(input, next, piece);
}

void framing_look(const struct framing *framing, struct framing_input input, struct piece *piece) {
    g_assert(input.size > 0);
    *piece = (struct piece){0};
    if (stream_starts(input.data, input.size)) {
        look_at_code_stream(input, 0, piece);
    } else if (file_starts(input.data, input.size)) {
        look_at_file(input, piece);
    } else if (framing->left_in_box) {
        search(input, piece);
        if (piece->kind == PIECE_GAP)
            piece->size = MIN(piece->size, framing->left_in_box);
    } else if (!framing->after_file || !look_at_later_box(input, piece)) {
        search(input, piece);
    }
}

void framing_pass(struct framing *framing, const struct piece *piece) {
    if (piece->kind == PIECE_LATER_BOX)
        return;
    if (piece->kind == PIECE_GAP && framing->left_in_box) {
        framing->left_in_box -= piece->size;
        return;
    }
    *framing = (struct framing){.after_file = piece->kind == PIECE_PICTURE && piece->in_file};
    if (framing->after_file && piece->file.code_stream_size > piece->stream.size)
        framing->left_in_box = piece->file.code_stream_size - piece->stream.size;
}
