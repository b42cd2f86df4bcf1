/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* DPX, of SMPTE ST 268, with one element of whole numbers. */
#pragma once

#include "tools/formats/file_format.h"

extern const FileFormat dpx_format;
