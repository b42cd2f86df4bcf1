/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One file of a package. It has ".part" after its name until it is published, and it never takes
 * the place of another. Whatever fails posts an error. */
#pragma once

#include <gst/gst.h>

/* It starts as zeros. */
struct package_file {
    GstElement *element;
    char *path, *part_path;
    gboolean is_open;
    int descriptor;
};

gboolean package_file_create(struct package_file *self, GstElement *element, const char *folder,
                             const char *name);

/* Is a file_output's `put`. */
GstFlowReturn package_file_put(gpointer target, guint64 place, GstBuffer *buffer);

/* Reads the file back, and gives its SHA-1 in Base64. It gives up if `watched` starts to flush. */
GstFlowReturn package_file_hash(struct package_file *self, GstPad *watched, char **hash);

/* Waits until the disk has the file, gives it its name, and waits for that too. */
gboolean package_file_publish(struct package_file *self);

/* A file that has not been published stays as it is, unless it is to be deleted. */
void package_file_clear(struct package_file *self, gboolean delete);
