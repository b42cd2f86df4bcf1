/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/gl_memory.h"

#include <gst/cuda/gstcudautils.h>
#include <gst/gl/gl.h>

/* The kernels read rows in place, with no further copy, if they are aligned like this. */
#define ROW_ALIGNMENT 256

/* Mapping, copying and unmapping are all queued on this stream. CUDA puts the mapping after GL's
 * earlier work on the textures, and GL's later work after the unmapping. */
#define COPY_STREAM CU_STREAM_LEGACY

struct gl_copier {
    GstCudaContext *cuda;
    GstDebugCategory *log;
    GAsyncQueue *idle; /* It holds the copies that are not in use. */
};

struct gl_copy {
    struct gl_copier *copier;
    CUdeviceptr memory;
    gsize size;
};

/* ---- Registering textures with CUDA, on the GL thread ---- */

/* Registering is slow, so the result is kept on the texture's GstMemory. */
struct registration {
    GstCudaContext *cuda;
    GstGLContext *gl;
    CUgraphicsResource resource; /* It is NULL if CUDA cannot have this texture. */
};

static GQuark registration_quark(void) {
    return g_quark_from_static_string("cudahtj2k-registration");
}

static void unregister_on_gl_thread(GstGLContext *gl, gpointer data) {
    const struct registration *registration = data;
    if (gst_cuda_context_push(registration->cuda)) {
        CuGraphicsUnregisterResource(registration->resource);
        gst_cuda_context_pop(NULL);
    }
}

/* Whichever thread frees the texture calls this. */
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

/* The result is NULL if CUDA cannot have the texture. A registration with another context, such as
 * the element had before it was restarted, gives way. */
static CUgraphicsResource resource_of(const struct gl_copier *copier, GstMemory *memory) {
    GstMiniObject *object = GST_MINI_OBJECT(memory);
    struct registration *registration = gst_mini_object_get_qdata(object, registration_quark());
    if (registration && registration->cuda == copier->cuda)
        return registration->resource;
    const gboolean same_gpu = gl_runs_on(copier->cuda);
    if (registration && !same_gpu)
        return NULL;
    gst_mini_object_set_qdata(object, registration_quark(), NULL, NULL);

    const GstGLMemory *texture = (GstGLMemory *)memory;
    registration = g_new0(struct registration, 1);
    registration->cuda = gst_object_ref(copier->cuda);
    registration->gl = gst_object_ref(texture->mem.context);
    if (!same_gpu ||
        CuGraphicsGLRegisterImage(&registration->resource, texture->tex_id,
                                  gst_gl_texture_target_to_gl(texture->tex_target),
                                  CU_GRAPHICS_REGISTER_FLAGS_READ_ONLY) != CUDA_SUCCESS) {
        GST_CAT_INFO(copier->log, "CUDA cannot read GL texture %u, so it will be downloaded",
                     texture->tex_id);
        registration->resource = NULL;
    }
    gst_mini_object_set_qdata(object, registration_quark(), registration, registration_free);
    return registration->resource;
}

/* ---- The copies' memory ---- */

struct gl_copier *gl_copier_new(GstObject *cuda_context, GstDebugCategory *log) {
    struct gl_copier *copier = g_new(struct gl_copier, 1);
    *copier = (struct gl_copier){GST_CUDA_CONTEXT(cuda_context), log, g_async_queue_new()};
    return copier;
}

static void destroy_copy(struct gl_copy *copy) {
    if (gst_cuda_context_push(copy->copier->cuda)) {
        CuMemFree(copy->memory);
        gst_cuda_context_pop(NULL);
    }
    g_free(copy);
}

void gl_copier_free(struct gl_copier *copier) {
    for (struct gl_copy *copy; (copy = g_async_queue_try_pop(copier->idle));)
        destroy_copy(copy);
    g_async_queue_unref(copier->idle);
    g_free(copier);
}

/* The copier's context must be current. The result is NULL if the GPU has no room. */
static struct gl_copy *take_copy(struct gl_copier *copier, gsize size) {
    for (struct gl_copy *copy; (copy = g_async_queue_try_pop(copier->idle));) {
        if (copy->size == size)
            return copy;
        destroy_copy(copy);
    }
    struct gl_copy made = {.copier = copier, .size = size};
    if (size > G_MAXUINT || CuMemAlloc(&made.memory, size) != CUDA_SUCCESS) {
        GST_CAT_INFO(copier->log,
                     "the GPU has no room for a copy of GL textures, so they will be downloaded");
        return NULL;
    }
    return g_memdup2(&made, sizeof made);
}

void gl_copy_free(struct gl_copy *copy) {
    g_async_queue_push(copy->copier->idle, copy);
}

/* ---- Copying ---- */

struct request {
    struct gl_copier *copier;
    GstBuffer *buffer;
    guint plane_count;
    /* The destinations are offsets into the copy, which has `size` bytes. */
    CUDA_MEMCPY2D planes[GST_VIDEO_MAX_PLANES];
    gsize size;
    struct gl_copy *copy; /* It is the result, and NULL on failure. */
};

static void lay_out_planes(struct request *request, const GstVideoFrame *video) {
    request->plane_count = GST_VIDEO_FRAME_N_PLANES(video);
    for (guint p = 0; p < request->plane_count; p++) {
        int components[GST_VIDEO_MAX_COMPONENTS];
        gst_video_format_info_component(video->info.finfo, p, components);
        const gsize row_bytes = (gsize)GST_VIDEO_FRAME_COMP_WIDTH(video, components[0]) *
                                GST_VIDEO_FRAME_COMP_PSTRIDE(video, components[0]);
        request->planes[p] =
            (CUDA_MEMCPY2D){.srcMemoryType = CU_MEMORYTYPE_ARRAY,
                            .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                            .dstDevice = request->size,
                            .dstPitch = GST_ROUND_UP_N(row_bytes, ROW_ALIGNMENT),
                            .WidthInBytes = row_bytes,
                            .Height = GST_VIDEO_FRAME_COMP_HEIGHT(video, components[0])};
        request->size += request->planes[p].dstPitch * request->planes[p].Height;
    }
}

static gboolean queue_copies(const struct request *request, CUgraphicsResource *resources) {
    const guint count = request->plane_count;
    if (CuGraphicsMapResources(count, resources, COPY_STREAM) != CUDA_SUCCESS)
        return FALSE;
    gboolean queued = TRUE;
    for (guint p = 0; queued && p < count; p++) {
        CUDA_MEMCPY2D plane = request->planes[p];
        plane.dstDevice += request->copy->memory;
        queued = CuGraphicsSubResourceGetMappedArray(&plane.srcArray, resources[p], 0, 0) ==
                     CUDA_SUCCESS &&
                 CuMemcpy2DAsync(&plane, COPY_STREAM) == CUDA_SUCCESS;
    }
    const gboolean unmapped =
        CuGraphicsUnmapResources(count, resources, COPY_STREAM) == CUDA_SUCCESS;
    return queued && unmapped;
}

static void copy_in_context(struct request *request) {
    CUgraphicsResource resources[GST_VIDEO_MAX_PLANES];
    for (guint p = 0; p < request->plane_count; p++) {
        resources[p] = resource_of(request->copier, gst_buffer_peek_memory(request->buffer, p));
        if (!resources[p])
            return;
    }
    request->copy = take_copy(request->copier, request->size);
    if (request->copy && !queue_copies(request, resources)) {
        GST_CAT_INFO(request->copier->log,
                     "CUDA failed to copy GL textures, so they will be downloaded");
        g_clear_pointer(&request->copy, gl_copy_free);
    }
}

static void copy_on_gl_thread(GstGLContext *gl, gpointer data) {
    struct request *request = data;
    GstGLSyncMeta *sync = gst_buffer_get_gl_sync_meta(request->buffer);
    if (sync)
        gst_gl_sync_meta_wait(sync, gl);
    if (gst_cuda_context_push(request->copier->cuda)) {
        copy_in_context(request);
        gst_cuda_context_pop(NULL);
    }
}

static gboolean is_in_gl_formats(const GstVideoFormatInfo *format) {
    g_auto(GStrv) names = g_strsplit_set(GL_FORMATS, "{, }", 0);
    return g_strv_contains((const char *const *)names, format->name);
}

static gboolean has_texture_for_each_plane(GstBuffer *buffer, const GstVideoInfo *info) {
    if (gst_buffer_n_memory(buffer) != GST_VIDEO_INFO_N_PLANES(info))
        return FALSE;
    for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES(info); p++) {
        if (!gst_is_gl_memory(gst_buffer_peek_memory(buffer, p)))
            return FALSE;
    }
    return TRUE;
}

struct gl_copy *gl_copy_new(struct gl_copier *copier, const GstVideoInfo *info, GstBuffer *buffer,
                            GstVideoInfo *whole, struct frame_planes *planes) {
    if (!has_texture_for_each_plane(buffer, info) || !is_in_gl_formats(info->finfo))
        return NULL;
    /* This uploads the textures if their newest copy is in system memory. */
    GstVideoFrame video;
    if (!gst_video_frame_map(&video, info, buffer,
                             GST_MAP_READ | GST_MAP_GL | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return NULL;
    struct request request = {.copier = copier, .buffer = buffer};
    lay_out_planes(&request, &video);
    GstGLContext *gl = ((GstGLBaseMemory *)gst_buffer_peek_memory(buffer, 0))->context;
    gst_gl_context_thread_add(gl, copy_on_gl_thread, &request);
    *whole = video.info;
    gst_video_frame_unmap(&video);
    if (!request.copy)
        return NULL;

    planes->memory = HTJ2K_MEMORY_CUDA;
    planes->cuda_stream = COPY_STREAM;
    for (guint p = 0; p < request.plane_count; p++) {
        planes->data[p] = GSIZE_TO_POINTER(request.copy->memory + request.planes[p].dstDevice);
        planes->strides[p] = (ptrdiff_t)request.planes[p].dstPitch;
    }
    return request.copy;
}
