/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/random_case.h"

#include "htj2k.h"

const char *known_format_at(gsize index) {
    for (gsize i = 0; htj2k_format_at(i); i++) {
        const char *name = htj2k_format_at(i);
        if (gst_video_format_from_string(name) != GST_VIDEO_FORMAT_UNKNOWN && index-- == 0)
            return name;
    }
    return NULL;
}

gsize format_count(void) {
    gsize count = 1;
    while (known_format_at(count))
        count++;
    return count;
}

static gboolean one_in(GRand *random, int n) {
    return g_rand_int_range(random, 0, n) == 0;
}

static int random_side(GRand *random, int largest) {
    return g_rand_int_range(random, 1, (one_in(random, 5) ? 8 : largest) + 1);
}

static void draw_packet_options(GRand *random, GString *options) {
    enum { PCRL = 3, CPRL };
    static const char *const orders[] = {"lrcp", "rlcp", "rpcl", "pcrl", "cprl"};
    static const char *const markers[] = {"tlm", "plt", "sop", "eph"};
    const int order = g_rand_int_range(random, 0, 5);
    g_string_append_printf(options, " progression-order=%s", orders[order]);
    if (order != PCRL && one_in(random, 2))
        g_string_append_printf(options, " tile-parts=%s",
                               order == CPRL ? "components" : "resolutions");
    const int precinct_sizes = one_in(random, 2) ? 0 : g_rand_int_range(random, 1, 4);
    for (int i = 0; i < precinct_sizes; i++) {
        const int width = 1 << g_rand_int_range(random, 1, 8);
        g_string_append_printf(options, "%s%dx%d", i ? "," : " precincts=", width,
                               1 << g_rand_int_range(random, 1, 8));
    }
    for (gsize i = 0; i < G_N_ELEMENTS(markers); i++) {
        if (one_in(random, 3))
            g_string_append_printf(options, " %s=true", markers[i]);
    }
}

struct random_case random_case_new(guint32 seed, int largest) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    const char *format = known_format_at(seed % format_count());
    const int width = random_side(random, largest), height = random_side(random, largest);
    const enum content content = g_rand_int_range(random, 0, CONTENT_COUNT);

    struct random_case drawn = {.picture = picture_new(format, width, height, content, random),
                                .tile_width = width,
                                .tile_height = height};
    drawn.reversible = one_in(random, 2);
    drawn.levels = g_rand_int_range(random, 0, 10);
    GString *options = g_string_new(NULL);
    g_string_printf(options, "num-resolutions=%d", drawn.levels + 1);
    if (!drawn.reversible) {
        const int quality = one_in(random, 4) ? 100 : g_rand_int_range(random, 1, 100);
        g_string_append_printf(options, " quality=%d tune=%s", quality,
                               one_in(random, 3) ? "visual" : "psnr");
    }
    if (one_in(random, 2)) {
        const int x = g_rand_int_range(random, 2, 11);
        g_string_append_printf(options, " block-width=%d block-height=%d", 1 << x,
                               1 << g_rand_int_range(random, 2, 13 - x));
    }
    if (one_in(random, 3)) {
        drawn.tile_width = g_rand_int_range(random, width / 5 + 1, width + 1);
        drawn.tile_height = g_rand_int_range(random, height / 5 + 1, height + 1);
        g_string_append_printf(options, " tile-width=%d tile-height=%d", drawn.tile_width,
                               drawn.tile_height);
    }
    draw_packet_options(random, options);
    drawn.classic = one_in(random, 3);
    if (drawn.classic)
        g_string_append(options, " block-coder=classic");
    drawn.options = g_string_free(options, FALSE);
    g_test_message("seed %u: %s %dx%d, content %d, %s", seed, format, width, height, content,
                   drawn.options);
    return drawn;
}

void random_case_clear(struct random_case *drawn) {
    picture_free(drawn->picture);
    g_free(drawn->options);
}
