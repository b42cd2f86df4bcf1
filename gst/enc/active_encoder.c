/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/active_encoder.h"

#include "gst/shared/properties.h"

struct coder {
    GstStructure *properties; /* less the live ones */
    GstVideoInfo info;
    struct output_choice choice;
    gboolean splits; /* a frame becomes two fields */
    guint height;    /* of a code-stream */
    guint level;     /* as asked for */

    htj2k_encoder *encoder;
    Hardware *hardware;
    struct outputs *outputs;
    gsize capacity; /* of an output, after its prefix */
    struct prefix prefix;
    guint64 bitrate;
};

/* The properties, and what the caps add to them. A field has half of its frame's budget. */
static htj2k_options *options_for(const struct coder *coder, const GstStructure *properties,
                                  GError **error) {
    const GstVideoInfo *info = &coder->info;
    const guint pictures = coder->choice.fields ? 2 : 1;
    const double bits = properties_number(properties, "bits-per-pixel") *
                        ((double)info->height / (pictures * coder->height));
    char bits_text[G_ASCII_DTOSTR_BUF_SIZE];
    g_autofree char *jobs =
        g_strdup_printf("%d", properties_int(properties, "async-depth") << coder->splits);
    g_autofree char *rate = g_strdup_printf("%u/%d", info->fps_n * pictures, MAX(info->fps_d, 1));
    g_autofree char *wrapper = g_strdup_printf("%u", coder->prefix.size);
    g_autofree char *level = g_strdup_printf("%u", coder->level);
    const char *const values[][2] = {
        {"async-depth", jobs},
        {"mode", coder->choice.reversible ? "reversible" : "irreversible"},
        {"alpha", coder->choice.alpha ? "keep" : "drop"},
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

/* In bit/s; 0 if there is no rate, or no frame rate to reckon it by. */
static guint64 bitrate_of(const GstStructure *properties, const GstVideoInfo *info) {
    const guint64 given = 1000 * (guint64)properties_int(properties, "bitrate");
    const double by_pixels = properties_number(properties, "bits-per-pixel") * info->width *
                             info->height * info->fps_n / MAX(info->fps_d, 1);
    const guint64 rounded = (guint64)MIN(by_pixels + 0.5, 1e18);
    return given && rounded ? MIN(given, rounded) : MAX(given, rounded);
}

/* Outputs have room for twice the budget, so that few changes of rate need new ones. Frames in
 * flight keep the old ones. */
static void follow_rate(struct coder *coder, const GstStructure *properties) {
    coder->bitrate = bitrate_of(properties, &coder->info);
    const gsize most = htj2k_encoder_max_size(coder->encoder),
                budget = htj2k_encoder_budget(coder->encoder);
    if ((budget ? MIN(budget, most) : most) <= coder->capacity)
        return;
    g_clear_pointer(&coder->outputs, outputs_unref);
    coder->capacity = budget ? MIN(2 * budget, most) : most;
    coder->outputs = outputs_new(coder->hardware, MAX_PREFIX + coder->capacity,
                                 properties_int(properties, "async-depth") << coder->splits);
}

struct coder *coder_open(Hardware *hardware, const GstStructure *properties,
                         const GstVideoInfo *info, const struct output_choice *choice, guint level,
                         GError **error) {
    struct coder coder = {
        .info = *info,
        .choice = *choice,
        .splits = choice->fields && info->interlace_mode != GST_VIDEO_INTERLACE_MODE_ALTERNATE,
        .height = choice->fields ? ((guint)info->height + 1) / 2 : (guint)info->height,
        .level = level,
        .hardware = hardware};
    prefix_build(&coder.prefix, choice, info, coder.height);
    g_autoptr(htj2k_options) options = options_for(&coder, properties, error);
    if (!options)
        return NULL;
    htj2k_error cause;
    coder.encoder = htj2k_encoder_open(hardware->device, info->finfo->name, info->width,
                                       coder.height, options, &cause);
    if (!coder.encoder) {
        set_library_error(error, &cause);
        return NULL;
    }
    coder.properties = properties_without_live(properties);
    follow_rate(&coder, properties);
    return g_memdup2(&coder, sizeof coder);
}

void coder_close(struct coder *coder) {
    htj2k_encoder_close(coder->encoder);
    outputs_unref(coder->outputs);
    gst_structure_free(coder->properties);
    g_free(coder);
}

gboolean coder_suits(const struct coder *coder, const GstStructure *properties,
                     const GstVideoInfo *info, const struct output_choice *choice) {
    g_autoptr(GstStructure) lasting = properties_without_live(properties);
    return gst_structure_is_equal(lasting, coder->properties) &&
           gst_video_info_is_equal(info, &coder->info) &&
           GST_VIDEO_INFO_FIELD_ORDER(info) == GST_VIDEO_INFO_FIELD_ORDER(&coder->info) &&
           memcmp(choice, &coder->choice, sizeof *choice) == 0;
}

gboolean coder_apply_live(struct coder *coder, const GstStructure *properties, GError **error) {
    g_autoptr(htj2k_options) options = options_for(coder, properties, error);
    htj2k_error cause;
    if (!options)
        return FALSE;
    if (!htj2k_encoder_update(coder->encoder, options, &cause))
        return set_library_error(error, &cause);
    follow_rate(coder, properties);
    return TRUE;
}

guint coder_level(const struct coder *coder) {
    return htj2k_encoder_profile_level(coder->encoder);
}

static gboolean start_picture(struct coder *coder, struct coded_frame *coded, htj2k_rows rows,
                              GstVideoBufferFlags flags, GError **error) {
    struct picture picture = {NULL, outputs_take(coder->outputs, error), flags};
    if (!picture.output)
        return FALSE;
    htj2k_frame frame = coded->input.frame;
    frame.rows = rows;
    frame.frame_height = coder->info.height;
    frame.output = picture.output->data + MAX_PREFIX;
    frame.output_capacity = coder->capacity;
    htj2k_error cause;
    picture.job = htj2k_encoder_submit(coder->encoder, &frame, 1, &cause);
    if (!picture.job) {
        outputs_give_back(picture.output);
        return set_library_error(error, &cause);
    }
    coded->pictures[coded->count++] = picture;
    return TRUE;
}

static gboolean start_field(struct coder *coder, struct coded_frame *coded, gboolean top,
                            GError **error) {
    return start_picture(coder, coded, top ? HTJ2K_ROWS_EVEN : HTJ2K_ROWS_ODD,
                         top ? GST_VIDEO_BUFFER_FLAG_TOP_FIELD : GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD,
                         error);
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

gboolean coder_start(struct coder *coder, struct coded_frame *coded, GError **error) {
    const GstVideoBufferFlags flags =
        GST_BUFFER_FLAGS(coded->frame->input_buffer) &
        (GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF | GST_VIDEO_BUFFER_FLAG_RFF |
         GST_VIDEO_BUFFER_FLAG_ONEFIELD);
    coded->bitrate = coder->bitrate;
    coded->started = g_get_monotonic_time();
    if (coded->dropped)
        return TRUE;
    if (!coder->splits)
        return start_picture(coder, coded, HTJ2K_ROWS_ALL, flags, error);
    if (flags & GST_VIDEO_BUFFER_FLAG_ONEFIELD)
        return start_field(coder, coded, (flags & GST_VIDEO_BUFFER_FLAG_TFF) != 0, error);
    const gboolean top = top_field_first(&coder->info, flags);
    if (start_field(coder, coded, top, error) && start_field(coder, coded, !top, error))
        return TRUE;
    coded_frame_cancel(coded);
    return FALSE;
}

gboolean coded_frame_wait(struct coded_frame *coded) {
    gboolean slept = FALSE;
    for (guint i = 0; i < coded->count; i++) {
        slept |= !htj2k_job_poll(coded->pictures[i].job);
        htj2k_job_wait(coded->pictures[i].job, NULL);
    }
    return slept;
}

guint coder_finish(const struct coder *coder, struct coded_frame *coded, GstBuffer *buffers[2],
                   GError **error) {
    const guint count = coded->count;
    size_t sizes[2];
    for (guint i = 0; i < count; i++) {
        htj2k_error cause;
        if (!htj2k_job_result(coded->pictures[i].job, 0, &sizes[i], &cause)) {
            coded_frame_cancel(coded);
            return set_library_error(error, &cause);
        }
    }
    for (guint i = 0; i < count; i++) {
        const struct picture *picture = &coded->pictures[i];
        htj2k_job_release(picture->job);
        prefix_write(&coder->prefix, picture->output->data + MAX_PREFIX, sizes[i]);
        buffers[i] = outputs_to_buffer(picture->output, MAX_PREFIX - coder->prefix.size,
                                       coder->prefix.size + sizes[i]);
        GST_BUFFER_FLAG_SET(buffers[i], picture->flags);
    }
    coded->count = 0;
    return count;
}

void coded_frame_cancel(struct coded_frame *coded) {
    for (; coded->count; coded->count--) {
        htj2k_job_release(coded->pictures[coded->count - 1].job);
        outputs_give_back(coded->pictures[coded->count - 1].output);
    }
}
