/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/y4m_file.h"

enum { LONGEST_LINE = 1024 };

/* ---- Reading ---- */

static gboolean starts(FILE *file) {
    return next_bytes_are(file, "YUV4MPEG", 8) || next_bytes_are(file, "FRAME", 5);
}

/* Examples are 420jpeg, 422p10, 444alpha and mono16. */
static gboolean parse_chroma(const char *text, Shape *shape, GError **error) {
    const gboolean mono = g_str_has_prefix(text, "mono");
    shape->half_height_chroma = g_str_has_prefix(text, "420");
    shape->half_width_chroma = shape->half_height_chroma || g_str_has_prefix(text, "422");
    if (!mono && !shape->half_width_chroma && !g_str_has_prefix(text, "444"))
        return FAIL(error, "its chroma is %s, and only 420, 422, 444 and mono can be kept", text);
    shape->components = mono ? 1 : 3;
    shape->colour_space = mono ? HTJ2K_COLOUR_GREY : HTJ2K_COLOUR_YCBCR;
    if (g_str_equal(text, "444alpha")) {
        shape->components++;
        shape->alpha = HTJ2K_ALPHA_STRAIGHT;
    }
    shape->depth = 8;
    if (mono)
        sscanf(text, "mono%2u", &shape->depth);
    else
        sscanf(text, "%*3[0-9]p%2u", &shape->depth);
    return TRUE;
}

static gboolean parse_header(const char *line, struct stream_facts *facts, GError **error) {
    *facts = (struct stream_facts){.shape.planar = TRUE};
    const char *chroma = "420";
    g_auto(GStrv) words = g_strsplit(line, " ", 0);
    for (char **word = words + 1; *word; word++) {
        sscanf(*word, "W%9u", &facts->shape.width);
        sscanf(*word, "H%9u", &facts->shape.height);
        sscanf(*word, "F%9u:%9u", &facts->rate.numerator, &facts->rate.denominator);
        if (**word == 'C')
            chroma = *word + 1;
        facts->full_range |= g_str_equal(*word, "XCOLORRANGE=FULL");
    }
    return parse_chroma(chroma, &facts->shape, error);
}

static gboolean read_y4m(const Source *source, Raster *raster, GError **error) {
    char line[LONGEST_LINE];
    if (!read_line(source->file, line, sizeof line, error))
        return FALSE;
    if (g_str_has_prefix(line, "YUV4MPEG2 ") &&
        !(parse_header(line, source->facts, error) &&
          read_line(source->file, line, sizeof line, error)))
        return FALSE;
    if (!g_str_has_prefix(line, "FRAME") || !source->facts->shape.components)
        return FAIL(error, "its Y4M header is broken");
    raster->shape = source->facts->shape;
    raster->full_range = source->facts->full_range;
    raster->rate = source->facts->rate;
    return read_rows(source->file, raster, error);
}

/* ---- Writing ---- */

/* Gives NULL if Y4M has no such sampling. */
static const char *sampling_of(const htj2k_header *header) {
    if (header->components == 1)
        return "mono";
    if (header->components == 4)
        return header->depth == 8 && !is_subsampled(header) ? "444alpha" : NULL;
    const htj2k_component_info *luma = header->component, *chroma = luma + 1;
    if (header->components != 3 || chroma[0].dx != chroma[1].dx || chroma[0].dy != chroma[1].dy)
        return NULL;
    if (chroma->dx == luma->dx && chroma->dy == luma->dy)
        return "444";
    if (chroma->dx != 2 * luma->dx || chroma->width != (luma->width + 1) / 2)
        return NULL;
    if (chroma->dy == luma->dy)
        return "422";
    return chroma->dy == 2 * luma->dy && chroma->height == (luma->height + 1) / 2 ? "420" : NULL;
}

static gboolean holds(const htj2k_header *header, const char *suffix, GError **error) {
    if (!check_holding(header, "Y4M", HOLDS_YCBCR, error))
        return FALSE;
    if (header->rgb)
        return FAIL(error, "Y4M cannot hold RGB; PNM and raw can");
    if (header->depth < 8)
        return FAIL(error, "Y4M cannot hold %u bits a sample; PNM and raw can", header->depth);
    return sampling_of(header) ||
           FAIL(error, "Y4M cannot hold its subsampling or its alpha; PGX and raw can");
}

static void write_header(const Sink *sink, const htj2k_header *header) {
    FILE *file = sink->file;
    fprintf(file, "YUV4MPEG2 W%u H%u F%u:%u Ip A0:0 C%s", header->width, header->height,
            sink->rate.numerator, sink->rate.denominator, sampling_of(header));
    if (header->depth > 8)
        fprintf(file, "%s%u", header->components == 1 ? "" : "p", header->depth);
    if (header->full_range)
        fputs(" XCOLORRANGE=FULL", file);
    putc('\n', file);
}

static gboolean write_y4m(const Sink *sink, const Decoded *picture, GError **error) {
    if (!sink->continues)
        write_header(sink, picture->header);
    fputs("FRAME\n", sink->file);
    for (guint c = 0; c < picture->header->components; c++)
        write_rows(sink->file, picture, c, 1, FALSE);
    return TRUE;
}

const FileFormat y4m_format = {
    .suffixes = (const char *const[]){"y4m", NULL},
    .holds_many = TRUE,
    .starts = starts,
    .read = read_y4m,
    .holds = holds,
    .write = write_y4m,
};
