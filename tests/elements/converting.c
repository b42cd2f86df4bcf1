/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The format that videoconvert chooses for the encoder, from every format that GStreamer has.
 * The direct route is tried with each profile, and the others with one. With -m thorough, every
 * route is tried with every profile and alpha setting. */
#include "tests/support/harness.h"
#include "tests/support/peers.h"

static const char *const profiles[] = {"none", "imf", "dicom-rpcl", "broadcast", "rfc9828"};
static const char *const alpha_settings[] = {"auto", "keep", "drop"};

struct route {
    const char *name;
    const char *before; /* These elements lie between videoconvert and the encoder. */
    const char *after;
    gboolean hides_source; /* The encoder cannot follow the links beyond videoconvert. */
};

static const struct route routes[] = {
    {"direct", "", "", FALSE},
    {"hidden-source", "", "", TRUE},
    {"videoscale", "videoscale ! ", "", FALSE},
    {"caps-filter", "videoscale ! video/x-raw, width=32 ! ", "", FALSE},
    {"caps-filter-with-more-fields", "video/x-raw, interlace-mode=progressive, views=1 ! ", "",
     FALSE},
    {"size-downstream", "videoscale ! ", " ! image/x-jpc, width=32", FALSE},
    {"sampling-downstream", "", " ! image/x-jpc, sampling={ RGB, YCbCr-4:2:2 }", FALSE},
    {"muxer", "", " ! mj2mux", FALSE},
    {"payloader", "", " ! rtpj2kpay", FALSE},
};

/* Returns the formats of the caps' structures for system memory, as GstVideoFormatInfo. */
static GPtrArray *formats_in(GstCaps *caps) {
    GPtrArray *formats = g_ptr_array_new();
    const GEnumClass *all = g_type_class_ref(GST_TYPE_VIDEO_FORMAT);
    for (guint i = 0; i < all->n_values; i++) {
        const GstVideoFormatInfo *format = gst_video_format_get_info(all->values[i].value);
        g_autoptr(GstCaps) one =
            gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, format->name, NULL);
        if (gst_caps_can_intersect(one, caps))
            g_ptr_array_add(formats, (gpointer)format);
    }
    return formats;
}

static gboolean is_direct(const struct route *route) {
    return !*route->before && !route->hides_source;
}

/* Y410, Y412, Y416 and 1.22's AV12 lack the flag, and videoconvert then sees no alpha to keep. */
static guint alpha_bits(const struct route *route, const GstVideoFormatInfo *format) {
    if (is_direct(route))
        return format->n_components == 4 ? format->depth[3] : 0;
    return GST_VIDEO_FORMAT_INFO_HAS_ALPHA(format) ? format->depth[3] : 0;
}

static gboolean holds_all_of(const struct route *route, const GstVideoFormatInfo *to,
                             const GstVideoFormatInfo *from) {
    if (GST_VIDEO_FORMAT_INFO_IS_GRAY(to) && !GST_VIDEO_FORMAT_INFO_IS_GRAY(from))
        return FALSE;
    if (to->depth[0] < MAX(from->depth[0], from->depth[1]) ||
        alpha_bits(route, to) < alpha_bits(route, from))
        return FALSE;
    return GST_VIDEO_FORMAT_INFO_IS_GRAY(from) ||
           (to->w_sub[1] <= from->w_sub[1] && to->h_sub[1] <= from->h_sub[1]);
}

/* No order of formats helps here: videoconvert counts subsampling as a loss even for grey, and as a
 * worse one than depth. It takes a downstream that allows neither grey nor deep 4:4:4. */
static gboolean beyond_help(const GstVideoFormatInfo *source, const GstVideoFormatInfo *chosen,
                            const GstVideoFormatInfo *better) {
    return GST_VIDEO_FORMAT_INFO_IS_GRAY(source) && GST_VIDEO_FORMAT_INFO_IS_RGB(chosen) &&
           chosen->depth[0] >= 12 && better->w_sub[1] > 0;
}

/* Only negotiation is under test, so the caps stop short of the encoder. */
static GstPadProbeReturn catch_caps(GstPad *pad, GstPadProbeInfo *info, gpointer caught) {
    if (GST_EVENT_TYPE(info->data) != GST_EVENT_CAPS)
        return GST_PAD_PROBE_OK;
    GstCaps *caps;
    GstVideoInfo video;
    gst_event_parse_caps(info->data, &caps);
    g_assert_true(gst_video_info_from_caps(&video, caps));
    *(const GstVideoFormatInfo **)caught = video.finfo;
    return GST_PAD_PROBE_DROP;
}

static GstIterator *no_links(GstPad *pad, GstObject *parent) {
    return NULL;
}

/* The sources take their turns in one running pipeline, as after a change of input. */
struct trial {
    Harness *harness;
    GstElement *converter;
    const GstVideoFormatInfo *caught;
};

static void trial_start(struct trial *trial, const struct route *route, const char *properties) {
    g_autofree char *chain =
        g_strdup_printf("videoconvert name=converter ! %s cudahtj2kenc name=tested backend=cpu "
                        "threads=1 %s %s ! identity",
                        route->before, properties, route->after);
    *trial = (struct trial){.harness = harness_new(chain, NULL, NULL)};
    trial->converter = gst_bin_get_by_name(GST_BIN(trial->harness->pads->element), "converter");
    if (route->hides_source)
        gst_pad_set_iterate_internal_links_function(trial->converter->srcpads->data, no_links);
    gst_pad_add_probe(GST_VIDEO_ENCODER_SINK_PAD(trial->harness->element),
                      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, catch_caps, &trial->caught, NULL);
}

static const GstVideoFormatInfo *trial_convert(struct trial *trial, const char *source) {
    g_autofree char *caps =
        g_strdup_printf("video/x-raw, format=%s, width=64, height=64, framerate=25/1", source);
    harness_set_caps(trial->harness, caps);
    g_assert_nonnull(trial->caught);
    return trial->caught;
}

static void trial_end(struct trial *trial) {
    gst_object_unref(trial->converter);
    harness_free(trial->harness);
}

static void check_every_source(const struct route *route, const char *profile, const char *alpha) {
    g_autofree char *properties =
        g_strdup_printf("profile=%s alpha=%s block-coder=%s", profile, alpha,
                        g_str_equal(profile, "broadcast") ? "classic" : "ht");
    struct trial trial;
    trial_start(&trial, route, properties);
    g_autoptr(GstCaps) convertible = gst_pad_get_pad_template_caps(trial.converter->sinkpads->data);
    convertible = gst_caps_truncate(convertible);
    g_autoptr(GstCaps) taken =
        gst_pad_query_caps(GST_VIDEO_ENCODER_SINK_PAD(trial.harness->element), NULL);
    g_autoptr(GPtrArray) sources = formats_in(convertible);
    g_autoptr(GPtrArray) ours = formats_in(taken);
    g_assert_cmpuint(sources->len, >, 100);

    for (guint s = 0; s < sources->len; s++) {
        const GstVideoFormatInfo *source = sources->pdata[s];
        const GstVideoFormatInfo *chosen = trial_convert(&trial, source->name);
        g_assert_true(g_ptr_array_find(ours, chosen, NULL));
        if (g_ptr_array_find(ours, source, NULL))
            g_assert_cmpstr(chosen->name, ==, source->name);
        for (guint o = 0; o < ours->len && !holds_all_of(route, chosen, source); o++) {
            const GstVideoFormatInfo *other = ours->pdata[o];
            if (!holds_all_of(route, other, source) ||
                (!is_direct(route) && beyond_help(source, chosen, other)))
                continue;
            g_test_message("with %s, %s becomes %s, though %s loses nothing", properties,
                           source->name, chosen->name, other->name);
            g_test_fail();
            break;
        }
    }
    trial_end(&trial);
}

static void test_route(gconstpointer data) {
    const struct route *route = data;
    for (gsize p = 0; p < G_N_ELEMENTS(profiles); p++) {
        for (gsize a = 0; a < G_N_ELEMENTS(alpha_settings); a++) {
            const gboolean usual = a == 0 && (route == routes || g_str_equal(profiles[p], "imf"));
            if (usual || g_test_thorough())
                check_every_source(route, profiles[p], alpha_settings[a]);
        }
    }
}

/* Where videoconvert's score leaves a choice, little is added, and as little as can be is lost. */
static void test_closest(void) {
    static const struct {
        const char *properties, *source;
        guint depth, components;
    } cases[] = {
        {"", "P010_10BE", 10, 3},
        {"", "RGB16", 8, 3},
        {"profile=imf", "I420_10LE", 10, 3},
        {"profile=imf", "P010_10LE", 12, 3},
        {"profile=imf", "NV12", 8, 3},
        {"profile=broadcast block-coder=classic", "ARGB64", 12, 4},
        {"profile=broadcast block-coder=classic", "P016_LE", 12, 3},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct trial trial;
        trial_start(&trial, routes, cases[i].properties);
        const GstVideoFormatInfo *chosen = trial_convert(&trial, cases[i].source);
        g_test_message("%s becomes %s", cases[i].source, chosen->name);
        g_assert_cmpuint(chosen->depth[0], ==, cases[i].depth);
        g_assert_cmpuint(chosen->n_components, ==, cases[i].components);
        trial_end(&trial);
    }
}

/* The whole way, with pixels: only the byte order changes. */
static void test_exact_through_converter(void) {
    g_autoptr(Picture) picture = small_picture("GBRA_12BE", 0);
    g_autoptr(Image) expected = image_of(picture);
    g_autoptr(Harness) harness =
        harness_new("videoconvert dither=none ! cudahtj2kenc name=tested backend=cpu", NULL, NULL);
    harness_set_picture_caps(harness, picture, "");
    harness_push_picture(harness, picture);
    harness_expect_lossless(harness, expected);
}

static void test_free_source(void) {
    static const char *const cases[][2] = {{"", "sampling=YCbCr-4:2:0"},
                                           {"profile=imf", "sampling=YCbCr-4:2:2"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness = harness_new_pipeline(
            "videotestsrc num-buffers=1 ! videoconvert ! cudahtj2kenc backend=cpu %s ! "
            "fakesink name=out",
            cases[i][0]);
        harness_run(harness);
        g_autoptr(Image) image = openjpeg_decode(harness->frames->pdata[0]);
        g_assert_cmpint(image->at[0].depth, ==, 8);
        g_autofree char *caps = g_strconcat("image/x-jpc-htj2k, ", cases[i][1], NULL);
        harness_expect_caps(harness, caps);
    }
}

/* A caps filter puts the formats in the source's order, where newer ones come before these. */
static void test_free_source_behind_filter(void) {
    static const char *const cases[][2] = {
        {"", "ARGB64"}, {"block-coder=classic profile=broadcast bitrate=1000", "A444_10LE"}};
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Harness) harness =
            harness_new_pipeline("videotestsrc num-buffers=1 ! video/x-raw, width=64, height=48 ! "
                                 "cudahtj2kenc name=tested backend=cpu %s ! fakesink name=out",
                                 cases[i][0]);
        harness_play(harness);
        harness_wait(harness, 1);
        g_autoptr(GstCaps) caps =
            gst_pad_get_current_caps(GST_VIDEO_ENCODER_SINK_PAD(harness->element));
        g_assert_cmpstr(gst_structure_get_string(gst_caps_get_structure(caps, 0), "format"), ==,
                        cases[i][1]);
    }
}

/* The encoder prefers a deep format, but still takes the one that the other branch needs. */
static void test_tee(void) {
    g_autoptr(GPtrArray) frames = run_pipeline(
        "videotestsrc num-buffers=1 ! video/x-raw, format=P016_BE ! videoconvert ! tee name=tee ! "
        "queue ! cudahtj2kenc backend=cpu ! fakesink name=out "
        "tee. ! queue ! video/x-raw, format=I420 ! fakesink");
    g_assert_cmpuint(frames->len, ==, 1);
}

/* The library may know formats that this GStreamer does not. */
static void test_template(void) {
    g_autoptr(Harness) harness = harness_new_encoder("", NULL);
    g_autoptr(GstCaps) caps =
        gst_pad_get_pad_template_caps(GST_VIDEO_ENCODER_SINK_PAD(harness->element));
    for (gsize i = 0; htj2k_format_at(i); i++) {
        g_autoptr(GstCaps) one =
            gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, htj2k_format_at(i), NULL);
        g_assert_cmpint(gst_caps_can_intersect(one, caps), ==,
                        gst_video_format_from_string(htj2k_format_at(i)) !=
                            GST_VIDEO_FORMAT_UNKNOWN);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    for (gsize i = 0; i < G_N_ELEMENTS(routes); i++) {
        g_autofree char *name = g_strconcat("/converting/", routes[i].name, NULL);
        g_test_add_data_func(name, &routes[i], test_route);
    }
    g_test_add_func("/converting/closest", test_closest);
    g_test_add_func("/converting/exact-through-converter", test_exact_through_converter);
    g_test_add_func("/converting/free-source", test_free_source);
    g_test_add_func("/converting/free-source-behind-filter", test_free_source_behind_filter);
    g_test_add_func("/converting/tee", test_tee);
    g_test_add_func("/converting/template", test_template);
    return g_test_run();
}
