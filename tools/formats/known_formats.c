/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/known_formats.h"

#include "tools/formats/dpx_file.h"
#include "tools/formats/pgx_file.h"
#include "tools/formats/png_file.h"
#include "tools/formats/pnm_file.h"
#include "tools/formats/raw_file.h"
#include "tools/formats/tiff_file.h"
#include "tools/formats/y4m_file.h"

static const FileFormat *const formats[] = {
#ifdef HAVE_PNG
    &png_format,
#endif
#ifdef HAVE_TIFF
    &tiff_format,
#endif
    &dpx_format,  &pnm_format, &pgx_format, &y4m_format, &raw_format,
};

#define START(text) text, sizeof(text) - 1

/* These are refused by name. */
static const struct {
    const char *start;
    gsize length;
    const char *refusal;
} strangers[] = {
    {START("\x89PNG"), "PNG, and this build has no libpng"},
    {START("II*\0"), "TIFF, and this build has no libtiff"},
    {START("MM\0*"), "TIFF, and this build has no libtiff"},
    {START("\x76\x2F\x31\x01"), "OpenEXR, whose floating-point samples cannot be kept"},
    {START("PF"), "PFM, whose floating-point samples cannot be kept"},
    {START("Pf"), "PFM, whose floating-point samples cannot be kept"},
    {START("\xFF\x4F\xFF\x51"), "JPEG 2000 already"},
    {START("\0\0\0\x0CjP  "), "JPEG 2000 already"},
    {START("\xFF\xD8\xFF"), "JPEG, which is not read; FFmpeg can feed it through a pipe"},
};

const char **format_suffixes(void) {
    GPtrArray *suffixes = g_ptr_array_new();
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        for (const char *const *suffix = formats[i]->suffixes; *suffix; suffix++)
            g_ptr_array_add(suffixes, (gpointer)*suffix);
    }
    g_ptr_array_add(suffixes, NULL);
    return (const char **)g_ptr_array_free(suffixes, FALSE);
}

const FileFormat *format_for_suffix(const char *suffix) {
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_strv_contains(formats[i]->suffixes, suffix))
            return formats[i];
    }
    return NULL;
}

static gboolean refuse(FILE *file, GError **error) {
    if (ferror(file))
        return fail_to_read(file, error);
    if (is_at_end(file))
        return FAIL(error, "it is empty");
    for (gsize i = 0; i < G_N_ELEMENTS(strangers); i++) {
        if (next_bytes_are(file, strangers[i].start, strangers[i].length))
            return FAIL(error, "it is %s", strangers[i].refusal);
    }
    return FAIL(error, "it is not PNG, TIFF, DPX, PNM, PGX or Y4M; raw samples need --size");
}

const FileFormat *format_of_file(FILE *file, GError **error) {
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (formats[i]->starts && formats[i]->starts(file))
            return formats[i];
    }
    refuse(file, error);
    return NULL;
}
