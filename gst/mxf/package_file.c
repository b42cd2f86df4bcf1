/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/mxf/package_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

enum { HASH_SIZE = 20, READ_SIZE = 1 << 20 };

/* Posts the error that errno tells, and is false. */
static gboolean fail(const struct package_file *self, const char *verb, const char *path) {
    const int cause = errno;
    const gboolean is_full = cause == ENOSPC || cause == EDQUOT;
    g_autofree char *shown = g_filename_display_name(path);
    gst_element_message_full(self->element, GST_MESSAGE_ERROR, GST_RESOURCE_ERROR,
                             is_full ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_WRITE,
                             g_strdup_printf("Cannot %s %s: %s", verb, shown, g_strerror(cause)),
                             NULL, __FILE__, GST_FUNCTION, __LINE__);
    return FALSE;
}

gboolean package_file_create(struct package_file *self, GstElement *element, const char *folder,
                             const char *name) {
    *self = (struct package_file){.element = element, .path = g_build_filename(folder, name, NULL)};
    self->part_path = g_strconcat(self->path, ".part", NULL);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return fail(self, "make the folder", folder);
    self->descriptor = g_open(self->part_path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    self->is_open = self->descriptor >= 0;
    return self->is_open || fail(self, "create", self->part_path);
}

static gboolean write_all(const struct package_file *self, guint64 place, const guint8 *data,
                          gsize size) {
    for (gsize done = 0; done < size;) {
        const gssize count =
            pwrite(self->descriptor, data + done, size - done, (off_t)(place + done));
        if (count < 0 && errno != EINTR)
            return fail(self, "write", self->part_path);
        done += MAX(count, 0);
    }
    return TRUE;
}

GstFlowReturn package_file_put(gpointer target, guint64 place, GstBuffer *buffer) {
    gboolean written = TRUE;
    for (guint i = 0; written && i < gst_buffer_n_memory(buffer); i++) {
        /* These memories wrap plain bytes, so mapping cannot fail. */
        GstMapInfo map;
        gst_buffer_map_range(buffer, i, 1, &map, GST_MAP_READ);
        written = write_all(target, place, map.data, map.size);
        place += map.size;
        gst_buffer_unmap(buffer, &map);
    }
    gst_buffer_unref(buffer);
    return written ? GST_FLOW_OK : GST_FLOW_ERROR;
}

GstFlowReturn package_file_hash(struct package_file *self, GstPad *watched, char **hash) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA1);
    g_autofree guint8 *bytes = g_malloc(READ_SIZE);
    off_t place = 0;
    for (gssize count; (count = pread(self->descriptor, bytes, READ_SIZE, place));) {
        if (count < 0 && errno != EINTR) {
            fail(self, "read", self->part_path);
            return GST_FLOW_ERROR;
        }
        if (GST_PAD_IS_FLUSHING(watched))
            return GST_FLOW_FLUSHING;
        g_checksum_update(sum, bytes, MAX(count, 0));
        place += MAX(count, 0);
    }
    gsize size = HASH_SIZE;
    g_checksum_get_digest(sum, bytes, &size);
    *hash = g_base64_encode(bytes, size);
    return GST_FLOW_OK;
}

/* Some file systems cannot refuse to replace a file. There it is looked for first. */
static gboolean rename_to_new(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return TRUE;
    if (errno != EINVAL && errno != ENOSYS)
        return FALSE;
    if (!g_file_test(to, G_FILE_TEST_EXISTS))
        return g_rename(from, to) == 0;
    errno = EEXIST;
    return FALSE;
}

/* A file's new name is on the disk only once its folder is. Some folders cannot be asked to wait.
 */
static gboolean store_name(const struct package_file *self) {
    g_autofree char *path = g_path_get_dirname(self->path);
    const int folder = g_open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC, 0);
    if (folder < 0)
        return TRUE;
    const gboolean stored = fsync(folder) == 0 || errno == EINVAL || fail(self, "write", path);
    close(folder);
    return stored;
}

gboolean package_file_publish(struct package_file *self) {
    if (fsync(self->descriptor) != 0 && errno != EINVAL)
        return fail(self, "write", self->part_path);
    self->is_open = FALSE;
    if (close(self->descriptor) != 0)
        return fail(self, "write", self->part_path);
    if (!rename_to_new(self->part_path, self->path))
        return fail(self, "create", self->path);
    return store_name(self);
}

void package_file_clear(struct package_file *self, gboolean delete) {
    if (self->is_open) {
        close(self->descriptor);
        if (delete)
            g_unlink(self->part_path);
    }
    g_free(self->path);
    g_free(self->part_path);
    *self = (struct package_file){0};
}
