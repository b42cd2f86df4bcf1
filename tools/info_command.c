/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/info_command.h"

#include "tools/coded_file.h"
#include "tools/formats/raster.h"
#include "tools/reading.h"

#include <stdio.h>

static const char *block_coder_of(const htj2k_header *header) {
    if (header->ht && header->classic)
        return "ht and classic";
    return header->ht ? "ht" : "classic";
}

static const char *colour_space_of(const htj2k_header *header) {
    static const char *const names[] = {
        [HTJ2K_COLOUR_UNKNOWN] = "unknown", [HTJ2K_COLOUR_GREY] = "grey",
        [HTJ2K_COLOUR_RGB] = "RGB",         [HTJ2K_COLOUR_YCBCR] = "YCbCr",
        [HTJ2K_COLOUR_XYZ] = "XYZ",         [HTJ2K_COLOUR_OTHER] = "other"};
    return names[MIN(header->colour_space, HTJ2K_COLOUR_OTHER)];
}

static const char *alpha_of(const htj2k_header *header) {
    static const char *const names[] = {[HTJ2K_ALPHA_NONE] = "none",
                                        [HTJ2K_ALPHA_STRAIGHT] = "straight",
                                        [HTJ2K_ALPHA_PREMULTIPLIED] = "premultiplied"};
    return names[header->alpha];
}

static gboolean has_code_points(const htj2k_header *header) {
    enum { UNSPECIFIED = 2 };
    return header->primaries != UNSPECIFIED || header->transfer != UNSPECIFIED ||
           header->matrix != UNSPECIFIED || header->full_range;
}

/* ---- For people ---- */

static const char *yes_or_no(gboolean value) {
    return value ? "yes" : "no";
}

static gboolean are_alike(const htj2k_component_info *a, const htj2k_component_info *b) {
    return a->depth == b->depth && a->is_signed == b->is_signed && a->dx == b->dx && a->dy == b->dy;
}

/* Neighbours that are alike share a line. */
static void print_components(const htj2k_header *header) {
    for (guint first = 0, end = 0; first < header->components; first = end) {
        const htj2k_component_info *info = &header->component[first];
        while (end < header->components && are_alike(info, &header->component[end]))
            end++;
        printf("component %u", first);
        if (end - first > 1)
            printf("-%u", end - 1);
        printf(": %ux%u, %u-bit %s, subsampled %ux%u\n", info->width, info->height, info->depth,
               info->is_signed ? "signed" : "unsigned", info->dx, info->dy);
    }
}

static void print_colour(const htj2k_header *header) {
    printf("colour space: %s\n", colour_space_of(header));
    if (has_code_points(header))
        printf("H.273: primaries %u, transfer %u, matrix %u, %s range\n", header->primaries,
               header->transfer, header->matrix, header->full_range ? "full" : "limited");
    if (header->icc_profile)
        printf("ICC profile: %zu bytes\n", header->icc_size);
    printf("alpha: %s\n", alpha_of(header));
    printf("palette: %s\n", yes_or_no(header->palette));
}

static void print_header(const htj2k_header *header) {
    printf("size: %ux%u\n", header->width, header->height);
    printf("components: %u\n", header->components);
    print_components(header);
    print_colour(header);
    if (header->x_resolution > 0)
        printf("resolution: %.5gx%.5g pixels an inch\n", header->x_resolution * METRES_IN_AN_INCH,
               header->y_resolution * METRES_IN_AN_INCH);
    printf("pixel format: %s\n", header->format ? header->format : "none");
    printf("block coder: %s\n", block_coder_of(header));
    printf("reversible: %s\n", yes_or_no(header->reversible));
    printf("colour transform: %s\n", yes_or_no(header->colour_transform));
    printf("levels: %u\n", header->levels);
    printf("layers: %u\n", header->layers);
    printf("tiles: %u\n", header->tiles);
}

/* ---- For programs ---- */

static const char *true_or_false(gboolean value) {
    return value ? "true" : "false";
}

static void print_json_components(const htj2k_header *header) {
    puts("  \"components\": [");
    for (guint c = 0; c < header->components; c++) {
        const htj2k_component_info *info = &header->component[c];
        printf("    {\"width\": %u, \"height\": %u, \"depth\": %u, \"signed\": %s, \"dx\": %u, "
               "\"dy\": %u}%s\n",
               info->width, info->height, info->depth, true_or_false(info->is_signed), info->dx,
               info->dy, c + 1 < header->components ? "," : "");
    }
    puts("  ],");
}

static void print_json_colour(const htj2k_header *header) {
    printf("  \"colour_space\": \"%s\",\n", colour_space_of(header));
    if (has_code_points(header))
        printf("  \"h273\": {\"primaries\": %u, \"transfer\": %u, \"matrix\": %u, \"full_range\": "
               "%s},\n",
               header->primaries, header->transfer, header->matrix,
               true_or_false(header->full_range));
    else
        puts("  \"h273\": null,");
    printf("  \"icc_profile_bytes\": %zu,\n", header->icc_size);
    printf("  \"alpha\": \"%s\",\n", alpha_of(header));
    printf("  \"palette\": %s,\n", true_or_false(header->palette));
}

/* No text here comes from the file, so none needs escaping. */
static void print_json(const htj2k_header *header) {
    printf("{\n  \"width\": %u,\n  \"height\": %u,\n", header->width, header->height);
    print_json_components(header);
    print_json_colour(header);
    if (header->x_resolution > 0)
        printf("  \"pixels_per_metre\": [%.7g, %.7g],\n", header->x_resolution,
               header->y_resolution);
    else
        puts("  \"pixels_per_metre\": null,");
    if (header->format)
        printf("  \"pixel_format\": \"%s\",\n", header->format);
    else
        puts("  \"pixel_format\": null,");
    printf("  \"block_coder\": \"%s\",\n", block_coder_of(header));
    printf("  \"reversible\": %s,\n", true_or_false(header->reversible));
    printf("  \"colour_transform\": %s,\n", true_or_false(header->colour_transform));
    printf("  \"levels\": %u,\n  \"layers\": %u,\n  \"tiles\": %u\n}\n", header->levels,
           header->layers, header->tiles);
}

static enum exit_status run(const struct command *command, GOptionContext *context, char ***words) {
    gboolean json = FALSE;
    const GOptionEntry entries[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print one JSON object", NULL},
        {0},
    };
    g_option_context_add_main_entries(context, entries, NULL);
    if (!command_parse(command, context, words))
        return EXIT_MISUSED;
    g_auto(CodedFile) file = CODED_FILE_INIT;
    g_autoptr(GError) error = NULL;
    g_autoptr(FILE) input = open_for_reading((*words)[1], &error);
    if (!input || !coded_file_read(&file, input, &error)) {
        complain("%s: %s", (*words)[1], error->message);
        return EXIT_FAILED;
    }
    if (json)
        print_json(&file.header);
    else
        print_header(&file.header);
    return EXIT_DONE;
}

const struct command info_command = {
    "info", "FILE", "Describes a JPEG 2000 code-stream, or a JP2 or JPH file.", run};
