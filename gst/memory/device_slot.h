/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The device that an element works on from start to stop, as its `backend` property asks. With
 * backend=auto the element outlives its GPU: the CPU takes over until the next start. */
#pragma once

#include "gst/memory/device_object.h"
#include "gst/shared/stats.h"

struct device_slot {
    GstElement *element;
    GstDebugCategory *log;
    statistic_list *statistic_at;
    GMutex lock; /* It guards `past_stats`, and changes of `device`. */
    /* While the element runs, this changes only under its stream lock as well. */
    GstHtj2kDevice *device;
    GstHtj2kDevice *spare;    /* It is the CPU, while that may still take over from the GPU. */
    GstStructure *past_stats; /* They are those of the devices let go since the last start. */
};

void device_slot_init(struct device_slot *slot, GstElement *element, GstDebugCategory *log,
                      statistic_list *statistic_at);
void device_slot_clear(struct device_slot *slot);

/* Opens the device with `options`, which were made from `properties` and may be changed. It warns
 * if there is a GPU that backend=auto cannot use. */
gboolean device_slot_open(struct device_slot *slot, const GstStructure *properties,
                          htj2k_options *options, GError **error);

/* Lets go of the device and its CUDA context. The statistics stay until the next opening. */
void device_slot_close(struct device_slot *slot);

/* ---- Any thread may make these calls. ---- */

/* The result is a reference, or NULL while the slot is closed. */
GstHtj2kDevice *device_slot_get(struct device_slot *slot);

GstStructure *device_slot_stats(struct device_slot *slot);
void device_slot_reset_timings(struct device_slot *slot);

/* Sets the field `backend` to "cuda" or "cpu", unless the slot is closed. */
void device_slot_add_backend(struct device_slot *slot, GstStructure *report);

/* The result is false for any query but one for the CUDA context that the device works in. */
gboolean device_slot_answer_query(struct device_slot *slot, GstQuery *query);

/* ---- These calls need the element's stream lock. ---- */

/* Tells whether the CPU can take over after this error. */
gboolean device_slot_can_fall_back(const struct device_slot *slot, const GError *error);

/* Gives the spare, so that the frames in flight can be mapped for it. Call it once their jobs are
 * released, as only then is it known whether the GPU still answers. */
GstHtj2kDevice *device_slot_prepare_spare(struct device_slot *slot);

/* Changes to the prepared spare, and posts `cause` as a warning.
 * `lost` is the number of frames that are dropped because their pixels were on the GPU. */
void device_slot_fall_back(struct device_slot *slot, const GError *cause, guint lost);
