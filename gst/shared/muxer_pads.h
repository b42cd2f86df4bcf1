/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Our muxers are aggregators with a pad "video", and on request a pad "audio". */
#pragma once

#include "gst/shared/frame_input.h"

/* Adds the templates of the two inputs. They suit an aggregator, and a bin that holds one. */
void muxer_add_input_templates(GstElementClass *klass, const char *sound_caps);

/* Adds all three templates, makes the audio pad on request, and refuses seeks. */
void muxer_class_init(GstAggregatorClass *klass, const char *sound_caps, const char *src_caps);

/* Adds the video pad to a new muxer, which owns it. */
GstAggregatorPad *muxer_add_video_pad(GstAggregator *muxer);

/* Is an aggregator's `create_new_pad`. The pad queues only whole samples. */
GstAggregatorPad *muxer_new_audio_pad(GstAggregator *muxer, GstPadTemplate *template,
                                      const char *name, const GstCaps *caps);

/* Gives a reference, or NULL. */
GstPad *muxer_get_audio_pad(gpointer muxer);

/* Gives the fixed caps that sound is likeliest to have once it begins. */
GstCaps *muxer_guess_sound_caps(GstPad *pad);

/* Is true, and posts an error, if a buffer has come with no caps. `pad` may be NULL. */
gboolean muxer_lacks_caps(GstPad *pad);

/* Is an aggregator's `clip`. `stride` is a sample's size in all channels, or 0 if not yet known. */
GstBuffer *muxer_clip(struct frame_input *video, GstAggregatorPad *pad, GstBuffer *buffer, int rate,
                      int stride);
