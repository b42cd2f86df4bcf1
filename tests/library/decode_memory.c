/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder on CUDA: each kind of memory, the caller's streams, and a GPU that hangs. */
#include "tests/support/cuda_calls.h"
#include "tests/support/decode.h"

#include <unistd.h>

static htj2k_device *cpu, *gpu;
static htj2k_decoder *decoder, *cpu_decoder;

/* ---- A copy of a picture in any memory ---- */

enum kind { PAGEABLE, PINNED, DEVICE, DEVICE_AT_ODD_PLACES, DEVICE_IN_WORDS, ARRAYS, KINDS };

struct twin {
    enum kind kind;
    Picture *host;
    htj2k_frame frame; /* This has the planes. */
};

static gsize offset_of(enum kind kind) {
    return kind == DEVICE_IN_WORDS ? 4 : kind == DEVICE_AT_ODD_PLACES;
}

static CUDA_MEMCPY2D copy_of_plane(const struct twin *twin, guint p) {
    return (CUDA_MEMCPY2D){.WidthInBytes = twin->host->info.stride[p],
                           .Height = plane_rows(twin->host, p)};
}

/* Four bytes are an element, as in a texture of RGBA. */
static void make_array(struct twin *twin, guint p) {
    CUDA_MEMCPY2D copy = copy_of_plane(twin, p);
    const CUDA_ARRAY_DESCRIPTOR shape = {copy.WidthInBytes / 4, copy.Height,
                                         CU_AD_FORMAT_UNSIGNED_INT8, 4};
    copy.srcMemoryType = CU_MEMORYTYPE_HOST;
    copy.srcHost = twin->host->data[p];
    copy.srcPitch = copy.WidthInBytes;
    copy.dstMemoryType = CU_MEMORYTYPE_ARRAY;
    CUDA(cuArrayCreate, &copy.dstArray, &shape);
    CUDA(cuMemcpy2DAsync, &copy, NULL);
    CUDA(cuStreamSynchronize, NULL);
    twin->frame.memory = HTJ2K_MEMORY_CUDA_ARRAY;
    twin->frame.planes[p] = copy.dstArray;
}

static struct twin twin_new(Picture *host, enum kind kind) {
    static const gsize alignments[KINDS] = {
        [DEVICE] = 256, [DEVICE_AT_ODD_PLACES] = 7, [DEVICE_IN_WORDS] = 4};
    struct twin twin = {kind, host, frame_of(host)};
    if (alignments[kind])
        twin.frame = frame_on_device(host, alignments[kind], offset_of(kind));
    for (guint p = 0; p < GST_VIDEO_FRAME_N_PLANES(host); p++) {
        const gsize size = (gsize)host->info.stride[p] * plane_rows(host, p);
        if (kind == PINNED)
            twin.frame.planes[p] =
                memcpy(htj2k_device_alloc_host(gpu, size, NULL), host->data[p], size);
        if (kind == ARRAYS)
            make_array(&twin, p);
    }
    return twin;
}

static htj2k_picture twin_picture(const struct twin *twin, GBytes *stream) {
    htj2k_picture picture = picture_for(stream, twin->host);
    picture.memory = twin->frame.memory;
    for (guint p = 0; p < HTJ2K_MAX_PLANES; p++) {
        picture.planes[p] = (void *)twin->frame.planes[p];
        picture.strides[p] = twin->frame.strides[p];
    }
    return picture;
}

static void fetch_plane(const struct twin *twin, guint p, CUstream stream) {
    CUDA_MEMCPY2D copy = copy_of_plane(twin, p);
    copy.srcMemoryType = twin->kind == ARRAYS ? CU_MEMORYTYPE_ARRAY : CU_MEMORYTYPE_DEVICE;
    copy.srcArray = (CUarray)twin->frame.planes[p];
    copy.srcDevice = GPOINTER_TO_SIZE(twin->frame.planes[p]);
    copy.srcPitch = twin->frame.strides[p];
    copy.dstMemoryType = CU_MEMORYTYPE_HOST;
    copy.dstHost = twin->host->data[p];
    copy.dstPitch = copy.WidthInBytes;
    CUDA(cuMemcpy2DAsync, &copy, stream);
    CUDA(cuStreamSynchronize, stream);
}

/* Copies the planes back to the host's picture, and frees them. */
static void twin_finish(const struct twin *twin) {
    for (guint p = 0; twin->kind != PAGEABLE && p < GST_VIDEO_FRAME_N_PLANES(twin->host); p++) {
        void *plane = (void *)twin->frame.planes[p];
        const CUDA_MEMCPY2D size = copy_of_plane(twin, p);
        if (twin->kind == PINNED) {
            memcpy(twin->host->data[p], plane, size.WidthInBytes * size.Height);
            htj2k_device_free_host(gpu, plane);
            continue;
        }
        fetch_plane(twin, p, NULL);
        if (twin->kind == ARRAYS)
            CUDA(cuArrayDestroy, plane);
    }
    if (twin->frame.memory == HTJ2K_MEMORY_CUDA)
        frame_on_device_free(&twin->frame, offset_of(twin->kind));
}

static void run_job(htj2k_decoder *on, const htj2k_picture *pictures, gsize count) {
    htj2k_job *job = submit_pictures(on, pictures, count);
    htj2k_error error;
    ASSERT_OK(htj2k_job_wait(job, &error), error);
    htj2k_job_release(job);
}

/* ---- Memory ---- */

/* The planes are larger than the picture and full of noise. Every byte of them must end as it does
 * on the CPU, so nothing is written beside the picture, or in the other field. */
static void assert_like_cpu(const Sample *sample, enum kind kind, htj2k_rows rows) {
    const GstVideoInfo *info = &sample->source->info;
    const int height = (rows == HTJ2K_ROWS_ALL ? 1 : 2) * info->height + 2;
    Picture *rooms[2];
    for (gsize i = 0; i < 2; i++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        rooms[i] = picture_new(info->finfo->name, info->width + 13, height, CONTENT_NOISE, random);
    }
    const struct twin twin = twin_new(rooms[0], kind);
    htj2k_picture ours = twin_picture(&twin, sample->stream);
    htj2k_picture theirs = picture_for(sample->stream, rooms[1]);
    ours.rows = theirs.rows = rows;
    run_job(decoder, &ours, 1);
    run_job(cpu_decoder, &theirs, 1);
    twin_finish(&twin);
    g_assert_cmpmem(rooms[0]->data[0], rooms[0]->info.size, rooms[1]->data[0], rooms[1]->info.size);
    picture_free(rooms[0]);
    picture_free(rooms[1]);
}

static void test_kind(gconstpointer data) {
    static const char *const formats[] = {"I420", "GBR_12LE", "v210", "P010_10LE",
                                          "RGB",  "BGRx",     "UYVY", "GRAY16_BE"};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(Sample) sample =
            sample_new(formats[i], 36 + (int)i % 4, 9 + (int)i % 3, "num-resolutions=3");
        for (htj2k_rows rows = HTJ2K_ROWS_ALL; rows <= HTJ2K_ROWS_ODD; rows++) {
            g_test_message("%s, rows %d", formats[i], rows);
            assert_like_cpu(sample, GPOINTER_TO_INT(data), rows);
        }
    }
}

static void test_component_planes(void) {
    enum { WIDTH = 35, HEIGHT = 11, STRIDE = 4 * (WIDTH + 2), SIZE = STRIDE * HEIGHT };
    g_autoptr(Sample) sample = sample_new("GBR", WIDTH, HEIGHT, "");
    g_autoptr(Image) expected = image_of(sample->source);
    CUdeviceptr memory;
    CUDA(cuMemAlloc, &memory, 4 + 2 * SIZE);
    const htj2k_component_plane planes[] = {{GSIZE_TO_POINTER(memory + 4), STRIDE},
                                            {NULL, 0},
                                            {GSIZE_TO_POINTER(memory + 4 + SIZE), STRIDE}};
    htj2k_picture picture = sample_picture(sample);
    picture.format = NULL;
    picture.memory = HTJ2K_MEMORY_CUDA;
    picture.component_planes = planes;
    picture.component_plane_count = 3;
    run_job(decoder, &picture, 1);
    gint32 samples[2][HEIGHT][WIDTH + 2];
    CUDA(cuMemcpyDtoHAsync, samples, memory + 4, sizeof samples, NULL);
    CUDA(cuStreamSynchronize, NULL);
    for (gsize c = 0; c < 2; c++) {
        for (gsize y = 0; y < HEIGHT; y++)
            g_assert_cmpmem(samples[c][y], WIDTH * sizeof(gint32),
                            expected->at[2 * c].samples + y * WIDTH, WIDTH * sizeof(gint32));
    }
    CUDA(cuMemFree, memory);
}

/* Gives a copy in pinned memory, at an odd address. */
static guint8 *pinned_copy(GBytes *stream) {
    const gsize size = g_bytes_get_size(stream);
    guint8 *memory = htj2k_device_alloc_host(gpu, size + 1, NULL);
    return memcpy(memory + 1, g_bytes_get_data(stream, NULL), size);
}

/* Each picture has another kind of planes, and one of them is unreadable. Small code-streams are
 * gathered before they are sent, and large pinned ones are not. */
static void assert_mixed_batch(gsize bad) {
    static const char *const formats[KINDS] = {"v210", "ARGB64", "I420", "Y444", "RGB", "NV12"};
    Sample *samples[KINDS];
    struct twin twins[KINDS];
    htj2k_picture pictures[KINDS];
    guint8 *pinned[KINDS];
    for (gsize i = 0; i < KINDS; i++) {
        const int side = i == 1 ? 96 : 20 + 3 * (int)i;
        samples[i] = sample_new(formats[i], side, side, "num-resolutions=2");
        twins[i] = twin_new(samples[i]->room, (i + bad) % KINDS);
        pictures[i] = twin_picture(&twins[i], samples[i]->stream);
        pinned[i] = pinned_copy(samples[i]->stream);
        if ((i + bad) % 2)
            pictures[i].data = pinned[i];
    }
    g_assert_cmpuint(pictures[1].size, >, 32 << 10);
    pictures[bad].size = 30;
    htj2k_job *job = submit_pictures(decoder, pictures, KINDS);
    for (gsize i = 0; i < KINDS; i++) {
        g_assert_cmpint(htj2k_job_result(job, i, NULL, NULL), ==, i != bad);
        twin_finish(&twins[i]);
        (i == bad ? sample_assert_untouched : sample_assert_exact)(samples[i]);
        htj2k_device_free_host(gpu, pinned[i] - 1);
        sample_free(samples[i]);
    }
    htj2k_job_release(job);
}

static void test_mixed_batch(void) {
    for (gsize bad = 0; bad < KINDS; bad++)
        assert_mixed_batch(bad);
}

/* The second picture is sent before its headers are read. */
static void test_pinned_input(void) {
    g_autoptr(htj2k_decoder) own = decoder_open(gpu, "async-depth=1");
    for (int side = 50; side > 47; side--) {
        g_autoptr(Sample) sample = sample_new("I420", side, side, "");
        htj2k_picture picture = sample_picture(sample);
        guint8 *pinned = pinned_copy(sample->stream);
        picture.data = pinned;
        run_job(own, &picture, 1);
        sample_assert_exact(sample);
        htj2k_device_free_host(gpu, pinned - 1);
    }
}

/* A wrong pointer or a small array is the caller's fault, and must not cost it the GPU. */
static void test_wrong_planes(void) {
    g_autoptr(Sample) sample = sample_new("RGBA", 16, 16, "");
    htj2k_picture picture = sample_picture(sample);
    picture.memory = HTJ2K_MEMORY_CUDA;
    htj2k_error error;
    g_assert_null(htj2k_decoder_submit(decoder, &picture, 1, &error));
    g_assert_cmpint(error.status, ==, HTJ2K_ERROR_INVALID);
    ASSERT_CONTAINS(error.message, "plane 0 is given as CUDA memory, but is not");

    g_autoptr(Sample) small = sample_new("RGBA", 8, 8, "");
    const struct twin twin = twin_new(small->room, ARRAYS);
    picture = twin_picture(&twin, sample->stream);
    g_assert_cmpint(try_decoding(decoder, &picture, NULL, NULL), ==, HTJ2K_ERROR_OUTPUT_SIZE);
    twin_finish(&twin);
    sample_assert_untouched(small);
    assert_like_cpu(sample, DEVICE, HTJ2K_ROWS_ALL);
}

/* ---- Streams ---- */

static void scribble(void *room) {
    const Picture *picture = room;
    memset(picture->data[0], 0, picture->info.size);
}

/* The caller's stream is slow to finish with the planes, and leaves zeros in them. */
static void test_slow_producer(void) {
    static const guint8 zeros[64 * 20];
    static const enum kind kinds[] = {DEVICE, PAGEABLE};
    g_autoptr(Sample) sample = sample_new("GRAY8", 64, 20, "");
    guint8 *pinned = htj2k_device_alloc_host(gpu, sizeof zeros, NULL);
    memcpy(pinned, zeros, sizeof zeros);
    CUstream producer;
    CUDA(cuStreamCreate, &producer, CU_STREAM_NON_BLOCKING);
    for (gsize i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const struct twin twin = twin_new(sample->room, kinds[i]);
        htj2k_picture picture = twin_picture(&twin, sample->stream);
        cuda_dawdle(producer);
        if (kinds[i] == DEVICE)
            CUDA(cuMemcpyHtoDAsync, GPOINTER_TO_SIZE(picture.planes[0]), pinned, sizeof zeros,
                 producer);
        else
            CUDA(cuLaunchHostFunc, producer, scribble, sample->room);
        picture.cuda_stream = producer;
        run_job(decoder, &picture, 1);
        CUDA(cuStreamSynchronize, producer);
        twin_finish(&twin);
        sample_assert_exact(sample);
    }
    CUDA(cuStreamDestroy, producer);
    htj2k_device_free_host(gpu, pinned);
}

/* It holds up a stream until the test opens it. If the host waits for the GPU, it never opens. */
static void wait_at_gate(void *gate) {
    g_assert_nonnull(g_async_queue_timeout_pop(gate, PATIENCE * G_TIME_SPAN_SECOND));
}

/* A lone picture is queued by the caller's thread, and a batch by one of the device's. The first
 * two jobs of each size take their memory and build their graph, which may wait for the GPU. */
static void test_order_before(void) {
    g_autoptr(htj2k_decoder) own = decoder_open(gpu, "async-depth=1");
    g_autoptr(GAsyncQueue) gate = g_async_queue_new();
    g_autoptr(Sample) first = sample_new("NV12", 64, 20, "");
    g_autoptr(Sample) second = sample_new("RGBA", 30, 30, "");
    CUstream producer, consumer;
    CUDA(cuStreamCreate, &producer, CU_STREAM_NON_BLOCKING);
    CUDA(cuStreamCreate, &consumer, CU_STREAM_NON_BLOCKING);
    for (gsize round = 0; round < 6; round++) {
        const gsize count = 1 + round / 3;
        const gboolean held = round % 3 == 2;
        const struct twin twins[] = {twin_new(first->room, DEVICE), twin_new(second->room, ARRAYS)};
        htj2k_picture pictures[] = {twin_picture(&twins[0], first->stream),
                                    twin_picture(&twins[1], second->stream)};
        pictures[0].cuda_stream = producer;
        if (held)
            CUDA(cuLaunchHostFunc, producer, wait_at_gate, gate);
        htj2k_job *job = submit_pictures(own, pictures, count);
        g_assert_true(htj2k_job_order_before(job, consumer, NULL));
        if (held)
            g_async_queue_push(gate, gate);

        fetch_plane(&twins[0], 0, consumer);
        fetch_plane(&twins[0], 1, consumer);
        sample_assert_exact(first);
        fetch_plane(&twins[1], 0, consumer);
        (count == 2 ? sample_assert_exact : sample_assert_untouched)(second);
        g_assert_true(htj2k_job_wait(job, NULL));
        htj2k_job_release(job);
        twin_finish(&twins[0]);
        twin_finish(&twins[1]);
        sample_assert_exact(first);
        if (count == 2)
            sample_assert_exact(second);
    }
    CUDA(cuStreamDestroy, producer);
    CUDA(cuStreamDestroy, consumer);
}

/* ---- A hung GPU ---- */

enum discovery { BY_WAITING, BY_POLLING, BY_CLOSING, BY_GROWING, DISCOVERIES };

static void assert_gave_up(gboolean succeeded, const htj2k_error *error) {
    g_assert_false(succeeded);
    g_assert_cmpint(error->status, ==, HTJ2K_ERROR_CUDA);
    g_assert_cmpstr(error->message, ==, "the GPU did not answer within gpu-timeout=30 ms");
}

/* Once the emulator wakes it runs what was queued, and ASan sees whether that memory is there. */
static void assert_survives_hang(enum discovery discovery) {
    g_autoptr(Sample) sample = sample_new("RGB", 16, 16, "");
    g_autoptr(Sample) larger = sample_new("RGB", 200, 200, "");
    const htj2k_picture pictures[] = {sample_picture(sample), sample_picture(larger)};
    htj2k_device *device = device_open("backend=cuda gpu-timeout=30");
    htj2k_decoder *own = decoder_open(device, "async-depth=2");
    run_job(own, pictures, 1);
    run_job(own, pictures, 1);
    sample_assert_exact(sample);

    alarm(PATIENCE);
    emulator_hang(TRUE);
    htj2k_job *job = submit_pictures(own, pictures, 1);
    if (discovery == BY_GROWING)
        job = submit_pictures(own, &pictures[1], 1);
    htj2k_error error;
    while (discovery == BY_POLLING && !htj2k_job_poll(job))
        g_usleep(1000);
    if (discovery != BY_CLOSING) {
        assert_gave_up(htj2k_job_wait(job, &error), &error);
        htj2k_job_release(job);
        assert_gave_up(htj2k_decoder_submit(own, pictures, 1, &error) != NULL, &error);
    }
    htj2k_decoder_close(own);
    g_assert_true(htj2k_device_gpu_hung(device));
    assert_gave_up(htj2k_decoder_open(device, NULL, &error) != NULL, &error);
    htj2k_device_close(device);
    emulator_hang(FALSE);
    alarm(0);

    run_job(decoder, pictures, 1);
    sample_assert_exact(sample);
    sample_assert_untouched(larger);
}

static void test_hang(void) {
    for (enum discovery discovery = 0; discovery < DISCOVERIES; discovery++)
        assert_survives_hang(discovery);
}

int main(int argc, char **argv) {
    static const char *const kinds[KINDS] = {"pageable",   "pinned", "device",
                                             "odd-places", "words",  "arrays"};
    test_init(&argc, &argv);
    g_assert_true(cuda_start());
    cpu = device_open("backend=cpu");
    gpu = device_open("backend=cuda");
    cpu_decoder = decoder_open(cpu, "");
    decoder = decoder_open(gpu, "async-depth=2");
    for (gsize i = 0; i < KINDS; i++) {
        g_autofree char *path = g_strconcat("/decode-memory/planes/", kinds[i], NULL);
        g_test_add_data_func(path, GSIZE_TO_POINTER(i), test_kind);
    }
    g_test_add_func("/decode-memory/component-planes", test_component_planes);
    g_test_add_func("/decode-memory/mixed-batch", test_mixed_batch);
    g_test_add_func("/decode-memory/pinned-input", test_pinned_input);
    g_test_add_func("/decode-memory/wrong-planes", test_wrong_planes);
    g_test_add_func("/decode-memory/slow-producer", test_slow_producer);
    g_test_add_func("/decode-memory/order-before", test_order_before);
    if (on_emulator())
        g_test_add_func("/decode-memory/hang", test_hang);
    const int status = g_test_run();
    htj2k_decoder_close(decoder);
    htj2k_decoder_close(cpu_decoder);
    htj2k_device_close(gpu);
    htj2k_device_close(cpu);
    return status;
}
