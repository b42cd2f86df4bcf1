/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/numpy_file.h"

#include "tests/support/testing.h"

#include <gio/gio.h>

/* These are places in the header of a ZIP archive's member. */
enum { METHOD_AT = 8, NAME_SIZE_AT = 26, EXTRA_SIZE_AT = 28, NAME_AT = 30 };
#define METHOD_DEFLATE 8

static guint little_16(const guint8 *at) {
    return at[0] | at[1] << 8;
}

/* Moves `at` past the compressed bytes. */
static GByteArray *inflated(const guint8 **at, const guint8 *end) {
    g_autoptr(GZlibDecompressor) inflater = g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_RAW);
    GByteArray *bytes = g_byte_array_new();
    for (GConverterResult result = G_CONVERTER_CONVERTED; result != G_CONVERTER_FINISHED;) {
        guint8 piece[1 << 16];
        gsize taken, given;
        g_autoptr(GError) error = NULL;
        result = g_converter_convert(G_CONVERTER(inflater), *at, end - *at, piece, sizeof piece,
                                     G_CONVERTER_INPUT_AT_END, &taken, &given, &error);
        g_assert_no_error(error);
        g_byte_array_append(bytes, piece, given);
        *at += taken;
    }
    return bytes;
}

static GByteArray *archive_member(const char *path, const char *name) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, &error);
    g_assert_no_error(error);
    const guint8 *at = (const guint8 *)g_mapped_file_get_contents(file);
    const guint8 *end = at + g_mapped_file_get_length(file);
    while (end - at > NAME_AT && !memcmp(at, "PK\3\4", 4)) {
        g_assert_cmpuint(little_16(at + METHOD_AT), ==, METHOD_DEFLATE);
        const guint name_size = little_16(at + NAME_SIZE_AT);
        const gboolean wanted = name_size == strlen(name) && !memcmp(at + NAME_AT, name, name_size);
        at += NAME_AT + name_size + little_16(at + EXTRA_SIZE_AT);
        g_autoptr(GByteArray) member = inflated(&at, end);
        if (wanted)
            return g_steal_pointer(&member);
    }
    g_error("%s lacks %s", path, name);
}

/* After ten bytes, a member has a text that gives its type as in "'descr': '<u2'". */
GArray *numpy_file_read(const char *path, const char *name) {
    enum { TEXT_SIZE_AT = 8, TEXT_AT = 10 };
    g_autofree char *member_name = g_strconcat(name, ".npy", NULL);
    g_autoptr(GByteArray) member = archive_member(path, member_name);
    const guint text_size = little_16(member->data + TEXT_SIZE_AT);
    g_autofree char *text = g_strndup((const char *)member->data + TEXT_AT, text_size);
    ASSERT_CONTAINS(text, "'fortran_order': False");
    g_assert_true(g_regex_match_simple("^{'descr': '[<|][iu][1248]'", text, 0, 0));
    const char *type = text + strlen("{'descr': '<");
    const guint size = type[1] - '0';

    GArray *values = g_array_new(FALSE, FALSE, sizeof(gint32));
    for (guint at = TEXT_AT + text_size; at + size <= member->len; at += size) {
        const gboolean negative = type[0] == 'i' && member->data[at + size - 1] >> 7;
        gint32 value = negative ? -1 : 0;
        memcpy(&value, member->data + at, MIN(size, sizeof value));
        g_array_append_val(values, value);
    }
    return values;
}
