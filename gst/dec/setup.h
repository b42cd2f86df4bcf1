/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets the element up for its properties, its pictures and downstream. Every call needs the stream
 * lock. One that is false with no error has met a flush or a stop. */
#pragma once

#include "gst/dec/dec_instance.h"

/* This is the status of a frame whose picture downstream does not take. */
#define FAULT_NOT_NEGOTIATED HTJ2K_ERROR_OUTPUT_SIZE

/* Takes the newest properties, and opens a decoder if there is none or they need another. */
gboolean setup_follow_properties(GstCudaHtj2kDec *self, GError **error);

/* Tells whether the agreement, stale or not, is for pictures like this. */
gboolean setup_knows(const GstCudaHtj2kDec *self, GBytes *picture, gboolean paired);

/* Sets the output up for a picture, while no frame is in flight. If the picture is to blame for a
 * failure, `fault` says why in place of `error`, and the output stays as it was. */
gboolean setup_for_picture(GstCudaHtj2kDec *self, GBytes *picture, gboolean paired,
                           htj2k_error *fault, GError **error);

/* Negotiates again, and starts the frames in flight again. */
gboolean setup_follow_downstream(GstCudaHtj2kDec *self, GError **error);

/* Lets the CPU take over if the error allows that, and starts the frames in flight again. If that
 * works, the error is cleared. */
gboolean setup_leave_gpu(GstCudaHtj2kDec *self, GError **error);

/* Notes how long a frame took, and reports any rise of the latency. */
void setup_observe_latency(GstCudaHtj2kDec *self, GstClockTime took);

/* Lets go of everything. No frame may be in flight. */
void setup_reset(GstCudaHtj2kDec *self);
