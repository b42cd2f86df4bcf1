/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element cudahtj2kcheck, which steers decodebin.
 *
 * decodebin chooses a decoder by caps, and those of demuxers and of jpeg2000parse do not tell HT
 * from classic code-streams. It plugs every parser that fits before any decoder, so this element is
 * a parser of low rank. It tries the first picture, and says in the caps whether cudahtj2kdec
 * decodes it. The buffers pass untouched. */
#pragma once

#include <gst/gst.h>

/* decodebin plugs cudahtj2kdec for the stock types only if this caps field is true. */
#define DECODABLE "cudahtj2k-decodable"

GType gst_cuda_htj2k_check_get_type(void);
