/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes decodebin choose htj2kmxfdemux for the files that it reads better than mxfdemux. */
#pragma once

#include "gst/mxf/klv.h"

#include <gst/gst.h>

/* The stock finder's caps lack the field, so they lead to mxfdemux. These lead to either. */
#define OUR_MXF_CAPS MXF_CAPS ", htj2kmxfdemux=(boolean)true"

gboolean mxf_type_finder_register(GstPlugin *plugin);
