/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/elements/decoder_rig.h"

#include "tests/support/test_backend.h"

GBytes *encode_on_cpu(const Picture *picture, const char *options) {
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu threads=1");
    return encode(cpu, picture, options);
}

Sample *sample_new(const char *format, int width, int height, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Sample *sample = g_new(Sample, 1);
    sample->picture = picture_new(format, width, height, CONTENT_NOISE, random);
    sample->image = image_of(sample->picture);
    sample->stream = encode_on_cpu(sample->picture, "");
    return sample;
}

void sample_free(Sample *sample) {
    picture_free(sample->picture);
    image_free(sample->image);
    g_bytes_unref(sample->stream);
    g_free(sample);
}

GBytes *sample_field(const Sample *sample, int parity) {
    g_autoptr(Image) rows = image_field(sample->image, parity);
    g_autoptr(Picture) field = picture_of_image(rows, sample->picture->info.finfo->name);
    return encode_on_cpu(field, "");
}

Harness *decoder_new(const char *properties, const char *upstream, const char *downstream) {
    g_autofree char *element =
        g_strdup_printf("cudahtj2kdec backend=%s threads=2 %s", test_backend(), properties);
    return harness_new(element, upstream, downstream);
}

void push_stream(Harness *harness, GBytes *stream) {
    g_assert_cmpint(harness_push_buffer(harness, gst_buffer_new_wrapped_bytes(stream)), ==,
                    GST_FLOW_OK);
}

GstBuffer *pull_frame(Harness *harness, const Image *expected) {
    GstBuffer *buffer = harness_pull(harness);
    g_autoptr(GstCaps) caps = harness_caps(harness);
    GstVideoInfo info;
    Picture picture;
    g_assert_true(gst_video_info_from_caps(&info, caps));
    g_assert_true(gst_video_frame_map(&picture, &info, buffer, GST_MAP_READ));
    g_autoptr(Image) image = image_of(&picture);
    gst_video_frame_unmap(&picture);
    g_assert_cmpint(image_difference(image, expected), ==, 0);
    return buffer;
}

void expect_frame(Harness *harness, const Image *expected) {
    gst_buffer_unref(pull_frame(harness, expected));
}
