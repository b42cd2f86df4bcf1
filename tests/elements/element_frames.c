/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames through the element: their layouts, fields, times and metas, and the stream's life. */
#include "tests/support/harness.h"

static void assert_round_trip(const Picture *picture, GstBuffer *buffer) {
    g_autoptr(Harness) harness = harness_new_encoder("num-resolutions=3", NULL);
    g_autoptr(Image) expected = image_of(picture);
    harness_set_picture_caps(harness, picture, "");
    g_assert_cmpint(harness_push_buffer(harness, buffer), ==, GST_FLOW_OK);
    harness_expect_lossless(harness, expected);
}

static void test_every_format(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize i = 0; known_format_at(i); i++) {
        g_test_message("%s", known_format_at(i));
        g_autoptr(Picture) picture =
            picture_new(known_format_at(i), i % 7 ? 115 : 1, i % 5 ? 25 : 1, CONTENT_NOISE, random);
        assert_round_trip(picture, buffer_of(picture));
    }
}

/* A memory for each plane, with padding of noise before, between and after the rows. */
static void test_padded_planes(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    GstVideoInfo info;
    GstVideoAlignment padding = {
        .padding_top = 2, .padding_bottom = 8, .padding_left = 6, .padding_right = 11};
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_I420, 45, 33);
    gst_video_info_align(&info, &padding);
    g_autoptr(Picture) picture = picture_new_for(&info, random);

    GstBuffer *buffer = gst_buffer_new();
    const gsize cuts[] = {0, info.offset[1] - 1, info.offset[2] - 3, info.size};
    for (int p = 0; p < 3; p++) {
        const gsize size = cuts[p + 1] - cuts[p];
        buffer =
            gst_buffer_append(buffer, gst_buffer_new_memdup(picture->map[0].data + cuts[p], size));
    }
    gst_buffer_add_video_meta_full(buffer, 0, GST_VIDEO_FORMAT_I420, 45, 33, 3, info.offset,
                                   info.stride);
    assert_round_trip(picture, buffer);
}

static void test_bottom_up(void) {
    g_autoptr(Picture) picture = small_picture("BGR", 0);
    Picture flipped = *picture;
    flipped.info.offset[0] = (gsize)(picture->info.height - 1) * picture->info.stride[0];
    flipped.info.stride[0] *= -1;
    flipped.data[0] = (guint8 *)picture->data[0] + flipped.info.offset[0];
    assert_round_trip(&flipped, buffer_of(&flipped));
}

static GstBuffer *cropped(const Picture *picture, guint x, guint y, guint width, guint height) {
    GstBuffer *buffer = buffer_of(picture);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(buffer);
    crop->x = x;
    crop->y = y;
    crop->width = width;
    crop->height = height;
    return buffer;
}

static void test_crop(void) {
    static const char *const formats[] = {"v210", "NV12", "UYVP", "RGB"};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_autoptr(Picture) picture = small_picture(formats[i], 0);
        g_autoptr(Image) whole = image_of(picture);
        g_autoptr(Harness) harness = harness_new_encoder("", NULL);
        harness_set_picture_caps(harness, picture, "");
        for (int left = 17; left > 0; left -= 13) {
            g_autoptr(Image) expected = image_crop(whole, left, 3, 46 - left, 30);
            g_assert_cmpint(harness_push_buffer(harness, cropped(picture, left, 3, 46 - left, 30)),
                            ==, GST_FLOW_OK);
            g_autoptr(GstBuffer) buffer = harness_pull(harness);
            g_autoptr(GBytes) stream = bytes_of(buffer);
            assert_exact(stream, expected);
            g_assert_null(gst_buffer_get_video_crop_meta(buffer));
        }
        harness_expect_caps(harness, "image/x-jpc-htj2k, width=42, height=30");
    }
}

static void assert_buffer_refused(const Picture *picture, GstBuffer *buffer, const char *text) {
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    g_assert_cmpint(harness_push_buffer(harness, buffer), ==, GST_FLOW_ERROR);
    harness_expect_error(harness, text, "46x34");
    g_assert_cmpuint(gst_harness_buffers_received(harness->pads), ==, 1);
}

static void test_bad_buffers(void) {
    g_autoptr(Picture) picture = small_picture("NV12", 0);
    assert_buffer_refused(picture, gst_buffer_new_allocate(NULL, 100, NULL),
                          "a buffer of 100 bytes");
    assert_buffer_refused(picture, cropped(picture, 7, 0, 40, 34), "lies outside");
    GstBuffer *short_plane = buffer_of(picture);
    gst_buffer_get_video_meta(short_plane)->stride[1] += 4;
    assert_buffer_refused(picture, short_plane, "plane 1");
}

static GstBuffer *with_metas(GstBuffer *buffer) {
    static const guint8 caption[] = {0xFC, 0x80, 0x80};
    gst_buffer_add_video_time_code_meta_full(buffer, 25, 1, NULL, 0, 10, 0, 0, 7, 0);
    gst_buffer_add_video_caption_meta(buffer, GST_VIDEO_CAPTION_TYPE_CEA708_RAW, caption,
                                      sizeof caption);
    return buffer;
}

/* Each frame is pulled before the next is pushed, so none can be waiting for its successor. */
static void test_times_and_metas(void) {
    g_autoptr(Picture) picture = small_picture("I420", 0);
    g_autoptr(Harness) harness = harness_new_encoder("async-depth=8", NULL);
    harness_set_picture_caps(harness, picture, "");
    for (guint i = 0; i < 3; i++) {
        harness_push_buffer(harness, with_metas(buffer_of(picture)));
        g_autoptr(GstBuffer) buffer = harness_pull(harness);
        g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, i * FRAME_TIME);
        g_assert_cmpuint(GST_BUFFER_DTS(buffer), ==, i * FRAME_TIME);
        g_assert_cmpuint(GST_BUFFER_DURATION(buffer), ==, FRAME_TIME);
        g_assert_false(GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT));
        g_assert_cmpuint(gst_buffer_get_video_time_code_meta(buffer)->tc.frames, ==, 7);
        g_assert_cmpuint(gst_buffer_get_video_caption_meta(buffer)->size, ==, 3);
    }
}

static void assert_latency(Harness *harness, GstClockTime least, GstClockTime most) {
    GstClockTime reported[2];
    gst_video_encoder_get_latency(GST_VIDEO_ENCODER(harness->element), &reported[0], &reported[1]);
    g_assert_cmpuint(reported[0], ==, least);
    g_assert_cmpuint(reported[1], ==, most);
}

static void test_latency(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(Picture) picture = picture_new("GRAY8", 256, 256, CONTENT_NOISE, random);
    g_autoptr(Harness) harness = harness_new_encoder("async-depth=3", NULL);
    harness_set_picture_caps(harness, picture, "");
    assert_latency(harness, FRAME_TIME, 3 * FRAME_TIME);

    /* No machine codes a frame in a nanosecond, so the report must rise to async-depth frames. */
    harness_set_picture_caps(harness, picture, "framerate=1000000000/1");
    for (int i = 0; i < 200 && gst_harness_query_latency(harness->pads) != 3; i++) {
        harness_push_picture(harness, picture);
        gst_buffer_unref(harness_pull(harness));
    }
    assert_latency(harness, 3, 3);
}

static void pull_field(Harness *harness, const Image *frame, gboolean top, GstClockTime time,
                       gboolean has_caption) {
    g_autoptr(GstBuffer) buffer = harness_pull(harness);
    g_autoptr(GBytes) stream = bytes_of(buffer);
    g_autoptr(Image) expected = image_field(frame, !top);
    assert_exact(stream, expected);
    g_assert_true(top ? GST_VIDEO_BUFFER_IS_TOP_FIELD(buffer)
                      : GST_VIDEO_BUFFER_IS_BOTTOM_FIELD(buffer));
    g_assert_false(GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_DELTA_UNIT));
    g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, time);
    g_assert_cmpuint(GST_BUFFER_DTS(buffer), ==, time);
    g_assert_cmpuint(GST_BUFFER_DURATION(buffer), ==, FRAME_TIME / 2);
    g_assert_cmpint(gst_buffer_get_video_caption_meta(buffer) != NULL, ==, has_caption);
}

/* 34 rows of 4:2:0 have 17 of chroma, so the bottom field comes short. */
static void test_fields(void) {
    static const struct {
        const char *properties, *downstream, *input;
        guint flags;
        gboolean top_first;
    } cases[] = {
        {"field-coding=fields", NULL, "interlace-mode=interleaved, field-order=top-field-first", 0,
         TRUE},
        {"field-coding=fields async-depth=1", NULL,
         "interlace-mode=interleaved, field-order=bottom-field-first", 0, FALSE},
        {"field-coding=fields", NULL, "interlace-mode=mixed", GST_VIDEO_BUFFER_FLAG_INTERLACED,
         FALSE},
        {"field-coding=fields", NULL, "interlace-mode=mixed", 0, TRUE},
        {"", "image/x-jpc-htj2k, interlace-mode=alternate", "interlace-mode=interleaved",
         GST_VIDEO_BUFFER_FLAG_TFF, TRUE},
    };
    g_autoptr(Picture) picture = small_picture("I420", 0);
    g_autoptr(Image) frame = image_of(picture);
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new_encoder(cases[i].properties, cases[i].downstream);
        harness_set_picture_caps(harness, picture, cases[i].input);
        for (guint n = 0; n < 2; n++) {
            GstBuffer *buffer = with_metas(buffer_of(picture));
            GST_BUFFER_FLAG_SET(buffer, cases[i].flags);
            harness_push_buffer(harness, buffer);
        }
        for (guint n = 0; n < 4; n++)
            pull_field(harness, frame, cases[i].top_first == (n % 2 == 0), n * FRAME_TIME / 2,
                       n % 2 == 0);
        harness_expect_caps(
            harness, "image/x-jpc-htj2k, interlace-mode=alternate, height=34, framerate=25/1");
    }
}

static void test_field_order_changes(void) {
    g_autoptr(Picture) picture = small_picture("UYVY", 0);
    g_autoptr(Image) frame = image_of(picture);
    g_autoptr(Harness) harness = harness_new_encoder("field-coding=fields", NULL);
    harness_set_picture_caps(harness, picture,
                             "interlace-mode=interleaved, field-order=top-field-first");
    harness_push_picture(harness, picture);
    harness_set_picture_caps(harness, picture,
                             "interlace-mode=interleaved, field-order=bottom-field-first");
    harness_push_picture(harness, picture);
    for (guint n = 0; n < 4; n++)
        pull_field(harness, frame, n == 0 || n == 3, n * FRAME_TIME / 2, FALSE);
    harness_expect_caps(harness, "image/x-jpc-htj2k, field-order=bottom-field-first");
}

static void test_interlaced_frames(void) {
    g_autoptr(Picture) picture = small_picture("UYVY", 0);
    g_autoptr(Image) expected = image_of(picture);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_picture_caps(harness, picture,
                             "interlace-mode=interleaved, field-order=bottom-field-first");
    harness_push_picture(harness, picture);
    harness_expect_lossless(harness, expected);
    harness_expect_caps(
        harness, "image/x-jpc-htj2k, interlace-mode=interleaved, field-order=bottom-field-first");
}

static void test_alternate_input(void) {
    const char *caps = "video/x-raw(format:Interlaced), format=YUY2, width=46, height=68, "
                       "framerate=25/1, interlace-mode=alternate";
    g_autoptr(Picture) field = small_picture("YUY2", 0);
    g_autoptr(Image) expected = image_of(field);
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    harness_set_caps(harness, caps);
    GstBuffer *input = gst_buffer_new_memdup(field->data[0], field->info.size);
    GST_BUFFER_FLAG_SET(input, GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD);
    harness_push_buffer(harness, input);
    g_autoptr(GstBuffer) buffer = harness_pull(harness);
    g_autoptr(GBytes) stream = bytes_of(buffer);
    assert_exact(stream, expected);
    g_assert_true(GST_VIDEO_BUFFER_IS_BOTTOM_FIELD(buffer));
    harness_expect_caps(harness, "image/x-jpc-htj2k, interlace-mode=alternate, height=68");

    g_autoptr(Harness) refusing = harness_new_encoder("field-coding=frame", NULL);
    harness_set_caps(refusing, caps);
    harness_expect_error(refusing, "field-coding=frame", "alternate");
}

/* Downstream holds them all, which is more than there are pinned blocks, and outlives the element.
 */
static void test_eos_loses_nothing(void) {
    g_autoptr(GPtrArray) pictures = g_ptr_array_new_with_free_func((GDestroyNotify)picture_free);
    for (guint32 i = 0; i < 11; i++)
        g_ptr_array_add(pictures, small_picture("GRAY8", i));
    for (guint count = 1; count <= pictures->len; count += count < 3 ? 1 : 4) {
        for (int depth = 1; depth <= 8; depth *= 2) {
            g_autofree char *properties =
                g_strdup_printf("async-depth=%d num-resolutions=2", depth);
            Harness *harness = harness_new_encoder(properties, NULL);
            harness_set_picture_caps(harness, pictures->pdata[0], "");
            for (guint i = 0; i < count; i++)
                harness_push_picture(harness, pictures->pdata[i]);
            harness_push_eos(harness);
            g_assert_cmpuint(gst_harness_buffers_received(harness->pads), ==, count);

            g_autoptr(GstBufferList) held = gst_buffer_list_new();
            for (guint i = 0; i < count; i++)
                gst_buffer_list_add(held, harness_pull(harness));
            harness_free(harness);
            for (guint i = 0; i < count; i++) {
                g_autoptr(GBytes) stream = bytes_of(gst_buffer_list_get(held, i));
                g_autoptr(Image) expected = image_of(pictures->pdata[i]);
                assert_exact(stream, expected);
            }
        }
    }
}

static void test_new_size_in_flight(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    g_autoptr(Picture) first = small_picture("I420", 0);
    g_autoptr(Picture) second = picture_new("GBR_12LE", 9, 70, CONTENT_SMOOTH, random);
    const Picture *order[] = {first, first, second, second, first};
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(order); i++) {
        harness_set_picture_caps(harness, order[i], "");
        harness_push_picture(harness, order[i]);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(order); i++) {
        g_autoptr(Image) expected = image_of(order[i]);
        harness_expect_lossless(harness, expected);
    }
}

static void test_flush(void) {
    g_autoptr(Picture) before = small_picture("GRAY8", 0);
    g_autoptr(Picture) after = small_picture("GRAY8", 1);
    g_autoptr(Image) expected = image_of(after);
    g_autoptr(Harness) harness = harness_new_encoder("num-resolutions=2", NULL);
    harness_set_picture_caps(harness, before, "");
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    for (int round = 0; round < 20; round++) {
        for (int i = 0; i < round % 5; i++)
            harness_push_picture(harness, before);
        gst_harness_push_event(harness->pads, gst_event_new_flush_start());
        gst_harness_push_event(harness->pads, gst_event_new_flush_stop(TRUE));
        while (gst_harness_buffers_in_queue(harness->pads))
            gst_buffer_unref(harness_pull(harness));
        gst_harness_push_event(harness->pads, gst_event_new_segment(&segment));
        harness_push_picture(harness, after);
        harness_expect_lossless(harness, expected);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/frames/every-format", test_every_format);
    g_test_add_func("/frames/padded-planes", test_padded_planes);
    g_test_add_func("/frames/bottom-up", test_bottom_up);
    g_test_add_func("/frames/crop", test_crop);
    g_test_add_func("/frames/bad-buffers", test_bad_buffers);
    g_test_add_func("/frames/times-and-metas", test_times_and_metas);
    g_test_add_func("/frames/latency", test_latency);
    g_test_add_func("/frames/fields", test_fields);
    g_test_add_func("/frames/field-order-changes", test_field_order_changes);
    g_test_add_func("/frames/interlaced-frames", test_interlaced_frames);
    g_test_add_func("/frames/alternate-input", test_alternate_input);
    g_test_add_func("/frames/eos-loses-nothing", test_eos_loses_nothing);
    g_test_add_func("/frames/new-size-in-flight", test_new_size_in_flight);
    g_test_add_func("/frames/flush", test_flush);
    return g_test_run();
}
