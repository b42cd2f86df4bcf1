/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* soak [FRAMES]: eight elements code a million frames between them, through changes of size,
 * rate and coder, on the back end that HTJ2K_TEST_BACKEND names. Every frame must have the CPU's
 * bytes, and memory must not grow after the first fifth. */
#include "tests/support/harness.h"

#ifdef HAVE_CUDA
#include "tests/support/cuda_calls.h"
#endif

#include <malloc.h>
#include <stdio.h>

#define ENCODERS 8
#define LAPS 10
#define IN_FLIGHT 4
#define PICTURES 3 /* There are so many of each kind. */
#define MOST_GROWTH_MIB 16

static const struct {
    const char *format;
    int width, height;
    const char *coder;
} kinds[] = {{"v210", 720, 486, "ht"},      {"NV12", 640, 360, "ht"},
             {"RGB", 333, 211, "ht"},       {"I422_10LE", 480, 270, "ht"},
             {"GRAY16_LE", 256, 256, "ht"}, {"Y444", 64, 48, "classic"},
             {"UYVY", 640, 480, "ht"}};

/* These are in bits a pixel, and 0 is lossless. */
static const double rates[] = {0, 0.75, 2, 5};

#define KINDS G_N_ELEMENTS(kinds)
#define RATES G_N_ELEMENTS(rates)

static Picture *pictures[KINDS][PICTURES];
static GBytes *expected[KINDS][PICTURES][RATES];

static void prepare_pictures(void) {
    static const enum content contents[PICTURES] = {CONTENT_SMOOTH, CONTENT_NOISE,
                                                    CONTENT_IMPULSES};
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize i = 0; i < KINDS * PICTURES; i++) {
        const gsize k = i / PICTURES, p = i % PICTURES;
        pictures[k][p] =
            picture_new(kinds[k].format, kinds[k].width, kinds[k].height, contents[p], random);
        for (gsize r = 0; r < RATES; r++) {
            g_autofree char *options =
                g_strdup_printf("block-coder=%s bits-per-pixel=%g", kinds[k].coder, rates[r]);
            expected[k][p][r] = encode(cpu, pictures[k][p], options);
        }
    }
}

struct runner {
    Harness *harness;
    GRand *random;
    guint frames; /* A lap has so many. */
    GQueue due;   /* The frames in flight must have these bytes. */
};

static void check_oldest(struct runner *runner) {
    g_autoptr(GstBuffer) buffer = harness_pull(runner->harness);
    gsize size;
    const void *bytes = g_bytes_get_data(g_queue_pop_head(&runner->due), &size);
    g_assert_cmpuint(gst_buffer_get_size(buffer), ==, size);
    g_assert_cmpint(gst_buffer_memcmp(buffer, 0, bytes, size), ==, 0);
}

static void code_frame(struct runner *runner, gsize kind, gsize rate) {
    const int p = g_rand_int_range(runner->random, 0, PICTURES);
    harness_push_picture(runner->harness, pictures[kind][p]);
    g_queue_push_tail(&runner->due, expected[kind][p][rate]);
    if (runner->due.length > IN_FLIGHT)
        check_oldest(runner);
}

/* The rate changes every 50 frames and the size every 2,000; lossless goes by the size. Each lap
 * ends with a new encoder for the last kind of picture, so that the laps' memory can be compared.
 */
static gpointer run_lap(gpointer data) {
    struct runner *runner = data;
    gsize kind = 0, rate = 0;
    for (guint left = runner->frames; left--;) {
        const gboolean new_size = left % 2000 == 49 || left + 1 == runner->frames;
        const gboolean new_rate = new_size || left % 50 == 49;
        if (left < 50) {
            kind = KINDS - 1;
            rate = 1;
        } else if (new_size) {
            kind = g_rand_int_range(runner->random, 0, KINDS - 1);
            rate = g_rand_int_range(runner->random, 0, RATES);
        } else if (new_rate && rate != 0) {
            rate = g_rand_int_range(runner->random, 1, RATES);
        }
        if (new_rate)
            g_object_set(runner->harness->element, "bits-per-pixel", rates[rate], NULL);
        if (new_size) {
            gst_util_set_object_arg(G_OBJECT(runner->harness->element), "block-coder",
                                    kinds[kind].coder);
            harness_set_picture_caps(runner->harness, pictures[kind][0], "");
        }
        code_frame(runner, kind, rate);
    }
    while (runner->due.length)
        check_oldest(runner);

    /* The harness keeps every event and message until it is asked for it. */
    for (GstEvent *event; (event = gst_harness_try_pull_event(runner->harness->pads));)
        gst_event_unref(event);
    g_assert_null(
        gst_bus_pop_filtered(runner->harness->bus, GST_MESSAGE_WARNING | GST_MESSAGE_ERROR));
    return NULL;
}

static double host_mib(void) {
    malloc_trim(0);
    g_autofree char *text = NULL;
    g_assert_true(g_file_get_contents("/proc/self/statm", &text, NULL, NULL));
    return g_ascii_strtod(strchr(text, ' '), NULL) * (double)sysconf(_SC_PAGESIZE) / (1 << 20);
}

static double device_mib(void) {
    size_t unused = 0, total = 0;
#ifdef HAVE_CUDA
    if (g_str_equal(test_backend(), "cuda"))
        CUDA(cuMemGetInfo, &unused, &total);
#endif
    return (double)(total - unused) / (1 << 20);
}

int main(int argc, char **argv) {
    gst_init(NULL, NULL);
    const guint frames = argc > 1 ? (guint)g_ascii_strtoull(argv[1], NULL, 10) : 1000000;
    if (frames < ENCODERS * LAPS) {
        g_printerr("usage: %s [FRAMES], with at least %d frames\n", argv[0], ENCODERS * LAPS);
        return 2;
    }
#ifdef HAVE_CUDA
    g_assert_true(!g_str_equal(test_backend(), "cuda") || cuda_start());
#endif
    prepare_pictures();
    struct runner runners[ENCODERS];
    for (guint i = 0; i < ENCODERS; i++)
        runners[i] =
            (struct runner){harness_new_encoder("threads=1", NULL), g_rand_new_with_seed(i),
                            frames / (ENCODERS * LAPS), G_QUEUE_INIT};

    const gint64 start = g_get_monotonic_time();
    double host = 0, gpu = 0, settled_host = 0, settled_gpu = 0;
    printf("   frames  seconds  host MiB  GPU MiB\n");
    for (guint lap = 1; lap <= LAPS; lap++) {
        GThread *threads[ENCODERS];
        for (guint i = 0; i < ENCODERS; i++)
            threads[i] = g_thread_new("soak", run_lap, &runners[i]);
        for (guint i = 0; i < ENCODERS; i++)
            g_thread_join(threads[i]);
        host = host_mib();
        gpu = device_mib();
        if (lap <= LAPS / 5) {
            settled_host = MAX(settled_host, host);
            settled_gpu = MAX(settled_gpu, gpu);
        }
        printf("%9u %8.1f %9.1f %8.1f\n", lap * ENCODERS * runners->frames,
               (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC, host, gpu);
        fflush(stdout);
    }
    for (guint i = 0; i < ENCODERS; i++) {
        harness_free(runners[i].harness);
        g_rand_free(runners[i].random);
    }
    const gboolean flat = MAX(host - settled_host, gpu - settled_gpu) <= MOST_GROWTH_MIB;
    printf("Every frame was right. Memory %s.\n", flat ? "stayed flat" : "GREW");
    return !flat;
}
