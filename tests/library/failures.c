/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every call to the CUDA driver fails in turn, and so does each of the library's allocations and
 * threads. Each failure gives one clear error or is got round; nothing leaks, and the next try
 * works. */
#include "htj2k_stages.h"
#include "htj2k_transcode.h"
#include "tests/support/decode.h"
#include "tests/support/harness.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>

/* ---- The library's calls to these four come here first ---- */

static atomic_int requests_until_failure;

#define UNSANITIZED __attribute__((no_sanitize("address", "thread", "undefined")))

static UNSANITIZED gboolean must_fail(void *caller) {
    Dl_info place;
    return requests_until_failure > 0 && dladdr(caller, &place) &&
           strstr(place.dli_fname, "libcudahtj2k") && requests_until_failure-- == 1;
}

#define INTERPOSE(name, failure, ...)                                                              \
    static __typeof__(name) *next;                                                                 \
    if (!next)                                                                                     \
        next = dlsym(RTLD_NEXT, #name);                                                            \
    return must_fail(__builtin_return_address(0)) ? (failure) : next(__VA_ARGS__)

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
UNSANITIZED void *calloc(size_t count, size_t size) {
    INTERPOSE(calloc, NULL, count, size);
}

UNSANITIZED void *reallocarray(void *items, size_t count, size_t size) {
    INTERPOSE(reallocarray, NULL, items, count, size);
}

UNSANITIZED int posix_memalign(void **memory, size_t alignment, size_t size) {
    INTERPOSE(posix_memalign, ENOMEM, memory, alignment, size);
}

UNSANITIZED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                               void *(*run)(void *), void *argument) {
    INTERPOSE(pthread_create, EAGAIN, thread, attributes, run, argument);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

/* ---- Faults ---- */

enum fault { HOST_REQUEST, DRIVER_CALL, DRIVER_FOR_GOOD };

/* The nth from now fails; 0 for none. True if the failure that was planted before has happened. */
static gboolean plant(enum fault fault, int nth) {
    if (fault == HOST_REQUEST)
        return atomic_exchange(&requests_until_failure, nth) <= 0;
    return emulator_fail_call(nth, fault == DRIVER_FOR_GOOD) == 0;
}

static void assert_names_cause(enum fault fault, const char *message) {
    if (fault != HOST_REQUEST)
        ASSERT_CONTAINS(message, "CUDA's cu");
    else if (!strstr(message, " threads"))
        ASSERT_CONTAINS(message, "out of host memory");
}

/* ---- The library ---- */

#define SIDE 8
#define ROOM 1024

static Picture *picture;

/* Each gives its bytes, or NULL and an error. */
typedef GBytes *use_fn(htj2k_device *device, const htj2k_options *options, htj2k_error *error);

static GBytes *run_job(htj2k_encoder *encoder, gsize count, htj2k_error *error) {
    guint8 outputs[2][ROOM];
    htj2k_frame frames[2] = {frame_of(picture), frame_of(picture)};
    for (gsize i = 0; i < count; i++) {
        frames[i].output = outputs[i];
        frames[i].output_capacity = ROOM;
    }
    size_t size;
    htj2k_job *job = htj2k_encoder_submit(encoder, frames, count, error);
    const gboolean done = job && htj2k_job_result(job, count - 1, &size, error);
    htj2k_job_release(job);
    return done ? g_bytes_new(outputs[count - 1], size) : NULL;
}

static gboolean failure_sticks;

/* A frame, and then a batch. An encoder whose job has failed must be as good as new. */
static GBytes *use_encoder(htj2k_device *device, const htj2k_options *options, htj2k_error *error) {
    g_autoptr(htj2k_encoder) encoder =
        htj2k_encoder_open(device, "RGB", SIDE, SIDE, options, error);
    htj2k_launch_plan *plan = encoder ? htj2k_launch_plan_new(encoder, 2, error) : NULL;
    if (!plan)
        return NULL;
    htj2k_launch_plan_free(plan);
    g_autoptr(GBytes) first = run_job(encoder, 1, error);
    GBytes *last = first ? run_job(encoder, 2, error) : NULL;
    if (last || failure_sticks)
        return last;
    g_assert_cmpstr(error->message, !=, "");
    last = run_job(encoder, 2, NULL);
    g_assert_nonnull(last);
    return last;
}

static GBytes *use_stages(htj2k_device *device, const htj2k_options *options, htj2k_error *error) {
    htj2k_stages *stages = htj2k_stages_open(device, "RGB", SIDE, SIDE, options, error);
    gint32 samples[3][SIDE * SIDE];
    const htj2k_array planes[] = {{samples[0], 0}, {samples[1], 0}, {samples[2], 0}};
    guint8 output[ROOM];
    htj2k_frame frame = frame_of(picture);
    frame.output = output;
    frame.output_capacity = ROOM;
    htj2k_stage_data data = HTJ2K_STAGE_DATA_INIT;
    data.frame = &frame;
    data.planes = planes;
    data.plane_count = 3;
    const gboolean done =
        stages &&
        htj2k_stages_run(stages, HTJ2K_STAGE_DEINTERLEAVE, HTJ2K_STAGE_COLOUR, &data, &data,
                         error) &&
        htj2k_stages_run(stages, HTJ2K_STAGE_WAVELET, HTJ2K_STAGE_PACKETIZE, &data, &data, error);
    htj2k_stages_close(stages);
    return done ? g_bytes_new(output, data.size) : NULL;
}

static GBytes *use_blocks(htj2k_device *device, const htj2k_options *options, htj2k_error *error) {
    guint8 output[ROOM];
    htj2k_block block = HTJ2K_BLOCK_INIT;
    block.width = block.height = 2;
    block.samples = (const gint32[]){1, -20, 300, 0};
    block.segment.data = output;
    block.segment.capacity = ROOM;
    return htj2k_code_blocks(device, options, &block, 1, error)
               ? g_bytes_new(output, block.segment.size)
               : NULL;
}

static GBytes *coded_picture;

/* Gives the last picture's pixels. */
static GBytes *run_decoding(htj2k_decoder *decoder, gsize count, htj2k_error *error) {
    g_autoptr(Picture) first = picture_new_blank(&picture->info);
    g_autoptr(Picture) last = picture_new_blank(&picture->info);
    const htj2k_picture pictures[] = {picture_for(coded_picture, last),
                                      picture_for(coded_picture, first)};
    htj2k_job *job = htj2k_decoder_submit(decoder, pictures, count, error);
    const gboolean done = job && htj2k_job_wait(job, error);
    htj2k_job_release(job);
    if (done)
        g_assert_cmpmem(last->data[0], last->info.size, picture->data[0], picture->info.size);
    return done ? g_bytes_new(last->data[0], last->info.size) : NULL;
}

/* The second picture builds a graph, and the batch needs more memory. */
static GBytes *use_decoder(htj2k_device *device, const htj2k_options *options, htj2k_error *error) {
    htj2k_header header = HTJ2K_HEADER_INIT;
    if (!htj2k_probe(g_bytes_get_data(coded_picture, NULL), g_bytes_get_size(coded_picture),
                     &header, error))
        return NULL;
    g_autoptr(htj2k_decoder) decoder = htj2k_decoder_open(device, options, error);
    if (!decoder)
        return NULL;
    g_autoptr(GBytes) first = run_decoding(decoder, 1, error);
    g_autoptr(GBytes) second = first ? run_decoding(decoder, 1, error) : NULL;
    GBytes *last = second ? run_decoding(decoder, 2, error) : NULL;
    if (last || failure_sticks)
        return last;
    g_assert_cmpstr(error->message, !=, "");
    /* The job that failed is tried first, since it may have left its own tables half made. */
    g_autoptr(GBytes) again = run_decoding(decoder, 1, NULL);
    last = run_decoding(decoder, 2, NULL);
    g_assert_true(again && last);
    return last;
}

static GBytes *use_transcoder(htj2k_device *device, const htj2k_options *options,
                              htj2k_error *error) {
    htj2k_transcoding transcoding = HTJ2K_TRANSCODING_INIT;
    transcoding.data = g_bytes_get_data(coded_picture, &transcoding.size);
    if (!htj2k_transcode(device, options, &transcoding, error))
        return NULL;
    GBytes *output = g_bytes_new(transcoding.output, transcoding.output_size);
    htj2k_device_free_host(device, transcoding.output);
    return output;
}

static GBytes *whole_life(use_fn *use, const htj2k_options *options, htj2k_error *error) {
    g_autoptr(htj2k_device) device = htj2k_device_open(options, NULL, error);
    return device ? use(device, options, error) : NULL;
}

static void sweep_library(enum fault fault, use_fn *use, const char *more) {
    g_autofree char *text = g_strdup_printf(
        "backend=%s threads=2 async-depth=1 num-resolutions=2 %s", test_backend(), more);
    g_autoptr(htj2k_options) options = options_from(text);
    g_autoptr(GBytes) expected = whole_life(use, options, NULL);
    const int before = emulator_live_objects();
    int errors = 0;
    failure_sticks = fault == DRIVER_FOR_GOOD;
    for (int nth = 1, happened = TRUE; happened; nth++) {
        htj2k_error error = {HTJ2K_OK, ""};
        plant(fault, nth);
        g_autoptr(GBytes) stream = whole_life(use, options, &error);
        happened = plant(fault, 0);
        if (stream)
            assert_same_bytes(stream, expected);
        if (!stream || error.status != HTJ2K_OK) {
            g_assert_true(happened);
            g_assert_cmpint(error.status, ==,
                            fault == HOST_REQUEST ? HTJ2K_ERROR_MEMORY : HTJ2K_ERROR_CUDA);
            assert_names_cause(fault, error.message);
            errors++;
        }
        g_assert_cmpint(emulator_live_objects(), ==, before);
    }
    g_test_message("%d errors with \"%s\"", errors, more);
    g_assert_cmpint(errors, >, 10);
}

static void test_library(gconstpointer data) {
    const enum fault fault = GPOINTER_TO_INT(data);
    sweep_library(fault, use_encoder, "");
    sweep_library(fault, use_encoder, "quality=80 collect-timings=true");
    sweep_library(fault, use_encoder, "cpu-stages=colour+packetize");
    sweep_library(fault, use_stages, "block-coder=classic");
    sweep_library(fault, use_blocks, "");
}

static void test_decoder(gconstpointer data) {
    const enum fault fault = GPOINTER_TO_INT(data);
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    coded_picture = encode(cpu, picture, "num-resolutions=3 tile-parts=resolutions");
    sweep_library(fault, use_decoder, "");
    sweep_library(fault, use_decoder, "collect-timings=true");
    if (fault == HOST_REQUEST)
        sweep_library(fault, use_transcoder, "block-coder=classic");
    g_bytes_unref(coded_picture);
}

/* ---- The element ---- */

#define FRAMES 3

/* backend=auto leaves smaller pictures to the CPU. */
#define SOURCE                                                                                     \
    "videotestsrc num-buffers=" G_STRINGIFY(                                                       \
        FRAMES) " pattern=ball ! "                                                                 \
                "video/x-raw, format=GRAY8, width=66, height=64 ! "

/* One pipeline serves for the whole sweep, so it is started again after each failure. */
static void sweep_element(enum fault fault, const char *backend) {
    g_autoptr(Harness) harness =
        harness_new_pipeline(SOURCE "cudahtj2kenc name=tested backend=%s threads=2 "
                                    "async-depth=2 num-resolutions=1 ! fakesink name=out",
                             backend);
    g_autoptr(GPtrArray) expected =
        run_pipeline(SOURCE "cudahtj2kenc backend=cpu num-resolutions=1 ! fakesink name=out");
    const gboolean must_go_on = g_str_equal(backend, "auto");
    harness_run(harness);
    const int before = emulator_live_objects();
    int told = 0;
    for (int nth = 1, happened = TRUE; happened; nth++) {
        plant(fault, nth);
        harness_run(harness);
        happened = plant(fault, 0);
        for (guint i = 0; i < harness->errors->len; i++)
            g_test_message("%d: %s", nth, (char *)harness->errors->pdata[i]);
        const GPtrArray *messages = must_go_on ? harness->warnings : harness->errors;
        g_assert_cmpuint(harness->errors->len + harness->warnings->len, ==, messages->len);
        g_assert_cmpuint(messages->len, <=, happened);
        if (messages->len)
            assert_names_cause(fault, messages->pdata[0]);
        told += (int)messages->len;
        if (!harness->errors->len)
            g_assert_cmpuint(harness->frames->len, ==, FRAMES);
        for (guint i = 0; i < harness->frames->len; i++)
            assert_same_bytes(harness->frames->pdata[i], expected->pdata[i]);
        g_assert_cmpint(emulator_live_objects(), <=, before);
    }
    g_test_message("%d messages", told);
    g_assert_cmpint(told, >, 20);
}

static void test_element(gconstpointer fault) {
    sweep_element(GPOINTER_TO_INT(fault), test_backend());
}

static void test_element_on_auto(gconstpointer fault) {
    sweep_element(GPOINTER_TO_INT(fault), "auto");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    picture = picture_new("RGB", SIDE, SIDE, CONTENT_NOISE, random);
    /* A real GPU would take minutes to make a context for every try. */
    g_autoptr(htj2k_device) keeps_context G_GNUC_UNUSED =
        on_real_gpu() ? device_open("backend=cuda") : NULL;
    static const char *const faults[] = {"host", "driver", "driver-for-good"};
    static const struct {
        const char *name;
        GTestDataFunc run;
        enum fault first;
    } tests[] = {{"library", test_library, HOST_REQUEST},
                 {"decoder", test_decoder, HOST_REQUEST},
                 {"element", test_element, HOST_REQUEST},
                 {"element-on-auto", test_element_on_auto, DRIVER_CALL}};
    /* Only the emulator's calls fail on request. recovery.c breaks a real GPU. */
    const enum fault last = on_emulator() ? DRIVER_FOR_GOOD : HOST_REQUEST;
    for (gsize i = 0; i < G_N_ELEMENTS(tests); i++) {
        for (enum fault fault = tests[i].first; fault <= last; fault++) {
            g_autofree char *path =
                g_strdup_printf("/failures/%s/%s", tests[i].name, faults[fault]);
            g_test_add_data_func(path, GINT_TO_POINTER(fault), tests[i].run);
        }
    }
    const int status = g_test_run();
    picture_free(picture);
    return status;
}
