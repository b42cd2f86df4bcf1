/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/shared/stats.h"

GParamSpec *stats_spec(void) {
    return g_param_spec_boxed("stats", "stats", "Counters and times since the element last started",
                              GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);
}

GstStructure *stats_new(statistic_list *statistic_at) {
    GstStructure *stats = gst_structure_new_empty("application/x-cudahtj2k-stats");
    for (gsize i = 0; statistic_at(i); i++)
        gst_structure_set(stats, statistic_at(i), G_TYPE_UINT64, (guint64)0, NULL);
    return stats;
}

void stats_add(GstStructure *stats, const htj2k_device *device) {
    for (int i = 0; i < gst_structure_n_fields(stats); i++) {
        const char *name = gst_structure_nth_field_name(stats, i);
        guint64 before = 0, more = 0;
        gst_structure_get_uint64(stats, name, &before);
        htj2k_device_statistic(device, name, &more);
        gst_structure_set(stats, name, G_TYPE_UINT64, before + more, NULL);
    }
}

void stats_reset_timings(GstStructure *stats) {
    for (int i = 0; i < gst_structure_n_fields(stats); i++) {
        const char *name = gst_structure_nth_field_name(stats, i);
        if (g_str_has_suffix(name, "-ns"))
            gst_structure_set(stats, name, G_TYPE_UINT64, (guint64)0, NULL);
    }
}
