/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/dec/dec.h"
#include "gst/enc/enc.h"
#include "gst/mxf/imf_sink.h"
#include "gst/mxf/mxf_demux.h"
#include "gst/mxf/mxf_mux.h"
#include "gst/mxf/mxf_type_finder.h"
#include "gst/parse/parse.h"
#include "gst/parse/type_finders.h"
#include "gst/rtp/depay.h"
#include "gst/rtp/pay.h"
#include "gst/shared/names.h"
#include "gst/ts/demux.h"
#include "gst/ts/mux.h"
#include "gst/ts/ts_type_finder.h"

static gboolean plugin_init(GstPlugin *plugin) {
    /* The parser, the decoder and the demuxers outrank the stock ones. */
    return gst_element_register(plugin, "cudahtj2kenc", GST_RANK_SECONDARY,
                                gst_cuda_htj2k_enc_get_type()) &&
           gst_element_register(plugin, "cudahtj2kdec", GST_RANK_PRIMARY + 1,
                                gst_cuda_htj2k_dec_get_type()) &&
           gst_element_register(plugin, "htj2kparse", GST_RANK_PRIMARY + 1,
                                gst_htj2k_parse_get_type()) &&
           gst_element_register(plugin, "rtpj2ksclpay", GST_RANK_SECONDARY,
                                gst_rtp_j2k_scl_pay_get_type()) &&
           gst_element_register(plugin, "rtpj2kscldepay", GST_RANK_SECONDARY,
                                gst_rtp_j2k_scl_depay_get_type()) &&
           gst_element_register(plugin, "htj2ktsmux", GST_RANK_NONE, gst_htj2k_ts_mux_get_type()) &&
           gst_element_register(plugin, "htj2ktsdemux", GST_RANK_PRIMARY + 1,
                                gst_htj2k_ts_demux_get_type()) &&
           gst_element_register(plugin, "htj2kmxfmux", GST_RANK_NONE,
                                gst_htj2k_mxf_mux_get_type()) &&
           gst_element_register(plugin, "htj2kimfsink", GST_RANK_NONE,
                                gst_htj2k_imf_sink_get_type()) &&
           gst_element_register(plugin, "htj2kmxfdemux", GST_RANK_PRIMARY + 1,
                                gst_htj2k_mxf_demux_get_type()) &&
           mxf_type_finder_register(plugin) && type_finders_register(plugin) &&
           ts_type_finder_register(plugin);
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudahtj2k,
                  "High-Throughput and classic JPEG 2000 on CUDA GPUs and CPUs", plugin_init,
                  VERSION, "LGPL", PACKAGE, AUTHOR)
