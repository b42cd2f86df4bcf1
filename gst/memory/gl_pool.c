/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/gl_pool.h"

#include <gst/gl/gl.h>

gboolean is_gl_pool(GstBufferPool *pool) {
    return GST_IS_GL_BUFFER_POOL(pool);
}

/* The display and the application's context come as GstContexts, which the element keeps. */
static void take_what_was_set(GstElement *element, GstGLDisplay **display, GstGLContext **shared) {
    GList *contexts = gst_element_get_contexts(element);
    for (const GList *link = contexts; link; link = link->next)
        gst_gl_handle_set_context(element, link->data, display, shared);
    g_list_free_full(contexts, (GDestroyNotify)gst_context_unref);
}

static GstGLContext *context_of_display(GstGLDisplay *display, GstGLContext *shared) {
    GST_OBJECT_LOCK(display);
    GstGLContext *context = gst_gl_display_get_gl_context_for_thread(display, NULL);
    if (!context && gst_gl_display_create_context(display, shared, &context, NULL))
        gst_gl_display_add_context(display, context);
    GST_OBJECT_UNLOCK(display);
    return context;
}

/* gst_gl_ensure_element_data() makes a display of its own unless the element's set_context() fills
 * in its arguments, so the neighbours and the application are asked here first. */
static void ask_for_display(GstElement *element) {
    g_autoptr(GstPad) pad = gst_element_get_static_pad(element, "src");
    g_autoptr(GstQuery) query = gst_query_new_context(GST_GL_DISPLAY_CONTEXT_TYPE);
    GstContext *offer = NULL;
    if (gst_pad_peer_query(pad, query))
        gst_query_parse_context(query, &offer);
    if (offer)
        gst_element_set_context(element, offer);
    else
        gst_element_post_message(element, gst_message_new_need_context(
                                              GST_OBJECT(element), GST_GL_DISPLAY_CONTEXT_TYPE));
    gst_element_post_message(
        element, gst_message_new_need_context(GST_OBJECT(element), "gst.gl.app_context"));
}

GstBufferPool *gl_pool_new(GstElement *element) {
    g_autoptr(GstGLContext) context = NULL;
    if (!gst_gl_query_local_gl_context(element, GST_PAD_SRC, &context)) {
        g_autoptr(GstGLDisplay) display = NULL;
        g_autoptr(GstGLContext) shared = NULL;
        ask_for_display(element);
        take_what_was_set(element, &display, &shared);
        if (gst_gl_ensure_element_data(element, &display, &shared))
            context = context_of_display(display, shared);
    }
    return context ? gst_gl_buffer_pool_new(context) : NULL;
}
