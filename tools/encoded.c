/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/encoded.h"

/* An output has room for the raster's bytes and so many more. Only noise needs a second try. */
enum { SPARE_BYTES = 1 << 18, OUTPUT_ALIGNMENT = 64 };

enum { H273_UNSPECIFIED = 2 };

struct Encoders {
    htj2k_device *device;
    const LibraryFlags *flags;
    Wrapping wrapping;
    Pool *encoders, *buffers;
};

struct shaped_encoder {
    htj2k_encoder *encoder;
    Shape shape;
    FrameRate rate;
};

static void close_encoder(gpointer data) {
    struct shaped_encoder *shaped = data;
    htj2k_encoder_close(shaped->encoder);
    g_free(shaped);
}

Encoders *encoders_new(htj2k_device *device, const LibraryFlags *flags, Wrapping wrapping) {
    Encoders *encoders = g_new(Encoders, 1);
    *encoders = (Encoders){device, flags, wrapping,
                           pool_new(library_flags_in_flight(flags, device), close_encoder),
                           host_buffer_pool_new()};
    return encoders;
}

void encoders_free(Encoders *encoders) {
    pool_free(encoders->encoders);
    pool_free(encoders->buffers);
    g_free(encoders);
}

/* The output and the blocks' bytes are each up to the raster's size, and a coefficient has four. */
guint64 encoded_memory(const Shape *shape) {
    const guint64 bytes = shape_bytes(shape);
    return 3 * bytes + 4 * (bytes / shape->sample_bytes);
}

/* ---- Opening an encoder ---- */

/* The library takes subsampled chroma only in its named formats. Any depth but 8, 10 and 12 needs
 * one of 16 bits, and those all have alpha. */
static htj2k_encoder *open_subsampled(htj2k_device *device, const Shape *shape,
                                      htj2k_options *options, htj2k_error *error) {
    const char *sampling = shape->half_height_chroma ? "420" : "422";
    const gboolean has_alpha = shape->components == 4;
    char format[sizeof "A420_16LE"];
    if (shape->sample_bytes == 1 && has_alpha) {
        g_snprintf(format, sizeof format, "A%s", sampling);
    } else if (shape->sample_bytes == 1) {
        g_strlcpy(format, shape->half_height_chroma ? "I420" : "Y42B", sizeof format);
    } else if (shape->depth == 10 || shape->depth == 12) {
        g_snprintf(format, sizeof format, "%c%s_%uLE", has_alpha ? 'A' : 'I', sampling,
                   shape->depth);
    } else {
        g_snprintf(format, sizeof format, "A%s_16LE", sampling);
        g_autofree char *depth = g_strdup_printf("%u", shape->depth);
        if (!htj2k_options_set(options, "bit-depth", depth, error) ||
            (!has_alpha && !htj2k_options_set(options, "alpha", "drop", error)))
            return NULL;
    }
    return htj2k_encoder_open(device, format, shape->width, shape->height, options, error);
}

static htj2k_encoder *open_unsampled(htj2k_device *device, const Shape *shape,
                                     const htj2k_options *options, htj2k_error *error) {
    htj2k_samples samples = HTJ2K_SAMPLES_INIT;
    samples.components = shape->components;
    samples.depth = shape->depth;
    samples.sample_bytes = shape->sample_bytes;
    samples.layout = shape->planar ? HTJ2K_LAYOUT_STACKED : HTJ2K_LAYOUT_INTERLEAVED;
    samples.colour_space = shape->colour_space;
    /* Only the file can say that the component after CMYK is alpha. */
    samples.alpha = shape->colour_space == HTJ2K_COLOUR_UNKNOWN ? HTJ2K_ALPHA_NONE : shape->alpha;
    samples.is_signed = shape->is_signed;
    samples.big_endian = shape->big_endian;
    return htj2k_encoder_open_samples(device, &samples, shape->width, shape->height, options,
                                      error);
}

static gboolean check_subsampled(const Shape *shape, GError **error) {
    return (shape->depth >= 8 && !shape->is_signed) ||
           FAIL(error, "subsampled chroma is taken only unsigned, and with 8 bits or more");
}

/* The flag overrides the file's own rate. */
static gboolean set_frame_rate(const LibraryFlags *flags, FrameRate rate, htj2k_options *options,
                               GError **error) {
    const char *bitrate = library_flags_value(flags, "bitrate");
    if (!bitrate || g_str_equal(bitrate, "0") || library_flags_value(flags, "frame-rate"))
        return TRUE;
    g_autofree char *text = g_strdup_printf("%u/%u", rate.numerator, rate.denominator);
    return htj2k_options_set(options, "frame-rate", text, NULL) ||
           FAIL(error,
                "it has no frame rate for --bitrate; give --frame-rate, or use --bits-per-pixel");
}

static struct shaped_encoder *open_encoder(const Encoders *encoders, const Raster *raster,
                                           GError **error) {
    const Shape *shape = &raster->shape;
    if (shape->half_width_chroma && !check_subsampled(shape, error))
        return NULL;
    g_autoptr(htj2k_options) options = library_flags_copy_options(encoders->flags);
    if (!set_frame_rate(encoders->flags, raster->rate, options, error))
        return NULL;
    htj2k_error cause;
    const struct shaped_encoder shaped = {
        shape->half_width_chroma ? open_subsampled(encoders->device, shape, options, &cause)
                                 : open_unsampled(encoders->device, shape, options, &cause),
        *shape, raster->rate};
    if (shaped.encoder)
        return g_memdup2(&shaped, sizeof shaped);
    (void)FAIL_AS(error, cause);
    return NULL;
}

static gboolean suits(gconstpointer thing, gconstpointer wish) {
    const struct shaped_encoder *shaped = thing;
    const Raster *raster = wish;
    return memcmp(&shaped->shape, &raster->shape, sizeof raster->shape) == 0 &&
           memcmp(&shaped->rate, &raster->rate, sizeof raster->rate) == 0;
}

/* ---- The file's boxes ---- */

static gboolean describe_file(const Encoders *encoders, const htj2k_encoder *encoder,
                              const Raster *raster, htj2k_file *file, GError **error) {
    htj2k_error cause;
    if (!htj2k_encoder_describe_file(encoder, file, &cause))
        return FAIL_AS(error, cause);
    if ((file->type == HTJ2K_FILE_JP2) != (encoders->wrapping == AS_JP2))
        return FAIL(error, "these flags need a .%s file",
                    file->type == HTJ2K_FILE_JP2 ? "jp2" : "jph");
    if (raster->shape.colour_space == HTJ2K_COLOUR_UNKNOWN)
        file->alpha = raster->shape.alpha;
    if (raster->icc_profile)
        file->icc_profile = g_bytes_get_data(raster->icc_profile, &file->icc_size);
    file->x_resolution = raster->x_resolution;
    file->y_resolution = raster->y_resolution;
    /* Without code points, the file would claim that YCbCr is sYCC, which has the full range. */
    file->has_code_points = raster->shape.colour_space == HTJ2K_COLOUR_YCBCR;
    file->full_range = raster->full_range;
    file->primaries = file->transfer = file->matrix = H273_UNSPECIFIED;
    return TRUE;
}

/* A rate holds for the whole file. */
static gboolean leave_room_in_budget(const Encoders *encoders, htj2k_encoder *encoder,
                                     gsize header_size, htj2k_error *error) {
    if (!htj2k_encoder_budget(encoder))
        return TRUE;
    const char *asked = library_flags_value(encoders->flags, "wrapper-bytes");
    g_autofree char *bytes = g_strdup_printf(
        "%zu", header_size + (asked ? (gsize)g_ascii_strtoull(asked, NULL, 10) : 0));
    g_autoptr(htj2k_options) options = htj2k_options_new(error);
    return options && htj2k_options_set(options, "wrapper-bytes", bytes, error) &&
           htj2k_encoder_update(encoder, options, error);
}

/* ---- Encoding ---- */

static htj2k_frame frame_of(const Raster *raster) {
    htj2k_frame frame = HTJ2K_FRAME_INIT;
    for (guint plane = 0; plane < (raster->shape.half_width_chroma ? HTJ2K_MAX_PLANES : 1);
         plane++) {
        const RasterComponent rows = raster_component(raster, plane % raster->shape.components);
        frame.planes[plane] = rows.data;
        frame.strides[plane] = (ptrdiff_t)rows.stride;
    }
    return frame;
}

static gboolean run_job(htj2k_encoder *encoder, const htj2k_frame *frame, gsize *size,
                        htj2k_error *error) {
    htj2k_job *job = htj2k_encoder_submit(encoder, frame, 1, error);
    const gboolean done = job && htj2k_job_result(job, 0, size, error);
    htj2k_job_release(job);
    return done;
}

/* Makes the code-stream, with so many bytes free before it. */
static gboolean make_code_stream(Encoded *encoded, const Encoders *encoders, htj2k_encoder *encoder,
                                 const Raster *raster, gsize header_size, GError **error) {
    const gsize before = (header_size + OUTPUT_ALIGNMENT - 1) / OUTPUT_ALIGNMENT * OUTPUT_ALIGNMENT;
    const gsize budget = htj2k_encoder_budget(encoder);
    const gsize capacities[] = {budget ? budget : shape_bytes(&raster->shape) + SPARE_BYTES,
                                htj2k_encoder_max_size(encoder)};
    htj2k_frame frame = frame_of(raster);
    htj2k_error cause = {.status = HTJ2K_ERROR_OUTPUT_SIZE};
    for (gsize i = 0; i < G_N_ELEMENTS(capacities) && cause.status == HTJ2K_ERROR_OUTPUT_SIZE;
         i++) {
        g_clear_pointer(&encoded->buffer, host_buffer_return);
        frame.output_capacity = MIN(capacities[i], htj2k_encoder_max_size(encoder));
        encoded->buffer = host_buffer_borrow(encoders->buffers, encoders->device,
                                             before + frame.output_capacity, error);
        if (!encoded->buffer)
            return FALSE;
        frame.output = encoded->data = encoded->buffer->data + before;
        if (run_job(encoder, &frame, &encoded->size, &cause))
            return TRUE;
    }
    return FAIL_AS(error, cause);
}

static gboolean make_file(Encoded *encoded, const Encoders *encoders, htj2k_encoder *encoder,
                          const Raster *raster, GError **error) {
    htj2k_file file = HTJ2K_FILE_INIT;
    htj2k_error cause;
    if (!describe_file(encoders, encoder, raster, &file, error))
        return FALSE;
    const gsize header_size = htj2k_file_header_size(&file, &cause);
    if (!header_size || !leave_room_in_budget(encoders, encoder, header_size, &cause))
        return FAIL_AS(error, cause);
    if (!make_code_stream(encoded, encoders, encoder, raster, header_size, error))
        return FALSE;
    encoded->data -= header_size;
    if (!htj2k_file_write_header(&file, encoded->size, encoded->data, header_size, &cause))
        return FAIL_AS(error, cause);
    encoded->size += header_size;
    return TRUE;
}

gboolean encoded_fill(Encoded *encoded, Encoders *encoders, const Raster *raster, GError **error) {
    struct shaped_encoder *shaped = pool_borrow(encoders->encoders, suits, raster);
    if (!shaped)
        shaped = open_encoder(encoders, raster, error);
    gboolean done = FALSE;
    if (shaped && encoders->wrapping == AS_CODE_STREAM)
        done = make_code_stream(encoded, encoders, shaped->encoder, raster, 0, error);
    else if (shaped)
        done = make_file(encoded, encoders, shaped->encoder, raster, error);
    pool_return(encoders->encoders, shaped);
    return done;
}

void encoded_clear(Encoded *encoded) {
    g_clear_pointer(&encoded->buffer, host_buffer_return);
}
