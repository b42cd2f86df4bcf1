/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/h264_clip.h"

enum { MACROBLOCKS_ACROSS = 20, MACROBLOCKS_DOWN = 12, MACROBLOCK_BYTES = 384, I_PCM = 25 };

struct writer {
    GByteArray *bytes;
    guint used; /* bits of the last byte */
};

static void put(struct writer *writer, guint32 value, guint length) {
    while (length--) {
        if (writer->used == 0)
            g_byte_array_append(writer->bytes, (const guint8[]){0}, 1);
        writer->bytes->data[writer->bytes->len - 1] |= (value >> length & 1) << (7 - writer->used);
        writer->used = (writer->used + 1) % 8;
    }
}

/* Writes an Exp-Golomb code. */
static void put_number(struct writer *writer, guint32 value) {
    put(writer, value + 1, 2 * g_bit_storage(value + 1) - 1);
}

static void open_unit(struct writer *writer, guint type) {
    put(writer, 1, 32);
    put(writer, 0x60 | type, 8);
}

static void close_unit(struct writer *writer) {
    put(writer, 1, 1);
    writer->used = 0;
}

static void put_parameter_sets(struct writer *writer) {
    open_unit(writer, 7);
    put(writer, 0x42C01F, 24); /* Constrained Baseline, level 3.1 */
    put(writer, 0x3, 2);       /* set 0, with 4-bit frame numbers */
    put_number(writer, 2);     /* pictures are shown in coding order */
    put_number(writer, 1);     /* one reference frame */
    put(writer, 0, 1);
    put_number(writer, MACROBLOCKS_ACROSS - 1);
    put_number(writer, MACROBLOCKS_DOWN - 1);
    put(writer, 0xC, 4); /* frames only; no cropping, no VUI */
    close_unit(writer);

    open_unit(writer, 8);
    put(writer, 0xCE38, 16); /* set 0, with everything zero or off */
    close_unit(writer);
}

GBytes *h264_clip(guint frames) {
    g_autoptr(GRand) random = g_rand_new_with_seed(264);
    struct writer writer = {g_byte_array_new(), 0};
    put_parameter_sets(&writer);
    for (guint frame = 0; frame < frames; frame++) {
        open_unit(&writer, 5);
        put_number(&writer, 0); /* from the first macroblock */
        put_number(&writer, 7); /* an I slice */
        put(&writer, 0x10, 5);  /* set 0, frame number 0 */
        put_number(&writer, frame);
        put(&writer, 0x1, 3); /* plain reference marking, and the set's quantiser */
        for (int i = 0; i < MACROBLOCKS_ACROSS * MACROBLOCKS_DOWN; i++) {
            put_number(&writer, I_PCM);
            writer.used = 0;
            /* Samples from 16 up never look like a start code. */
            for (int sample = 0; sample < MACROBLOCK_BYTES; sample++)
                put(&writer, g_rand_int_range(random, 16, 236), 8);
        }
        close_unit(&writer);
    }
    return g_byte_array_free_to_bytes(writer.bytes);
}
