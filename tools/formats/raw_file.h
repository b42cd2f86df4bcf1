/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples with no header, which the user describes. */
#pragma once

#include "tools/formats/file_format.h"

extern const FileFormat raw_format;

/* Fills in all of the shape but its size, from one of FFmpeg's names such as yuv422p10le. */
gboolean raw_describe(const char *pixel_format, struct stream_facts *facts, GError **error);
