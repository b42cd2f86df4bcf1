/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* YUV4MPEG2: a line that describes the video, and then planar frames. */
#pragma once

#include "tools/formats/file_format.h"

extern const FileFormat y4m_format;
