/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Netpbm's PBM, PGM, PPM and PAM. */
#pragma once

#include "tools/formats/file_format.h"

extern const FileFormat pnm_format;
