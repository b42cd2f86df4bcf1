/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Turns a sound track's format into its descriptor, and back (SMPTE ST 382, ST 377-4). */
#pragma once

#include "gst/mxf/local_set.h"

#include <gst/audio/audio.h>

/* Makes a WAVE descriptor. It owns first the label of a soundfield group, and then one for each
 * channel. The caller adds the track, the edit rate, the length and the wrapping. */
struct local_set *sound_descriptor_new(const GstAudioInfo *sound);

/* Is false unless the descriptor is of PCM that caps can name. `subs` are its sub-descriptors. The
 * positions are in the file's order, which may not be GStreamer's. */
gboolean sound_descriptor_read(GstAudioInfo *sound, const struct local_set *descriptor,
                               const GPtrArray *subs);
