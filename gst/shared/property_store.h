/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The values of an element's properties, on their way from the application to the stream.
 *
 * A value is first set. It is published when its g_object_set() call ends, so that the values of
 * one call arrive together. The streaming code then tries the published values, and either accepts
 * them or goes back to the ones that it accepted last. Any thread may make any of these calls.
 */
#pragma once

#include "gst/shared/properties.h"

struct property_store {
    GstElement *element;
    const struct property_table *table;
    GMutex lock; /* It guards the fields below, and nothing is called while it is held. */
    GstStructure *set, *published;
    GstStructure *accepted; /* It is NULL until the stream has its first good values. */
    gboolean changed;
};

/* `type` is the class in which the table's properties are installed. */
void property_store_init(struct property_store *store, GstElement *element, GType type,
                         const struct property_table *table);
void property_store_clear(struct property_store *store);

/* These serve GObject's set_property(), get_property() and dispatch_properties_changed(). */
void property_store_set(struct property_store *store, const GParamSpec *spec, const GValue *value);
void property_store_get(struct property_store *store, const GParamSpec *spec, GValue *value);
void property_store_publish(struct property_store *store);

/* Tells whether anything was published since the last call. */
gboolean property_store_take_changed(struct property_store *store);

/* Copies the published values. Once some are accepted, those that are read only as the device opens
 * stay as they were then. */
GstStructure *property_store_newest(struct property_store *store);

/* Copies the accepted values, or gives NULL if there are none. */
GstStructure *property_store_accepted(struct property_store *store);

/* Makes these the last good values. An element that stops passes NULL. */
void property_store_accept(struct property_store *store, const GstStructure *properties);

/* Gives their accepted values back to the properties that still have a `refused` one, tells their
 * watchers, and posts a warning with the reason. */
void property_store_go_back(struct property_store *store, const GstStructure *refused,
                            const GError *reason);
