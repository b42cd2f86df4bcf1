/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The streaming thread's side of the frame queue. Every call needs the stream lock. */
#pragma once

#include "gst/dec/dec_instance.h"

/* This is the base class's handle_frame(). */
GstFlowReturn starting_handle_frame(GstVideoDecoder *decoder, GstVideoCodecFrame *frame);

/* Gives up waiting for a second field, pushes all the frames, and gives what they met. */
GstFlowReturn starting_drain(GstCudaHtj2kDec *self);

/* Discards a field that waits for its partner, for a flush or a stop. */
void starting_discard(GstCudaHtj2kDec *self);
