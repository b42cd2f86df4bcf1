/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/stats.h"

GstStructure *stats_new(void) {
    GstStructure *stats = gst_structure_new_empty("application/x-cudahtj2k-stats");
    stats_reset(stats, "");
    return stats;
}

GstStructure *stats_add(GstStructure *stats, const Hardware *hardware) {
    for (gsize i = 0; hardware && htj2k_statistic_at(i); i++) {
        const char *name = htj2k_statistic_at(i);
        guint64 before = 0, more = 0;
        gst_structure_get_uint64(stats, name, &before);
        htj2k_device_statistic(hardware->device, name, &more);
        gst_structure_set(stats, name, G_TYPE_UINT64, before + more, NULL);
    }
    return stats;
}

void stats_reset(GstStructure *stats, const char *ending) {
    for (gsize i = 0; htj2k_statistic_at(i); i++) {
        if (g_str_has_suffix(htj2k_statistic_at(i), ending))
            gst_structure_set(stats, htj2k_statistic_at(i), G_TYPE_UINT64, (guint64)0, NULL);
    }
}
