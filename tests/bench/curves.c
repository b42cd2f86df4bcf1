/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picture quality for the bytes: against the peers, and from frame to frame.
 * docs/rate-control.md explains its tables. */
#include "tests/support/generations.h"
#include "tests/support/peers.h"

#include <math.h>
#include <stdio.h>

#define FORMAT "I422_10LE"
#define MOST_PICTURES 6
#define NOISY_FRAMES 30

static const double rates[] = {0.5, 1, 2, 3, 4};
#define RATES G_N_ELEMENTS(rates)

enum series { FAST, BEST, CLASSIC, PART_1, SERIES };
static const char *const series_names[SERIES] = {"effort=fast", "effort=best",
                                                 "block-coder=classic", "OpenJPEG, Part 1"};
static const char *const series_colours[SERIES] = {"#0072b2", "#d55e00", "#cc79a7", "#009e73"};

/* A point has a PSNR, and its lead over OpenJPH's at the same size. */
struct point {
    double psnr, lead;
};

struct curves {
    char *name;
    struct point at[SERIES][RATES];
};

static htj2k_device *device;

static GBytes *by_openjpeg(const Image *image, double rate) {
    return openjpeg_encode(image, (gsize)(rate * image->at[0].width * image->at[0].height / 8));
}

static GBytes *by_us(const Picture *picture, double rate, enum series series) {
    g_autofree char *options = g_strdup_printf("bits-per-pixel=%g %s", rate, series_names[series]);
    return encode(device, picture, options);
}

static void measure_curves(struct curves *curves, const Picture *picture, const Image *image) {
    for (gsize r = 0; r < RATES; r++) {
        printf("%-14s %4.1f", curves->name, rates[r]);
        for (enum series s = 0; s < SERIES; s++) {
            g_autoptr(GBytes) stream =
                s == PART_1 ? by_openjpeg(image, rates[r]) : by_us(picture, rates[r], s);
            const double psnr = psnr_of(stream, image);
            curves->at[s][r] = (struct point){
                psnr, psnr - openjph_psnr_at(image, FALSE, g_bytes_get_size(stream))};
            printf("  %7.3f %+.3f", psnr, curves->at[s][r].lead);
        }
        printf("\n");
    }
}

static void measure_lossless(const Picture *picture, const Image *image) {
    g_autoptr(GBytes) ours = encode(device, picture, series_names[CLASSIC]);
    g_autoptr(GBytes) theirs = openjpeg_encode(image, 0);
    printf("  lossless: %zu bytes with %s, %zu by OpenJPEG\n", g_bytes_get_size(ours),
           series_names[CLASSIC], g_bytes_get_size(theirs));
}

/* OpenJPH has no rate control, so it holds the step that gives the first generation its size. */
static GBytes *by_openjph(const Image *image, double step) {
    OpenjphEncoder *encoder = openjph_open(image, FALSE, step);
    openjph_encode(encoder);
    GBytes *stream = openjph_last_stream(encoder);
    openjph_close(encoder);
    return stream;
}

static double openjph_step_for(const Image *image, double rate) {
    double fine = 1e-4, coarse = 0.5;
    for (int i = 0; i < 10; i++) {
        const double step = sqrt(fine * coarse);
        g_autoptr(GBytes) stream = by_openjph(image, step);
        const double bits = 8.0 * (double)g_bytes_get_size(stream);
        *(bits > rate * image->at[0].width * image->at[0].height ? &fine : &coarse) = step;
    }
    return coarse;
}

static double loss_by_peer(const Image *image, GBytes *(*peer)(const Image *, double),
                           double setting) {
    g_autoptr(Image) last = NULL;
    double first = 0;
    for (int generation = 0; generation < GENERATIONS; generation++) {
        g_autoptr(GBytes) stream = peer(last ? last : image, setting);
        g_clear_pointer(&last, image_free);
        last = openjpeg_decode(stream);
        first = generation ? first : image_psnr(last, image);
    }
    return first - image_psnr(last, image);
}

/* It takes the picture's centre, as the program `generations` does for the manual. */
static void measure_peers_generations(const Image *whole) {
    const int width = MIN(whole->at[0].width, 1024), height = MIN(whole->at[0].height, 576);
    g_autoptr(Image) image = image_crop(whole, (whole->at[0].width - width) / 4 * 2,
                                        (whole->at[0].height - height) / 2, width, height);
    for (int rate = 1; rate <= 4; rate *= 2)
        printf("  ten generations at %d bpp lose %.3f dB in OpenJPH, %.3f in OpenJPEG\n", rate,
               loss_by_peer(image, by_openjph, openjph_step_for(image, rate)),
               loss_by_peer(image, by_openjpeg, rate));
}

/* Each frame has its own noise of up to two codes, and is compared with its own input. */
static void measure_flicker(const Picture *picture, enum series series) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    double least = INFINITY, most = 0;
    for (int frame = 0; frame < NOISY_FRAMES; frame++) {
        g_autoptr(Image) noisy = image_of(picture);
        for (const struct image_component *c = noisy->at; c < noisy->at + noisy->components; c++) {
            for (int i = 0; i < c->width * c->height; i++) {
                const int sample = c->samples[i] + g_rand_int_range(random, -2, 3);
                c->samples[i] = CLAMP(sample, 0, (1 << c->depth) - 1);
            }
        }
        g_autoptr(Picture) input = picture_of_image(noisy, FORMAT);
        g_autoptr(GBytes) stream = by_us(input, 2, series);
        const double psnr = psnr_of(stream, noisy);
        least = MIN(least, psnr);
        most = MAX(most, psnr);
    }
    printf("  spread over %d noisy frames: %.3f dB\n", NOISY_FRAMES, most - least);
}

/* ---- The plot: a column for each picture, PSNR above and the lead over OpenJPH below ---- */

enum { PANEL_WIDTH = 190, PANEL_HEIGHT = 170, LEFT = 50, TOP = 50, GAP = 45 };

struct panel {
    double x, y, least, most, tick;
};

static double panel_x(const struct panel *panel, double rate) {
    return panel->x + (PANEL_WIDTH - GAP) * rate / rates[RATES - 1];
}

static double panel_y(const struct panel *panel, double value) {
    return panel->y + PANEL_HEIGHT * (panel->most - value) / (panel->most - panel->least);
}

static void draw_text(GString *svg, double x, double y, const char *anchor, const char *colour,
                      const char *text) {
    g_autofree char *line =
        g_markup_printf_escaped("<text x='%.0f' y='%.0f' text-anchor='%s' fill='%s'>%s</text>\n", x,
                                y, anchor, colour, text);
    g_string_append(svg, line);
}

static void draw_axes(GString *svg, const struct panel *panel) {
    char text[16];
    for (int i = (int)ceil(panel->least / panel->tick); i * panel->tick <= panel->most; i++) {
        const double y = panel_y(panel, i * panel->tick);
        g_string_append_printf(svg, "<path d='M%.0f %.1fh%d' stroke='#ddd'/>\n", panel->x, y,
                               PANEL_WIDTH - GAP);
        g_snprintf(text, sizeof text, "%g", i * panel->tick);
        draw_text(svg, panel->x - 4, y + 4, "end", "#444", text);
    }
    for (int rate = 0; rate <= (int)rates[RATES - 1]; rate++) {
        g_snprintf(text, sizeof text, "%d", rate);
        draw_text(svg, panel_x(panel, rate), panel->y + PANEL_HEIGHT + 14, "middle", "#444", text);
    }
}

static void draw_line(GString *svg, const struct panel *panel, const struct point *points,
                      double psnr_weight, double lead_weight, const char *colour) {
    g_string_append_printf(svg, "<polyline fill='none' stroke-width='1.5' stroke='%s' points='",
                           colour);
    for (gsize r = 0; r < RATES; r++)
        g_string_append_printf(
            svg, "%.1f,%.1f ", panel_x(panel, rates[r]),
            panel_y(panel, psnr_weight * points[r].psnr + lead_weight * points[r].lead));
    g_string_append(svg, "'/>\n");
}

static void draw_column(GString *svg, const struct curves *curves, int x) {
    const struct panel above = {x, TOP, curves->at[FAST][0].psnr - 1,
                                curves->at[PART_1][RATES - 1].psnr + 1, 4};
    const struct panel below = {x, TOP + PANEL_HEIGHT + GAP, -0.1, 1.5, 0.25};
    draw_text(svg, panel_x(&above, 2), TOP - 8, "middle", "#000", curves->name);
    draw_axes(svg, &above);
    draw_axes(svg, &below);
    draw_line(svg, &above, curves->at[FAST], 1, -1, "#000");
    draw_line(svg, &below, curves->at[FAST], 0, 0, "#000");
    for (enum series s = 0; s < SERIES; s++) {
        draw_line(svg, &above, curves->at[s], 1, 0, series_colours[s]);
        draw_line(svg, &below, curves->at[s], 0, 1, series_colours[s]);
    }
}

static char *draw(const struct curves *curves, int count) {
    const int width = LEFT + MAX(count, 4) * PANEL_WIDTH, height = TOP + 2 * (PANEL_HEIGHT + GAP);
    GString *svg = g_string_new(NULL);
    g_string_printf(svg,
                    "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' "
                    "font-family='sans-serif' font-size='11'>\n"
                    "<rect width='100%%' height='100%%' fill='#fff'/>\n",
                    width, height);
    draw_text(svg, LEFT, 18, "start", "#000", "OpenJPH");
    for (enum series s = 0; s < SERIES; s++)
        draw_text(svg, LEFT + 130 * (s + 1), 18, "start", series_colours[s], series_names[s]);
    draw_text(svg, width / 2.0, height - 10, "middle", "#000",
              "Bits a pixel. Above: PSNR in dB. Below: dB over OpenJPH at the same size.");
    for (int i = 0; i < count; i++)
        draw_column(svg, &curves[i], LEFT + i * PANEL_WIDTH);
    return g_string_free(g_string_append(svg, "</svg>\n"), FALSE);
}

int main(int argc, char **argv) {
    const int count = argc - 2;
    if (count < 1 || count > MOST_PICTURES || !g_str_has_suffix(argv[1], ".svg")) {
        g_printerr("usage: %s PLOT.svg PICTURE... (up to %d)\n", argv[0], MOST_PICTURES);
        return 2;
    }
    gst_init(NULL, NULL);
    device = device_open("");
    struct curves curves[MOST_PICTURES];
    printf("picture         bpp  PSNR and its lead over OpenJPH: %s; %s; %s; %s\n",
           series_names[FAST], series_names[BEST], series_names[CLASSIC], series_names[PART_1]);
    for (int i = 0; i < count; i++) {
        g_autoptr(Picture) picture = picture_load_whole(argv[2 + i], FORMAT);
        if (!picture)
            return 1;
        g_autoptr(Image) image = image_of(picture);
        curves[i].name = g_filename_display_basename(argv[2 + i]);
        measure_curves(&curves[i], picture, image);
        measure_lossless(picture, image);
        measure_peers_generations(image);
        for (enum series s = FAST; s <= CLASSIC; s++) {
            printf("  %s at 2 bpp:", series_names[s]);
            measure_flicker(picture, s);
        }
        fflush(stdout);
    }
    g_autofree char *svg = draw(curves, count);
    g_autoptr(GError) error = NULL;
    if (!g_file_set_contents(argv[1], svg, -1, &error))
        g_printerr("%s\n", error->message);
    for (int i = 0; i < count; i++)
        g_free(curves[i].name);
    htj2k_device_close(device);
    return error != NULL;
}
