/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The conformance streams of ITU-T T.803 and other people's files, in the folder that the
 * environment's HTJ2K_TEST_CONFORMANCE names.
 *
 * Its manifest.tsv has a title row, and then a row for each case, with the columns below. Those
 * from COMPONENTS on have an entry for each component that is compared, with commas between. */
#include "tests/support/decode.h"
#include "tests/support/numpy_file.h"

enum column {
    STREAM,     /* This names a file in streams/. */
    FEATURES,   /* This is for people. */
    REDUCE,     /* So many resolutions are left out. */
    COMPONENTS, /* This is the size, u(nsigned) or s(igned), and the depth, as in 640x480u8. */
    REFERENCE,  /* This is FILE:ARRAY in references/, or sha256:DIGEST of the 32-bit samples. */
    PEAK,       /* This is the largest error allowed. */
    MSE,        /* This is the largest mean squared error allowed. */
    COLUMNS
};

static const char *folder;
static htj2k_decoder *decoder, *cpu_decoder;

static GBytes *read_file(const char *path) {
    char *contents;
    gsize size;
    g_autoptr(GError) error = NULL;
    g_file_get_contents(path, &contents, &size, &error);
    g_assert_no_error(error);
    return g_bytes_new_take(contents, size);
}

/* Gives the picture's first components, which are at most four. */
static Image *decode_first(htj2k_decoder *with, GBytes *stream, guint reduce) {
    htj2k_component_info infos[4];
    const guint count = probe(stream, reduce, infos).components;
    g_autofree htj2k_component_plane *planes = g_new0(htj2k_component_plane, count);
    Image *image = g_new0(Image, 1);
    for (guint c = 0; c < MIN(count, 4); c++) {
        const htj2k_component_info info = infos[c];
        planes[c].data =
            image_add(image, (int)info.width, (int)info.height, (int)info.depth, 0, 0)->samples;
        planes[c].stride = (ptrdiff_t)(info.width * sizeof(gint32));
    }
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(stream, &picture.size);
    picture.reduce = reduce;
    picture.component_planes = planes;
    picture.component_plane_count = count;
    htj2k_error error;
    ASSERT_OK(try_decoding(with, &picture, NULL, &error) == HTJ2K_OK, error);
    return image;
}

/* A reference may hold only every so many samples, and its file's array "every" says how many. */
static void check_samples(const struct image_component *ours, const char *reference,
                          const char *most_peak, const char *most_mse) {
    const gsize count = (gsize)ours->width * ours->height;
    g_auto(GStrv) halves = g_strsplit(reference, ":", 2);
    if (g_str_equal(halves[0], "sha256")) {
        g_autofree char *digest = g_compute_checksum_for_data(
            G_CHECKSUM_SHA256, (const guint8 *)ours->samples, count * sizeof *ours->samples);
        g_assert_cmpstr(digest, ==, halves[1]);
        return;
    }
    g_autofree char *path = g_build_filename(folder, "references", halves[0], NULL);
    g_autoptr(GArray) spacing = numpy_file_read(path, "every");
    g_autoptr(GArray) expected = numpy_file_read(path, halves[1]);
    const gsize every = g_array_index(spacing, gint32, 0);
    g_assert_cmpuint(expected->len, ==, (count + every - 1) / every);
    double peak = 0, sum = 0;
    for (guint i = 0; i < expected->len; i++) {
        const double error = ours->samples[i * every] - g_array_index(expected, gint32, i);
        peak = MAX(peak, ABS(error));
        sum += error * error;
    }
    g_assert_cmpfloat(peak, <=, g_ascii_strtod(most_peak, NULL));
    g_assert_cmpfloat(sum / expected->len, <=, g_ascii_strtod(most_mse, NULL));
}

static void check_components(const Image *image, const htj2k_component_info *infos,
                             char *const *row) {
    g_auto(GStrv) shapes = g_strsplit(row[COMPONENTS], ",", 0);
    g_auto(GStrv) references = g_strsplit(row[REFERENCE], ",", 0);
    g_auto(GStrv) peaks = g_strsplit(row[PEAK], ",", 0);
    g_auto(GStrv) mses = g_strsplit(row[MSE], ",", 0);
    g_assert_cmpuint(g_strv_length(shapes), >, 0);
    g_assert_cmpuint(g_strv_length(shapes), <=, image->components);
    for (guint c = 0; shapes[c]; c++) {
        g_autofree char *shape = g_strdup_printf("%ux%u%c%u", infos[c].width, infos[c].height,
                                                 infos[c].is_signed ? 's' : 'u', infos[c].depth);
        g_assert_cmpstr(shape, ==, shapes[c]);
        check_samples(&image->at[c], references[c], peaks[c], mses[c]);
    }
}

static void test_case(gconstpointer data) {
    char *const *row = data;
    g_autofree char *path = g_build_filename(folder, "streams", row[STREAM], NULL);
    g_autoptr(GBytes) stream = read_file(path);
    const guint reduce = (guint)g_ascii_strtoull(row[REDUCE], NULL, 10);
    htj2k_component_info infos[4];
    probe(stream, reduce, infos);
    g_autoptr(Image) image = decode_first(decoder, stream, reduce);
    check_components(image, infos, row);
    if (!g_str_equal(test_backend(), "cpu")) {
        g_autoptr(Image) on_cpu = decode_first(cpu_decoder, stream, reduce);
        assert_near(image, on_cpu, 0);
    }
}

static void add_cases(void) {
    g_autofree char *path = g_build_filename(folder, "manifest.tsv", NULL);
    g_autoptr(GBytes) manifest = read_file(path);
    g_auto(GStrv) lines = g_strsplit_set(g_bytes_get_data(manifest, NULL), "\r\n", 0);
    guint cases = 0;
    for (char **line = lines + 1; lines[0] && *line; line++) {
        if (!**line)
            continue;
        GStrv row = g_strsplit(*line, "\t", 0);
        g_assert_cmpuint(g_strv_length(row), >=, COLUMNS);
        g_autofree char *name = g_strdup_printf("/conformance/%s/%s", row[STREAM], row[REDUCE]);
        g_test_add_data_func_full(name, row, test_case, (GDestroyNotify)g_strfreev);
        cases++;
    }
    g_assert_cmpuint(cases, >, 0);
}

static void test_without_folder(void) {
    g_test_skip("needs a folder of cases in HTJ2K_TEST_CONFORMANCE");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    decoder = decoder_open(device, "async-depth=1");
    cpu_decoder = decoder_open(cpu, "async-depth=1");
    folder = g_getenv("HTJ2K_TEST_CONFORMANCE");
    if (folder && *folder)
        add_cases();
    else
        g_test_add_func("/conformance/all", test_without_folder);
    const int status = g_test_run();
    htj2k_decoder_close(cpu_decoder);
    htj2k_decoder_close(decoder);
    return status;
}
