/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which output the encoder makes of an input, given its properties and what downstream takes; and
 * if there is none, what to set. */
#pragma once

#include "gst/shared/describe.h"
#include "gst/shared/library.h"

/* The types are in order of preference. */
enum output_type {
    OUTPUT_HTJ2K,
    OUTPUT_JPC,
    OUTPUT_J2C,
    OUTPUT_JPH,
    OUTPUT_JP2,
    OUTPUT_MOV,
    OUTPUT_MP4,
    OUTPUT_TYPES
};

struct output_choice {
    enum output_type type;
    gboolean reversible;
    gboolean alpha;  /* A fourth component is coded. */
    gboolean fields; /* Each code-stream is a field. */
    guint level;     /* The broadcast level that `profile-level` or downstream asks for, or 0. */
};

/* Returns the outputs that `block-coder` and `mode` allow; with NULL, the source pad's template. */
GstCaps *caps_src(const GstStructure *properties);

/* Removes from `formats`, a list of GstVideoFormatInfo, those that can become no output. If the
 * properties are invalid it removes none. */
void caps_keep_codable(GPtrArray *formats, const GstStructure *properties,
                       const GstCaps *downstream);

/* Fails, and says why, if video of this format can become no output at any size. */
gboolean caps_check_format(const GstVideoFormatInfo *format, const GstStructure *properties,
                           const GstCaps *downstream, GError **error);

/* Chooses the output for this video. The error is GST_CORE_ERROR_NEGOTIATION if other video might
 * do. */
gboolean caps_choose_output(struct output_choice *choice, const GstStructure *properties,
                            const GstVideoInfo *info, const GstCaps *downstream, GError **error);

/* Returns the fields that describe the code-stream. The base class adds those of the video. */
GstStructure *caps_describe(const struct output_choice *choice, const GstVideoFormatInfo *format);
