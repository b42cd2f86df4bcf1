/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/gl_memory.h"

#include "gst/enc/caps.h"

#include <gst/cuda/gstcudautils.h>
#include <gst/gl/gl.h>

/* A texture's registration with CUDA, kept on its GstMemory. Only the GL thread changes it. */
struct registration {
    GstCudaContext *cuda;
    GstGLContext *gl;
    CUgraphicsResource resource; /* NULL if CUDA cannot have this texture */
    CUarray array;
    guint users; /* frames in flight; it is mapped while there are any */
};

static G_DEFINE_QUARK(cudahtj2k_registration, registration)

    static void unregister_on_gl_thread(GstGLContext *gl, gpointer data) {
    const struct registration *registration = data;
    if (gst_cuda_context_push(registration->cuda)) {
        CuGraphicsUnregisterResource(registration->resource);
        gst_cuda_context_pop(NULL);
    }
}

static void registration_free(gpointer data) {
    struct registration *registration = data;
    if (registration->resource)
        gst_gl_context_thread_add(registration->gl, unregister_on_gl_thread, registration);
    gst_object_unref(registration->gl);
    gst_object_unref(registration->cuda);
    g_free(registration);
}

static gboolean gl_runs_on(GstCudaContext *cuda) {
    guint count = 0, ours;
    CUdevice device;
    g_object_get(cuda, "cuda-device-id", &ours, NULL);
    return CuGLGetDevices(&count, &device, 1, CU_GL_DEVICE_LIST_ALL) == CUDA_SUCCESS && count > 0 &&
           device == (CUdevice)ours;
}

static struct registration *registration_of(GstMemory *memory) {
    return gst_mini_object_get_qdata(GST_MINI_OBJECT(memory), registration_quark());
}

static struct registration *register_texture(GstMemory *memory, GstCudaContext *cuda) {
    GstGLMemory *texture = (GstGLMemory *)memory;
    struct registration *registration = g_new0(struct registration, 1);
    registration->cuda = gst_object_ref(cuda);
    registration->gl = gst_object_ref(texture->mem.context);
    if (!gl_runs_on(cuda) ||
        CuGraphicsGLRegisterImage(&registration->resource, texture->tex_id,
                                  gst_gl_texture_target_to_gl(texture->tex_target),
                                  CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY) != CUDA_SUCCESS) {
        GST_INFO("CUDA cannot read GL texture %u, so it will be downloaded", texture->tex_id);
        registration->resource = NULL;
    }
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), registration_quark(), registration,
                              registration_free);
    return registration;
}

/* Mapping puts GL's work so far before later work on the default stream. */
static CUarray acquire_texture(GstMemory *memory, GstCudaContext *cuda) {
    struct registration *registration = registration_of(memory);
    if (!registration)
        registration = register_texture(memory, cuda);
    if (!registration->resource || registration->cuda != cuda)
        return NULL;
    if (registration->users == 0) {
        if (CuGraphicsMapResources(1, &registration->resource, NULL) != CUDA_SUCCESS)
            return NULL;
        if (CuGraphicsSubResourceGetMappedArray(&registration->array, registration->resource, 0,
                                                0) != CUDA_SUCCESS) {
            CuGraphicsUnmapResources(1, &registration->resource, NULL);
            return NULL;
        }
    }
    registration->users++;
    return registration->array;
}

static void release_textures(GstBuffer *buffer, guint count) {
    for (guint p = 0; p < count; p++) {
        struct registration *registration = registration_of(gst_buffer_peek_memory(buffer, p));
        if (--registration->users == 0 && gst_cuda_context_push(registration->cuda)) {
            CuGraphicsUnmapResources(1, &registration->resource, NULL);
            gst_cuda_context_pop(NULL);
        }
    }
}

struct request {
    GstCudaContext *cuda;
    GstBuffer *buffer;
    htj2k_frame *frame;
    gboolean granted;
};

static void acquire_on_gl_thread(GstGLContext *gl, gpointer data) {
    struct request *request = data;
    GstGLSyncMeta *sync = gst_buffer_get_gl_sync_meta(request->buffer);
    if (sync)
        gst_gl_sync_meta_wait(sync, gl);
    if (!gst_cuda_context_push(request->cuda))
        return;
    const guint planes = gst_buffer_n_memory(request->buffer);
    guint p = 0;
    while (p < planes && (request->frame->planes[p] = acquire_texture(
                              gst_buffer_peek_memory(request->buffer, p), request->cuda)))
        p++;
    request->granted = p == planes;
    if (!request->granted)
        release_textures(request->buffer, p);
    gst_cuda_context_pop(NULL);
}

static GstGLContext *gl_context_of(GstBuffer *buffer) {
    return ((GstGLBaseMemory *)gst_buffer_peek_memory(buffer, 0))->context;
}

gboolean gl_frame_map(GstObject *cuda_context, GstVideoFrame *mapped, const GstVideoInfo *info,
                      GstBuffer *buffer, htj2k_frame *frame) {
    gboolean in_gl = cuda_context && gst_buffer_n_memory(buffer) == GST_VIDEO_INFO_N_PLANES(info);
    for (guint p = 0; in_gl && p < GST_VIDEO_INFO_N_PLANES(info); p++)
        in_gl = gst_is_gl_memory(gst_buffer_peek_memory(buffer, p));
    in_gl = in_gl && caps_format_maps_from_gl(info->finfo);
    /* This uploads the textures if their newest copy is in system memory. */
    if (!in_gl || !gst_video_frame_map(mapped, info, buffer,
                                       GST_MAP_READ | GST_MAP_GL | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return FALSE;

    struct request request = {GST_CUDA_CONTEXT(cuda_context), buffer, frame, FALSE};
    gst_gl_context_thread_add(gl_context_of(buffer), acquire_on_gl_thread, &request);
    if (!request.granted) {
        gst_video_frame_unmap(mapped);
        return FALSE;
    }
    frame->memory = HTJ2K_MEMORY_CUDA_ARRAY;
    frame->cuda_stream = CU_STREAM_LEGACY;
    return TRUE;
}

static void release_on_gl_thread(GstGLContext *gl, gpointer buffer) {
    release_textures(buffer, gst_buffer_n_memory(buffer));
}

void gl_frame_release(GstVideoFrame *mapped) {
    gst_gl_context_thread_add(gl_context_of(mapped->buffer), release_on_gl_thread, mapped->buffer);
}
