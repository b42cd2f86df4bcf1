/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Short forms of the decoder's calls. Unless one takes an error, a failure ends the test. */
#pragma once

#include "htj2k_decoder.h"
#include "tests/support/encode.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(htj2k_decoder, htj2k_decoder_close)

htj2k_decoder *decoder_open(htj2k_device *device, const char *options);

/* `components` may be NULL, or has room for four. */
htj2k_header probe(GBytes *stream, guint reduce, htj2k_component_info *components);

/* Asks for the code-stream to be decoded into `into`. Both must outlive the job. */
htj2k_picture picture_for(GBytes *stream, Picture *into);

htj2k_job *submit_pictures(htj2k_decoder *decoder, const htj2k_picture *pictures, gsize count);

/* Decodes one picture, and gives its status. `report` and `error` may be NULL. */
htj2k_status try_decoding(htj2k_decoder *decoder, const htj2k_picture *picture,
                          htj2k_report *report, htj2k_error *error);

/* Gives a picture of the right size that is full of junk. With no format, the probe chooses one. */
Picture *room_for(GBytes *stream, const char *format, guint reduce);

Picture *decode(htj2k_decoder *decoder, GBytes *stream, const char *format, guint reduce);

/* Decodes into a plane for each component, of which there are at most four. It gives NULL if
 * nothing is decoded, and the image even if that is damaged. `status` may be NULL if it must be
 * HTJ2K_OK. */
Image *decode_components(htj2k_decoder *decoder, GBytes *stream, guint reduce,
                         htj2k_status *status);

/* Also decodes at most so many layers, unless that is 0. */
Image *decode_layers(htj2k_decoder *decoder, GBytes *stream, guint reduce, guint layers,
                     htj2k_status *status);

/* A picture with ramps, its code-stream from the CPU, and room full of junk to decode that into. */
typedef struct {
    Picture *source, *room;
    GBytes *stream;
} Sample;

Sample *sample_new(const char *format, int width, int height, const char *options);

/* Gives the picture that decodes the code-stream into the room. */
htj2k_picture sample_picture(const Sample *sample);

/* Asserts that the room holds the source's samples, and fills it with junk again. */
void sample_assert_exact(const Sample *sample);

void sample_assert_untouched(const Sample *sample);

void sample_free(Sample *sample);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sample, sample_free)

/* Asserts that the two have the same shape, and that no sample differs by more than `tolerance`. */
#define assert_near(a, b, tolerance) g_assert_cmpint(image_difference(a, b), <=, tolerance)
