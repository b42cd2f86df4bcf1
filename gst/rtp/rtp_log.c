/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/rtp/rtp_log.h"

GST_DEBUG_CATEGORY(payloader_log);
GST_DEBUG_CATEGORY(depayloader_log);

void rtp_log_init(void) {
    GST_DEBUG_CATEGORY_INIT(payloader_log, "rtpj2ksclpay", 0, "RFC 9828 payloader");
    GST_DEBUG_CATEGORY_INIT(depayloader_log, "rtpj2kscldepay", 0, "RFC 9828 depayloader");
}
