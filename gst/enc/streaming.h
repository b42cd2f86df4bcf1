/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's way through the element: the streaming thread starts it, and the pusher finishes it. */
#pragma once

#include "gst/enc/enc_instance.h"

/* Sets the virtual methods that handle frames. */
void streaming_install(GstVideoEncoderClass *klass);

void streaming_init(GstCudaHtj2kEnc *self);
gboolean streaming_start(GstCudaHtj2kEnc *self, GError **error);

/* Tells whether this thread is the element's pusher, and is sending an event for which the base
 * class holds the stream lock. */
gboolean streaming_is_sending_event(const GstCudaHtj2kEnc *self);
