#include "element.h"

GST_DEBUG_CATEGORY(cudahtj2k_debug);

static gboolean plugin_init(GstPlugin *plugin) {
    GST_DEBUG_CATEGORY_INIT(cudahtj2k_debug, "cudahtj2kenc", 0, "HTJ2K encoder");
    return gst_element_register(plugin, "cudahtj2kenc", GST_RANK_SECONDARY,
                                gst_cuda_htj2k_enc_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, cudahtj2k,
                  "High-Throughput JPEG 2000 on CUDA GPUs and CPUs", plugin_init, VERSION, "LGPL",
                  PACKAGE, "Unknown package origin")
