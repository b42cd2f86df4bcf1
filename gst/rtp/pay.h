/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* rtpj2ksclpay: sends code-streams as RFC 9828 says. */
#pragma once

#include <gst/gst.h>

GType gst_rtp_j2k_scl_pay_get_type(void);
