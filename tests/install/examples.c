/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The programs in examples/ run, and do what they say. */
#include "tests/support/encode.h"
#include "tests/support/peers.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

static char *folder;

static char *path_of(const char *name) {
    return g_build_filename(folder, "..", "examples", name, NULL);
}

/* Gives what it printed. */
static GBytes *run(const char *const *command) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) process =
        g_subprocess_newv(command, G_SUBPROCESS_FLAGS_STDOUT_PIPE, &error);
    g_assert_no_error(error);
    GBytes *output;
    g_assert_true(g_subprocess_communicate(process, NULL, NULL, &output, NULL, NULL));
    g_assert_true(g_subprocess_get_successful(process));
    return output;
}

static char *run_for_text(const char *const *command) {
    g_autoptr(GBytes) output = run(command);
    return g_strndup(g_bytes_get_data(output, NULL), g_bytes_get_size(output));
}

static guint64 number_after(const char *text, const char *label) {
    ASSERT_CONTAINS(text, label);
    return g_ascii_strtoull(strstr(text, label) + strlen(label), NULL, 10);
}

static guint16 ramp_sample(int component, int x, int y, gpointer data) {
    const int ramps[] = {x, y, x + y, 0};
    return (guint16)(ramps[component] << 8);
}

static void test_encode(void) {
    g_autofree char *program = path_of("encode"), *file = NULL, *contents = NULL;
    gsize size;
    g_close(g_file_open_tmp("ramps-XXXXXX.j2c", &file, NULL), NULL);
    g_free(run_for_text((const char *[]){program, file, "backend", test_backend(), NULL}));
    g_assert_true(g_file_get_contents(file, &contents, &size, NULL));
    g_remove(file);
    g_autoptr(GBytes) stream = g_bytes_new_static(contents, size);
    g_autoptr(Picture) picture = picture_painted("RGB", 320, 200, ramp_sample, NULL);
    g_autoptr(Image) expected = image_of(picture);
    assert_exact(stream, expected);
}

/* With no detail, the 5/3 synthesis joins the lowest band's samples by straight lines. */
static void test_transcode(void) {
    g_autofree char *program = path_of("transcode");
    g_autoptr(GBytes) stream = run((const char *[]){program, NULL});
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    for (int i = 0; i < 256 * 128; i++)
        g_assert_cmpint(decoded->at[0].samples[i], ==, MIN(i % 256, 224));
}

static guint16 product_sample(int component, int x, int y, gpointer data) {
    return (guint16)(*(int *)data * x * y << 8);
}

static void test_device_batch(void) {
    g_autofree char *program = path_of("device_batch");
    g_autofree char *text = run_for_text((const char *[]){program, NULL});
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    for (int i = 0; i < 8; i++) {
        g_autoptr(Picture) picture = picture_painted("GRAY8", 64, 64, product_sample, &i);
        g_autoptr(GBytes) expected = encode(cpu, picture, "");
        g_autofree char *label = g_strdup_printf("frame %d: ", i);
        g_assert_cmpuint(number_after(text, label), ==, g_bytes_get_size(expected));
    }
}

/* Gives the name of a new file with the code-stream of a picture of ramps. */
static char *ramp_file(const char *format, int width, int height) {
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(Picture) picture = picture_painted(format, width, height, ramp_sample, NULL);
    g_autoptr(GBytes) stream = encode(cpu, picture, "");
    char *file;
    g_close(g_file_open_tmp("ramp-XXXXXX.j2c", &file, NULL), NULL);
    g_assert_true(g_file_set_contents(file, g_bytes_get_data(stream, NULL),
                                      (gssize)g_bytes_get_size(stream), NULL));
    return file;
}

/* The second picture is grey, and so fails alone. */
static void test_decode_batch(void) {
    g_autofree char *program = path_of("decode_batch");
    char *files[] = {ramp_file("RGB", 70, 40), ramp_file("GRAY8", 8, 8), ramp_file("RGB", 21, 50)};
    g_autofree char *text =
        run_for_text((const char *[]){program, files[0], files[1], files[2], NULL});
    ASSERT_CONTAINS(text, "70x40, and its last pixel is 69 39 108\n");
    ASSERT_CONTAINS(text, "frame 1: RGBA cannot hold a picture of 1 components\n");
    ASSERT_CONTAINS(text, "21x50, and its last pixel is 20 49 69\n");
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        g_remove(files[i]);
        g_free(files[i]);
    }
}

static void check_live_rate(const char *const *command) {
    g_autofree char *text = run_for_text(command);
    guint64 total = 0;
    for (int i = 0; i < 6; i++) {
        g_autofree char *label = g_strdup_printf("frame %d: ", i);
        const guint64 size = number_after(text, label), budget = i < 3 ? 5000 : 2500;
        g_assert_true(size <= budget && size > budget * 3 / 4);
        total += size;
    }
    g_assert_cmpuint(number_after(text, "\nframes: "), ==, 6);
    g_assert_cmpuint(number_after(text, "\nbytes: "), ==, total);
}

/* GStreamer leaks a little as it starts, and an example does not hide that. */
static void test_live_rate(void) {
    g_autofree char *program = path_of("live_rate");
    check_live_rate((const char *[]){"env", "ASAN_OPTIONS=detect_leaks=0", program, NULL});
}

static void test_live_rate_in_python(void) {
#ifdef __SANITIZE_ADDRESS__
    g_test_skip("Python cannot load a plugin that is built with ASan");
#else
    int status;
    g_autofree char *script = path_of("live_rate.py");
    if (g_spawn_command_line_sync(
            "/usr/bin/python3 -c 'import gi; gi.require_version(\"Gst\", \"1.0\")'", NULL, NULL,
            &status, NULL) &&
        status == 0)
        check_live_rate((const char *[]){"/usr/bin/python3", script, NULL});
    else
        test_lacks("PyGObject and GStreamer's introspection data");
#endif
}

int main(int argc, char **argv) {
    folder = g_path_get_dirname(argv[0]);
    test_init(&argc, &argv);
    g_test_add_func("/examples/encode", test_encode);
    g_test_add_func("/examples/transcode", test_transcode);
    if (g_str_equal(test_backend(), "cuda")) {
        g_test_add_func("/examples/device-batch", test_device_batch);
        g_test_add_func("/examples/decode-batch", test_decode_batch);
    }
    g_test_add_func("/examples/live-rate", test_live_rate);
    g_test_add_func("/examples/live-rate-in-python", test_live_rate_in_python);
    return g_test_run();
}
