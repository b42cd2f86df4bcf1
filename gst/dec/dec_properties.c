/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/dec_properties.h"

/* No code-stream has more wavelet levels. */
#define MOST_LEVELS 32

static const htj2k_choice damage_choices[] = {
    [ON_DAMAGE_DROP] = {"drop", "Leave the frame out"},
    [ON_DAMAGE_SHOW] = {"show", "Show as much of it as decodes"},
    [ON_DAMAGE_REPEAT] = {"repeat", "Show the last good frame in its place"},
    {0},
};

static const htj2k_option_info own_properties[] = {
    {.name = "reduce",
     .help = "Halve the width and the height so many times",
     .type = HTJ2K_OPTION_INTEGER,
     .scope = HTJ2K_SCOPE_FRAME,
     .maximum = MOST_LEVELS},
    {.name = "on-damage",
     .help = "What becomes of a damaged frame",
     .type = HTJ2K_OPTION_CHOICE,
     .scope = HTJ2K_SCOPE_FRAME,
     .choices = damage_choices},
    {0},
};

static const char *const hidden_options[] = {NULL};

const struct property_table decoder_properties = {
    .option_at = htj2k_decoder_option_at,
    .hidden = hidden_options,
    .own = own_properties,
    .type_prefix = "GstCudaHtj2kDec",
    .jobs_per_frame = 1,
};

struct dec_settings dec_settings_of(const GstStructure *properties) {
    return (struct dec_settings){
        .depth = properties_int(properties, "async-depth"),
        .reduce = properties_int(properties, "reduce"),
        .on_damage = g_value_get_enum(gst_structure_get_value(properties, "on-damage"))};
}

gboolean dec_properties_share_decoder(const GstStructure *a, const GstStructure *b) {
    for (gsize i = 0; htj2k_decoder_option_at(i); i++) {
        const char *name = htj2k_decoder_option_at(i)->name;
        if (gst_value_compare(gst_structure_get_value(a, name), gst_structure_get_value(b, name)) !=
            GST_VALUE_EQUAL)
            return FALSE;
    }
    return TRUE;
}
