/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The markers, recomputed from the stream; the profiles; and JPH and JP2 files. */
#include "tests/support/harness.h"
#include "tests/support/jpylyzer.h"

#include <gio/gio.h>

enum {
    SIZ = 0xFF51,
    CAP = 0xFF50,
    COD = 0xFF52,
    TLM = 0xFF55,
    PLT = 0xFF58,
    QCD = 0xFF5C,
    QCC = 0xFF5D,
    SOT = 0xFF90,
    SOP = 0xFF91,
    EPH = 0xFF92,
    SOD = 0xFF93,
    EOC = 0xFFD9
};

static htj2k_device *device;

static const guint8 *next_segment(const guint8 *at) {
    return at + 2 + read_16(at + 2);
}

/* In the main header; NULL if there is none. */
static const guint8 *find_segment(GBytes *stream, guint marker) {
    const guint8 *at = (const guint8 *)g_bytes_get_data(stream, NULL) + 2;
    while (read_16(at) != marker && read_16(at) != SOT)
        at = next_segment(at);
    return read_16(at) == marker ? at : NULL;
}

/* Joins the contents of numbered segments, less `skip` bytes of each, and moves past them. */
static GByteArray *join_segments(const guint8 **at, guint marker, guint skip) {
    GByteArray *joined = g_byte_array_new();
    for (guint index = 0; *at && read_16(*at) == marker; *at = next_segment(*at), index++) {
        g_assert_cmpuint((*at)[4], ==, index);
        g_byte_array_append(joined, *at + 5 + skip, read_16(*at + 2) - 3 - skip);
    }
    return joined;
}

/* Nothing in a packet may look like a marker, so SOP markers show where packets really start. */
static const guint8 *packet_end(const guint8 *at, const guint8 *part_end, guint number) {
    g_assert_cmphex(read_16(at), ==, SOP);
    g_assert_cmpuint(read_16(at + 4), ==, number & 0xFFFF);
    int headers = 0;
    for (at += 6; at < part_end && read_16(at) != SOP; at++) {
        headers += read_16(at) == EPH;
        g_assert_true(read_16(at) < SOT || read_16(at) == EPH);
    }
    g_assert_cmpint(headers, ==, 1);
    return at;
}

static void check_packets(const guint8 *at, const guint8 *part_end, guint *number) {
    g_autoptr(GByteArray) lengths = join_segments(&at, PLT, 0);
    g_assert_cmphex(read_16(at), ==, SOD);
    at += 2;
    for (guint i = 0, length = 0; i < lengths->len; i++) {
        length = length << 7 | (lengths->data[i] & 0x7F);
        if (lengths->data[i] & 0x80)
            continue;
        g_assert_cmpuint(length, ==, packet_end(at, part_end, (*number)++) - at);
        at += length;
        length = 0;
    }
    g_assert_true(at == part_end);
}

#define ALL_MARKERS " tlm=true plt=true sop=true eph=true"

/* Gives the number of tile-parts. */
static guint check_lengths(GBytes *stream) {
    const guint8 *at = find_segment(stream, TLM);
    g_assert_cmphex(at[5], ==, 0x60);
    g_autoptr(GByteArray) entries = join_segments(&at, TLM, 1);
    guint tile = 0, part = 0, number = 0;
    for (guint i = 0; i < entries->len; i += 6) {
        const guint32 length = read_32(at + 6);
        g_assert_cmphex(read_16(at), ==, SOT);
        g_assert_cmpmem(at + 4, 6, entries->data + i, 6);
        g_assert_cmpuint(read_16(at + 4), ==, tile);
        g_assert_cmpuint(at[10], ==, part);
        check_packets(at + 12, at + length, &number);
        if (++part == at[11]) {
            tile++;
            part = number = 0;
        }
        at += length;
    }
    g_assert_cmpuint(part, ==, 0);
    g_assert_cmphex(read_16(at), ==, EOC);
    g_assert_cmpuint(at + 2 - (const guint8 *)g_bytes_get_data(stream, NULL), ==,
                     g_bytes_get_size(stream));
    return entries->len / 6;
}

/* The most bit-planes in a QCD or QCC segment, less T.814's allowance for irreversible levels. */
static int magnitude_bound(const guint8 *at) {
    const guint8 *end = next_segment(at), *style = at + 4 + (read_16(at) == QCC);
    const int size = *style % 32 ? 2 : 1, bands = (int)(end - style - 1) / size;
    int bound = 8;
    for (int band = 0; band < bands; band++) {
        const int level = (bands - 1) / 3 - (band ? (band - 1) / 3 : 0);
        const int planes = (*style >> 5) + (style[1 + band * size] >> 3) - 1;
        bound = MAX(bound, planes - (size == 2 ? MAX(level - 1, 0) : 0));
    }
    return bound;
}

static void check_capabilities(GBytes *stream, gboolean reversible) {
    int bound = 0;
    for (const guint8 *at = find_segment(stream, QCD); read_16(at) == QCD || read_16(at) == QCC;
         at = next_segment(at))
        bound = MAX(bound, magnitude_bound(at));
    g_assert_cmpint(bound, <, 28);
    g_assert_cmphex(read_16(find_segment(stream, CAP) + 8), ==,
                    (reversible ? 0 : 0x20) | (bound - 8));
}

static void test_lengths(void) {
    for (guint32 seed = 0; seed < case_count(300); seed++) {
        struct random_case drawn = random_case_new(seed, 100);
        g_autofree char *options = g_strconcat(drawn.options, ALL_MARKERS, NULL);
        g_autoptr(GBytes) stream = encode(device, drawn.picture, options);
        check_lengths(stream);
        if (drawn.classic)
            g_assert_null(find_segment(stream, CAP));
        else
            check_capabilities(stream, drawn.reversible);
        random_case_clear(&drawn);
    }
}

/* More entries than one TLM or PLT segment holds. */
static void test_long_tables(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Picture) picture = picture_new("GRAY8", 240, 240, CONTENT_NOISE, random);
    g_autoptr(Image) expected = image_of(picture);
    g_autoptr(GBytes) tiles =
        encode(device, picture, "num-resolutions=1 tile-width=2 tile-height=2" ALL_MARKERS);
    g_autoptr(GBytes) packets =
        encode(device, picture, "num-resolutions=1 precincts=2x2" ALL_MARKERS);
    g_assert_cmpuint(check_lengths(tiles), ==, 14400);
    g_assert_cmpuint(check_lengths(packets), ==, 1);
    assert_exact(tiles, expected);
    assert_exact(packets, expected);
}

static void assert_segment(GBytes *stream, guint marker, const char *hex) {
    const guint8 *at = find_segment(stream, marker);
    g_autoptr(GString) actual = g_string_new(NULL);
    for (const guint8 *byte = at + 4; byte < next_segment(at); byte++)
        g_string_append_printf(actual, "%02x", *byte);
    g_assert_cmpstr(actual->str, ==, hex);
}

static void test_headers(void) {
    static const char *const cases[][4] = {
        /* No colour transform on YUV. B is 8 + 2 + 3 - 1 = 12. */
        {"Y444", "", "000200000004", "00000001000504044001"},
        {"GBR_12LE", "block-width=128 block-height=32 progression-order=cprl", "000200000009",
         "00040001010505034001"},
        {"GRAY8", "quality=50 num-resolutions=1 sop=true", "000200000020", "02000001000004044000"},
        {"ARGB64", "profile=imf", "00020000000c", "01020001010504044001778888888888"},
        {"UYVY", "profile=rfc9828 num-resolutions=2", "000200000004", "010300010001040440017788"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Picture) picture = small_picture(cases[i][0], 0);
        g_autoptr(GBytes) stream = encode(device, picture, cases[i][1]);
        g_assert_cmphex(read_16(find_segment(stream, SIZ) + 4), ==, 0x4000);
        assert_segment(stream, CAP, cases[i][2]);
        assert_segment(stream, COD, cases[i][3]);
    }
}

#define BROADCAST "block-coder=classic profile=broadcast frame-rate=25 bitrate=500"

/* CPRL, one layer, five levels, 64x64 blocks in the plain style, 9/7, and the profile's precincts.
 */
static void test_classic_headers(void) {
    g_autoptr(Picture) picture = small_picture("v210", 0);
    g_autoptr(GBytes) plain = encode(device, picture, "block-coder=classic");
    g_assert_cmphex(read_16(find_segment(plain, SIZ) + 4), ==, 0);
    assert_segment(plain, COD, "00000001000504040001");
    g_autoptr(GBytes) stream = encode(device, picture, BROADCAST);
    g_assert_cmphex(read_16(find_segment(stream, SIZ) + 4), ==, 0x0101);
    assert_segment(stream, COD, "01040001000504040000778888888888");
    g_assert_cmpuint(read_16(find_segment(stream, TLM) + 2), ==, 4 + 3 * 6);
    g_assert_cmpuint(find_segment(stream, SOT)[11], ==, 3);
}

static void test_dicom_levels(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(Picture) picture = picture_new("GRAY8", 2049, 2049, CONTENT_BLACK, random);
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(GBytes) stream = encode(cpu, picture, "profile=dicom-rpcl");
    assert_segment(stream, COD, "00020001000604044001");
    g_assert_nonnull(find_segment(stream, TLM));
}

static void test_jpylyzer_profiles(void) {
    static const char *const cases[][2] = {
        {"GBR_12LE", "profile=imf"},
        {"v210", "profile=imf quality=80"},
        {"GRAY16_LE", "profile=dicom-rpcl"},
        {"I420", "profile=rfc9828 quality=70 tune=visual"},
        {"A420", "tile-width=16" ALL_MARKERS},
        {"v210", BROADCAST},
        {"RGB", "block-coder=classic" ALL_MARKERS},
    };
    if (!have_jpylyzer())
        return;
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Picture) picture = small_picture(cases[i][0], 0);
        g_autoptr(GBytes) stream = encode(device, picture, cases[i][1]);
        g_autofree char *report =
            jpylyzer_report(stream, strstr(cases[i][1], "classic") ? "j2c" : "jhc");
        if (strstr(cases[i][1], "broadcast"))
            ASSERT_CONTAINS(report, "Broadcast Contribution Single Tile Profile, Mainlevel 1");
    }
}

static void test_files(void) {
    static const char *const cases[][3] = {
        {"RGB", "", "<enumCS>sRGB</enumCS>"},
        {"GRAY16_LE", "", "<enumCS>greyscale</enumCS>"},
        {"RGB10A2_LE", "", "<cTyp>opacity</cTyp>"},
        {"P010_10LE", "colorimetry=bt2100-pq", "<transfC>16</transfC>"},
    };
    if (!have_jpylyzer())
        return;
    for (gsize n = 0; n < 2 * G_N_ELEMENTS(cases); n++) {
        const gsize i = n / 2, classic = n % 2;
        g_autoptr(Picture) picture = small_picture(cases[i][0], 0);
        g_autoptr(Image) expected = image_of(picture);
        g_autoptr(Harness) harness = classic
                                         ? harness_new_encoder("block-coder=classic", "image/jp2")
                                         : harness_new_encoder("", "image/jph");
        harness_set_picture_caps(harness, picture, cases[i][1]);
        harness_push_picture(harness, picture);
        g_autoptr(GBytes) file = harness_pull_bytes(harness);
        g_autofree char *report = jpylyzer_report(file, classic ? "jp2" : "jph");
        ASSERT_CONTAINS(report, classic && *cases[i][1] ? "<enumCS>sYCC</enumCS>" : cases[i][2]);
        assert_exact(file, expected);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    device = test_device();
    g_test_add_func("/code-streams/lengths", test_lengths);
    g_test_add_func("/code-streams/long-tables", test_long_tables);
    g_test_add_func("/code-streams/headers", test_headers);
    g_test_add_func("/code-streams/classic-headers", test_classic_headers);
    g_test_add_func("/code-streams/dicom-levels", test_dicom_levels);
    g_test_add_func("/code-streams/jpylyzer-profiles", test_jpylyzer_profiles);
    g_test_add_func("/code-streams/jph-and-jp2-files", test_files);
    const int status = g_test_run();
    htj2k_device_close(device);
    return status;
}
