/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudahtj2kdec with a GPU, real or emulated: the kinds of memory, and the GPU's failure. */
#include "tests/elements/decoder_rig.h"
#include "tests/support/cuda_calls.h"
#include "tests/support/test_backend.h"
#include "tests/support/testing.h"

#include <gst/cuda/gstcudamemory.h>
#include <gst/cuda/gstcudautils.h>

#define IN_CUDA "video/x-raw(memory:CUDAMemory)"
#define IN_GL "video/x-raw(memory:GLMemory)"

static GstCudaContext *context_of(Harness *harness) {
    g_autoptr(GstContext) context =
        gst_element_get_context(harness->element, GST_CUDA_CONTEXT_TYPE);
    const GValue *value =
        gst_structure_get_value(gst_context_get_structure(context), GST_CUDA_CONTEXT_TYPE);
    return g_value_get_object(value);
}

static GStrv template_formats(const char *memory) {
    g_autoptr(GstElement) element = gst_element_factory_make("cudahtj2kdec", NULL);
    g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(element->srcpads->data);
    g_autoptr(GstCaps) wanted = gst_caps_from_string(memory);
    g_autoptr(GstCaps) caps = gst_caps_intersect(all, wanted);
    const GValue *list = gst_structure_get_value(gst_caps_get_structure(caps, 0), "format");
    GStrv formats = g_new0(char *, gst_value_list_get_size(list) + 1);
    for (guint i = 0; i < gst_value_list_get_size(list); i++)
        formats[i] = g_value_dup_string(gst_value_list_get_value(list, i));
    return formats;
}

static void every_cuda_format(void) {
    g_auto(GStrv) formats = template_formats(IN_CUDA);
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS, IN_CUDA);
    for (char **format = formats; *format; format++) {
        g_test_message("%s", *format);
        g_autoptr(Sample) sample = sample_new(*format, 38, 22, 1);
        g_autofree char *wanted = g_strconcat(IN_CUDA ", format=", *format, NULL);
        gst_harness_set_sink_caps_str(harness->pads, wanted);
        push_stream(harness, sample->stream);
        g_autoptr(GstBuffer) output = pull_frame(harness, sample->image);
        GstMemory *memory = gst_buffer_peek_memory(output, 0);
        g_assert_true(gst_is_cuda_memory(memory));
        g_assert_true(GST_CUDA_MEMORY_CAST(memory)->context == context_of(harness));
    }
    g_assert_cmpuint(harness_statistic(harness, "bytes-from-gpu"), ==, 0);
}

static void fields_in_cuda(void) {
    g_autoptr(Sample) sample = sample_new("I422_10LE", 38, 22, 1);
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS ", interlace-mode=alternate", IN_CUDA);
    for (int parity = 0; parity < 2; parity++) {
        g_autoptr(GBytes) field = sample_field(sample, parity);
        harness_push_bytes(harness, field);
    }
    expect_frame(harness, sample->image);
}

/* The pixels never leave the GPU, and the two elements share one context. */
static void into_the_encoder(void) {
    g_autoptr(Sample) sample = sample_new("I420", 38, 22, 1);
    g_autoptr(Harness) harness = harness_new(
        "cudahtj2kdec backend=cuda name=tested ! cudahtj2kenc backend=cuda", HT_CAPS, NULL);
    push_stream(harness, sample->stream);
    harness_expect_lossless(harness, sample->image);
    g_assert_cmpuint(harness_statistic(harness, "bytes-from-gpu"), ==, 0);
}

static gboolean is_pinned(Harness *harness, GstMemory *memory) {
    GstMapInfo map;
    g_assert_true(gst_memory_map(memory, &map, GST_MAP_READ));
    CUmemorytype type = 0;
    gst_cuda_context_push(context_of(harness));
    CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    void *value = &type;
    const CUresult result =
        CUDA_RESULT(cuPointerGetAttributes, 1, &attribute, &value, (CUdeviceptr)map.data);
    gst_cuda_context_pop(NULL);
    gst_memory_unmap(memory, &map);
    return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_HOST;
}

static void pinned_on_both_sides(void) {
    g_autoptr(Sample) sample = sample_new("v210", 48, 22, 1);
    g_autoptr(Harness) harness = decoder_new("", HT_CAPS, "video/x-raw, format=v210");
    push_stream(harness, sample->stream);
    g_autoptr(GstBuffer) output = pull_frame(harness, sample->image);
    g_assert_true(is_pinned(harness, gst_buffer_peek_memory(output, 0)));

    g_autoptr(GstCaps) caps = gst_caps_from_string(HT_CAPS);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    g_assert_true(gst_pad_peer_query(harness->pads->srcpad, query));
    g_autoptr(GstBufferPool) pool = NULL;
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
    g_autoptr(GstStructure) config = gst_buffer_pool_get_config(pool);
    GstAllocator *allocator;
    gst_buffer_pool_config_get_allocator(config, &allocator, NULL);
    g_autoptr(GstMemory) memory = gst_allocator_alloc(allocator, 1000, NULL);
    g_assert_true(is_pinned(harness, memory));
}

/* With no GL element after it, the decoder makes the textures in a context of its own finding. */
static void textures(gconstpointer after) {
    const char *gl = g_getenv("HTJ2K_TEST_GL");
    if (!gl || !*gl) {
        test_lacks("OpenGL");
        return;
    }
    if (!have_element("gldownload"))
        return;
    static const char *const formats[] = {"RGBA", "NV12", "I420", "P010_10LE"};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(Sample) sample = sample_new(formats[i], 38, 22, i);
        g_autofree char *chain = g_strdup_printf(
            "cudahtj2kdec backend=cuda name=tested ! capsfilter caps=\"" IN_GL ",format=%s\" %s",
            formats[i], (const char *)after);
        g_autoptr(Harness) harness = harness_new(chain, HT_CAPS, NULL);
        push_stream(harness, sample->stream);
        g_autoptr(GstBuffer) output = pull_frame(harness, sample->image);
        if (!*(const char *)after)
            g_assert_true(g_str_has_prefix(gst_buffer_peek_memory(output, 0)->allocator->mem_type,
                                           "GLMemory"));
    }
}

/* The frames in flight are decoded again, so none is lost. */
static void cpu_takes_over(gconstpointer mishap) {
    if (!cuda_is_emulated()) {
        g_test_skip("only the emulated GPU can be made to do this");
        return;
    }
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    g_autoptr(Sample) sample = sample_new("I420", 38, 22, 1);
    Harness *harness =
        decoder_new("backend=auto gpu-timeout=300", HT_CAPS, IN_CUDA "; video/x-raw");
    for (int i = 0; i < 10; i++) {
        push_stream(harness, sample->stream);
        expect_frame(harness, sample->image);
    }
    if (g_str_equal(mishap, "hang"))
        emulator_hang(TRUE);
    else
        emulator_fail_call(1, TRUE);
    for (int i = 0; i < 3; i++)
        push_stream(harness, sample->stream);
    for (int i = 0; i < 3; i++)
        expect_frame(harness, sample->image);
    harness_expect_warning(harness, "carrying on with the CPU");
    harness_expect_no_warning(harness);
    harness_free(harness);
    /* What a failed GPU held is leaked on purpose. */
    _Exit(0);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/decoder-gpu/every-cuda-format", every_cuda_format);
    g_test_add_func("/decoder-gpu/fields-in-cuda", fields_in_cuda);
    g_test_add_func("/decoder-gpu/into-the-encoder", into_the_encoder);
    g_test_add_func("/decoder-gpu/pinned", pinned_on_both_sides);
    g_test_add_data_func("/decoder-gpu/own-textures", "", textures);
    g_test_add_data_func("/decoder-gpu/downstream-textures", "! glcolorconvert ! gldownload",
                         textures);
    g_test_add_data_func("/decoder-gpu/fault", "fault", cpu_takes_over);
    g_test_add_data_func("/decoder-gpu/hang", "hang", cpu_takes_over);
    return g_test_run();
}
