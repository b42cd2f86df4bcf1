/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2kparse's caps tell the truth about other people's code-streams, files and demuxers. */
#include "tests/links/parser_inputs.h"

#define COD 0xFF52
#define COC 0xFF53
#define RSIZ_AT 6
#define FIRST_SUBSAMPLING_AT 43
enum { CMYK = 12, SRGB = 16, GREY = 17, SYCC = 18 };

#define TSDEMUX "image/x-jpc, framerate=25/1, interlace-mode=progressive, "
#define TSDEMUX_SRGB TSDEMUX "colorspace=sRGB, colorimetry=sRGB"
#define TSDEMUX_UNKNOWN TSDEMUX "colorspace=(string)NULL, colorimetry=(string)NULL"

struct labelling {
    const char *upstream, *downstream; /* These default to image/x-jpc. */
    const char *expected;              /* The output has these fields, */
    const char *absent;                /* and none of these, which spaces separate. */
    const char *warning;
};

/* Takes `input`, and sends it twice: a warning must come only once. */
static void check(GBytes *input, struct labelling labelling) {
    g_autoptr(GBytes) taken = input;
    g_autoptr(Harness) harness =
        harness_new("htj2kparse", labelling.upstream ? labelling.upstream : "image/x-jpc",
                    labelling.downstream ? labelling.downstream : "image/x-jpc");
    harness_push_bytes(harness, taken);
    harness_push_bytes(harness, taken);
    g_autofree char *expected = g_strconcat("image/x-jpc, ", labelling.expected, NULL);
    harness_expect_caps(harness, expected);
    g_autoptr(GstCaps) caps = harness_caps(harness);
    g_auto(GStrv) absent = g_strsplit(labelling.absent ? labelling.absent : "", " ", 0);
    for (char **name = absent; *name; name++)
        g_assert_false(gst_structure_has_field(gst_caps_get_structure(caps, 0), *name));
    if (labelling.warning)
        harness_expect_warning(harness, labelling.warning);
    harness_expect_no_warning(harness);
}

#define CHECK(input, ...) check(input, (struct labelling){__VA_ARGS__})

static GBytes *sample(const char *format) {
    return sample_ht(format, 48, 32, 0, "");
}

static GBytes *changed(GBytes *stream, gsize at, guint32 value, int size) {
    g_autoptr(GBytes) taken = stream;
    return patched(taken, at, value, size);
}

/* `factors` has two digits for each component, such as "11 21 21". */
static GBytes *subsampled(const char *format, const char *factors) {
    GBytes *stream = sample(format);
    for (gsize at = 0; at < strlen(factors); at += 3) {
        const guint32 both = (factors[at] - '0') << 8 | (factors[at + 1] - '0');
        stream = changed(stream, FIRST_SUBSAMPLING_AT + at, both, 2);
    }
    return stream;
}

static void test_subsampling(void) {
    CHECK(subsampled("RGB", "44 44 44"), .expected = "width=12, height=8, sampling=RGB",
          .absent = "pixel-aspect-ratio");
    CHECK(subsampled("GRAY8", "51"), .expected = "width=10, height=32, pixel-aspect-ratio=5/1");
    CHECK(subsampled("Y444", "22 42 42"), .expected = "width=24, sampling=YCbCr-4:2:2");
    CHECK(subsampled("Y444", "11 12 12"), .expected = "colorspace=sYUV", .absent = "sampling");
    CHECK(subsampled("Y444", "11 21 12"), .expected = "width=48", .absent = "sampling colorspace");
    CHECK(subsampled("AYUV", "11 11 22 22"), .expected = "width=48",
          .absent = "sampling colorspace colorimetry");
    CHECK(subsampled("AYUV", "11 22 22 22"), .expected = "width=48", .absent = "sampling");
}

static void test_no_sampling_from_a_list(void) {
    g_autoptr(GBytes) stream = subsampled("Y444", "11 21 12");
    g_autoptr(Harness) harness =
        harness_new("htj2kparse", "image/x-jpc", "image/x-jpc, sampling={RGB, YCbCr-4:2:2}");
    g_assert_cmpint(harness_push_buffer(harness, gst_buffer_new_wrapped_bytes(stream)), ==,
                    GST_FLOW_NOT_NEGOTIATED);
    harness_expect_error(harness, "does not take", "num-components");
}

static void test_overriding_headers(void) {
/* These end with two levels, blocks of 64 by 64, HT, and the wavelet. */
#define COC_OF(component, wavelet) LITERAL(component "\0\2\4\4\x40" wavelet)
#define COD_OF(colour, wavelet) LITERAL("\0\0\0\1" colour "\2\4\4\x40" wavelet)
    CHECK(with_main_segment(sample("RGB"), COC, COC_OF("\2", "\0")),
          .expected = "reversible=false");
    CHECK(with_tile_segment(sample("RGB"), COC, COC_OF("\1", "\0")),
          .expected = "reversible=false");
    CHECK(with_main_segment(sample_ht("GRAY8", 48, 32, 0, "quality=50"), COC, COC_OF("\0", "\1")),
          .expected = "reversible=true");
    CHECK(with_tile_segment(sample("Y444"), COD, COD_OF("\1", "\0")),
          .upstream = "image/x-jpc, colorspace=sYUV", .expected = "reversible=false, sampling=RGB");
    /* A wavelet of its own is from Part 2. */
    CHECK(with_main_segment(sample("RGB"), COC, COC_OF("\0", "\2")), .expected = "width=48",
          .absent = "reversible");
}

static void test_colour_boxes(void) {
#define H273_PQ box_of("colr", LITERAL("\5\0\0\0\x09\0\x10\0\x09\0"))
#define ICC box_of("colr", LITERAL("\2\0\0a profile"))
    CHECK(file_of(colour_box(SYCC), sample("I420")), .expected = "colorimetry=1:4:7:1");
    CHECK(file_of(colour_box(SYCC), sample("Y444")),
          .expected = "sampling=YCbCr-4:4:4, colorimetry=1:4:7:1");
    CHECK(file_of(colour_box(SYCC), sample("I420")), .downstream = "image/x-jpc, colorimetry=bt709",
          .expected = "colorimetry=bt709");
    CHECK(file_of(JOINED(colour_box(SYCC), H273_PQ), sample("Y444")),
          .expected = "sampling=YCbCr-4:4:4, colorimetry=bt2100-pq");
    CHECK(file_of(colour_box(SRGB), sample("Y444")), .expected = "sampling=RGB, colorimetry=sRGB");
    CHECK(file_of(ICC, sample("RGB")), .expected = "colorimetry=1:1:0:0", .warning = "ICC");
    CHECK(file_of(ICC, sample("RGB")), .downstream = "image/x-jpc, colorimetry=sRGB",
          .expected = "colorimetry=sRGB");
    CHECK(file_of(colour_box(CMYK), sample("AYUV")), .expected = "num-components=4",
          .absent = "sampling colorspace colorimetry", .warning = "colour space");
}

/* Each character is a channel: a colour's number, 'a' for alpha, or 'p' for premultiplied alpha. */
static GBytes *with_channels(guint8 space, const char *channels, const char *format) {
    GByteArray *definitions = g_byte_array_new();
    g_byte_array_append(definitions, (const guint8[]){0, strlen(channels)}, 2);
    for (gsize c = strlen(channels); c--;) {
        const gboolean colour = g_ascii_isdigit(channels[c]);
        const guint8 alpha_type = channels[c] == 'a' ? 1 : 2;
        const guint8 type = colour ? 0 : alpha_type, number = colour ? channels[c] - '0' : 0;
        g_byte_array_append(definitions, (const guint8[]){0, c, 0, type, 0, number}, 6);
    }
    GBytes *box = box_of("cdef", g_byte_array_free_to_bytes(definitions));
    return file_of(JOINED(colour_box(space), box), sample(format));
}

static void test_channels(void) {
    CHECK(with_channels(SRGB, "123a", "RGBA"), .expected = "sampling=RGBA");
    CHECK(with_channels(SRGB, "321a", "RGBA"), .expected = "sampling=BGRA");
    CHECK(with_channels(SRGB, "321", "RGB"), .expected = "sampling=BGR");
    CHECK(with_channels(SRGB, "123p", "RGBA"), .expected = "sampling=RGBA",
          .warning = "premultiplied");
    CHECK(with_channels(SRGB, "a123", "RGBA"), .expected = "width=48", .absent = "sampling",
          .warning = "order");
    CHECK(with_channels(SRGB, "231", "RGB"), .expected = "width=48", .absent = "sampling",
          .warning = "order");
    CHECK(with_channels(SYCC, "321", "Y444"), .expected = "width=48", .absent = "sampling",
          .warning = "order");
}

static void test_palette(void) {
    GBytes *boxes = JOINED(colour_box(SRGB), box_of("pclr", LITERAL("\0\1\3\7\7\7rgb")),
                           box_of("cmap", LITERAL("\0\0\1\0\0\0\1\1\0\0\1\2")));
    CHECK(file_of(boxes, sample("GRAY8")), .expected = "num-components=1",
          .absent = "sampling colorspace colorimetry", .warning = "palette");
}

static void test_cinema(void) {
    g_autofree char *xyz =
        g_strdup_printf("sampling=RGB, colorimetry=1:1:0:%d", GST_VIDEO_COLOR_PRIMARIES_SMPTEST428);
    for (guint rsiz = 3; rsiz <= 6; rsiz++)
        CHECK(changed(sample("RGB"), RSIZ_AT, rsiz, 2), .expected = xyz, .warning = "XYZ");
    CHECK(file_of(colour_box(SRGB), changed(sample("RGB"), RSIZ_AT, 3, 2)), .expected = xyz,
          .warning = "XYZ");
    CHECK(changed(sample("RGB"), RSIZ_AT, 3, 2), .upstream = "image/x-jpc, colorimetry=sRGB",
          .expected = "colorimetry=sRGB");
}

static void test_behind_tsdemux(void) {
    static const char *const upstreams[] = {TSDEMUX_SRGB, TSDEMUX_UNKNOWN};
    for (gsize i = 0; i < G_N_ELEMENTS(upstreams); i++) {
        const char *tsdemux = upstreams[i], *pq = "image/x-jpc, colorimetry=bt2100-pq";
        CHECK(sample("Y444"), tsdemux, pq,
              .expected = "sampling=YCbCr-4:4:4, colorimetry=bt2100-pq");
        CHECK(sample("RGB"), tsdemux, pq, .expected = "sampling=RGB, colorimetry=bt2100-pq");
        CHECK(sample("Y444"), tsdemux, "image/x-jpc, sampling=RGB", .expected = "colorimetry=sRGB");
        CHECK(sample("Y444"), tsdemux, .expected = "sampling=YCbCr-4:4:4, colorimetry=bt601",
              .warning = "taken for YUV");
        CHECK(sample("RGB"), tsdemux, .expected = "sampling=RGB, colorimetry=sRGB");
        CHECK(sample("I420"), tsdemux, .expected = "colorspace=sYUV, colorimetry=bt601");
    }
}

static void test_filter_names_yuv(void) {
    CHECK(sample("Y444"), .downstream = "image/x-jpc, sampling=YCbCr-4:4:4",
          .expected = "colorspace=sYUV");
    CHECK(sample("Y444"), .downstream = "image/x-jpc, colorimetry=bt709",
          .expected = "sampling=YCbCr-4:4:4");
}

static void test_behind_mxfdemux(void) {
    CHECK(sample("I420"), "image/x-jpc, interlaced=true, height=64",
          .expected = "interlace-mode=alternate, height=64", .absent = "interlaced");
    CHECK(sample("I420"), "image/x-jpc, interlaced=true, height=60",
          .expected = "interlace-mode=alternate, height=64");
    CHECK(sample("I420"), "image/x-jpc, interlaced=true, height=32",
          .expected = "interlace-mode=interleaved, height=32");
}

static void test_resolution_boxes(void) {
/* The capture has 72 by 72 points, and the display 3 times 10^2 by 4000/10. */
#define CAPTURE box_of("resc", LITERAL("\0\x48\0\1\0\x48\0\1\0\0"))
#define DISPLAY box_of("resd", LITERAL("\0\3\0\1\x0F\xA0\0\x0A\2\0"))
    CHECK(file_of(box_of("res ", CAPTURE), sample("RGB")), .expected = "width=48",
          .absent = "pixel-aspect-ratio");
    CHECK(file_of(box_of("res ", JOINED(DISPLAY, CAPTURE)), sample("RGB")),
          .expected = "pixel-aspect-ratio=3/4");
    CHECK(file_of(box_of("res ", DISPLAY), subsampled("GRAY8", "21")),
          .expected = "pixel-aspect-ratio=3/2");
}

/* The file's bytes alone carry the ratio from the encoder to the parser. */
static void test_pixel_aspect_ratio_survives(void) {
    static const char *const outputs[] = {"! image/jph", "block-coder=classic ! image/jp2"};
    static const char *const ratios[] = {"64/45", "10/11", "4320/4739"};
    for (gsize o = 0; o < G_N_ELEMENTS(outputs); o++) {
        for (gsize r = 0; r < G_N_ELEMENTS(ratios); r++) {
            g_autoptr(GPtrArray) files =
                run_pipeline("videotestsrc num-buffers=1 ! video/x-raw,format=A420,width=48,"
                             "height=32,pixel-aspect-ratio=%s ! cudahtj2kenc backend=cpu %s ! "
                             "fakesink name=out",
                             ratios[r], outputs[o]);
            g_autofree char *expected = g_strconcat("pixel-aspect-ratio=", ratios[r], NULL);
            CHECK(g_bytes_ref(files->pdata[0]), .expected = expected);
        }
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_func("/parser-labels/subsampling", test_subsampling);
    g_test_add_func("/parser-labels/no-sampling-from-a-list", test_no_sampling_from_a_list);
    g_test_add_func("/parser-labels/overriding-headers", test_overriding_headers);
    g_test_add_func("/parser-labels/colour-boxes", test_colour_boxes);
    g_test_add_func("/parser-labels/channels", test_channels);
    g_test_add_func("/parser-labels/palette", test_palette);
    g_test_add_func("/parser-labels/cinema", test_cinema);
    g_test_add_func("/parser-labels/behind-tsdemux", test_behind_tsdemux);
    g_test_add_func("/parser-labels/filter-names-yuv", test_filter_names_yuv);
    g_test_add_func("/parser-labels/behind-mxfdemux", test_behind_mxfdemux);
    g_test_add_func("/parser-labels/resolution-boxes", test_resolution_boxes);
    g_test_add_func("/parser-labels/pixel-aspect-ratio-survives", test_pixel_aspect_ratio_survives);
    return g_test_run();
}
