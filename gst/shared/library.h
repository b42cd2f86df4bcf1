/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The library as the elements see it: its header, and its errors as GStreamer's. */
#pragma once

#include "gst/shared/names.h"
#include "htj2k_decoder.h"

#include <gst/video/video.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_options, htj2k_options_free)

/* Passes on a library error. It always returns false, so that a caller can return its result. */
static inline gboolean set_library_error(GError **error, const htj2k_error *cause) {
    if (cause->status == HTJ2K_ERROR_INVALID)
        g_set_error_literal(error, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, cause->message);
    else if (cause->status == HTJ2K_ERROR_LIMIT)
        g_set_error_literal(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, cause->message);
    else if (cause->status == HTJ2K_ERROR_MEMORY)
        g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT,
                            cause->message);
    else
        g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED, cause->message);
    return FALSE;
}

static inline gboolean is_out_of_memory(const GError *error) {
    return g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_NO_SPACE_LEFT);
}

/* Tells whether the device failed at its work, which other settings would not mend. */
static inline gboolean is_device_failure(const GError *error) {
    return g_error_matches(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED);
}

#define POST_ERROR(element, error)                                                                 \
    gst_element_message_full(GST_ELEMENT(element), GST_MESSAGE_ERROR, (error)->domain,             \
                             (error)->code, g_strdup((error)->message), NULL, __FILE__,            \
                             GST_FUNCTION, __LINE__)

/* Posts a warning, and gives it to GLib's log too, which prints it by default. It is for advice
 * that may come when nobody reads the bus: before a pipeline starts, or just before it fails. */
static inline void post_loud_warning(GstElement *element, GQuark domain, int code,
                                     const char *text) {
    g_message("%s: %s", GST_OBJECT_NAME(element), text);
    gst_element_message_full(element, GST_MESSAGE_WARNING, domain, code, g_strdup(text), NULL,
                             __FILE__, GST_FUNCTION, __LINE__);
}
