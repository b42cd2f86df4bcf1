/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any bytes, given as a code-stream or a file, must be refused with the planes untouched, or fill
 * every sample. Each input is decoded twice into different junk: by a decoder that has had all the
 * inputs before it, and by a fresh one. The two must agree.
 *
 * An input's last bytes are choices, so that any code-stream is a seed as it stands. */
#include "tests/fuzz/seeds.h"
#include "tests/support/decode.h"
#include "tests/support/made_stream.h"
#include "tests/support/part_2_case.h"
#include "tests/support/pass_case.h"
#include "tests/support/peers.h"

#define LIMITS "async-depth=1 max-pixels=16384 max-blocks=512 max-memory=1"
#define MOST_PIXELS 16384
#define MOST_PLANES 8

static htj2k_device *device;
static htj2k_decoder *veteran;
static GPtrArray *seeds, *formats;

enum output { OUTPUT_COMPONENTS, OUTPUT_OWN_FORMAT, OUTPUT_ANY_FORMAT, OUTPUT_FIELDS, OUTPUTS };

/* The reduction, the kind of output, a format or the components left out, a lack of room, the
 * layers, and the four numbers of a region. */
#define CHOICE_COUNT 9

struct outcome {
    htj2k_status status;
    htj2k_report report;
    GByteArray *samples; /* This is empty unless they were written. */
};

/* It frees the code-stream. Two in five seeds ask for a region. */
static void add_with_choices(GBytes *stream, guint32 number) {
    const guint8 in_region = number % 5 < 2 ? 255 : 0;
    const guint8 choices[CHOICE_COUNT] = {number % 3,
                                          number,
                                          number,
                                          0,
                                          number % 4,
                                          in_region & number * 37,
                                          in_region & number * 59,
                                          in_region & number * 83,
                                          in_region & number * 101};
    g_ptr_array_add(seeds,
                    g_byte_array_append(g_bytes_unref_to_array(stream), choices, sizeof choices));
}

static void add_part_2_seed(guint32 number) {
    struct part_2_case drawn = part_2_case_new(device, number, number % MADE_KERNELS, 12, 12);
    add_with_choices(g_bytes_ref(drawn.stream), number);
    part_2_case_clear(&drawn);
}

static void add_passes_seed(guint32 number) {
    struct pass_case drawn = pass_case_new(device, number, WITH_EVERYTHING);
    add_with_choices(g_bytes_ref(drawn.stream), number);
    pass_case_clear(&drawn);
}

static void add_layered_seed(guint32 number) {
    g_autoptr(Sample) sample = sample_new("GRAY8", 48, 40, "");
    g_autoptr(Image) image = image_of(sample->source);
    add_with_choices(
        openjpeg_encode_layers(image, number % 2, (int)number % 5, (int)number * 7 % 64), number);
}

static void add_seed(guint32 number) {
    struct random_case drawn = random_case_new(number, 24);
    g_autoptr(GBytes) stream = encode(device, drawn.picture, drawn.options);
    const struct made_file file = {.jph = number % 12, .channels = number % 18 ? NULL : "\1\2\3"};
    add_with_choices(number % 6 ? g_bytes_ref(stream) : made_file_new(stream, file), number);
    random_case_clear(&drawn);
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    test_init_fuzzer();
    device = device_open("backend=cpu threads=1");
    veteran = decoder_open(device, LIMITS);
    formats = g_ptr_array_new();
    for (gsize i = 0; known_format_at(i); i++)
        g_ptr_array_add(formats, (gpointer)known_format_at(i));
    seeds = g_ptr_array_new();
    for (guint32 number = 0; number < 48; number++)
        add_seed(number);
    for (guint32 number = 0; number < 2 * MADE_KERNELS; number++)
        add_part_2_seed(number);
    for (guint32 number = 0; number < 10; number++)
        add_layered_seed(number);
    for (guint32 number = 0; number < 20; number++)
        add_passes_seed(number);
    return 0;
}

size_t LLVMFuzzerCustomMutator(guint8 *data, size_t size, size_t room, unsigned seed) {
    return mutate_or_seed(seeds, data, size, room, seed);
}

static gboolean is_written(htj2k_status status) {
    return status == HTJ2K_OK || status == HTJ2K_ERROR_DAMAGED;
}

static void assert_explained(const htj2k_error *error) {
    g_assert_cmpint(error->status, !=, HTJ2K_OK);
    g_assert_cmpint(error->status, !=, HTJ2K_ERROR_MEMORY);
    g_assert_cmpuint(strnlen(error->message, sizeof error->message), <, sizeof error->message);
    g_assert_cmpuint(strlen(error->message), >, 10);
}

static void assert_all_junk(const guint8 *bytes, gsize size, guint8 junk) {
    g_assert_true(!size || (bytes[0] == junk && !memcmp(bytes, bytes + 1, size - 1)));
}

/* Every picture of the job has the same code-stream, and so the same fate. */
static struct outcome run_job(htj2k_decoder *decoder, const htj2k_picture *pictures, gsize count) {
    struct outcome outcome = {HTJ2K_OK, HTJ2K_REPORT_INIT, g_byte_array_new()};
    htj2k_job *job = submit_pictures(decoder, pictures, count);
    for (gsize i = 0; i < count; i++) {
        htj2k_error error = {HTJ2K_OK, ""};
        if (!htj2k_job_report(job, i, &outcome.report, &error))
            assert_explained(&error);
        g_assert_true(i == 0 || error.status == outcome.status);
        outcome.status = error.status;
    }
    htj2k_job_release(job);
    if (outcome.status == HTJ2K_OK)
        g_assert_cmpuint(outcome.report.lost_blocks + outcome.report.lost_packets, ==, 0);
    return outcome;
}

struct request {
    htj2k_picture picture; /* It has its input, and says which part is wanted. */
    htj2k_header header;   /* It describes that part, or one grey pixel if the probe failed. */
    enum output output;
    guint detail;
    gboolean lacks_room;
};

/* Each plane is no larger than it must be, so ASan sees any step outside it. */
static struct outcome decode_to_components(htj2k_decoder *decoder, const struct request *request,
                                           guint8 junk) {
    const guint count = MIN(request->header.components, MOST_PLANES);
    htj2k_component_plane planes[MOST_PLANES] = {{0}};
    gsize sizes[MOST_PLANES] = {0};
    for (guint c = 0; c < count; c++) {
        const htj2k_component_info info = request->header.component[c];
        if (request->detail >> 4 == c + 1 || !info.width || !info.height)
            continue;
        planes[c].stride = (ptrdiff_t)((info.width - request->lacks_room) * sizeof(gint32));
        sizes[c] = MAX(planes[c].stride * info.height, 1);
        planes[c].data = memset(g_malloc(sizes[c]), junk, sizes[c]);
    }
    htj2k_picture picture = request->picture;
    picture.component_planes = planes;
    picture.component_plane_count = count;
    const struct outcome outcome = run_job(decoder, &picture, 1);
    for (guint c = 0; c < count; c++) {
        if (is_written(outcome.status))
            g_byte_array_append(outcome.samples, planes[c].data, sizes[c]);
        else
            assert_all_junk(planes[c].data, sizes[c], junk);
        g_free(planes[c].data);
    }
    return outcome;
}

/* Many formats hold no given picture, so it takes the next that does, if there is one. */
static const char *choose_format(const struct request *request) {
    const char *own = request->header.format;
    if (request->output == OUTPUT_OWN_FORMAT && own &&
        gst_video_format_from_string(own) != GST_VIDEO_FORMAT_UNKNOWN)
        return own;
    const char *format = NULL;
    for (gsize i = 0; i < 16; i++) {
        format = g_ptr_array_index(formats, (request->detail + i) % formats->len);
        if (htj2k_header_fits_format(&request->header, format, NULL))
            break;
    }
    return format;
}

static struct outcome decode_to_format(htj2k_decoder *decoder, const struct request *request,
                                       guint8 junk) {
    const gsize count = request->output == OUTPUT_FIELDS ? 2 : 1;
    const GstVideoFormat format = gst_video_format_from_string(choose_format(request));
    GstVideoInfo info;
    gst_video_info_set_format(&info, format,
                              MAX((int)request->header.width - request->lacks_room, 1),
                              MAX(request->header.height, 1) * count);
    g_autoptr(Picture) into = picture_new_blank(&info);
    memset(into->map[0].data, junk, info.size);

    g_autoptr(GBytes) stream = g_bytes_new_static(request->picture.data, request->picture.size);
    htj2k_picture pictures[] = {picture_for(stream, into), picture_for(stream, into)};
    for (gsize i = 0; i < count; i++) {
        pictures[i].data = request->picture.data;
        pictures[i].reduce = request->picture.reduce;
        pictures[i].layers = request->picture.layers;
        pictures[i].region = request->picture.region;
        if (count == 2)
            pictures[i].rows = i ? HTJ2K_ROWS_ODD : HTJ2K_ROWS_EVEN;
    }
    const struct outcome outcome = run_job(decoder, pictures, count);
    if (!is_written(outcome.status)) {
        assert_all_junk(into->map[0].data, info.size, junk);
        return outcome;
    }
    g_assert_true(htj2k_header_fits_format(&request->header, info.finfo->name, NULL));
    g_autoptr(Image) image = image_of(into);
    for (int c = 0; c < image->components; c++)
        g_byte_array_append(outcome.samples, (const guint8 *)image->at[c].samples,
                            sizeof(gint32) * image->at[c].width * image->at[c].height);
    return outcome;
}

static struct outcome decode_request(htj2k_decoder *decoder, const struct request *request,
                                     guint8 junk) {
    if (request->output == OUTPUT_COMPONENTS)
        return decode_to_components(decoder, request, junk);
    return decode_to_format(decoder, request, junk);
}

/* Gives whether the picture may be decoded. If not, the header is left as that of one pixel. */
static gboolean probe_request(struct request *request) {
    htj2k_header *header = &request->header;
    htj2k_error error;
    gboolean possible = htj2k_probe(request->picture.data, request->picture.size, header, &error);
    if (!possible)
        assert_explained(&error);
    for (guint c = 0; possible && c < MIN(header->components, MOST_PLANES); c++)
        possible = (guint64)header->component[c].width * header->component[c].height <= MOST_PIXELS;
    if (possible && header->width <= MOST_PIXELS && header->height <= MOST_PIXELS)
        return TRUE;
    header->components = header->width = header->height = 1;
    header->component[0] = (htj2k_component_info){1, 1, 8, 1, 1, false};
    return FALSE;
}

/* Gives a component's size in one direction. `pixel` and `sample` are the subsampling of the first
 * component and of this one. */
static guint32 size_in_region(guint32 room, guint32 start, guint32 size, guint64 pixel,
                              guint64 sample) {
    const guint32 left = room - MIN(start * pixel / sample, room);
    return size ? MIN((size * pixel + sample - 1) / sample, left) : left;
}

/* The numbers are 256ths of the picture, or of what is left of it. */
static void choose_region(struct request *request, struct bytes *choices) {
    htj2k_header *header = &request->header;
    htj2k_region *region = &request->picture.region;
    region->x = next_byte(choices) * header->width / 256;
    region->y = next_byte(choices) * header->height / 256;
    region->width = (next_byte(choices) * (header->width - region->x) + 255) / 256;
    region->height = (next_byte(choices) * (header->height - region->y) + 255) / 256;
    const htj2k_component_info first = header->component[0];
    const guint32 width = region->x && !region->width ? header->width - region->x : region->width;
    const guint32 height =
        region->y && !region->height ? header->height - region->y : region->height;
    for (guint c = 0; c < MIN(header->components, MOST_PLANES); c++) {
        htj2k_component_info *info = &header->component[c];
        info->width = size_in_region(info->width, region->x, width, first.dx, info->dx);
        info->height = size_in_region(info->height, region->y, height, first.dy, info->dy);
    }
    header->width = header->component[0].width;
    header->height = header->component[0].height;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    if (size <= CHOICE_COUNT)
        return 0;
    size -= CHOICE_COUNT;
    struct bytes choices = {data + size, CHOICE_COUNT};
    g_autofree guint8 *stream = g_memdup2(data, size);
    htj2k_component_info components[MOST_PLANES];
    struct request request = {.picture = HTJ2K_PICTURE_INIT, .header = HTJ2K_HEADER_INIT};
    request.picture.data = stream;
    request.picture.size = size;
    request.header.component = components;
    request.header.component_room = MOST_PLANES;
    const guint reduce = next_byte(&choices);
    request.picture.reduce = request.header.reduce = reduce < 128 ? reduce % 4 : reduce % 40;
    request.output = next_byte(&choices) % OUTPUTS;
    request.detail = next_byte(&choices);
    request.lacks_room = next_byte(&choices) == 1;
    request.picture.layers = next_byte(&choices);
    const gboolean possible = probe_request(&request);
    if (possible)
        choose_region(&request, &choices);

    g_autoptr(htj2k_decoder) fresh = decoder_open(device, LIMITS);
    const struct outcome first = decode_request(veteran, &request, 0xA5);
    const struct outcome second = decode_request(fresh, &request, 0x5A);
    g_assert_cmpint(first.status, ==, second.status);
    g_assert_cmpmem(&first.report, sizeof first.report, &second.report, sizeof second.report);
    g_assert_cmpmem(first.samples->data, first.samples->len, second.samples->data,
                    second.samples->len);
    if (is_written(first.status)) {
        g_assert_true(possible);
        g_assert_cmpuint(first.report.width, ==, request.header.width);
        g_assert_cmpuint(first.report.height, ==, request.header.height);
    }
    g_byte_array_unref(first.samples);
    g_byte_array_unref(second.samples);
    return 0;
}
