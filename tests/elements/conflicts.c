/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pipelines whose caps conflict with the encoder's properties. Each must link, say what to set,
 * and work once that is done. */
#include "tests/support/harness.h"

#define VIDEO(format) "video/x-raw, width=64, height=48, framerate=25/1, format=" format
#define INTERLACED VIDEO("Y42B") ", interlace-mode=interleaved"

struct conflict {
    const char *name, *upstream, *properties, *downstream;
    const char *advice; /* The message has this text. */
    const char *cure;   /* These properties cure it; with NULL, converters upstream do. */
};

static const struct conflict conflicts[] = {
    {"jp2", VIDEO("RGB"), "", "image/jp2", "set block-coder=classic", "block-coder=classic"},
    {"jp2-behind-a-converter", VIDEO("RGB16") " ! videoconvert", "", "queue ! image/jp2",
     "set block-coder=classic", "block-coder=classic"},
    {"jph", VIDEO("I420"), "block-coder=classic", "image/jph", "set block-coder=ht",
     "block-coder=ht"},
    {"classic-rsiz", VIDEO("I420"), "", "image/x-jpc, profile=0", "set block-coder=classic",
     "block-coder=classic"},
    {"broadcast", VIDEO("Y42B"), "profile=broadcast bitrate=1000", "image/x-jpc",
     "needs block-coder=classic", "block-coder=classic"},
    {"broadcast-in-caps", VIDEO("Y42B"), "block-coder=classic bitrate=1000",
     "image/x-jpc, profile=256", "the property profile=broadcast", "profile=broadcast"},
    {"mode", VIDEO("I420"), "mode=reversible", "image/x-jpc, reversible=false", "set mode=auto",
     "mode=auto"},
    {"two-at-once", VIDEO("RGB"), "quality=50", "image/jp2, reversible=true",
     "set block-coder=classic; quality=50 conflicts", "block-coder=classic quality=0"},
    {"alpha-kept", VIDEO("A420"), "alpha=keep", "rtpj2kpay", "set alpha=auto", "alpha=auto"},
    {"alpha-dropped", VIDEO("RGBA"), "alpha=drop", "image/x-jpc, sampling=RGBA", "set alpha=auto",
     "alpha=auto"},
    {"fields-into-a-muxer", INTERLACED, "field-coding=fields", "avimux", "set field-coding=frame",
     "field-coding=frame"},
    {"fields-into-a-far-muxer", INTERLACED, "field-coding=fields",
     "image/x-jpc ! tee ! queue ! htj2kparse ! ( avimux )", "set field-coding=frame",
     "field-coding=frame"},
    {"fields-into-a-payloader", INTERLACED, "field-coding=fields", "rtpj2kpay",
     "set field-coding=frame", "field-coding=frame"},
    {"frames-into-fields", INTERLACED, "field-coding=frame",
     "image/x-jpc, interlace-mode=alternate", "set field-coding=fields", "field-coding=fields"},
    {"format-against-profile", VIDEO("I420"), "profile=imf", "identity",
     "not 4:2:0. With videoconvert", NULL},
    {"format-against-profile-behind-a-demuxer",
     VIDEO("I420") " ! matroskamux streamable=true ! matroskademux ! queue", "profile=imf",
     "identity", "not 4:2:0", NULL},
    {"format-against-sampling", VIDEO("I420"), "", "image/x-jpc, sampling=RGB", "With videoconvert",
     NULL},
    {"size", VIDEO("I420"), "", "image/x-jpc, width=32", "videoscale", NULL},
};

static Harness *run(const char *upstream, const char *properties, const char *downstream) {
    Harness *harness =
        harness_new_pipeline("videotestsrc num-buffers=2 ! %s ! cudahtj2kenc name=tested "
                             "backend=cpu %s ! %s ! fakesink name=out",
                             upstream, properties, downstream);
    harness_run(harness);
    return harness;
}

static void assert_works(Harness *harness) {
    g_assert_cmpuint(harness->errors->len, ==, 0);
    harness_expect_no_warning(harness);
    g_assert_cmpuint(harness->frames->len, >=, 2);
}

static void test_conflict(gconstpointer data) {
    const struct conflict *conflict = data;
    g_autoptr(Harness) refused =
        run(conflict->upstream, conflict->properties, conflict->downstream);
    if (refused->errors->len)
        harness_expect_error(refused, conflict->advice, "");
    else
        harness_expect_warning(refused, conflict->advice);

    g_autofree char *upstream =
        g_strconcat(conflict->upstream, conflict->cure ? "" : " ! videoconvert ! videoscale", NULL);
    g_autofree char *properties = g_strjoin(" ", conflict->properties, conflict->cure, NULL);
    g_autoptr(Harness) cured = run(upstream, properties, conflict->downstream);
    assert_works(cured);
}

static void test_fields_that_can_be_carried(void) {
    static const char relabelled[] = "image/x-jpc ! capssetter caps=\"image/x-jpc, "
                                     "interlace-mode=progressive, height=24\" ! avimux";
    static const char *const carriers[] = {"image/x-jpc", "rtpj2ksclpay", "gdppay", relabelled};
    for (gsize i = 0; i < G_N_ELEMENTS(carriers); i++) {
        g_autoptr(Harness) harness = run(INTERLACED, "field-coding=fields", carriers[i]);
        assert_works(harness);
    }
}

static void test_separate_fields_into_a_muxer(void) {
    g_autoptr(Harness) harness =
        harness_new("cudahtj2kenc name=tested backend=cpu ! avimux", NULL, NULL);
    harness_set_caps(harness, "video/x-raw(format:Interlaced), interlace-mode=alternate, "
                              "format=Y42B, width=64, height=48, framerate=25/1");
    harness_expect_error(harness, "alternate", "deinterlace");
}

/* An application may link first, and set the properties afterwards. */
static void test_set_after_linking(void) {
    g_autoptr(Harness) harness = harness_new_pipeline(
        "videotestsrc num-buffers=2 ! video/x-raw, format=RGB ! "
        "cudahtj2kenc name=tested backend=cpu ! image/jp2 ! fakesink name=out");
    gst_util_set_object_arg(G_OBJECT(harness->element), "block-coder", "classic");
    harness_run(harness);
    assert_works(harness);
    harness_expect_caps(harness, "image/jp2");
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(conflicts); i++) {
        g_autofree char *name = g_strconcat("/conflicts/", conflicts[i].name, NULL);
        g_test_add_data_func(name, &conflicts[i], test_conflict);
    }
    g_test_add_func("/conflicts/fields-that-can-be-carried", test_fields_that_can_be_carried);
    g_test_add_func("/conflicts/separate-fields-into-a-muxer", test_separate_fields_into_a_muxer);
    g_test_add_func("/conflicts/set-after-linking", test_set_after_linking);
    return g_test_run();
}
