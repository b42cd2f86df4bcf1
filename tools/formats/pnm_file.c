/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/pnm_file.h"

/* The digit after the P says which of these a file is. The plain kinds have numbers as text. */
enum kind { PLAIN_PBM = '1', PLAIN_PGM, PLAIN_PPM, PBM, PGM, PPM, PAM };

/* ---- Reading ---- */

static gboolean starts(FILE *file) {
    for (int kind = PLAIN_PBM; kind <= PAM; kind++) {
        if (next_bytes_are(file, (const char[]){'P', (char)kind}, 2))
            return TRUE;
    }
    return FALSE;
}

/* A comment reads as the end of its line. */
static int next_character(FILE *file) {
    int character = getc(file);
    if (character == '#') {
        while (character != '\n' && character != '\r' && character != EOF)
            character = getc(file);
    }
    return character;
}

static int next_printed_character(FILE *file) {
    int character = next_character(file);
    while (g_ascii_isspace(character))
        character = next_character(file);
    return character;
}

/* This also takes the one character that ends the number. */
static gboolean read_number(FILE *file, guint32 *number, GError **error) {
    int character = next_printed_character(file);
    if (character == EOF)
        return fail_to_read(file, error);
    for (*number = 0; g_ascii_isdigit(character) && *number < G_MAXINT32 / 10;
         character = next_character(file))
        *number = *number * 10 + (guint32)(character - '0');
    return character == EOF || g_ascii_isspace(character) ||
           FAIL(error, "it has something else where PNM has a number");
}

static gboolean describe_tuples(const char *type, Shape *shape, GError **error) {
    static const char *const known[] = {
        "BLACKANDWHITE", "BLACKANDWHITE_ALPHA", "GRAYSCALE", "GRAYSCALE_ALPHA",
        "RGB",           "RGB_ALPHA",           "",          NULL};
    if (!g_strv_contains(known, type))
        return FAIL(error, "its colours are %s, which cannot be kept", type);
    shape_assume_colours(shape);
    return TRUE;
}

static gboolean read_pam_header(FILE *file, Shape *shape, guint32 *white, GError **error) {
    char line[1024], type[32] = "";
    while (read_line(file, line, sizeof line, error)) {
        if (g_str_equal(g_strstrip(line), "ENDHDR"))
            return describe_tuples(type, shape, error);
        sscanf(line, "WIDTH %9u", &shape->width);
        sscanf(line, "HEIGHT %9u", &shape->height);
        sscanf(line, "DEPTH %9u", &shape->components);
        sscanf(line, "MAXVAL %9u", white);
        sscanf(line, "TUPLTYPE %31s", type);
    }
    return FALSE;
}

static gboolean read_header(FILE *file, enum kind kind, Shape *shape, guint32 *white,
                            GError **error) {
    if (kind == PAM)
        return read_pam_header(file, shape, white, error);
    shape->components = kind == PPM || kind == PLAIN_PPM ? 3 : 1;
    shape_assume_colours(shape);
    return read_number(file, &shape->width, error) && read_number(file, &shape->height, error) &&
           (kind == PBM || kind == PLAIN_PBM || read_number(file, white, error));
}

/* In a PBM file 1 is black. */
static gboolean read_bits(FILE *file, enum kind kind, Raster *raster, GError **error) {
    guint8 *at = raster->data;
    for (guint32 y = 0; y < raster->shape.height; y++) {
        int byte = 0;
        for (guint32 x = 0; x < raster->shape.width; x++) {
            if (kind == PLAIN_PBM)
                byte = next_printed_character(file);
            else if (x % 8 == 0)
                byte = getc(file);
            if (byte == EOF)
                return fail_to_read(file, error);
            if (kind == PLAIN_PBM && byte != '0' && byte != '1')
                return FAIL(error, "it has something else where PBM has 0 or 1");
            *at++ = kind == PLAIN_PBM ? byte == '0' : !(byte << x % 8 & 0x80);
        }
    }
    return TRUE;
}

static gboolean read_text(FILE *file, Raster *raster, GError **error) {
    const Shape *shape = &raster->shape;
    for (guint32 y = 0; y < shape->height; y++) {
        for (gsize i = 0; i < (gsize)shape->width * shape->components; i++) {
            guint32 number;
            if (!read_number(file, &number, error))
                return FALSE;
            if (number >> shape->depth)
                return FAIL(error, "the sample %u does not fit in %u bits", number, shape->depth);
            raster_put(raster, i % shape->components, i / shape->components, y,
                       &(guint16){(guint16)number}, 1, 1);
        }
    }
    return TRUE;
}

static gboolean read_samples(FILE *file, enum kind kind, Raster *raster, GError **error) {
    if (kind == PBM || kind == PLAIN_PBM)
        return raster_allocate(raster, error) && read_bits(file, kind, raster, error);
    if (kind == PLAIN_PGM || kind == PLAIN_PPM)
        return raster_allocate(raster, error) && read_text(file, raster, error);
    return read_rows(file, raster, error);
}

static gboolean read_pnm(const Source *source, Raster *raster, GError **error) {
    FILE *file = source->file;
    getc(file);
    const enum kind kind = getc(file);
    guint32 white = 1;
    if (!read_header(file, kind, &raster->shape, &white, error))
        return FALSE;
    if (white & (white + 1) && !source->depth)
        return FAIL(
            error,
            "its white is %u, and JPEG 2000's is 1 below a power of two; --bit-depth %u keeps "
            "the samples as they are",
            white, g_bit_storage(white));
    raster->shape.depth = white ? g_bit_storage(white) : 0;
    raster->shape.big_endian = TRUE;
    if (!read_samples(file, kind, raster, error))
        return FALSE;
    /* A last newline is no further picture. Waiting for it would hold up a pipe of binary ones. */
    if (kind < PBM || bytes_left(file) != G_MAXUINT64)
        ungetc(next_printed_character(file), file);
    return TRUE;
}

/* ---- Writing ---- */

static gboolean holds(const htj2k_header *header, const char *suffix, GError **error) {
    if (!check_holding(header, "PNM", 0, error))
        return FALSE;
    if (g_str_equal(suffix, "pbm") && (header->components != 1 || header->depth != 1))
        return FAIL(error, "PBM holds only black and white; name the output .pnm");
    if ((g_str_equal(suffix, "pgm") && header->components != 1) ||
        (g_str_equal(suffix, "ppm") && header->components != 3))
        return FAIL(error, "a .%s file cannot hold its %u component%s; name the output .pnm",
                    suffix, header->components, header->components == 1 ? "" : "s");
    return TRUE;
}

static void write_bits(FILE *file, const Decoded *picture) {
    const guint32 width = picture->header->width;
    for (guint32 y = 0; y < picture->header->height; y++) {
        const gint32 *row = decoded_row(picture, 0, y);
        for (guint32 left = 0; left < width; left += 8) {
            int byte = 0;
            for (guint32 x = left; x < MIN(left + 8, width); x++)
                byte |= !row[x] << (7 - x % 8);
            putc(byte, file);
        }
    }
}

static gboolean write_pnm(const Sink *sink, const Decoded *picture, GError **error) {
    static const char *const tuples[] = {"GRAYSCALE", "GRAYSCALE_ALPHA", "RGB", "RGB_ALPHA"};
    const htj2k_header *header = picture->header;
    const guint white = (1u << header->depth) - 1;
    if (g_str_equal(sink->suffix, "pbm")) {
        fprintf(sink->file, "P%c\n%u %u\n", PBM, header->width, header->height);
        write_bits(sink->file, picture);
        return TRUE;
    }
    if (header->components % 2 == 0 || g_str_equal(sink->suffix, "pam"))
        fprintf(sink->file, "P%c\nWIDTH %u\nHEIGHT %u\nDEPTH %u\nMAXVAL %u\nTUPLTYPE %s\nENDHDR\n",
                PAM, header->width, header->height, header->components, white,
                tuples[header->components - 1]);
    else
        fprintf(sink->file, "P%c\n%u %u\n%u\n", header->components == 1 ? PGM : PPM, header->width,
                header->height, white);
    write_rows(sink->file, picture, 0, header->components, TRUE);
    return TRUE;
}

const FileFormat pnm_format = {
    .suffixes = (const char *const[]){"pnm", "ppm", "pgm", "pbm", "pam", NULL},
    .holds_many = TRUE,
    .starts = starts,
    .read = read_pnm,
    .holds = holds,
    .write = write_pnm,
};
