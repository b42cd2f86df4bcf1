/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include <gst/gst.h>

/* Gives a buffer's bytes, which stay mapped for as long as they are used. They are empty if the
 * buffer cannot be mapped. */
GBytes *buffer_bytes(GstBuffer *buffer);
