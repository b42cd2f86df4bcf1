/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the three XML documents of an IMF package: the composition playlist (SMPTE ST 2067-3), the
 * packing list (ST 2067-2) and the asset map (ST 429-9). */
#pragma once

#include "gst/mxf/file_writer.h"
#include "gst/mxf/picture_track.h"

/* These have been through xml_clean_text(), and none is empty. */
struct imf_texts {
    char *title, *issuer, *language;
};

struct asset {
    struct id id;
    char *name; /* This is its file's, within the folder. */
    guint64 size;
    char *hash; /* This is SHA-1, in Base64. */
};

enum { ASSET_PICTURE, ASSET_SOUND, ASSET_PLAYLIST, ASSET_PACKING_LIST, ASSETS };

/* `files` are the finished track files, in the order of the assets. */
GBytes *imf_playlist(const struct imf_texts *texts, struct id id,
                     const struct picture_track *picture, const struct file_writer *const files[2]);

GBytes *imf_packing_list(const struct imf_texts *texts, const struct asset assets[ASSETS]);
GBytes *imf_asset_map(const struct imf_texts *texts, const struct asset assets[ASSETS]);
