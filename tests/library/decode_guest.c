/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder as a guest in another program: one that forks, changes its floating-point modes,
 * passes NULL or wrong fields, or was built with another release's header. */
#include "tests/support/decode.h"
#include "tests/support/host_habits.h"

#include <fenv.h>
#include <sys/wait.h>
#include <unistd.h>

static Sample *sample;
static const void *data;
static gsize data_size;
static htj2k_error error;

#define ASSERT_REFUSED(call, cause)                                                                \
    do {                                                                                           \
        error = (htj2k_error){0};                                                                  \
        g_assert_false(call);                                                                      \
        g_assert_cmpint(error.status, ==, HTJ2K_ERROR_INVALID);                                    \
        ASSERT_CONTAINS(error.message, cause);                                                     \
    } while (0)

static void assert_all_refused(htj2k_device *device, htj2k_decoder *decoder, htj2k_job *job,
                               const char *cause) {
    const htj2k_picture picture = sample_picture(sample);
    htj2k_report report = HTJ2K_REPORT_INIT;
    ASSERT_REFUSED(htj2k_decoder_open(device, NULL, &error), cause);
    ASSERT_REFUSED(htj2k_decoder_submit(decoder, &picture, 1, &error), cause);
    ASSERT_REFUSED(htj2k_job_report(job, 0, &report, &error), cause);
    htj2k_job_release(job);
    htj2k_decoder_close(decoder);
}

static void test_null(void) {
    assert_all_refused(NULL, NULL, NULL, "is NULL");
    htj2k_header header = HTJ2K_HEADER_INIT;
    ASSERT_REFUSED(htj2k_probe(NULL, 1, &header, &error), "is NULL");
    ASSERT_REFUSED(htj2k_probe(data, data_size, NULL, &error), "is NULL");
    ASSERT_REFUSED(htj2k_header_fits_format(NULL, "RGB", &error), "is NULL");
    g_assert_true(htj2k_probe(data, data_size, &header, NULL));
    ASSERT_REFUSED(htj2k_header_fits_format(&header, "RGB", &error), "without room");
    htj2k_component_info components[4];
    header = probe(sample->stream, 0, components);
    ASSERT_REFUSED(htj2k_header_fits_format(&header, NULL, &error), "no pixel format");

    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = htj2k_decoder_open(device, NULL, NULL);
    const htj2k_picture picture = sample_picture(sample);
    ASSERT_REFUSED(htj2k_decoder_submit(decoder, NULL, 1, &error), "is NULL");
    ASSERT_REFUSED(htj2k_decoder_submit(decoder, &picture, 0, &error), "at least one");
    htj2k_job *job = htj2k_decoder_submit(decoder, &picture, 1, NULL);
    htj2k_report report = HTJ2K_REPORT_INIT;
    ASSERT_REFUSED(htj2k_job_report(job, 0, NULL, &error), "is NULL");
    ASSERT_REFUSED(htj2k_job_report(job, 1, &report, &error), "no frame 1");
    g_assert_true(htj2k_job_report(job, 0, &report, NULL));
    sample_assert_exact(sample);
}

/* The wrong field is in the second picture, and the first is not decoded either. */
#define ASSERT_FIELD_REFUSED(field, value, cause)                                                  \
    do {                                                                                           \
        htj2k_picture pictures[] = {sample_picture(sample), base};                                 \
        pictures[1].field = (value);                                                               \
        ASSERT_REFUSED(htj2k_decoder_submit(decoder, pictures, 2, &error), "frame 1: " cause);     \
    } while (0)

static void test_wrong_fields(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=1");
    htj2k_picture base = sample_picture(sample);
    ASSERT_FIELD_REFUSED(data, NULL, "the picture's data is NULL");
    ASSERT_FIELD_REFUSED(format, "MJPEG", "");
    ASSERT_FIELD_REFUSED(format, NULL, "");
    ASSERT_FIELD_REFUSED(planes[0], NULL, "plane 0");
    ASSERT_FIELD_REFUSED(memory, 9, "the picture's memory");
    ASSERT_FIELD_REFUSED(rows, 9, "the picture's memory");
    ASSERT_FIELD_REFUSED(memory, HTJ2K_MEMORY_CUDA, "");
    const htj2k_component_plane odd = {sample->room->data[0], 2};
    ASSERT_FIELD_REFUSED(component_planes, &odd, "component planes go with no format");
    base.format = NULL;
    base.component_plane_count = 1;
    ASSERT_FIELD_REFUSED(component_planes, &odd, "the plane of component 0 is not aligned");

    base = sample_picture(sample);
    base.strides[0] = 1;
    g_assert_cmpint(try_decoding(decoder, &base, NULL, NULL), ==, HTJ2K_ERROR_INVALID);
    sample_assert_untouched(sample);
}

static void test_encoder_job(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_encoder) encoder = encoder_open(device, "RGB", 8, 8, "");
    const htj2k_frame frame = frame_of(sample->source);
    htj2k_report report = HTJ2K_REPORT_INIT;
    ASSERT_REFUSED(htj2k_job_report(submit(encoder, &frame, 1), 0, &report, &error),
                   "only a decoder's job");
}

/* The child can still use a device of its own, and the parent's job is none the worse. */
static void test_fork(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "");
    const htj2k_picture picture = sample_picture(sample);
    htj2k_job *job = submit_pictures(decoder, &picture, 1);
    const pid_t child = fork_safely();
    if (!child) {
        alarm(PATIENCE);
        assert_all_refused(device, decoder, job, "fork()");
        htj2k_decoder *own = decoder_open(device_open("backend=cpu"), "");
        g_assert_cmpint(try_decoding(own, &picture, NULL, NULL), ==, HTJ2K_OK);
        sample_assert_exact(sample);
        _exit(0);
    }
    int status;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    g_assert_cmpint(status, ==, 0);
    ASSERT_OK(htj2k_job_wait(job, &error), error);
    sample_assert_exact(sample);
}

/* Makes each call that computes with floats, and nothing else that does. The second job is queued
 * by another thread, and closing finishes it. */
static gboolean decode_twice(const htj2k_options *options, const htj2k_picture pictures[2]) {
    htj2k_header header = HTJ2K_HEADER_INIT;
    htj2k_device *device = htj2k_device_open(options, NULL, NULL);
    htj2k_decoder *decoder = htj2k_decoder_open(device, options, NULL);
    htj2k_job *job = htj2k_decoder_submit(decoder, &pictures[0], 1, NULL);
    const gboolean done = htj2k_probe(pictures->data, pictures->size, &header, NULL) &&
                          htj2k_decoder_submit(decoder, &pictures[1], 1, NULL) &&
                          htj2k_job_wait(job, NULL);
    htj2k_decoder_close(decoder);
    htj2k_device_close(device);
    return done;
}

static void test_floats(void) {
    static const int roundings[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    g_autofree char *text = g_strdup_printf("backend=%s collect-timings=true", test_backend());
    g_autoptr(htj2k_options) options = options_from(text);
    g_autoptr(Sample) lossy = sample_new("ARGB64", 40, 40, "quality=80");
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(htj2k_decoder) decoder = decoder_open(cpu, "");
    g_autoptr(Picture) expected = decode(decoder, lossy->stream, "ARGB64", 0);
    for (gsize i = 0; i < G_N_ELEMENTS(roundings); i++) {
        g_autoptr(Picture) first = picture_new_blank(&expected->info);
        g_autoptr(Picture) second = picture_new_blank(&expected->info);
        const htj2k_picture pictures[] = {picture_for(lossy->stream, first),
                                          picture_for(lossy->stream, second)};
        use_hostile_floats(roundings[i]);
        const guint64 before = float_state();
        const gboolean done = decode_twice(options, pictures);
        const guint64 after = float_state();
        fesetenv(FE_DFL_ENV);

        g_assert_true(done);
        g_assert_cmphex(after, ==, before);
        const gsize size = expected->info.size;
        g_assert_cmpmem(first->data[0], size, expected->data[0], size);
        g_assert_cmpmem(second->data[0], size, expected->data[0], size);
    }
}

static void test_picture_sizes(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "");
    g_autoptr(Sample) other = sample_new("NV12", 10, 10, "");
    const htj2k_picture pictures[] = {sample_picture(sample), sample_picture(other)};
    const gsize sizes[] = {offsetof(htj2k_picture, cuda_stream), sizeof(htj2k_picture) + 24};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree void *array = resized(pictures, sizeof *pictures, 2, sizes[i]);
        htj2k_job_release(submit_pictures(decoder, array, 2));
        sample_assert_exact(sample);
        sample_assert_exact(other);
    }
    g_autofree void *later = resized(pictures, sizeof *pictures, 2, sizes[1]);
    ((guint8 *)later)[2 * sizes[1] - 1] = 1;
    ASSERT_REFUSED(htj2k_decoder_submit(decoder, later, 2, &error), "frame 1: a field is set");
    ASSERT_REFUSED(htj2k_decoder_submit(decoder, &(htj2k_picture){0}, 1, &error),
                   "HTJ2K_PICTURE_INIT");
}

static void test_header_sizes(void) {
    const htj2k_header start = HTJ2K_HEADER_INIT;
    const gsize sizes[] = {offsetof(htj2k_header, components), sizeof start + 16};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree htj2k_header *header = resized(&start, sizeof start, 1, sizes[i]);
        ASSERT_OK(htj2k_probe(data, data_size, header, &error), error);
        g_assert_cmpuint(header->struct_size, ==, sizes[i]);
        g_assert_cmpuint(header->height, ==, sample->source->info.height);
    }
    ASSERT_REFUSED(htj2k_probe(data, data_size, &(htj2k_header){0}, &error), "HTJ2K_HEADER_INIT");
}

static void test_report_sizes(void) {
    g_autoptr(htj2k_device) device = test_device();
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "");
    const htj2k_picture picture = sample_picture(sample);
    htj2k_job *job = submit_pictures(decoder, &picture, 1);
    const htj2k_report start = HTJ2K_REPORT_INIT;
    const gsize sizes[] = {offsetof(htj2k_report, lost_packets), sizeof start + 16};
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autofree htj2k_report *report = resized(&start, sizeof start, 1, sizes[i]);
        ASSERT_OK(htj2k_job_report(job, 0, report, &error), error);
        g_assert_cmpuint(report->struct_size, ==, sizes[i]);
        g_assert_cmpuint(report->height, ==, sample->source->info.height);
    }
    ASSERT_REFUSED(htj2k_job_report(job, 0, &(htj2k_report){0}, &error), "HTJ2K_REPORT_INIT");
    sample_assert_exact(sample);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    sample = sample_new("RGB", 48, 30, "");
    data = g_bytes_get_data(sample->stream, &data_size);
    g_test_add_func("/decode-guest/null", test_null);
    g_test_add_func("/decode-guest/wrong-fields", test_wrong_fields);
    g_test_add_func("/decode-guest/encoder-job", test_encoder_job);
    g_test_add_func("/decode-guest/fork", test_fork);
    g_test_add_func("/decode-guest/floats", test_floats);
    g_test_add_func("/decode-guest/picture-sizes", test_picture_sizes);
    g_test_add_func("/decode-guest/header-sizes", test_header_sizes);
    g_test_add_func("/decode-guest/report-sizes", test_report_sizes);
    const int status = g_test_run();
    sample_free(sample);
    return status;
}
