/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The program cudahtj2k, run as a user runs it, in a folder of its own. */
#include "tests/support/encode.h"
#include "tests/support/made_stream.h"
#include "tests/support/peers.h"

#include <glib/gstdio.h>
#include <sys/wait.h>

/* The path starts at this test's folder. meson.build says why TSan has a copy of its own. */
#ifdef __SANITIZE_THREAD__
#define PROGRAM_PATH "tools/cudahtj2k"
#else
#define PROGRAM_PATH "../tools/cudahtj2k"
#endif

enum { DONE, FAILED, MISUSED, DAMAGED };

static char *program;

/* Asserts the exit status, and that the output or else the complaint has this text. */
static void expect(const char *arguments, int status, const char *text) {
    g_autofree char *quoted = g_shell_quote(program);
    g_autofree char *line = g_strdup_printf("%s %s", quoted, arguments);
    g_autofree char *output = NULL, *complaint = NULL;
    int ending;
    g_assert_true(g_spawn_command_line_sync(line, &output, &complaint, &ending, NULL));
    if (!WIFEXITED(ending) || WEXITSTATUS(ending) != status)
        g_error("\"%s\" ends with 0x%x, and says: %s", arguments, ending, complaint);
    ASSERT_CONTAINS(status == DONE ? output : complaint, text);
}

static void expect_decoding(const char *flags, int status, const char *text) {
    g_autofree char *arguments =
        g_strdup_printf("decode --backend %s --force %s in.j2c out.pgx", test_backend(), flags);
    expect(arguments, status, text);
}

static void write_input(GBytes *stream, gsize size) {
    g_assert_true(g_file_set_contents("in.j2c", g_bytes_get_data(stream, NULL), size, NULL));
}

static GBytes *write_picture(const char *format) {
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) picture = picture_new(format, 67, 45, CONTENT_SMOOTH, random);
    GBytes *stream = encode(cpu, picture, "");
    write_input(stream, g_bytes_get_size(stream));
    return stream;
}

static void assert_file(const char *name, const GByteArray *expected) {
    g_autofree char *contents = NULL;
    gsize size;
    g_assert_true(g_file_get_contents(name, &contents, &size, NULL));
    g_assert_cmpmem(contents, size, expected->data, expected->len);
}

static GByteArray *bytes_of_text(const char *text) {
    return g_byte_array_append(g_byte_array_new(), (const guint8 *)text, strlen(text));
}

static void assert_written(const Image *image) {
    for (int c = 0; c < image->components; c++) {
        const struct image_component *at = &image->at[c];
        g_autofree char *name = g_strdup_printf("out_%d.pgx", c);
        g_autofree char *line =
            g_strdup_printf("PG ML + %d %d %d\n", at->depth, at->width, at->height);
        g_autoptr(GByteArray) expected = bytes_of_text(line);
        for (int i = 0; i < at->width * at->height; i++)
            append_number(expected, at->samples[i], at->depth > 8 ? 2 : 1);
        assert_file(name, expected);
    }
}

static void test_samples(void) {
    g_autoptr(GBytes) deep = write_picture("I422_10LE");
    g_autoptr(Image) whole = openjpeg_decode(deep);
    expect_decoding("", DONE, "");
    assert_written(whole);
    g_autoptr(GBytes) shallow = write_picture("RGBA");
    g_autoptr(Image) reduced = openjpeg_decode_reduced(shallow, 2);
    expect_decoding("--reduce 2", DONE, "");
    assert_written(reduced);
}

/* A packet of one zero byte is empty, so every sample is in the middle of its range. */
static void test_many_components(void) {
    enum { COMPONENTS = 300 };
    GByteArray *bytes = made_header_new(
        (struct made_header){.width = 2, .height = 1, .components = COMPONENTS, .depth = 20});
    g_autoptr(GByteArray) packets = g_byte_array_new_take(g_malloc0(COMPONENTS), COMPONENTS);
    append_tile_part(bytes, 0, NULL, packets);
    g_autoptr(GBytes) stream = made_stream_finish(bytes);
    write_input(stream, g_bytes_get_size(stream));
    expect("info in.j2c", DONE, "component 0-299: 2x1, 20-bit unsigned");
    expect_decoding("", DONE, "");
    g_autoptr(GByteArray) expected = bytes_of_text("PG ML + 20 2 1\n");
    append_number(expected, 1 << 19, 4);
    append_number(expected, 1 << 19, 4);
    assert_file("out_299.pgx", expected);
}

static void test_info(void) {
    g_bytes_unref(write_picture("I422_10LE"));
    expect("info in.j2c", DONE,
           "size: 67x45\ncomponents: 3\ncomponent 0: 67x45, 10-bit unsigned, subsampled 1x1\n"
           "component 1-2: 34x45, 10-bit unsigned, subsampled 2x1\n");
}

static void test_cut_short(void) {
    g_autoptr(GBytes) stream = write_picture("GRAY8");
    write_input(stream, g_bytes_get_size(stream) / 2);
    expect_decoding("", DAMAGED, "what could be decoded is written");
    g_assert_true(g_file_test("out_0.pgx", G_FILE_TEST_EXISTS));
}

static void test_refusals(void) {
    g_autoptr(GBytes) stream = write_picture("GRAY8");
    expect("", MISUSED, "Usage");
    expect("paint", MISUSED, "no command \"paint\"");
    expect("decode in.j2c", MISUSED, "IN... OUT");
    expect("decode in.j2c out.gif", MISUSED, ".pgx");
    expect("decode --backend abacus in.j2c out.pgx", MISUSED, "abacus");
    expect("decode in.j2c nowhere/out.pgx", FAILED, "nowhere/out_0.pgx");
    expect("info -- -missing", FAILED, "-missing");
    expect_decoding("--reduce -1", MISUSED, "--reduce");
    expect_decoding("--reduce 30", FAILED, "wavelet levels");
    expect_decoding("--max-pixels 100", FAILED, "max-pixels=100");
    write_input(stream, 20);
    expect_decoding("", FAILED, "in.j2c: ");
    g_assert_false(g_file_test("out_0.pgx", G_FILE_TEST_EXISTS));
}

/* The pictures of one shape share an encoder and its buffers. */
static void test_encoding(void) {
    enum { PICTURES = 6, WIDTH = 67 };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GPtrArray) sources =
        g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    for (guint i = 0; i < PICTURES; i++) {
        const guint height = i % 3 ? 45 : 20;
        g_autofree char *header = g_strdup_printf("P6\n%d %u\n65535\n", WIDTH, height);
        GByteArray *source = bytes_of_text(header);
        for (guint sample = 0; sample < WIDTH * height * 3; sample++)
            append_number(source, g_rand_int_range(random, 0, 1 << 16), 2);
        g_autofree char *name = g_strdup_printf("in-%u.ppm", i);
        g_assert_true(g_file_set_contents(name, (char *)source->data, source->len, NULL));
        g_ptr_array_add(sources, source);
    }
    g_autofree char *encoding = g_strdup_printf(
        "encode --backend %s --jobs 4 --async-depth 2 --verify in-%%d.ppm %%d.jph", test_backend());
    expect(encoding, DONE, "5.jph: exact");
    expect("decode --backend cpu --jobs 4 %d.jph out-%d.ppm", DONE, "");
    for (guint i = 0; i < PICTURES; i++) {
        g_autofree char *name = g_strdup_printf("out-%u.ppm", i);
        assert_file(name, sources->pdata[i]);
    }
}

static void test_devices(void) {
    if (g_str_equal(test_backend(), "cuda"))
        expect("devices", DONE, "GPU 0: usable, CUDA (");
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "CUDA_VISIBLE_DEVICES", "", TRUE);
    g_autofree char *output = NULL;
    int ending;
    g_assert_true(g_spawn_sync(NULL, (char *[]){program, "devices", NULL}, environment,
                               G_SPAWN_DEFAULT, NULL, NULL, &output, NULL, &ending, NULL));
    g_assert_cmpint(ending, ==, 0);
    ASSERT_CONTAINS(output, "No GPU is usable, because ");
    if (g_str_equal(test_backend(), "cuda"))
        ASSERT_CONTAINS(output, "CUDA_VISIBLE_DEVICES");
}

static void run_in_folder(gconstpointer test) {
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_assert_cmpint(g_chdir(folder), ==, 0);
    ((GTestFunc)test)();
    g_autoptr(GDir) files = g_dir_open(".", 0, NULL);
    for (const char *name; (name = g_dir_read_name(files));)
        g_remove(name);
    g_assert_cmpint(g_chdir("/") | g_rmdir(folder), ==, 0);
}

int main(int argc, char **argv) {
    g_autofree char *folder = g_path_get_dirname(argv[0]);
    g_autofree char *path = g_build_filename(folder, PROGRAM_PATH, NULL);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    program = absolute;
    test_init(&argc, &argv);
    g_test_add_data_func("/command/samples", test_samples, run_in_folder);
    g_test_add_data_func("/command/many-components", test_many_components, run_in_folder);
    g_test_add_data_func("/command/info", test_info, run_in_folder);
    g_test_add_data_func("/command/cut-short", test_cut_short, run_in_folder);
    g_test_add_data_func("/command/refusals", test_refusals, run_in_folder);
    g_test_add_data_func("/command/encoding", test_encoding, run_in_folder);
    g_test_add_func("/command/devices", test_devices);
    return g_test_run();
}
