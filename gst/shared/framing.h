/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells what the next bytes of a stream of pictures are. Lengths are followed wherever there are
 * any, so a comment or a box may hold a thumbnail. A search is made only between pictures. */
#pragma once

#include "common/syntax/boxes.h"

#include <glib.h>

enum piece_kind {
    PIECE_UNDECIDED,       /* More bytes are needed. */
    PIECE_PICTURE,         /* This is a whole code-stream, with any boxes before it. */
    PIECE_DAMAGED_PICTURE, /* This is the start of a code-stream that is not whole. */
    PIECE_DAMAGED_FILE,    /* This is the start of a file whose boxes lead to no code-stream. */
    PIECE_LATER_BOX,       /* This is a box that follows a file's code-stream. */
    PIECE_GAP,             /* These bytes belong to nothing that is known. */
};

struct piece {
    enum piece_kind kind;
    gsize size;        /* For an undecided piece, this is the size at which it will be decided. */
    const char *fault; /* This says how a picture or a file is damaged. */
    struct code_stream stream;
    gboolean in_file; /* The picture starts with a file's signature, and `file` is valid. */
    struct file_header file;
};

/* What the pieces so far mean for the next. It starts as zeros. */
struct framing {
    gboolean after_file; /* The last picture came in a file, which may have more boxes. */
    guint64 left_in_box; /* That picture's box has this many more bytes. */
};

struct framing_input {
    const guint8 *data;
    gsize size;  /* This is not 0. */
    gsize limit; /* A code-stream may have this many bytes, and so may the boxes before it. */
    gboolean more_may_come;
};

/* The piece points into the input. It is undecided only if more may come. */
void framing_look(const struct framing *framing, struct framing_input input, struct piece *piece);

/* Notes that the piece has been taken out of the input. */
void framing_pass(struct framing *framing, const struct piece *piece);
