/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element within htj2kimfsink that writes the package. For each frame it sends an empty buffer,
 * so that the sink after it can preroll and tell the position. */
#pragma once

#include <gst/gst.h>

GType gst_htj2k_imf_writer_get_type(void);

/* Each of these may be NULL. */
struct imf_settings {
    char *location, *title, *issuer, *language;
};

/* Readies a writer that is not running for a new package. It is false, and posts an error, if the
 * settings cannot work. */
gboolean imf_writer_prepare(GstElement *writer, const struct imf_settings *settings);
