/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TIFF and BigTIFF, through libtiff. */
#pragma once

#include "tools/formats/file_format.h"

extern const FileFormat tiff_format;
