/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/memory/device_slot.h"

#include "gst/memory/cuda_memory.h"
#include "gst/shared/properties.h"

#define CARRYING_ON "; carrying on with the CPU"

void device_slot_init(struct device_slot *slot, GstElement *element, GstDebugCategory *log,
                      statistic_list *statistic_at) {
    *slot = (struct device_slot){.element = element,
                                 .log = log,
                                 .statistic_at = statistic_at,
                                 .past_stats = stats_new(statistic_at)};
    g_mutex_init(&slot->lock);
}

void device_slot_clear(struct device_slot *slot) {
    gst_clear_structure(&slot->past_stats);
    g_mutex_clear(&slot->lock);
}

/* This takes over `device`, which may be NULL. */
static void replace_device(struct device_slot *slot, GstHtj2kDevice *device) {
    g_mutex_lock(&slot->lock);
    g_autoptr(GstHtj2kDevice) old = slot->device;
    slot->device = device;
    if (old)
        stats_add(slot->past_stats, old->handle);
    g_mutex_unlock(&slot->lock);
    if (device)
        GST_CAT_INFO_OBJECT(slot->log, slot->element, "back end: %s",
                            htj2k_device_description(device->handle));
}

gboolean device_slot_open(struct device_slot *slot, const GstStructure *properties,
                          htj2k_options *options, GError **error) {
    g_assert(!slot->device && !slot->spare);
    g_mutex_lock(&slot->lock);
    gst_structure_free(slot->past_stats);
    slot->past_stats = stats_new(slot->statistic_at);
    g_mutex_unlock(&slot->lock);

    const char *backend = properties_choice(properties, "backend");
    g_autoptr(GstObject) context = NULL;
    if (!g_str_equal(backend, "cpu"))
        context = cuda_context_obtain(slot->element, properties_int(properties, "cuda-device-id"));
    g_autoptr(GstHtj2kDevice) device = gst_htj2k_device_open(options, context, slot->log, error);
    if (!device)
        return FALSE;
    if (htj2k_device_gpu_unusable(device->handle))
        GST_ELEMENT_WARNING(slot->element, RESOURCE, FAILED,
                            ("%s" CARRYING_ON, device->passed_over.message),
                            ("%s", htj2k_device_gpu_advice(device->handle)));

    /* The spare costs nothing until it is used. */
    if (g_str_equal(backend, "auto") && gst_htj2k_device_is_gpu(device)) {
        htj2k_options_set(options, "backend", "cpu", NULL);
        slot->spare = gst_htj2k_device_open(options, NULL, slot->log, error);
        if (!slot->spare)
            return FALSE;
    }
    replace_device(slot, g_steal_pointer(&device));
    return TRUE;
}

void device_slot_close(struct device_slot *slot) {
    gst_clear_object(&slot->spare);
    replace_device(slot, NULL);
}

GstHtj2kDevice *device_slot_get(struct device_slot *slot) {
    g_mutex_lock(&slot->lock);
    GstHtj2kDevice *device = slot->device ? gst_object_ref(slot->device) : NULL;
    g_mutex_unlock(&slot->lock);
    return device;
}

GstStructure *device_slot_stats(struct device_slot *slot) {
    g_mutex_lock(&slot->lock);
    GstStructure *stats = gst_structure_copy(slot->past_stats);
    if (slot->device)
        stats_add(stats, slot->device->handle);
    g_mutex_unlock(&slot->lock);
    return stats;
}

void device_slot_reset_timings(struct device_slot *slot) {
    g_mutex_lock(&slot->lock);
    if (slot->device)
        htj2k_device_reset_timings(slot->device->handle);
    stats_reset_timings(slot->past_stats);
    g_mutex_unlock(&slot->lock);
}

void device_slot_add_backend(struct device_slot *slot, GstStructure *report) {
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&slot->lock);
    if (!slot->device)
        return;
    const gboolean on_gpu = htj2k_device_backend(slot->device->handle) == HTJ2K_BACKEND_CUDA;
    gst_structure_set(report, "backend", G_TYPE_STRING, on_gpu ? "cuda" : "cpu", NULL);
}

gboolean device_slot_answer_query(struct device_slot *slot, GstQuery *query) {
    if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT)
        return FALSE;
    g_autoptr(GstHtj2kDevice) device = device_slot_get(slot);
    return device && cuda_context_answer(slot->element, query, device->cuda_context);
}

gboolean device_slot_can_fall_back(const struct device_slot *slot, const GError *error) {
    return slot->spare && error->domain == GST_RESOURCE_ERROR;
}

GstHtj2kDevice *device_slot_prepare_spare(struct device_slot *slot) {
    g_assert(slot->spare);
    slot->spare->follows_hung_gpu = htj2k_device_gpu_hung(slot->device->handle);
    return slot->spare;
}

void device_slot_fall_back(struct device_slot *slot, const GError *cause, guint lost) {
    g_assert(slot->spare);
    replace_device(slot, g_steal_pointer(&slot->spare));
    g_autoptr(GString) text = g_string_new(cause->message);
    g_string_append(text, CARRYING_ON);
    if (lost > 0)
        g_string_append_printf(text, ", less %u frame%s whose pixels were on the GPU", lost,
                               lost == 1 ? "" : "s");
    GST_ELEMENT_WARNING(slot->element, RESOURCE, FAILED, ("%s", text->str), (NULL));
}
