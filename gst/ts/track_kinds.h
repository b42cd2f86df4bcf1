/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells what the demuxer makes of a PMT's entry. */
#pragma once

#include "gst/ts/tables.h"

enum track_kind { TRACK_UNKNOWN, TRACK_VIDEO, TRACK_PCM, TRACK_CODED_SOUND, TRACK_ANCILLARY };

struct track_role {
    enum track_kind kind;
    guint sound, part; /* A track of sound is this part of the output of this number. */
};

enum track_kind track_kind_of(const struct track_entry *entry);
