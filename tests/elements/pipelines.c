/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element among stock ones. */
#include "tests/support/h264_clip.h"
#include "tests/support/harness.h"

#include <glib/gstdio.h>

#define FRAMES 3
#define SOURCE                                                                                     \
    "videotestsrc num-buffers=3 pattern=smpte100 horizontal-speed=5 ! "                            \
    "video/x-raw,width=70,height=38"

static void assert_same_frames(const GPtrArray *a, const GPtrArray *b) {
    g_assert_cmpuint(a->len, ==, FRAMES);
    g_assert_cmpuint(b->len, ==, FRAMES);
    for (guint i = 0; i < FRAMES; i++)
        assert_same_bytes(a->pdata[i], b->pdata[i]);
}

static void test_stock_decoder(void) {
    static const char *const formats[] = {"I420", "I422_10LE", "GRAY8"};
    for (gsize i = 0; have_element("openjpegdec") && i < G_N_ELEMENTS(formats); i++) {
        const char *source =
            "videotestsrc num-buffers=3 horizontal-speed=5 ! video/x-raw,width=64,height=38";
        g_autoptr(GPtrArray) raw =
            run_pipeline("%s,format=%s ! fakesink name=out", source, formats[i]);
        g_autoptr(GPtrArray) decoded =
            run_pipeline("%s,format=%s ! cudahtj2kenc backend=%s ! jpeg2000parse ! openjpegdec ! "
                         "fakesink name=out",
                         source, formats[i], test_backend());
        assert_same_frames(decoded, raw);
    }
}

static void test_alpha_that_cannot_be_carried(void) {
    g_autoptr(GPtrArray) dropped = run_pipeline(
        SOURCE ",format=A420 ! cudahtj2kenc backend=cpu alpha=drop ! fakesink name=out");
    g_autoptr(GPtrArray) carried = run_pipeline(
        SOURCE
        ",format=A420 ! cudahtj2kenc backend=%s ! rtpj2kpay ! rtpj2kdepay ! fakesink name=out",
        test_backend());
    assert_same_frames(carried, dropped);
}

/* No format is given, so whichever the source chooses must suit the payloader. That may cost it its
 * alpha, so the payloader has its say in both pipelines. */
static void test_rtp(void) {
    g_autoptr(GPtrArray) direct =
        run_pipeline(SOURCE " ! cudahtj2kenc backend=cpu ! tee name=t ! queue ! fakesink name=out "
                            "t. ! queue ! rtpj2kpay ! fakesink");
    g_autoptr(GPtrArray) carried = run_pipeline(
        SOURCE " ! cudahtj2kenc backend=%s ! rtpj2kpay ! rtpj2kdepay ! fakesink name=out",
        test_backend());
    assert_same_frames(carried, direct);
}

static void test_motion_jpeg_2000(void) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "clip.mj2", NULL);
    g_ptr_array_unref(run_pipeline(SOURCE
                                   " ! cudahtj2kenc backend=%s ! mj2mux ! filesink location=\"%s\"",
                                   test_backend(), path));
    g_autoptr(GPtrArray) stored =
        run_pipeline("filesrc location=\"%s\" ! qtdemux ! fakesink name=out", path);
    g_autoptr(GPtrArray) bare =
        run_pipeline(SOURCE " ! cudahtj2kenc backend=cpu ! fakesink name=out");
    g_assert_cmpuint(stored->len, ==, FRAMES);
    for (guint i = 0; i < FRAMES; i++) {
        gsize size;
        const guint8 *box = g_bytes_get_data(stored->pdata[i], &size);
        g_assert_cmpuint(read_32(box), ==, size);
        g_assert_cmpmem(box + 4, 4, "jp2c", 4);
        g_assert_cmpmem(box + 8, size - 8, g_bytes_get_data(bare->pdata[i], NULL),
                        g_bytes_get_size(bare->pdata[i]));
    }
    g_remove(path);
    g_rmdir(folder);
}

/* Seeing the crop meta on offer, videocrop attaches one and copies nothing. */
static void test_videocrop(void) {
    g_autoptr(GPtrArray) copied =
        run_pipeline(SOURCE ",format=Y444 ! videocrop left=17 top=3 ! identity "
                            "drop-allocation=true ! cudahtj2kenc backend=cpu ! fakesink name=out");
    g_autoptr(GPtrArray) in_place = run_pipeline(
        SOURCE
        ",format=Y444 ! videocrop left=17 top=3 ! cudahtj2kenc backend=%s ! fakesink name=out",
        test_backend());
    assert_same_frames(in_place, copied);
}

/* What the element says of each frame's memory in its log. */
static struct {
    gint in_place, otherwise;
    const char *wanted;
} seen;

static void watch_log(GstDebugCategory *category, GstDebugLevel level, const char *file,
                      const char *function, int line, GObject *object, GstDebugMessage *message,
                      gpointer unused) {
    const char *text = gst_debug_message_get(message);
    if (seen.wanted && g_str_has_prefix(text, "input in "))
        g_atomic_int_inc(g_str_has_suffix(text, seen.wanted) ? &seen.in_place : &seen.otherwise);
}

/* `source` must give the CPU's bytes; `memory` is where the element must have found its frames. */
static void assert_read_from(const char *source, const char *download, const char *memory) {
    g_autoptr(GPtrArray) expected = run_pipeline(
        "%s ! %s ! video/x-raw ! cudahtj2kenc backend=cpu ! fakesink name=out", source, download);
    seen.in_place = seen.otherwise = 0;
    seen.wanted = memory;
    g_autoptr(GPtrArray) direct =
        run_pipeline("%s ! cudahtj2kenc backend=%s ! fakesink name=out", source, test_backend());
    seen.wanted = NULL;
    assert_same_frames(direct, expected);
    g_assert_cmpint(seen.in_place, ==, FRAMES);
    g_assert_cmpint(seen.otherwise, ==, 0);
}

static gboolean on_cuda(void) {
    return g_str_equal(test_backend(), "cuda");
}

static gboolean takes_memory(const char *feature) {
    g_autoptr(GstElementFactory) factory = gst_element_factory_find("cudahtj2kenc");
    g_autofree char *text = g_strdup_printf("video/x-raw(%s)", feature);
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    const gboolean takes = gst_element_factory_can_sink_any_caps(factory, caps);
    if (!takes)
        test_lacks(feature);
    return takes;
}

static void test_cudaupload(void) {
    static const char *const formats[] = {"NV12", "I420", "I422_10LE", "BGRx", "Y444"};
    if (!takes_memory("memory:CUDAMemory") || !have_element("cudaupload"))
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *source = g_strdup_printf(
            SOURCE ",format=%s ! cudaupload ! video/x-raw(memory:CUDAMemory)", formats[i]);
        assert_read_from(source, "cudadownload", on_cuda() ? "CUDA memory" : "host memory");
    }
}

static void test_nvdec(void) {
    if (!takes_memory("memory:CUDAMemory") || !have_element("nvh264dec"))
        return;
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "clip.h264", NULL);
    g_autoptr(GBytes) clip = h264_clip(FRAMES);
    g_assert_true(g_file_set_contents(path, g_bytes_get_data(clip, NULL),
                                      (gssize)g_bytes_get_size(clip), NULL));
    g_autofree char *source =
        g_strdup_printf("filesrc location=\"%s\" ! h264parse ! nvh264dec", path);
    assert_read_from(source, "identity", on_cuda() ? "CUDA memory" : "host memory");
    g_remove(path);
    g_rmdir(folder);
}

/* With HTJ2K_TEST_GL=gpu, GL must be on the CUDA device; with "other", it is downloaded from. */
static void test_gl(void) {
    static const char *const formats[] = {"RGBA", "BGRx", "NV12", "I420"};
    const char *gl = g_getenv("HTJ2K_TEST_GL");
    if (!gl || !*gl) {
        test_lacks("OpenGL");
        return;
    }
    const char *memory =
        on_cuda() && g_str_equal(gl, "gpu") ? "a CUDA copy of its textures" : "host memory";
    if (!takes_memory("memory:GLMemory"))
        return;
    assert_read_from("gltestsrc num-buffers=3 pattern=mandelbrot ! "
                     "video/x-raw(memory:GLMemory),width=70,height=38",
                     "gldownload", memory);
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autofree char *source = g_strdup_printf(
            SOURCE ",format=%s ! glupload ! video/x-raw(memory:GLMemory)", formats[i]);
        assert_read_from(source, "gldownload", memory);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    gst_debug_remove_log_function(gst_debug_log_default);
    gst_debug_add_log_function(watch_log, NULL, NULL);
    gst_debug_set_active(TRUE);
    gst_debug_set_threshold_for_name("cudahtj2kenc", GST_LEVEL_LOG);
    g_test_add_func("/pipelines/stock-decoder", test_stock_decoder);
    g_test_add_func("/pipelines/rtp", test_rtp);
    g_test_add_func("/pipelines/alpha-that-cannot-be-carried", test_alpha_that_cannot_be_carried);
    g_test_add_func("/pipelines/motion-jpeg-2000", test_motion_jpeg_2000);
    g_test_add_func("/pipelines/videocrop", test_videocrop);
    g_test_add_func("/pipelines/cudaupload", test_cudaupload);
    g_test_add_func("/pipelines/nvdec", test_nvdec);
    g_test_add_func("/pipelines/gl", test_gl);
    return g_test_run();
}
