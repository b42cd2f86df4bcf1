/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PNG, through libpng. */
#pragma once

#include "tools/formats/file_format.h"

extern const FileFormat png_format;
