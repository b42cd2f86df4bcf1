/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a picture loses when it is decoded and coded again. docs/rate-control.md explains the
 * table. */
#include "tests/support/generations.h"
#include "tests/support/decode.h"

#include <stdio.h>

#define BISECTIONS 12

static char *format = "I422_10LE", *options = "", *rates = "1,2,4";
static int width, height;

static const GOptionEntry flags[] = {
    {"format", 'f', 0, G_OPTION_ARG_STRING, &format, "The pixel format", "I422_10LE"},
    {"options", 'o', 0, G_OPTION_ARG_STRING, &options, "More of the encoder's options",
     "\"effort=best tune=visual\""},
    {"rates", 'r', 0, G_OPTION_ARG_STRING, &rates, "In bits a pixel", "1,2,4"},
    {"width", 0, 0, G_OPTION_ARG_INT, &width, "Take only so much of each picture's centre", NULL},
    {"height", 0, 0, G_OPTION_ARG_INT, &height, "The same, down", NULL},
    G_OPTION_ENTRY_NULL,
};

static struct chain_of_hops chain;

static char *at_rate(double rate) {
    return g_strdup_printf("%s bits-per-pixel=%g", options, rate);
}

/* Gives the options of the finest fixed step whose code-stream is within the rate. */
static char *at_fixed_step(const Picture *picture, double rate) {
    const double budget = rate * picture->info.width * picture->info.height / 8;
    double fits = 1, too_fine = 100;
    for (int i = 0; i < BISECTIONS; i++) {
        const double middle = (fits + too_fine) / 2;
        g_autofree char *tried =
            g_strdup_printf("%s rate-control=quality effort=fast quality=%f", options, middle);
        g_autoptr(GBytes) stream = encode(chain.device, picture, tried);
        *((double)g_bytes_get_size(stream) > budget ? &too_fine : &fits) = middle;
    }
    return g_strdup_printf("%s rate-control=quality effort=fast quality=%f", options, fits);
}

/* Gives the PSNR of `picture` after one more hop. */
static double psnr_after_hop(const Picture *picture, double rate, const Picture *original) {
    g_autofree char *settings = at_rate(rate);
    g_autoptr(Picture) decoded = hop(&chain, picture, settings);
    return picture_psnr(decoded, original);
}

static void measure(const char *name, const Picture *picture, double rate) {
    g_autofree char *settings = at_rate(rate), *fixed = at_fixed_step(picture, rate);
    g_autoptr(Picture) first = hop(&chain, picture, settings);
    const double psnr = picture_psnr(first, picture);
    printf("%-14s %4.1f %7.3f %7.3f %7.3f %7.3f", name, rate, psnr,
           loss_over_generations(&chain, picture, settings, FALSE),
           loss_over_generations(&chain, picture, fixed, FALSE),
           loss_over_generations(&chain, picture, settings, TRUE));
    static const double higher[] = {1.1, 2}, lower[] = {0.95, 0.75};
    for (gsize i = 0; i < G_N_ELEMENTS(higher); i++)
        printf(" %7.3f", psnr - psnr_after_hop(first, rate * higher[i], picture));
    for (gsize i = 0; i < G_N_ELEMENTS(lower); i++)
        printf(" %7.3f", psnr_after_hop(picture, rate * lower[i], picture) -
                             psnr_after_hop(first, rate * lower[i], picture));
    printf("\n");
    fflush(stdout);
}

static Picture *load(const char *path) {
    if (!width || !height)
        return picture_load_whole(path, format);
    g_autoptr(Picture) centre = picture_load(path, width, height);
    return centre ? picture_convert(centre, format) : NULL;
}

int main(int argc, char **argv) {
    g_autoptr(GOptionContext) context = g_option_context_new("PICTURE...");
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(context, flags, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc < 2) {
        g_printerr("%s\n", error ? error->message : "name some pictures, or see --help");
        return 2;
    }
    gst_init(NULL, NULL);
    g_autoptr(htj2k_device) device = device_open("");
    g_autoptr(htj2k_decoder) decoder = decoder_open(device, "async-depth=1");
    chain = (struct chain_of_hops){device, decoder};
    g_auto(GStrv) rate_list = g_strsplit(rates, ",", 0);
    printf("                            dB lost over ten hops   in a second hop at a rate of\n"
           "picture         bpp    PSNR    same   fixed   logos   110 %%   200 %%    95 %%    75 "
           "%%\n");
    for (int i = 1; i < argc; i++) {
        g_autoptr(Picture) picture = load(argv[i]);
        if (!picture)
            return 1;
        g_autofree char *name = g_filename_display_basename(argv[i]);
        for (char **rate = rate_list; *rate; rate++)
            measure(name, picture, g_ascii_strtod(*rate, NULL));
    }
    return 0;
}
