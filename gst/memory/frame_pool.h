/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the pool of the frames that a device writes. */
#pragma once

#include "gst/memory/device_object.h"

/* Takes downstream's answer to an allocation query, and leaves a configured pool first in it. That
 * is downstream's if it has something of its own to offer, and otherwise the device's fastest.
 * The element holds up to `held` frames at a time. */
gboolean frame_pool_decide(GstElement *element, GstHtj2kDevice *device, GstQuery *query,
                           guint held);
