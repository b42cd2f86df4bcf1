/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/active_encoder.h"

#include "gst/enc/enc_properties.h"
#include "gst/enc/frame_figures.h"

/* The options are the properties and what the caps add to them. A field has half of its frame's
 * budget. */
static htj2k_options *options_for(const struct active_encoder *encoder,
                                  const GstStructure *properties, GError **error) {
    const GstVideoInfo *info = &encoder->info;
    const guint pictures = encoder->choice.fields ? 2 : 1;
    const double bits = properties_number(properties, "bits-per-pixel") *
                        ((double)info->height / (pictures * encoder->height));
    char bits_text[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *jobs = g_strdup_printf("%d", properties_int(properties, "async-depth") *
                                                      (int)encoder->jobs_per_frame);
    g_autofree char *rate = g_strdup_printf("%u/%d", info->fps_n * pictures, MAX(info->fps_d, 1));
    g_autofree char *wrapper = g_strdup_printf("%u", encoder->prefix.size);
    g_autofree char *level = g_strdup_printf("%u", encoder->wanted_level);
    const char *const values[][2] = {
        {"async-depth", jobs},
        {"mode", encoder->choice.reversible ? "reversible" : "irreversible"},
        {"alpha", encoder->choice.alpha ? "keep" : "drop"},
        {"bits-per-pixel", g_ascii_dtostr(bits_text, sizeof bits_text, bits)},
        {"frame-rate", rate},
        {"wrapper-bytes", wrapper},
        {"profile-level", level},
    };
    g_autoptr(htj2k_options) options = properties_to_options(properties, error);
    for (gsize i = 0; options && i < G_N_ELEMENTS(values); i++) {
        htj2k_error cause;
        if (!htj2k_options_set(options, values[i][0], values[i][1], &cause)) {
            set_library_error(error, &cause);
            return NULL;
        }
    }
    return g_steal_pointer(&options);
}

/* The result is in bit/s. It is 0 if there is no rate, or no frame rate to reckon it by. */
static guint64 bitrate_of(const GstStructure *properties, const GstVideoInfo *info) {
    const guint64 given = 1000 * (guint64)properties_int(properties, "bitrate");
    const double by_pixels = properties_number(properties, "bits-per-pixel") * info->width *
                             info->height * info->fps_n / MAX(info->fps_d, 1);
    const guint64 rounded = (guint64)MIN(by_pixels + 0.5, 1e18);
    return given && rounded ? MIN(given, rounded) : MAX(given, rounded);
}

guint active_encoder_depth(const struct active_encoder *encoder) {
    return properties_int(encoder->properties, "async-depth");
}

guint active_encoder_level(const struct active_encoder *encoder) {
    return htj2k_encoder_profile_level(encoder->handle);
}

/* Gives the size that holds any code-stream at `factor` times the present rate. */
static gsize capacity_for(const struct active_encoder *encoder, guint factor) {
    const gsize most = htj2k_encoder_max_size(encoder->handle);
    const gsize budget = htj2k_encoder_budget(encoder->handle);
    return budget ? MIN(factor * budget, most) : most;
}

/* Outputs have room for twice the rate, so that few changes of rate need new ones. */
static void make_outputs(struct active_encoder *encoder) {
    encoder->capacity = capacity_for(encoder, 2);
    encoder->outputs = outputs_new(encoder->device, MAX_PREFIX + encoder->capacity,
                                   active_encoder_depth(encoder) * encoder->jobs_per_frame);
}

struct active_encoder *active_encoder_open(GstHtj2kDevice *device, const GstStructure *properties,
                                           const GstVideoInfo *info,
                                           const struct output_choice *choice, guint level,
                                           GError **error) {
    const gboolean splits =
        choice->fields && info->interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE;
    struct active_encoder encoder = {.info = *info,
                                     .choice = *choice,
                                     .jobs_per_frame = splits ? 2 : 1,
                                     .height = choice->fields ? ((guint)info->height + 1) / 2
                                                              : (guint)info->height,
                                     .wanted_level = level,
                                     .device = device};
    prefix_measure(&encoder.prefix, choice, info);
    g_autoptr(htj2k_options) options = options_for(&encoder, properties, error);
    if (!options)
        return NULL;
    htj2k_error cause;
    encoder.handle = htj2k_encoder_open(device->handle, info->finfo->name, info->width,
                                        encoder.height, options, &cause);
    if (!encoder.handle) {
        set_library_error(error, &cause);
        return NULL;
    }
    prefix_complete(&encoder.prefix, encoder.handle);
    gst_object_ref(device);
    encoder.properties = gst_structure_copy(properties);
    make_outputs(&encoder);
    return g_memdup2(&encoder, sizeof encoder);
}

void active_encoder_close(struct active_encoder *encoder) {
    htj2k_encoder_close(encoder->handle);
    outputs_unref(encoder->outputs);
    gst_object_unref(encoder->device);
    gst_structure_free(encoder->properties);
    g_free(encoder);
}

gboolean active_encoder_reserve(struct active_encoder *encoder, htj2k_memory memory,
                                GError **error) {
    htj2k_frame like = HTJ2K_FRAME_INIT;
    like.memory = memory;
    like.rows = encoder->jobs_per_frame == 2 ? HTJ2K_ROWS_EVEN : HTJ2K_ROWS_ALL;
    like.frame_height = encoder->info.height;
    like.output_capacity = encoder->capacity;
    htj2k_error cause;
    if (!outputs_reserve(encoder->outputs, error))
        return FALSE;
    if (!htj2k_encoder_reserve(encoder->handle, &like, &cause))
        return set_library_error(error, &cause);
    return TRUE;
}

gboolean active_encoder_suits(const struct active_encoder *encoder, const GstStructure *properties,
                              const GstVideoInfo *info, const struct output_choice *choice) {
    g_autoptr(GstStructure) wanted =
        property_table_without(&encoder_properties, properties, HTJ2K_SCOPE_FRAME);
    g_autoptr(GstStructure) own =
        property_table_without(&encoder_properties, encoder->properties, HTJ2K_SCOPE_FRAME);
    return gst_structure_is_equal(wanted, own) && gst_video_info_is_equal(info, &encoder->info) &&
           GST_VIDEO_INFO_FIELD_ORDER(info) == GST_VIDEO_INFO_FIELD_ORDER(&encoder->info) &&
           memcmp(choice, &encoder->choice, sizeof *choice) == 0;
}

static gboolean update_library(struct active_encoder *encoder, const GstStructure *properties,
                               GError **error) {
    g_autoptr(htj2k_options) options = options_for(encoder, properties, error);
    if (!options)
        return FALSE;
    htj2k_error cause;
    if (!htj2k_encoder_update(encoder->handle, options, &cause))
        return set_library_error(error, &cause);
    return TRUE;
}

/* Frames in flight keep the old outputs alive. */
static gboolean enlarge_outputs(struct active_encoder *encoder, htj2k_memory memory,
                                GError **error) {
    struct outputs *old_outputs = encoder->outputs;
    const gsize old_capacity = encoder->capacity;
    make_outputs(encoder);
    if (active_encoder_reserve(encoder, memory, error)) {
        outputs_unref(old_outputs);
        return TRUE;
    }
    outputs_unref(encoder->outputs);
    encoder->outputs = old_outputs;
    encoder->capacity = old_capacity;
    return FALSE;
}

gboolean active_encoder_update(struct active_encoder *encoder, const GstStructure *properties,
                               htj2k_memory memory, GError **error) {
    if (!update_library(encoder, properties, error))
        return FALSE;
    if (capacity_for(encoder, 1) > encoder->capacity && !enlarge_outputs(encoder, memory, error)) {
        update_library(encoder, encoder->properties, NULL);
        return FALSE;
    }
    gst_structure_free(encoder->properties);
    encoder->properties = gst_structure_copy(properties);
    return TRUE;
}

static htj2k_frame library_frame(const struct mapped_frame *input) {
    htj2k_frame frame = HTJ2K_FRAME_INIT;
    frame.memory = input->planes.memory;
    frame.cuda_stream = input->planes.cuda_stream;
    frame.left = input->left;
    frame.top = input->top;
    for (int p = 0; p < HTJ2K_MAX_PLANES; p++) {
        frame.planes[p] = input->planes.data[p];
        frame.strides[p] = input->planes.strides[p];
    }
    return frame;
}

static gboolean start_picture(struct active_encoder *encoder, struct coded_frame *coded,
                              htj2k_rows rows, GstVideoBufferFlags flags, GError **error) {
    struct picture picture = {NULL, outputs_take(encoder->outputs, error), flags};
    if (!picture.output)
        return FALSE;
    htj2k_frame frame = library_frame(&coded->input);
    frame.rows = rows;
    frame.frame_height = encoder->info.height;
    frame.output = picture.output->data + MAX_PREFIX;
    frame.output_capacity = encoder->capacity;
    htj2k_error cause;
    picture.job = htj2k_encoder_submit(encoder->handle, &frame, 1, &cause);
    if (!picture.job) {
        outputs_give_back(picture.output);
        return set_library_error(error, &cause);
    }
    coded->pictures[coded->picture_count++] = picture;
    coded->figures.budget += htj2k_encoder_budget(encoder->handle);
    return TRUE;
}

static gboolean start_field(struct active_encoder *encoder, struct coded_frame *coded, gboolean top,
                            GError **error) {
    if (top)
        return start_picture(encoder, coded, HTJ2K_ROWS_EVEN, GST_VIDEO_BUFFER_FLAG_TOP_FIELD,
                             error);
    return start_picture(encoder, coded, HTJ2K_ROWS_ODD, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD, error);
}

/* The caps' field order counts where they have one, else the buffer's flag. A progressive frame in
 * a mixed stream has no order, and is sent top first. */
static gboolean top_field_first(const GstVideoInfo *info, GstVideoBufferFlags flags) {
    if (GST_VIDEO_INFO_FIELD_ORDER(info) != GST_VIDEO_FIELD_ORDER_UNKNOWN)
        return GST_VIDEO_INFO_FIELD_ORDER(info) == GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
    return (flags & GST_VIDEO_BUFFER_FLAG_TFF) ||
           (info->interlace_mode == GST_VIDEO_INTERLACE_MODE_MIXED &&
            !(flags & GST_VIDEO_BUFFER_FLAG_INTERLACED));
}

gboolean active_encoder_start(struct active_encoder *encoder, struct coded_frame *coded,
                              GError **error) {
    g_assert(coded->picture_count == 0);
    const GstVideoBufferFlags flags =
        GST_BUFFER_FLAGS(coded->queued.frame->input_buffer) &
        (GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF |
         GST_VIDEO_BUFFER_FLAG_ONEFIELD);
    coded->bitrate = bitrate_of(encoder->properties, &encoder->info);
    coded->figures = (struct monitored_frame){0};
    coded->queued.started = g_get_monotonic_time();
    if (coded->dropped)
        return TRUE;
    if (encoder->jobs_per_frame == 1)
        return start_picture(encoder, coded, HTJ2K_ROWS_ALL, flags, error);
    if (flags & GST_VIDEO_BUFFER_FLAG_ONEFIELD)
        return start_field(encoder, coded, (flags & GST_VIDEO_BUFFER_FLAG_TFF) != 0, error);
    const gboolean top = top_field_first(&encoder->info, flags);
    if (start_field(encoder, coded, top, error) && start_field(encoder, coded, !top, error))
        return TRUE;
    coded_frame_abandon(coded);
    return FALSE;
}

/* The classic coder meets a rate by leaving out passes, of which its steps say nothing. */
static gboolean steps_set_quality(const struct active_encoder *encoder,
                                  const struct coded_frame *coded) {
    return !encoder->choice.reversible &&
           !(coded->figures.budget && properties_classic(encoder->properties));
}

gboolean active_encoder_finish(const struct active_encoder *encoder, struct coded_frame *coded,
                               gboolean with_quality, GError **error) {
    const guint count = coded->picture_count;
    size_t sizes[G_N_ELEMENTS(coded->pictures)];
    for (guint i = 0; i < count; i++) {
        htj2k_error cause;
        if (!htj2k_job_result(coded->pictures[i].job, 0, &sizes[i], &cause))
            return set_library_error(error, &cause);
    }
    for (guint i = 0; i < count; i++) {
        const struct picture *picture = &coded->pictures[i];
        htj2k_job_release(picture->job);
        frame_figures_add(&coded->figures, picture->output->data + MAX_PREFIX, sizes[i],
                          with_quality && steps_set_quality(encoder, coded));
        prefix_write(&encoder->prefix, picture->output->data + MAX_PREFIX, sizes[i]);
        coded->buffers[i] = outputs_to_buffer(picture->output, MAX_PREFIX - encoder->prefix.size,
                                              encoder->prefix.size + sizes[i]);
        GST_BUFFER_FLAG_SET(coded->buffers[i], picture->flags);
    }
    coded->picture_count = 0;
    return TRUE;
}

gboolean coded_frame_wait(struct coded_frame *coded) {
    gboolean slept = FALSE;
    for (guint i = 0; i < coded->picture_count; i++) {
        slept |= !htj2k_job_poll(coded->pictures[i].job);
        htj2k_job_wait(coded->pictures[i].job, NULL);
    }
    return slept;
}

void coded_frame_cancel(struct coded_frame *coded) {
    for (guint i = 0; i < coded->picture_count; i++)
        htj2k_job_cancel(coded->pictures[i].job);
}

void coded_frame_abandon(struct coded_frame *coded) {
    coded_frame_cancel(coded);
    for (guint i = 0; i < coded->picture_count; i++) {
        htj2k_job_release(coded->pictures[i].job);
        outputs_give_back(coded->pictures[i].output);
    }
    coded->picture_count = 0;
}
