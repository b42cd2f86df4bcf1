/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The muxer's settable properties. */
#pragma once

#include <gst/gst.h>

/* Each is also the ID of its property. */
enum mux_setting {
    MUX_RATE = 1,
    MUX_PROGRAM,
    MUX_PMT_PID,
    MUX_PCR_PID,
    MUX_VIDEO_PID,
    MUX_AUDIO_PID,
    MUX_ANCILLARY_PID,
    MUX_SETTINGS
};

void mux_settings_install(GObjectClass *klass);

void mux_settings_init(guint values[MUX_SETTINGS]);

/* Gives NULL, or a new sentence on PIDs that cannot be used together. */
char *mux_settings_conflict(const guint values[MUX_SETTINGS]);
