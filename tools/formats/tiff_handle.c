/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/tiff_handle.h"

#include "tools/reading.h"

#include <fcntl.h>
#include <sys/mman.h>

G_GNUC_PRINTF(4, 0)
static int on_error(TIFF *tiff, void *data, const char *part, const char *format,
                    va_list arguments) {
    TiffHandle *handle = data;
    if (!handle->complaint)
        handle->complaint = g_strdup_vprintf(format, arguments);
    return TRUE;
}

/* Most warnings are of unknown tags. Those of libjpeg and of the fax decoder mean wrong samples. */
G_GNUC_PRINTF(4, 0)
static int on_warning(TIFF *tiff, void *data, const char *part, const char *format,
                      va_list arguments) {
    if (part && (g_str_equal(part, "JPEGLib") || g_str_has_prefix(part, "Fax")))
        on_error(tiff, data, part, format, arguments);
    return TRUE;
}

gboolean tiff_fail(const TiffHandle *handle, GError **error) {
    return FAIL(error, "libtiff says: %s", handle->complaint ? handle->complaint : "it is broken");
}

static gboolean open_tiff(TiffHandle *handle, FILE *file, const char *mode, GError **error) {
    const int descriptor = dup(fileno(file));
    lseek(descriptor, 0, SEEK_SET);
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, handle);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, handle);
    handle->tiff = TIFFFdOpenExt(descriptor, "the file", mode, options);
    TIFFOpenOptionsFree(options);
    if (!handle->tiff) {
        close(descriptor);
        return tiff_fail(handle, error);
    }
    /* libtiff has got over whatever it disliked in the tags. */
    g_clear_pointer(&handle->complaint, g_free);
    return TRUE;
}

static gboolean make_copy(TiffHandle *handle, GError **error) {
    handle->copy = fdopen(memfd_create("tiff", 0), "w+b");
    return handle->copy || FAIL(error, "%s", g_strerror(errno));
}

/* If this fails, errno says why. */
static gboolean copy_rest(FILE *from, FILE *to) {
    char bytes[65536];
    for (gsize size; (size = fread(bytes, 1, sizeof bytes, from));)
        fwrite(bytes, 1, size, to);
    return !ferror(from) && fflush(to) == 0 && !ferror(to);
}

/* The mode's "m" has strips read rather than mapped, and its "c" leaves large ones whole. */
gboolean tiff_open_input(TiffHandle *handle, FILE *file, GError **error) {
    if (bytes_left(file) != G_MAXUINT64 && ftello(file) == 0 && !fseeko(file, 0, SEEK_END))
        return open_tiff(handle, file, "rmc", error);
    if (!make_copy(handle, error))
        return FALSE;
    if (!copy_rest(file, handle->copy))
        return FAIL(error, "%s", g_strerror(errno));
    return open_tiff(handle, handle->copy, "rmc", error);
}

gboolean tiff_open_output(TiffHandle *handle, FILE *file, gboolean big_tiff, GError **error) {
    const char *mode = big_tiff ? "w8" : "w";
    const gboolean is_empty_file = bytes_left(file) == 0 && ftello(file) == 0;
    if (is_empty_file && (fcntl(fileno(file), F_GETFL) & (O_ACCMODE | O_APPEND)) == O_RDWR)
        return open_tiff(handle, file, mode, error);
    return make_copy(handle, error) && open_tiff(handle, handle->copy, mode, error);
}

gboolean tiff_fail_to_write(GError **error) {
    return FAIL(error, "its TIFF file cannot be written: %s", g_strerror(errno));
}

gboolean tiff_finish_output(TiffHandle *handle, FILE *file, GError **error) {
    if (!TIFFFlush(handle->tiff))
        return tiff_fail_to_write(error);
    g_clear_pointer(&handle->tiff, TIFFClose);
    if (!handle->copy)
        return TRUE;
    return (fseeko(handle->copy, 0, SEEK_SET) == 0 && copy_rest(handle->copy, file)) ||
           tiff_fail_to_write(error);
}

void tiff_handle_clear(TiffHandle *handle) {
    /* The caller's file shares its place with libtiff's, and nothing follows a TIFF file. */
    if (handle->tiff)
        lseek(TIFFFileno(handle->tiff), 0, SEEK_END);
    g_clear_pointer(&handle->tiff, TIFFClose);
    g_clear_pointer(&handle->copy, fclose);
    g_free(handle->complaint);
}
