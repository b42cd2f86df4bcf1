/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which input the element can take, and which output it makes of it, given its properties and what
 * downstream accepts. */
#pragma once

#include "gst/shared/library.h"

/* The field `profile`, as mpegtsmux takes it: Rsiz without the level. */
enum { RSIZ_CLASSIC = 0, RSIZ_BROADCAST = 0x0100, RSIZ_HT = 0x4000 };

/* In order of preference. */
enum output_type { OUTPUT_HTJ2K, OUTPUT_JPC, OUTPUT_J2C, OUTPUT_JPH, OUTPUT_JP2, OUTPUT_TYPES };

struct output_choice {
    enum output_type type;
    gboolean reversible;
    gboolean alpha;  /* a fourth component is coded */
    gboolean fields; /* each code-stream is a field */
    guint level;     /* that `profile-level` or downstream asks for; or 0 */
};

GstCaps *caps_sink_template(void);

/* The types that the block coder suits; an explicit `mode` fixes the field `reversible`. With NULL,
 * the template. */
GstCaps *caps_src(const GstStructure *properties);

/* The formats whose code-streams the profile allows and `downstream` accepts. */
GstCaps *caps_sink(const GstStructure *properties, const GstCaps *downstream);

/* The error is GST_CORE_ERROR_NEGOTIATION if downstream takes nothing that this input can become.
 */
gboolean caps_choose_output(struct output_choice *choice, const GstStructure *properties,
                            const GstVideoInfo *info, const GstCaps *downstream, GError **error);

/* The fields that describe the code-stream; the base class adds those that describe the video. */
GstStructure *caps_describe(const struct output_choice *choice, const GstVideoFormatInfo *format);

/* What the sink pad takes now, as GstVideoEncoder's getcaps(). `filter` may be NULL. */
GstCaps *caps_get_sink(GstVideoEncoder *encoder, const GstStructure *properties, GstCaps *filter);

/* Answers a caps query on the source pad. */
void caps_answer_src_query(GstVideoEncoder *encoder, const GstStructure *properties,
                           GstQuery *query);
