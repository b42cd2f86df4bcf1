/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The state of a cudahtj2kdec, which the files of this folder share. Each of them calls only those
 * after it in this list:
 *
 *   dec.c            is the class: properties, states, events and queries.
 *   starting.c       makes frames of the input, and starts them.
 *   pushing.c        judges finished frames, and pushes them.
 *   setup.c          settles on a decoder, caps and a pool, and leaves a GPU that fails.
 *   decoded_frame.c  drives the library's decoder.
 */
#pragma once

#include "gst/dec/dec_properties.h"
#include "gst/dec/decoded_frame.h"
#include "gst/memory/device_slot.h"
#include "gst/shared/field_pairs.h"
#include "gst/shared/latency.h"
#include "gst/shared/monitor.h"
#include "gst/shared/property_store.h"

#define DECODER_BASE GST_VIDEO_DECODER_CLASS(g_type_class_peek(GST_TYPE_VIDEO_DECODER))

/* The kind of picture that the output is set up for. All the frames in flight are of it. */
struct agreement {
    GBytes *picture; /* This was the first of its kind. It is NULL until there is an agreement. */
    GBytes *signature;
    gboolean paired;     /* Each buffer holds two fields. */
    gboolean has_fields; /* Each picture is a field, whether paired or not. */
    gboolean has_worked; /* A good frame has come of it. */
    gboolean is_stale;   /* The input caps or the properties have changed since. */
};

typedef struct {
    GstVideoDecoder parent;

    /* These four have their own locks. */
    struct property_store properties;
    struct device_slot slot;
    struct frame_queue queue; /* Its frames are of struct decoded_frame. */
    struct monitor monitor;

    _Atomic gboolean reconfigure; /* Downstream has asked; the base class clears the pad's flag. */
    _Atomic guint64 frames_dropped, frames_late, frames_damaged;

    /* The stream lock guards the rest. */
    GstStructure *input; /* These are upstream's caps, or no fields if there are none. */
    struct dec_settings settings;
    struct frame_target target;
    struct agreement agreed;
    gboolean negotiating; /* The element, and not its base class, has begun a negotiation. */
    const char *caveat;   /* The last warning about the caps had this text. */
    struct latency latency;

    struct field_pairs pairs;
    struct decoded_frame *half; /* This has its first field, and waits for the second. */

    struct frame_source last_good; /* It is kept only for on-damage=repeat. */
    gboolean has_shown;            /* Some frame has gone out since the start. */
    gboolean caps_have_worked;     /* A good one has since the input caps last changed. */
    gboolean discont;              /* A frame has been dropped since the last that went out. */
    gboolean in_bytes;             /* The input is a file or the like, and not a segment of time. */
    guint faults_in_a_row;
    htj2k_error last_fault;
    guint last_fault_repeats; /* So many frames in a row have had just that fault. */
    guint64 warnings;
} GstCudaHtj2kDec;

#define GST_CUDA_HTJ2K_DEC(object) ((GstCudaHtj2kDec *)(object))
