/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads a TIFF file's one picture. */
#pragma once

#include "tools/formats/file_format.h"

gboolean tiff_read(const Source *source, Raster *raster, GError **error);
