/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides which packets the depayloader takes. It follows one sender, and takes each of that
 * sender's packets once, in rising order. */
#pragma once

#include "gst/rtp/history.h"
#include "gst/rtp/numbering.h"

enum verdict {
    /* These packets are taken. */
    VERDICT_NEXT,       /* It follows the last one, though `missing` packets may lie between. */
    VERDICT_NEW_SENDER, /* It has nothing to do with the packets before it. */
    VERDICT_REPEAT,     /* It is the next, but it ends an image that has come before. */
    VERDICT_FILLER,     /* It takes a number, but is padding or has another payload type. */

    /* These are not. */
    VERDICT_OLD,        /* It is a copy, or has come too late. */
    VERDICT_STRAY,      /* It is not the sender's, and does not start a code-stream. */
    VERDICT_UNREADABLE, /* It is the sender's, but its content is of no use. */
};

/* Old packets that come in turn, with no new one between them, may be a sender's fresh start. */
struct old_run {
    enum { RUN_NONE, RUN_IN_IMAGE, RUN_AFTER_UNKNOWN_IMAGE } state;
    guint16 sequence;
    guint64 fingerprint;
};

/* An intake that is all zeros has no sender yet. */
struct intake {
    gboolean has_sender;
    guint32 ssrc;
    guint8 payload_type;
    struct numbering numbering;
    guint64 fingerprint; /* It covers the packets of the image under way. */
    struct old_run run;
    struct history history;
};

/* `missing` is set to the number of packets that should have come just before this one. */
enum verdict intake_judge(struct intake *intake, const struct received_packet *packet,
                          guint *missing);
