/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every file of the plugin uses. */
#pragma once

#include "gst/shared/names.h"
#include "htj2k.h"

#include <gst/video/video.h>

GST_DEBUG_CATEGORY_EXTERN(cudahtj2k_debug);
#define GST_CAT_DEFAULT cudahtj2k_debug

G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_options, htj2k_options_free)

/* Passes on a library error. Always false, for `return`. */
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

#define POST_ERROR(element, error)                                                                 \
    gst_element_message_full(GST_ELEMENT(element), GST_MESSAGE_ERROR, (error)->domain,             \
                             (error)->code, g_strdup((error)->message), NULL, __FILE__,            \
                             GST_FUNCTION, __LINE__)
