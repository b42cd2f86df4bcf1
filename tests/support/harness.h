/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The harness for elements. It holds either elements that the test feeds, or a whole pipeline that
 * feeds itself. Both are read with the same calls. A call that fails ends the test. */
#pragma once

#include "tests/support/buffers.h"

#include <gst/check/gstharness.h>

#define FRAME_TIME (40 * GST_MSECOND)

typedef struct {
    /* This is the lone element, or the one named "tested" among several. It may be NULL. */
    GstElement *element;
    GstElement *pipeline;   /* This is NULL where the test feeds the elements. */
    GstHarness *pads;       /* This is NULL for a pipeline. */
    GstBus *bus;            /* Every message arrives here. */
    GstClockTime next_time; /* harness_push_buffer() gives this time to the next buffer. */

    /* While anything runs, read the record only under LOCK_RECORD. */
    GMutex lock;
    GCond changed;
    GPtrArray *frames;            /* These GBytes reached a pipeline's fakesink named "out". */
    GPtrArray *errors, *warnings; /* These texts come from `element` alone, if there is one. */
    gboolean ended;               /* A pipeline has posted EOS, or any element an error. */

    /* The rest is the harness's own. */
    GstElement *top;
    GQueue unpulled;
    GstCaps *pulled_caps;
    GPtrArray *more_inputs;
    guint warnings_read;
    char *first_error;
} Harness;

/* Holds the lock until the end of the block. */
#define LOCK_RECORD(harness)                                                                       \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(harness)->lock)

/* ---- Elements that the test feeds ---- */

/* `elements` is one element or a chain, as gst-launch-1.0 takes it. A lone muxer gets a pad from
 * its first sink template. `upstream` is NULL to send caps later, and `downstream` NULL for any
 * caps. */
Harness *harness_new(const char *elements, const char *upstream, const char *downstream);

/* Holds cudahtj2kenc, on the back end under test. */
Harness *harness_new_encoder(const char *properties, const char *downstream);

/* Requests another pad of a muxer. The result is only for pushing, and belongs to `harness`. */
Harness *harness_add_input(Harness *harness, const char *pad, const char *caps);

void harness_set_caps(Harness *harness, const char *caps);

/* Sends the picture's format and size, at 25 frames a second, followed by `more` caps fields. */
void harness_set_picture_caps(Harness *harness, const Picture *picture, const char *more);

/* Takes the buffer, and stamps it with the next frame's time. */
GstFlowReturn harness_push_buffer(Harness *harness, GstBuffer *buffer);

/* Pushes the picture as the next frame. The element must take it. */
void harness_push_picture(Harness *harness, const Picture *picture);

/* These push bytes with no time. The element must take them. */
void harness_push_bytes(Harness *harness, GBytes *bytes);
void harness_push_chunks(Harness *harness, const GByteArray *bytes, gsize chunk);

void harness_push_eos(Harness *harness);

/* ---- Whole pipelines ---- */

/* The pipeline is still in the NULL state. Its output is what reaches `fakesink name=out`. */
Harness *harness_new_pipeline(const char *format, ...) G_GNUC_PRINTF(1, 2);

void harness_play(Harness *harness);

/* Waits until the pipeline has ended, or the record has so many frames. */
void harness_wait(Harness *harness, guint frames);

/* Forgets the record, and the output that was not pulled. */
void harness_clear(Harness *harness);

/* Clears the record, plays to the end, and stops. */
void harness_run(Harness *harness);

/* Gives the frames, as GBytes, of a pipeline that must run without an error. */
GPtrArray *run_pipeline(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* ---- The output of either ---- */

/* These wait for the next buffer. From a pipeline it is a copy, with its times, flags and metas. */
GstBuffer *harness_pull(Harness *harness);
GBytes *harness_pull_bytes(Harness *harness);

/* Waits for the next buffer, which must be raw video of the present caps, and gives its samples. */
Image *harness_pull_image(Harness *harness);

/* Gives all that has come out so far, as GBytes. */
GPtrArray *harness_pull_all(Harness *harness);

/* Gives the present output caps, or NULL. A pipeline's are those of the buffer last pulled, or
 * before that of its first buffer. */
GstCaps *harness_caps(Harness *harness);

/* The next buffer is there already, and has these bytes. Gives its flags. */
guint harness_expect_bytes(Harness *harness, GBytes *expected);

/* OpenJPEG decodes the next buffer to exactly this image. */
void harness_expect_lossless(Harness *harness, const Image *expected);

/* The next buffer has the bytes that the CPU back end writes with these options. */
void harness_expect_like_library(Harness *harness, const Picture *picture, const char *options);

/* No buffer is waiting to be pulled. */
void harness_expect_nothing(Harness *harness);

/* The output caps have at least these fields and values. */
void harness_expect_caps(Harness *harness, const char *expected);

/* The next warning has been posted already, and contains the text. */
void harness_expect_warning(Harness *harness, const char *text);

/* There is no warning beyond those that were expected. */
void harness_expect_no_warning(Harness *harness);

/* Waits for the first error, which must contain both texts. */
void harness_expect_error(Harness *harness, const char *text, const char *more_text);

/* Gives a field of the element's property `stats`. */
guint64 harness_statistic(Harness *harness, const char *name);

/* Gives a guint64 property of the element. */
guint64 harness_counter(Harness *harness, const char *property);

void harness_free(Harness *harness);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Harness, harness_free)
