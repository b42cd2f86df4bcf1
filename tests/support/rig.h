/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element in a GstHarness, on the back end under test. */
#pragma once

#include "tests/support/show.h"

#include <gst/check/gstharness.h>

typedef struct {
    GstHarness *harness;
    GstElement *element;
    GstBus *bus;
    GstClockTime next_time;
} Rig;

#define FRAME_TIME (40 * GST_MSECOND)

/* `properties` as gst-launch-1.0 takes them. `downstream` is NULL for any caps. */
Rig *rig_new(const char *properties, const char *downstream);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Sends the picture's format and size, at 25 frames a second, followed by `more` caps fields. */
void rig_set_input(Rig *rig, const Picture *picture, const char *more);

/* A new buffer that shares the picture's memory and has a video meta for it. */
GstBuffer *buffer_of(const Picture *picture);

/* Stamps the buffer with the next frame's time, and takes it. */
GstFlowReturn rig_push_buffer(Rig *rig, GstBuffer *buffer);
void rig_push(Rig *rig, const Picture *picture);

GstBuffer *rig_pull(Rig *rig);
GBytes *bytes_of(GstBuffer *buffer);
GBytes *rig_pull_bytes(Rig *rig);
void rig_pull_exact(Rig *rig, const Image *expected);

/* The next buffer has the bytes that the CPU back end writes with these options. */
void rig_pull_like_library(Rig *rig, const Picture *picture, const char *options);

/* A field of the property `stats`. */
guint64 rig_statistic(Rig *rig, const char *name);

/* The present output caps have at least these fields and values. */
void rig_assert_caps(Rig *rig, const char *expected);

/* The first error message so far, or within a few seconds, contains both texts. */
void assert_error_on(GstBus *bus, const char *text, const char *more_text);

/* A small picture of ramps, different for each seed. */
Picture *small_picture(const char *format, guint32 seed);
