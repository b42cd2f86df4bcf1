/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pusher's side of the frame queue. */
#pragma once

#include "gst/dec/dec_instance.h"

void pushing_init(GstCudaHtj2kDec *self);

/* Forgets what earlier frames met, and starts the pusher. */
gboolean pushing_start(GstCudaHtj2kDec *self, GError **error);
