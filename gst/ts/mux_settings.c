/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/mux_settings.h"

#include "gst/ts/ts_packet.h"

/* The PIDs below this one belong to standard tables. */
#define FIRST_PID 0x20
#define LAST_PID (PID_NULL - 1)

static const struct {
    const char *name, *nick, *blurb;
    guint least, most, usual;
} settings[MUX_SETTINGS] = {
    [MUX_RATE] = {"mux-rate", "Mux rate",
                  "A constant rate for the whole stream in kbit/s, kept with null packets; 0 sends "
                  "only what there is",
                  0, 100000000, 0},
    [MUX_PROGRAM] = {"program-number", "Program number", "The number of the stream's one program",
                     1, G_MAXUINT16, 1},
    [MUX_PMT_PID] = {"pmt-pid", "PMT PID", "The PID of the program's table", FIRST_PID, LAST_PID,
                     0x100},
    [MUX_PCR_PID] = {"pcr-pid", "PCR PID", "The PID of the clock; it may be the video's", FIRST_PID,
                     LAST_PID, 0x101},
    [MUX_VIDEO_PID] = {"video-pid", "Video PID", "The PID of the video", FIRST_PID, LAST_PID,
                       0x200},
    [MUX_AUDIO_PID] = {"audio-pid", "Audio PID",
                       "The PID of the first eight channels; any others have the next one",
                       FIRST_PID, LAST_PID - 1, 0x300},
    [MUX_ANCILLARY_PID] = {"ancillary-pid", "Ancillary PID",
                           "The PID of captions and other ancillary data; 0 leaves them out", 0,
                           LAST_PID, 0x400},
};

void mux_settings_install(GObjectClass *klass) {
    for (guint id = MUX_RATE; id < MUX_SETTINGS; id++)
        g_object_class_install_property(
            klass, id,
            g_param_spec_uint(settings[id].name, settings[id].nick, settings[id].blurb,
                              settings[id].least, settings[id].most, settings[id].usual,
                              G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                                  GST_PARAM_MUTABLE_READY));
}

void mux_settings_init(guint values[MUX_SETTINGS]) {
    for (guint id = MUX_RATE; id < MUX_SETTINGS; id++)
        values[id] = settings[id].usual;
}

char *mux_settings_conflict(const guint values[MUX_SETTINGS]) {
    if (values[MUX_ANCILLARY_PID] > 0 && values[MUX_ANCILLARY_PID] < FIRST_PID)
        return g_strdup_printf("ancillary-pid must be 0, or at least %d", FIRST_PID);
    for (guint a = MUX_PMT_PID; a < MUX_SETTINGS; a++) {
        if (values[a] == values[MUX_AUDIO_PID] + 1)
            return g_strdup_printf("%s=%u is the PID after audio-pid, which is kept for sound",
                                   settings[a].name, values[a]);
        for (guint b = a + 1; b < MUX_SETTINGS; b++) {
            if (values[a] == values[b] && !(a == MUX_PCR_PID && b == MUX_VIDEO_PID))
                return g_strdup_printf("%s and %s are both %u", settings[a].name, settings[b].name,
                                       values[a]);
        }
    }
    return NULL;
}
