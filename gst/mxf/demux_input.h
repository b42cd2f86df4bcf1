/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Gives the demuxer the bytes at a place in the file, whether it pulls them or upstream pushes. */
#pragma once

#include "gst/mxf/klv.h"

#include <gst/base/gstadapter.h>

/* The bytes have not been pushed yet. The caller changes nothing, and later asks again. */
#define FLOW_NEED_MORE GST_FLOW_CUSTOM_SUCCESS

/* No packet starts at this place. */
#define FLOW_DAMAGED GST_FLOW_CUSTOM_SUCCESS_1

struct file_input {
    GstPad *sink;

    /* The rest is for pushed bytes. */
    GstAdapter *held;
    guint64 start;  /* The first byte that is held, or else the next to come, has this place. */
    guint64 wanted; /* The last call that needed more needed the bytes up to this place. */
    gboolean ended;
};

struct packet {
    struct klv klv;
    guint64 value, end;         /* These are the places of the value, and of the next packet. */
    struct partition partition; /* Its kind is 0 unless the packet is a partition pack. */
};

gboolean file_input_pulls(const struct file_input *input);

/* Forgets all that is held. The next byte to be pushed has this place. */
void file_input_restart(struct file_input *input, guint64 place);

/* Takes a pushed buffer, and tells whether it is worth asking again. */
gboolean file_input_add(struct file_input *input, GstBuffer *buffer);

/* Says that no byte before this place will be asked for. */
void file_input_release(struct file_input *input, guint64 place);

/* Gives the bytes, or fewer where the file ends; or GST_FLOW_EOS if there are none. */
GstFlowReturn file_input_get_some(struct file_input *input, guint64 place, guint size,
                                  GstBuffer **bytes);

/* Gives all the bytes, or GST_FLOW_EOS. */
GstFlowReturn file_input_get(struct file_input *input, guint64 place, guint size,
                             GstBuffer **bytes);

/* Reads a packet's header, and the value only of a partition pack. */
GstFlowReturn file_input_get_packet(struct file_input *input, guint64 place, struct packet *packet);

/* Moves the place a little on towards the next key of a partition, or perhaps of essence. */
GstFlowReturn file_input_search(struct file_input *input, guint64 *place, gboolean or_essence,
                                gboolean *found);
