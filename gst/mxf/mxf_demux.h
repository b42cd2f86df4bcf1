/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element htj2kmxfdemux. */
#pragma once

#include <gst/gst.h>

GType gst_htj2k_mxf_demux_get_type(void);
