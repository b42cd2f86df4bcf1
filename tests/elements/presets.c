/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Preset files as the first release saved them, and as people edit them. */
#include "tests/support/harness.h"

#include <glib/gstdio.h>

#define HEADER "[_presets_]\nelement-name=GstCudaHtj2kEnc\nversion=1.22.0\n"

/* These are two presets exactly as the first release wrote them. */
static const char released[] =
    "[defaults]\nbackend=auto\ncuda-device-id=-1\nthreads=0\nasync-depth=4\ncpu-stages=none\n"
    "collect-timings=false\nblock-coder=ht\nmode=auto\nquality=0\ntune=psnr\nbitrate=0\n"
    "bits-per-pixel=0\nrate-control=auto\neffort=fast\nalpha=auto\nnum-resolutions=0\n"
    "tile-width=0\ntile-height=0\nblock-width=64\nblock-height=64\nprogression-order=auto\n"
    "precincts=\"\"\ntile-parts=none\ntlm=false\nplt=false\nsop=false\neph=false\nprofile=none\n"
    "profile-level=0\nfield-coding=auto\n"
    "[studio]\nbackend=cpu\ncuda-device-id=1\nthreads=3\nasync-depth=2\n"
    "cpu-stages=colour+wavelet\ncollect-timings=true\nblock-coder=classic\nmode=irreversible\n"
    "quality=87.299999999999997\ntune=visual\nbitrate=150000\nbits-per-pixel=3.2999999999999998\n"
    "rate-control=cbr\neffort=best\nalpha=drop\nnum-resolutions=4\ntile-width=512\n"
    "tile-height=256\nblock-width=32\nblock-height=16\nprogression-order=cprl\n"
    "precincts=\"128x128\\\\,\\\\ 256x256\"\ntile-parts=components\ntlm=true\nplt=true\n"
    "sop=true\neph=true\nprofile=broadcast\nprofile-level=3\nfield-coding=fields\n"
    "_meta/comment=For the studio link\n";

#define STUDIO                                                                                     \
    "backend=cpu cuda-device-id=1 threads=3 async-depth=2 cpu-stages=colour+wavelet "              \
    "collect-timings=true block-coder=classic mode=irreversible quality=87.3 tune=visual "         \
    "bitrate=150000 bits-per-pixel=3.3 rate-control=cbr effort=best alpha=drop "                   \
    "num-resolutions=4 tile-width=512 tile-height=256 block-width=32 block-height=16 "             \
    "progression-order=cprl precincts=\"128x128, 256x256\" tile-parts=components tlm=true "        \
    "plt=true sop=true eph=true profile=broadcast profile-level=3 field-coding=fields"

/* Each has a line, and the properties that it means. */
static const char *const understood[][2] = {
    {"bitrate=150000 ", "bitrate=150000"},
    {"bitrate=150000\r", "bitrate=150000"},
    {"  bitrate = 150000\t", "bitrate=150000"},
    {"bitrate=150000 # studio", "bitrate=150000"},
    {"bitrate=150000 ; studio", "bitrate=150000"},
    {"bitrate=\"150000\"", "bitrate=150000"},
    {"bitrate=0100", "bitrate=100"},
    {"bitrate=0x100", "bitrate=256"},
    {"Bitrate=5", "bitrate=5"},
    {"quality=87.5 ", "quality=87.5"},
    {"block-coder=Classic ", "block-coder=classic"},
    {"block_coder='classic'", "block-coder=classic"},
    {"profile=DICOM_RPCL", "profile=dicom-rpcl"},
    {"profile=1", "profile=imf"},
    {"tlm=True ", "tlm=true"},
    {"qos=yes", "qos=true"},
    {"cpu-stages=Colour + wavelet", "cpu-stages=colour+wavelet"},
    {"cpu-stages=colour, wavelet", "cpu-stages=colour+wavelet"},
    {"cpu-stages=6", "cpu-stages=colour+wavelet"},
    {"precincts=128x128,256x256 # as IMF", "precincts=128x128,256x256"},
    {"precincts=\"128x128\\,256x256\"", "precincts=128x128,256x256"},
};

/* Each has a line, and a part of the message. */
static const char *const refused[][2] = {
    {"bitrate=150,000", "whole number"},
    {"bitrate=150.000", "whole number"},
    {"bitrate=150 000", "whole number"},
    {"bitrate=150M", "no separators or units"},
    {"bitrate=", "whole number"},
    {"bitrate=-1", "from 0 to"},
    {"bitrate=4294967297", "from 0 to"},
    {"quality=87,5", "a point for decimals"},
    {"quality=101", "from 0 to 100"},
    {"quality=nan", "from 0 to 100"},
    {"quality=", "a number"},
    {"block-coder=clasic", "one of ht, classic"},
    {"block-coder=", "one of ht, classic"},
    {"block-coder=7", "one of ht, classic"},
    {"tlm=maybe", "true or false"},
    {"cpu-stages=colour/wavelet", "joined by +"},
    {"cpu-stages=256", "joined by +"},
    {"precincts=128x128\\", "backslash"},
    {"bit-rate=150000", "no property"},
    {"name=encoder", "no property"},
    {"stats=1", "no property"},
};

static GstElement *encoder_with(const char *properties) {
    g_autofree char *description = g_strconcat("cudahtj2kenc ", properties, NULL);
    g_autoptr(GError) error = NULL;
    GstElement *element = gst_parse_launch(description, &error);
    g_assert_no_error(error);
    return gst_object_ref_sink(element);
}

static void assert_properties(GstElement *element, const char *properties) {
    g_autoptr(GstElement) expected = encoder_with(properties);
    guint count;
    g_autofree GParamSpec **specs =
        g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
    for (guint i = 0; i < count; i++) {
        if (specs[i]->owner_type == GST_TYPE_OBJECT || !(specs[i]->flags & G_PARAM_WRITABLE))
            continue;
        g_auto(GValue) is = G_VALUE_INIT;
        g_auto(GValue) should = G_VALUE_INIT;
        g_object_get_property(G_OBJECT(element), specs[i]->name, &is);
        g_object_get_property(G_OBJECT(expected), specs[i]->name, &should);
        if (g_param_values_cmp(specs[i], &is, &should) != 0)
            g_error("%s is %s, not %s", specs[i]->name, gst_value_serialize(&is),
                    gst_value_serialize(&should));
    }
}

/* GStreamer would crash on this file. It reads files only once, so this test must come first. */
static void test_no_version(gconstpointer path) {
    g_autofree char *good = NULL;
    g_assert_true(g_file_get_contents(path, &good, NULL, NULL));
    g_assert_true(
        g_file_set_contents(path, "[_presets_]\nelement-name=GstCudaHtj2kEnc\n[new]\n", -1, NULL));
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    GstPreset *preset = GST_PRESET(harness->element);
    g_assert_false(gst_preset_load_preset(preset, "new"));
    harness_expect_warning(harness, "version=");
    g_assert_null(gst_preset_get_preset_names(preset));
    g_assert_false(gst_preset_save_preset(preset, "other"));
    g_assert_true(g_file_set_contents(path, good, -1, NULL));
}

static void test_released(void) {
    g_autoptr(GstElement) element = encoder_with("");
    g_assert_true(gst_preset_load_preset(GST_PRESET(element), "studio"));
    assert_properties(element, STUDIO);
    g_assert_true(gst_preset_load_preset(GST_PRESET(element), "defaults"));
    assert_properties(element, "");
}

static void test_understood(void) {
    for (gsize i = 0; i < G_N_ELEMENTS(understood); i++) {
        g_autofree char *name = g_strdup_printf("understood-%zu", i);
        g_autoptr(GstElement) element = encoder_with("");
        g_assert_true(gst_preset_load_preset(GST_PRESET(element), name));
        assert_properties(element, understood[i][1]);
    }
}

/* The good lines before and after the bad one must not load either. */
static void test_refused(void) {
    for (gsize i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autofree char *name = g_strdup_printf("refused-%zu", i);
        g_autoptr(Harness) harness = harness_new_encoder("", NULL);
        g_assert_false(gst_preset_load_preset(GST_PRESET(harness->element), name));
        harness_expect_warning(harness, refused[i][0]);
        g_assert_nonnull(strstr(harness->warnings->pdata[0], refused[i][1]));
        assert_properties(harness->element, "backend=cpu");
    }
}

static void test_absent(void) {
    g_autoptr(GstElement) element = encoder_with("");
    g_test_expect_message(NULL, G_LOG_LEVEL_MESSAGE, "*\"nowhere\" was not loaded*");
    g_assert_false(gst_preset_load_preset(GST_PRESET(element), "nowhere"));
    g_test_assert_expected_messages();
}

static void test_text_set_to_null(void) {
    g_autoptr(GstElement) element = encoder_with("");
    g_object_set(element, "precincts", NULL, NULL);
    g_assert_true(gst_preset_save_preset(GST_PRESET(element), "null"));
    g_object_set(element, "precincts", "64x64", NULL);
    g_assert_true(gst_preset_load_preset(GST_PRESET(element), "null"));
    assert_properties(element, "");
}

/* GStreamer passes over these files whole. */
static void test_bad_files(gconstpointer path) {
    static const char *const files[][2] = {
        {"[_presets_]\nelement-name=GstCudaHtj2kEnc \n[new]\n", "not \"GstCudaHtj2kEnc \""},
        {HEADER "[new]\nbitrate 150000\n", "bitrate 150000"},
        {"\xEF\xBB\xBF" HEADER "[new]\n", "byte-order mark"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(files); i++) {
        g_assert_true(g_file_set_contents(path, files[i][0], -1, NULL));
        g_autoptr(Harness) harness = harness_new_encoder("", NULL);
        g_assert_false(gst_preset_load_preset(GST_PRESET(harness->element), "new"));
        harness_expect_warning(harness, files[i][1]);
    }
}

static void write_presets(const char *path) {
    g_autoptr(GString) text = g_string_new(HEADER);
    g_string_append(text, released);
    for (gsize i = 0; i < G_N_ELEMENTS(understood); i++)
        g_string_append_printf(text, "[understood-%zu]\n%s\n", i, understood[i][0]);
    for (gsize i = 0; i < G_N_ELEMENTS(refused); i++)
        g_string_append_printf(text, "[refused-%zu]\nsop=true\n%s\neph=true\n", i, refused[i][0]);
    g_assert_true(g_file_set_contents(path, text->str, -1, NULL));
}

int main(int argc, char **argv) {
    /* The presets lie beside this program, and not among the user's own. */
    g_autofree char *data = g_strconcat(argv[0], "-data", NULL);
    g_autofree char *folder = g_build_filename(data, "gstreamer-1.0", "presets", NULL);
    g_autofree char *path = g_build_filename(folder, "GstCudaHtj2kEnc.prs", NULL);
    g_setenv("XDG_DATA_HOME", data, TRUE);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0755), ==, 0);
    write_presets(path);

    test_init(&argc, &argv);
    g_test_add_data_func("/presets/no-version", path, test_no_version);
    g_test_add_func("/presets/released", test_released);
    g_test_add_func("/presets/understood", test_understood);
    g_test_add_func("/presets/refused", test_refused);
    g_test_add_func("/presets/absent", test_absent);
    g_test_add_func("/presets/text-set-to-null", test_text_set_to_null);
    g_test_add_data_func("/presets/bad-files", path, test_bad_files);
    return g_test_run();
}
