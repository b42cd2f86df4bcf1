/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole pipeline, and a record of what came of running it. */
#pragma once

#include "tests/support/encode.h"

/* The seconds after which a test that is waiting takes it for a hang. */
#define PATIENCE 60

typedef struct {
    GstElement *pipeline;
    GstElement *encoder; /* the element named "encoder", if there is one */

    GMutex lock;
    GCond changed;
    GPtrArray *frames;            /* as GBytes, what reached the fakesink named "out" */
    GPtrArray *errors, *warnings; /* their texts; the encoder's alone, if there is one */
    gboolean ended;               /* by EOS, or by any element's error */
} Show;

/* Until the end of the block. */
#define LOCK_RECORD(show)                                                                          \
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&(show)->lock)

/* Skips the test if there is none. */
gboolean have_element(const char *name);

/* As gst-launch-1.0 would. */
GstElement *launch(const char *description);

Show *show_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
void show_free(Show *show);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Show, show_free)

/* Forgets the record. */
void show_clear(Show *show);

/* Until the pipeline has ended, or the record has so many frames. */
void show_wait(Show *show, guint frames);

/* Clears the record, plays to the end, and stops. */
void show_run(Show *show);

/* The frames of a pipeline that must run without an error. */
GPtrArray *run_pipeline(const char *format, ...) G_GNUC_PRINTF(1, 2);
