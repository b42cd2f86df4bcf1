/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder's properties. */
#pragma once

#include "gst/shared/properties.h"

extern const struct property_table decoder_properties;

enum on_damage { ON_DAMAGE_DROP, ON_DAMAGE_SHOW, ON_DAMAGE_REPEAT };

/* These are the values that the element itself reads for each frame. */
struct dec_settings {
    guint depth, reduce;
    enum on_damage on_damage;
};

struct dec_settings dec_settings_of(const GstStructure *properties);

/* Tells whether one decoder of the library serves both sets of values. */
gboolean dec_properties_share_decoder(const GstStructure *a, const GstStructure *b);
