/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element htj2kimfsink. */
#pragma once

#include <gst/gst.h>

GType gst_htj2k_imf_sink_get_type(void);
