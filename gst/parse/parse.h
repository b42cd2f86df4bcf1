/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element htj2kparse cuts bytes into code-streams, describes them, and changes their type. */
#pragma once

#include <gst/base/gstbaseparse.h>

GType gst_htj2k_parse_get_type(void);
