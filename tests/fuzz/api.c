/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any options, geometry, strides and pixels must give a clean refusal, or a code-stream that
 * OpenJPEG decodes, and exactly if it is reversible. Planes and outputs are no larger than they
 * must be, so ASan sees any step outside them. */
#include "tests/fuzz/bytes.h"

static htj2k_device *device;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    test_init_fuzzer();
    device = device_open("backend=cpu threads=1");
    return 0;
}

/* Gives mostly small numbers and powers of two. */
static guint next_number(struct bytes *bytes) {
    const guint byte = next_byte(bytes);
    if (byte < 160)
        return byte % 40;
    if (byte < 250)
        return 1U << byte % 11;
    return (1U << byte % 32) - 1;
}

static htj2k_rows next_rows(struct bytes *bytes) {
    static const htj2k_rows rows[] = {HTJ2K_ROWS_ALL, HTJ2K_ROWS_EVEN, HTJ2K_ROWS_ODD};
    return rows[next_byte(bytes) % G_N_ELEMENTS(rows)];
}

static char *next_value(struct bytes *bytes, const htj2k_option_info *option) {
    if (option->choices)
        return g_strdup(next_choice(bytes, option->choices));
    if (option->type == HTJ2K_OPTION_BOOLEAN)
        return g_strdup("true");
    if (!g_str_equal(option->name, "precincts"))
        return g_strdup_printf("%u", next_number(bytes));
    const guint a = next_byte(bytes), b = next_byte(bytes);
    return g_strdup_printf("%ux%u,%ux%u", 2U << a % 8, 2U << a / 8 % 8, 2U << b % 8,
                           2U << b / 8 % 8);
}

/* `bit_depth` gets that option's value, if it is set. */
static htj2k_options *next_options(struct bytes *bytes, int *bit_depth) {
    htj2k_options *options = options_from("frame-rate=1");
    for (guint count = next_byte(bytes) % 10; count--;) {
        const htj2k_option_info *option = next_option(bytes);
        g_autofree char *value = next_value(bytes, option);
        htj2k_error error;
        if (!htj2k_options_set(options, option->name, value, &error))
            assert_clean_refusal(&error);
        else if (g_str_equal(option->name, "bit-depth"))
            *bit_depth = (int)g_ascii_strtoll(value, NULL, 10);
    }
    htj2k_options_set(options, "async-depth", "1", NULL);
    return options;
}

/* This is what `bit-depth` does to a picture of 16 bits. */
static void keep_low_bits(Image *image, int depth) {
    for (int c = 0; c < image->components; c++) {
        struct image_component *component = &image->at[c];
        component->depth = depth;
        for (int i = 0; i < component->width * component->height; i++)
            component->samples[i] &= (1 << depth) - 1;
    }
}

/* The rest of the input, over and over, is the pixels. */
static void fill_picture(Picture *picture, struct bytes rest) {
    for (gsize i = 0; rest.left && i < picture->info.size; i++)
        picture->map[0].data[i] = rest.at[i % rest.left];
}

/* Each plane gets a memory of its own, with a gap between its rows, or upside down. */
static GPtrArray *lay_out(htj2k_frame *frame, const Picture *picture, guint gap, guint flips) {
    GPtrArray *memories = g_ptr_array_new_with_free_func(g_free);
    for (guint p = 0; p < picture->info.finfo->n_planes; p++) {
        const gssize bytes = picture->info.stride[p], rows = plane_rows(picture, p),
                     span = (rows - 1) * (bytes + gap);
        const gboolean flipped = flips >> p & 1;
        guint8 *memory = g_malloc(span + bytes), *first = memory + (flipped ? span : 0);
        frame->planes[p] = first;
        frame->strides[p] = (flipped ? -1 : 1) * (bytes + gap);
        for (gssize y = 0; y < rows; y++)
            memcpy(first + y * frame->strides[p], (guint8 *)picture->data[p] + y * bytes, bytes);
        g_ptr_array_add(memories, memory);
    }
    return memories;
}

/* The first try, with `capacity`, may only learn the size. Gives NULL if the frame is refused. */
static GBytes *try_encode(htj2k_encoder *encoder, htj2k_frame frame, gsize capacity) {
    g_autofree guint8 *output = frame.output = g_malloc(capacity);
    frame.output_capacity = capacity;
    htj2k_error error;
    htj2k_job *job = htj2k_encoder_submit(encoder, &frame, 1, &error);
    if (!job) {
        assert_clean_refusal(&error);
        return NULL;
    }
    size_t size;
    const gboolean fits = htj2k_job_result(job, 0, &size, &error);
    htj2k_job_release(job);
    g_assert_cmpint(fits, ==, size <= capacity);
    g_assert_cmpuint(size, <=, htj2k_encoder_max_size(encoder));
    if (htj2k_encoder_budget(encoder))
        g_assert_cmpuint(size, <=, htj2k_encoder_budget(encoder));
    if (fits)
        return g_bytes_new(output, size);
    g_assert_cmpint(error.status, ==, HTJ2K_ERROR_OUTPUT_SIZE);
    frame.output = g_malloc(size);
    frame.output_capacity = size;
    g_assert_cmpuint(run_frame(encoder, &frame), ==, size);
    return g_bytes_new_take(frame.output, size);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    struct bytes bytes = {data, size};
    const char *format = known_format_at(next_byte(&bytes) % format_count());
    const int width = (int)next_byte(&bytes) % 72, height = (int)next_byte(&bytes) % 40;
    htj2k_frame frame = HTJ2K_FRAME_INIT;
    frame.left = next_byte(&bytes) % 32;
    frame.top = next_byte(&bytes) % 4;
    frame.rows = next_rows(&bytes);
    frame.frame_height = height;
    int bit_depth = 0;
    g_autoptr(htj2k_options) options = next_options(&bytes, &bit_depth);
    htj2k_error error;
    g_autoptr(htj2k_encoder) encoder = htj2k_encoder_open(
        device, format, width, frame.rows ? (height + 1) / 2 : height, options, &error);
    if (!encoder)
        assert_clean_refusal(&error);
    if (!encoder || htj2k_encoder_max_size(encoder) > 1 << 22)
        return 0;

    const guint gap = next_number(&bytes) % 100, flips = next_byte(&bytes),
                room = next_byte(&bytes);
    g_autoptr(GRand) random = g_rand_new_with_seed(0);
    g_autoptr(Picture) picture = picture_new(format, (int)frame.left + width,
                                             (int)frame.top + height, CONTENT_NOISE, random);
    fill_picture(picture, bytes);
    GPtrArray *memories = lay_out(&frame, picture, gap, flips);
    const gboolean too_narrow = flips >= 248;
    if (too_narrow)
        frame.strides[0] = 0;
    g_autoptr(GBytes) stream = try_encode(encoder, frame, (gsize)room * room);
    g_ptr_array_unref(memories);
    g_assert_cmpint(stream == NULL, ==, too_narrow);
    if (!stream)
        return 0;

    g_autoptr(Image) whole = image_of(picture);
    if (bit_depth && whole->at[0].depth == 16)
        keep_low_bits(whole, bit_depth);
    g_autoptr(Image) cropped = image_crop(whole, (int)frame.left, (int)frame.top, width, height);
    g_autoptr(Image) field = image_field(cropped, frame.rows == HTJ2K_ROWS_ODD);
    assert_decodes_to(stream, frame.rows ? field : cropped);
    return 0;
}
