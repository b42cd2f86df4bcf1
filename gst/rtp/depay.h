/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* rtpj2kscldepay: passes on the code-streams of an RFC 9828 stream that arrive whole. */
#pragma once

#include <gst/gst.h>

GType gst_rtp_j2k_scl_depay_get_type(void);
