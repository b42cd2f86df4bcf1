/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GL textures on their way into CUDA. The emulator knows no GL, so this program defines the calls
 * of gstreamer-cuda that map a texture, with CUDA arrays that it fills from the real GL. */
#include "tests/support/cuda_calls.h"
#include "tests/support/harness.h"

#include <gst/cuda/gstcudautils.h>
#include <gst/gl/gl.h>

#define FRAMES 4
#define EXPORTED __attribute__((visibility("default")))

enum {
    TEXTURE_WIDTH = 0x1000,
    TEXTURE_HEIGHT = 0x1001,
    PACK_ALIGNMENT = 0x0D05,
    UNSIGNED_BYTE = 0x1401
};
enum { TEXTURE_INTERNAL_FORMAT = 0x1003 };

struct CUgraphicsResource_st {
    guint texture, target;
    CUarray array; /* It is NULL unless the texture is mapped. */
};

static gint registered, mapped, maps;

#define GL(name, type) ((type)gst_gl_context_get_proc_address(gst_gl_context_get_current(), name))

static int texture_parameter(CUgraphicsResource resource, guint name) {
    int value = 0;
    GL("glGetTexLevelParameteriv", void (*)(guint, int, guint, int *))
    (resource->target, 0, name, &value);
    return value;
}

static void fill_array(CUgraphicsResource resource) {
    GL("glBindTexture", void (*)(guint, guint))(resource->target, resource->texture);
    const GstGLFormat sized = texture_parameter(resource, TEXTURE_INTERNAL_FORMAT);
    GstGLFormat format;
    guint type;
    gst_gl_format_type_from_sized_gl_format(sized, &format, &type);
    const CUDA_ARRAY_DESCRIPTOR shape = {.Width =
                                             (gsize)texture_parameter(resource, TEXTURE_WIDTH) *
                                             gst_gl_format_type_n_bytes(format, type),
                                         .Height = texture_parameter(resource, TEXTURE_HEIGHT),
                                         .Format = CU_AD_FORMAT_UNSIGNED_INT8,
                                         .NumChannels = 1};
    g_autofree void *pixels = g_malloc(shape.Width * shape.Height);
    GL("glPixelStorei", void (*)(guint, int))(PACK_ALIGNMENT, 1);
    GL("glGetTexImage", void (*)(guint, int, guint, guint, void *))
    (resource->target, 0, format, type, pixels);
    GL("glPixelStorei", void (*)(guint, int))(PACK_ALIGNMENT, 4);
    CUDA(cuArrayCreate, &resource->array, &shape);
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                                .srcHost = pixels,
                                .srcPitch = shape.Width,
                                .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                                .dstArray = resource->array,
                                .WidthInBytes = shape.Width,
                                .Height = shape.Height};
    CUDA(cuMemcpy2D, &copy);
}

EXPORTED CUresult CuGLGetDevices(unsigned *count, CUdevice *devices, unsigned room,
                                 CUGLDeviceList list) {
    *count = 1;
    devices[0] = 0;
    return CUDA_SUCCESS;
}

EXPORTED CUresult CuGraphicsGLRegisterImage(CUgraphicsResource *resource, unsigned texture,
                                            unsigned target, unsigned flags) {
    *resource = g_new(struct CUgraphicsResource_st, 1);
    **resource = (struct CUgraphicsResource_st){texture, target, NULL};
    g_atomic_int_inc(&registered);
    return CUDA_SUCCESS;
}

EXPORTED CUresult CuGraphicsUnregisterResource(CUgraphicsResource resource) {
    g_assert_null(resource->array);
    g_free(resource);
    g_atomic_int_add(&registered, -1);
    return CUDA_SUCCESS;
}

EXPORTED CUresult CuGraphicsMapResources(unsigned count, CUgraphicsResource *resources,
                                         CUstream stream) {
    for (unsigned i = 0; i < count; i++) {
        g_assert_null(resources[i]->array);
        fill_array(resources[i]);
    }
    g_atomic_int_add(&mapped, (int)count);
    g_atomic_int_add(&maps, (int)count);
    return CUDA_SUCCESS;
}

EXPORTED CUresult CuGraphicsSubResourceGetMappedArray(CUarray *array, CUgraphicsResource resource,
                                                      unsigned index, unsigned level) {
    g_assert_nonnull(resource->array);
    *array = resource->array;
    return CUDA_SUCCESS;
}

/* Only the work that is queued on this stream may still read the array. */
EXPORTED CUresult CuGraphicsUnmapResources(unsigned count, CUgraphicsResource *resources,
                                           CUstream stream) {
    CUDA(cuStreamSynchronize, stream);
    for (unsigned i = 0; i < count; i++)
        CUDA(cuArrayDestroy, g_steal_pointer(&resources[i]->array));
    g_atomic_int_add(&mapped, -(int)count);
    return CUDA_SUCCESS;
}

/* The frame before is still in flight, or was a moment ago. */
static GstPadProbeReturn assert_none_mapped(GstPad *pad, GstPadProbeInfo *info, gpointer unused) {
    g_assert_cmpint(g_atomic_int_get(&mapped), ==, 0);
    return GST_PAD_PROBE_OK;
}

static void test_copies(void) {
    static const struct {
        const char *format, *properties;
        int planes;
    } cases[] = {{"RGBA", "", 1},
                 {"NV12", "", 2},
                 {"I420", "", 3},
                 {"P010_10LE", "", 2},
                 {"Y444,interlace-mode=interleaved", "field-coding=fields", 3}};
    const char *gl = g_getenv("HTJ2K_TEST_GL");
    if (!on_emulator()) {
        g_test_skip("only the emulator can be made to do this");
        return;
    }
    if (!gl || !*gl) {
        test_lacks("OpenGL");
        return;
    }
#define SOURCE "videotestsrc num-buffers=4 pattern=ball ! video/x-raw,width=70,height=38,format=%s"
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) expected =
            run_pipeline(SOURCE " ! cudahtj2kenc backend=cpu %s ! fakesink name=out",
                         cases[i].format, cases[i].properties);
        g_autoptr(Harness) harness =
            harness_new_pipeline(SOURCE " ! glupload ! video/x-raw(memory:GLMemory) ! cudahtj2kenc "
                                        "name=tested backend=cuda %s ! fakesink name=out",
                                 cases[i].format, cases[i].properties);
        gst_pad_add_probe(GST_VIDEO_ENCODER_SINK_PAD(harness->element), GST_PAD_PROBE_TYPE_BUFFER,
                          assert_none_mapped, NULL, NULL);
        maps = 0;
        harness_run(harness);
        assert_same_streams(harness->frames, expected);
        g_assert_cmpint(maps, ==, FRAMES * cases[i].planes);
        g_assert_cmpint(registered, ==, 0);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/gl-textures/copies", test_copies);
    return g_test_run();
}
