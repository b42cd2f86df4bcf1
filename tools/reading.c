/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/reading.h"

#include <sys/stat.h>

FILE *open_for_reading(const char *path, GError **error) {
    FILE *file = g_str_equal(path, "-") ? fdopen(dup(STDIN_FILENO), "rb") : fopen(path, "rb");
    if (!file)
        (void)FAIL(error, "%s", g_strerror(errno));
    return file;
}

gboolean is_at_end(FILE *file) {
    return ungetc(getc(file), file) == EOF && !ferror(file);
}

gboolean next_bytes_are(FILE *file, const char *bytes, gsize count) {
    g_assert(count <= MOST_PEEKED);
    gsize matched = 0;
    for (; matched < count; matched++) {
        const int byte = getc(file);
        if (byte != (guint8)bytes[matched]) {
            ungetc(byte, file);
            break;
        }
    }
    for (gsize i = matched; i-- > 0;)
        ungetc((guint8)bytes[i], file);
    return matched == count;
}

gboolean fail_to_read(FILE *file, GError **error) {
    return FAIL(error, "%s", ferror(file) ? g_strerror(errno) : "it is cut short");
}

gboolean read_exactly(FILE *file, void *data, gsize size, GError **error) {
    return fread(data, 1, size, file) == size || fail_to_read(file, error);
}

gboolean skip_exactly(FILE *file, guint64 size, GError **error) {
    char dropped[4096];
    for (gsize step; size > 0; size -= step) {
        step = MIN(size, sizeof dropped);
        if (!read_exactly(file, dropped, step, error))
            return FALSE;
    }
    return TRUE;
}

guint64 bytes_left(FILE *file) {
    struct stat facts;
    if (fstat(fileno(file), &facts) != 0 || !S_ISREG(facts.st_mode))
        return G_MAXUINT64;
    return (guint64)MAX(facts.st_size - ftello(file), 0);
}
