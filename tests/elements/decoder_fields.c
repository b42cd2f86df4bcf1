/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* cudahtj2kdec weaves fields and segments into frames. */
#include "tests/elements/decoder_rig.h"
#include "tests/support/testing.h"

#define FRAMES 5
#define FIELD_CAPS HT_CAPS ", interlace-mode=alternate, height=15"

static Sample *samples[FRAMES];

struct sender {
    const char *caps;
    gboolean bottom_first, unflagged, shares_time;
    const char *output;
};

static const struct sender senders[] = {
    {FIELD_CAPS ", field-order=top-field-first",
     .output = "interlace-mode=interleaved, field-order=top-field-first"},
    {FIELD_CAPS ", field-order=bottom-field-first", .bottom_first = TRUE,
     .output = "field-order=bottom-field-first"},
    {FIELD_CAPS, .bottom_first = TRUE, .output = "interlace-mode=interleaved"},
    {FIELD_CAPS, .unflagged = TRUE, .output = "interlace-mode=interleaved"},
    {FIELD_CAPS ", segmented=true, field-order=top-field-first", .shares_time = TRUE,
     .output = "interlace-mode=progressive"},
};

/* Fields are numbered from 0, in the order of time. */
static void push_field(Harness *harness, const struct sender *sender, int number) {
    const int parity = (number % 2) ^ sender->bottom_first;
    g_autoptr(GBytes) field = sample_field(samples[number / 2], parity);
    GstBuffer *buffer = gst_buffer_new_wrapped_bytes(field);
    GST_BUFFER_PTS(buffer) = (sender->shares_time ? number & ~1 : number) * FRAME_TIME / 2;
    GST_BUFFER_DURATION(buffer) = FRAME_TIME / 2;
    if (!sender->unflagged)
        GST_BUFFER_FLAG_SET(buffer, parity ? GST_VIDEO_BUFFER_FLAG_BOTTOM_FIELD
                                           : GST_VIDEO_BUFFER_FLAG_TOP_FIELD);
    g_assert_cmpint(gst_harness_push(harness->pads, buffer), ==, GST_FLOW_OK);
}

static void expect_woven(Harness *harness, int frame, gboolean top_first) {
    g_autoptr(GstBuffer) buffer = pull_frame(harness, samples[frame]->image);
    g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, frame * FRAME_TIME);
    g_assert_cmpuint(GST_BUFFER_DURATION(buffer), ==, FRAME_TIME);
    g_assert_cmpint(GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_TFF), ==, top_first);
    g_assert_false(GST_BUFFER_FLAG_IS_SET(buffer, GST_VIDEO_BUFFER_FLAG_ONEFIELD));
}

/* Each pattern has a bit for each field that is lost. The first frame is always whole. */
static void losses(void) {
    static const guint patterns[] = {0, 1 << 2, 1 << 3, 3 << 3, 3 << 2, 7 << 3, 1 << 9};
    for (gsize s = 0; s < G_N_ELEMENTS(senders); s++) {
        for (gsize p = 0; p < G_N_ELEMENTS(patterns); p++) {
            g_test_message("sender %zu, pattern %zu", s, p);
            const struct sender *sender = &senders[s];
            g_autoptr(Harness) harness = decoder_new("", sender->caps, NULL);
            for (int field = 0; field < 2 * FRAMES; field++) {
                if (!(patterns[p] >> field & 1))
                    push_field(harness, sender, field);
            }
            harness_push_eos(harness);
            for (int frame = 0; frame < FRAMES; frame++) {
                const guint lost = patterns[p] >> 2 * frame & 3;
                if (lost == 0)
                    expect_woven(harness, frame, !sender->bottom_first && !sender->shares_time);
                else if (lost != 3)
                    harness_expect_warning(harness, "fields is missing");
            }
            g_autofree char *output =
                g_strconcat("video/x-raw, height=15, framerate=25/1, ", sender->output, NULL);
            harness_expect_caps(harness, output);
            harness_expect_nothing(harness);
            harness_expect_no_warning(harness);
        }
    }
}

static void lone_field_is_shown(void) {
    g_autoptr(Harness) harness = decoder_new("on-damage=show", senders[0].caps, NULL);
    push_field(harness, &senders[0], 2);
    harness_push_eos(harness);
    g_autoptr(Image) shown = harness_pull_image(harness);
    g_autoptr(Image) top = image_field(shown, 0);
    g_autoptr(Image) expected = image_field(samples[1]->image, 0);
    g_assert_cmpint(image_difference(top, expected), ==, 0);
    const struct image_component *luma = &shown->at[0];
    g_assert_cmpmem(luma->samples, luma->width * sizeof(gint32), luma->samples + luma->width,
                    luma->width * sizeof(gint32));
}

/* These are the caps of an interlaced MXF file. */
static void two_in_a_buffer(gconstpointer elements) {
    g_autoptr(Harness) harness = harness_new(
        elements,
        "image/x-jpc, framerate=25/1, interlaced=true, width=22, height=16, colorspace=sYUV", NULL);
    g_autoptr(Sample) sample = sample_new("Y42B", 22, 16, 1);
    for (int frame = 0; frame < 3; frame++) {
        g_autoptr(GBytes) top = sample_field(sample, 0);
        g_autoptr(GBytes) bottom = sample_field(sample, 1);
        harness_push_buffer(harness, gst_buffer_append(gst_buffer_new_wrapped_bytes(top),
                                                       gst_buffer_new_wrapped_bytes(bottom)));
    }
    harness_push_eos(harness);
    harness_expect_no_warning(harness);
    for (int frame = 0; frame < 3; frame++) {
        g_autoptr(GstBuffer) buffer = pull_frame(harness, sample->image);
        g_assert_cmpuint(GST_BUFFER_PTS(buffer), ==, frame * FRAME_TIME);
    }
    harness_expect_caps(harness, "video/x-raw, interlace-mode=interleaved");
}

static void flush_forgets_a_field(void) {
    g_autoptr(Harness) harness = decoder_new("", senders[3].caps, NULL);
    push_field(harness, &senders[3], 6);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    gst_harness_push_event(harness->pads, gst_event_new_flush_start());
    gst_harness_push_event(harness->pads, gst_event_new_flush_stop(TRUE));
    gst_harness_push_event(harness->pads, gst_event_new_segment(&segment));
    push_field(harness, &senders[3], 0);
    push_field(harness, &senders[3], 1);
    expect_woven(harness, 0, TRUE);
    harness_expect_no_warning(harness);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (int i = 0; i < FRAMES; i++)
        samples[i] = sample_new("Y42B", 22, 15, i);
    g_test_add_func("/decoder-fields/losses", losses);
    g_test_add_func("/decoder-fields/lone-field-is-shown", lone_field_is_shown);
    g_test_add_data_func("/decoder-fields/two-in-a-buffer", "cudahtj2kdec", two_in_a_buffer);
    g_test_add_data_func("/decoder-fields/behind-our-parser",
                         "htj2kparse ! cudahtj2kdec name=tested", two_in_a_buffer);
    g_test_add_func("/decoder-fields/flush", flush_forgets_a_field);
    const int result = g_test_run();
    for (int i = 0; i < FRAMES; i++)
        sample_free(samples[i]);
    return result;
}
