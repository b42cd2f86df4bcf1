#include "stats.h"

GstStructure *stats_of(const Hardware *hardware) {
    GstStructure *stats = gst_structure_new_empty("application/x-cudahtj2k-stats");
    for (gsize i = 0; htj2k_statistic_at(i); i++) {
        guint64 value = 0;
        if (hardware)
            htj2k_device_statistic(hardware->device, htj2k_statistic_at(i), &value);
        gst_structure_set(stats, htj2k_statistic_at(i), G_TYPE_UINT64, value, NULL);
    }
    return stats;
}

void stats_reset_timings(GstStructure *stats) {
    for (gsize i = 0; htj2k_statistic_at(i); i++) {
        if (g_str_has_suffix(htj2k_statistic_at(i), "-ns"))
            gst_structure_set(stats, htj2k_statistic_at(i), G_TYPE_UINT64, (guint64)0, NULL);
    }
}
