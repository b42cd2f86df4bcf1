/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes what was encoded, and compares that with the source's samples. */
#pragma once

#include "tools/decoded.h"
#include "tools/formats/raster.h"

/* Sets the PSNR over all samples in dB, which is infinite if they are equal. It fails if the data
 * does not decode to a picture of that shape, or is reversible and yet differs. Alpha may have been
 * dropped only if `alpha_is_optional`. */
gboolean verify_samples(Decoders *decoders, const void *data, gsize size, const Raster *source,
                        gboolean alpha_is_optional, double *psnr, GError **error);
