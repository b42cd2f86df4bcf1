/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The compressed sound that other muxers put beside JPEG 2000. The demuxer hands it on as it is. */
#pragma once

#include "gst/ts/tables.h"

#define CODED_SOUND_CAPS "audio/mpeg; audio/x-opus; audio/x-ac3; audio/x-eac3"

/* Gives NULL if the track is no such sound. */
GstCaps *coded_sound_caps(const struct track_entry *entry);

/* Gives the buffers of a PES packet's payload, or NULL if it is malformed. */
GstBufferList *coded_sound_buffers(const GstCaps *caps, struct span payload);
