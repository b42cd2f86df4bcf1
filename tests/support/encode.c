/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/encode.h"

#include "tests/support/peers.h"

#ifdef UNDER_ASAN
#include <sanitizer/lsan_interface.h>

/* GLib, GStreamer and the plugins that it scans leak a little as they start, from before main() on.
 * Their stacks are too short to suppress by name, so nothing counts until they are done. */
__attribute__((section(".preinit_array"),
               used)) static void (*const ignore_leaks)(void) = __lsan_disable;

static void count_leaks_from_now(void) {
    /* GLib abandons its table of quarks when it outgrows it, so this makes it grow. */
    for (int i = 0; g_quark_from_static_string(g_strdup_printf("filler %d", i)) % 2048 != 1; i++)
        continue;
    __lsan_enable();
}
#else
#define count_leaks_from_now() (void)0
#endif

void test_init_fuzzer(void) {
    gst_init(NULL, NULL);
    count_leaks_from_now();
}

void test_init(int *argc, char ***argv) {
    g_test_init(argc, argv, NULL);
    test_init_fuzzer();
}

static gboolean is_excused(const char *what) {
    const char *list = g_getenv("HTJ2K_TEST_EXCUSED");
    g_auto(GStrv) patterns = g_strsplit(list ? list : "", ",", 0);
    for (char **pattern = patterns; *pattern; pattern++) {
        if (g_pattern_match_simple(*pattern, what))
            return TRUE;
    }
    return FALSE;
}

void test_lacks(const char *what) {
    if (is_excused(what))
        g_test_skip_printf("needs %s, which is excused in this build", what);
    else if (g_getenv("HTJ2K_TEST_STRICT"))
        g_test_fail_printf("needs %s", what);
    else
        g_test_skip_printf("needs %s", what);
}

gboolean have_element(const char *name) {
#ifdef UNDER_ASAN
    if (g_str_equal(name, "mpegtsmux")) {
        g_test_skip("mpegtsmux leaks, so it cannot run under ASan");
        return FALSE;
    }
#endif
    g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
    if (factory)
        return TRUE;
    if (g_str_has_prefix(name, "nv"))
        g_test_skip_printf("needs %s, and so a GPU", name);
    else
        test_lacks(name);
    return FALSE;
}

GStrv test_photographs(void) {
    const char *list = g_getenv("HTJ2K_TEST_PHOTOS");
    return g_strsplit(list ? list : "", ":", 0);
}

htj2k_options *options_from(const char *text) {
    htj2k_error error;
    htj2k_options *options = htj2k_options_new(&error);
    g_auto(GStrv) pairs = g_strsplit(text, " ", 0);
    for (char **pair = pairs; *pair; pair++) {
        g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
        if (parts[0])
            ASSERT_OK(htj2k_options_set(options, parts[0], parts[1], &error), error);
    }
    return options;
}

htj2k_device *device_open(const char *options) {
    htj2k_error error;
    g_autoptr(htj2k_options) parsed = options_from(options);
    htj2k_device *device = htj2k_device_open(parsed, NULL, &error);
    ASSERT_OK(device, error);
    return device;
}

htj2k_device *test_device(void) {
    g_autofree char *backend = g_strconcat("backend=", test_backend(), NULL);
    return device_open(backend);
}

htj2k_encoder *encoder_open(htj2k_device *device, const char *format, int width, int height,
                            const char *options) {
    htj2k_error error;
    g_autoptr(htj2k_options) parsed = options_from(options);
    htj2k_encoder *encoder = htj2k_encoder_open(device, format, width, height, parsed, &error);
    ASSERT_OK(encoder, error);
    return encoder;
}

htj2k_frame frame_of(const Picture *picture) {
    htj2k_frame frame = HTJ2K_FRAME_INIT;
    for (guint p = 0; p < picture->info.finfo->n_planes; p++) {
        frame.planes[p] = picture->data[p];
        frame.strides[p] = picture->info.stride[p];
    }
    return frame;
}

htj2k_job *submit(htj2k_encoder *encoder, const htj2k_frame *frames, gsize count) {
    htj2k_error error;
    htj2k_job *job = htj2k_encoder_submit(encoder, frames, count, &error);
    ASSERT_OK(job, error);
    return job;
}

guint64 statistic(const htj2k_device *device, const char *name) {
    guint64 value;
    g_assert_true(htj2k_device_statistic(device, name, &value));
    return value;
}

void assert_tallies(const htj2k_device *device, const char *operation, guint64 on_gpu,
                    guint64 on_cpu) {
    static const char *const endings[] = {"-attempts", "-gpu-dispatches", "-cpu-runs"};
    const guint64 expected[] = {on_gpu + on_cpu, on_gpu, on_cpu};
    for (int i = 0; i < 3; i++) {
        g_autofree char *name = g_strconcat(operation, endings[i], NULL);
        if (statistic(device, name) != expected[i])
            g_error("%s is %" G_GUINT64_FORMAT ", not %" G_GUINT64_FORMAT, name,
                    statistic(device, name), expected[i]);
    }
}

gsize run_frame(htj2k_encoder *encoder, const htj2k_frame *frame) {
    htj2k_error error;
    size_t size;
    htj2k_job *job = submit(encoder, frame, 1);
    ASSERT_OK(htj2k_job_result(job, 0, &size, &error), error);
    htj2k_job_release(job);
    return size;
}

GBytes *encode_frame(htj2k_encoder *encoder, htj2k_frame frame) {
    frame.output_capacity = htj2k_encoder_max_size(encoder);
    frame.output = g_malloc(frame.output_capacity);
    const gsize size = run_frame(encoder, &frame);
    return g_bytes_new_take(g_realloc(frame.output, size), size);
}

GBytes *encode(htj2k_device *device, const Picture *picture, const char *options) {
    g_autofree char *one_lane = g_strconcat("async-depth=1 ", options, NULL);
    g_autoptr(htj2k_encoder) encoder = encoder_open(
        device, picture->info.finfo->name, picture->info.width, picture->info.height, one_lane);
    return encode_frame(encoder, frame_of(picture));
}

void assert_exact(GBytes *stream, const Image *expected) {
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    g_assert_cmpint(image_difference(decoded, expected), ==, 0);
}

void assert_decodes_to(GBytes *stream, const Image *source) {
    const guint8 *cod = (const guint8 *)g_bytes_get_data(stream, NULL) + 2;
    while (read_16(cod) != 0xFF52)
        cod += 2 + read_16(cod + 2);
    const gboolean reversible = cod[13];
    g_autoptr(Image) decoded = openjpeg_decode(stream);
    g_assert_nonnull(decoded);
    Image expected = *source;
    expected.components -= source->components == 4 && decoded->components == 3;
    g_assert_cmpint(image_difference(decoded, &expected), <=, reversible ? 0 : G_MAXUINT16);
}

void assert_same_bytes(GBytes *a, GBytes *b) {
    g_assert_cmpmem(g_bytes_get_data(a, NULL), g_bytes_get_size(a), g_bytes_get_data(b, NULL),
                    g_bytes_get_size(b));
}

const char *known_format_at(gsize index) {
    for (gsize i = 0; htj2k_format_at(i); i++) {
        const char *name = htj2k_format_at(i);
        if (gst_video_format_from_string(name) != GST_VIDEO_FORMAT_UNKNOWN && index-- == 0)
            return name;
    }
    return NULL;
}

gsize format_count(void) {
    gsize count = 1;
    while (known_format_at(count))
        count++;
    return count;
}

static gboolean one_in(GRand *random, int n) {
    return g_rand_int_range(random, 0, n) == 0;
}

static int random_side(GRand *random, int largest) {
    return g_rand_int_range(random, 1, (one_in(random, 5) ? 8 : largest) + 1);
}

static void draw_packet_options(GRand *random, GString *options) {
    static const char *const orders[] = {"lrcp", "rlcp", "rpcl", "pcrl", "cprl"};
    static const char *const markers[] = {"tlm", "plt", "sop", "eph"};
    const int order = g_rand_int_range(random, 0, 5);
    g_string_append_printf(options, " progression-order=%s", orders[order]);
    if (order != 3 && one_in(random, 2))
        g_string_append_printf(options, " tile-parts=%s", order < 3 ? "resolutions" : "components");
    for (int i = 0, count = one_in(random, 2) ? 0 : g_rand_int_range(random, 1, 4); i < count;
         i++) {
        const int width = 1 << g_rand_int_range(random, 1, 8);
        g_string_append_printf(options, "%s%dx%d", i ? "," : " precincts=", width,
                               1 << g_rand_int_range(random, 1, 8));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(markers); i++) {
        if (one_in(random, 3))
            g_string_append_printf(options, " %s=true", markers[i]);
    }
}

struct random_case random_case_new(guint32 seed, int largest) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const char *format = known_format_at(seed % format_count());
    const int width = random_side(random, largest), height = random_side(random, largest);
    const enum content content = g_rand_int_range(random, 0, CONTENT_COUNT);

    struct random_case drawn = {
        picture_new(format, width, height, content, random), NULL, FALSE, FALSE, 0, width, height};
    drawn.reversible = one_in(random, 2);
    drawn.levels = g_rand_int_range(random, 0, 10);
    GString *options = g_string_new(NULL);
    g_string_printf(options, "num-resolutions=%d", drawn.levels + 1);
    if (!drawn.reversible) {
        const int quality = one_in(random, 4) ? 100 : g_rand_int_range(random, 1, 100);
        g_string_append_printf(options, " quality=%d tune=%s", quality,
                               one_in(random, 3) ? "visual" : "psnr");
    }
    if (one_in(random, 2)) {
        const int x = g_rand_int_range(random, 2, 11);
        g_string_append_printf(options, " block-width=%d block-height=%d", 1 << x,
                               1 << g_rand_int_range(random, 2, 13 - x));
    }
    if (one_in(random, 3)) {
        drawn.tile_width = g_rand_int_range(random, width / 5 + 1, width + 1);
        drawn.tile_height = g_rand_int_range(random, height / 5 + 1, height + 1);
        g_string_append_printf(options, " tile-width=%d tile-height=%d", drawn.tile_width,
                               drawn.tile_height);
    }
    draw_packet_options(random, options);
    drawn.classic = one_in(random, 3);
    if (drawn.classic)
        g_string_append(options, " block-coder=classic");
    drawn.options = g_string_free(options, FALSE);
    g_test_message("seed %u: %s %dx%d, content %d, %s", seed, format, width, height, content,
                   drawn.options);
    return drawn;
}

void random_case_clear(struct random_case *drawn) {
    picture_free(drawn->picture);
    g_free(drawn->options);
}

guint32 case_count(guint32 usual) {
    const char *text = g_getenv("HTJ2K_TEST_CASES");
    return text ? (guint32)g_ascii_strtoull(text, NULL, 10) : usual;
}
