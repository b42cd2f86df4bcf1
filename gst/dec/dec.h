/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element cudahtj2kdec. */
#pragma once

#include <gst/gst.h>

GType gst_cuda_htj2k_dec_get_type(void);
