/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/enc/enc_properties.h"

static const htj2k_choice field_codings[] = {
    {"auto", "Whole frames, unless the input or downstream needs fields"},
    {"frame", "A code-stream for each frame"},
    {"fields", "A code-stream and a buffer for each field"},
    {0},
};

static const htj2k_option_info own_properties[] = {
    {.name = "field-coding",
     .help = "How interlaced video is coded",
     .type = HTJ2K_OPTION_CHOICE,
     .scope = HTJ2K_SCOPE_ENCODER,
     .choices = field_codings},
    {0},
};

/* The element works the first two out from the caps, and leaves the third to the GPU. */
static const char *const hidden_options[] = {"frame-rate", "wrapper-bytes", "max-launch-blocks",
                                             NULL};

const struct property_table encoder_properties = {
    .option_at = htj2k_option_at,
    .hidden = hidden_options,
    .own = own_properties,
    .type_prefix = "GstCudaHtj2k",
    .jobs_per_frame = 2, /* Each field is a job. */
};

htj2k_options *properties_to_options(const GstStructure *properties, GError **error) {
    return property_table_to_options(&encoder_properties, properties, error);
}

char *properties_lossy_setting(const GstStructure *properties) {
    if (properties_number(properties, "quality") != 0)
        return g_strdup_printf("quality=%g", properties_number(properties, "quality"));
    if (properties_int(properties, "bitrate"))
        return g_strdup_printf("bitrate=%d", properties_int(properties, "bitrate"));
    const double bits = properties_number(properties, "bits-per-pixel");
    return bits != 0 ? g_strdup_printf("bits-per-pixel=%g", bits) : NULL;
}

gboolean properties_classic(const GstStructure *properties) {
    return g_str_equal(properties_choice(properties, "block-coder"), "classic");
}

gboolean properties_broadcast(const GstStructure *properties) {
    return g_str_equal(properties_choice(properties, "profile"), "broadcast");
}
