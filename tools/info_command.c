/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/info_command.h"

#include "tools/coded_file.h"
#include "tools/reading.h"

#include <stdio.h>

static const char *block_coder_of(const htj2k_header *header) {
    if (header->ht && header->classic)
        return "ht and classic";
    return header->ht ? "ht" : "classic";
}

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
    enum { H273_UNSPECIFIED = 2 };
    static const char *const spaces[] = {
        [HTJ2K_COLOUR_UNKNOWN] = "unknown", [HTJ2K_COLOUR_GREY] = "grey",
        [HTJ2K_COLOUR_RGB] = "RGB",         [HTJ2K_COLOUR_YCBCR] = "YCbCr",
        [HTJ2K_COLOUR_XYZ] = "XYZ",         [HTJ2K_COLOUR_OTHER] = "other"};
    static const char *const alphas[] = {[HTJ2K_ALPHA_NONE] = "none",
                                         [HTJ2K_ALPHA_STRAIGHT] = "straight",
                                         [HTJ2K_ALPHA_PREMULTIPLIED] = "premultiplied"};
    printf("colour space: %s\n", spaces[MIN(header->colour_space, HTJ2K_COLOUR_OTHER)]);
    if (header->primaries != H273_UNSPECIFIED || header->transfer != H273_UNSPECIFIED ||
        header->matrix != H273_UNSPECIFIED)
        printf("H.273: primaries %u, transfer %u, matrix %u, %s range\n", header->primaries,
               header->transfer, header->matrix, header->full_range ? "full" : "limited");
    if (header->icc_profile)
        printf("ICC profile: %zu bytes\n", header->icc_size);
    printf("alpha: %s\n", alphas[header->alpha]);
    printf("palette: %s\n", yes_or_no(header->palette));
}

static void print_header(const htj2k_header *header) {
    printf("size: %ux%u\n", header->width, header->height);
    printf("components: %u\n", header->components);
    print_components(header);
    print_colour(header);
    printf("pixel format: %s\n", header->format ? header->format : "none");
    printf("block coder: %s\n", block_coder_of(header));
    printf("reversible: %s\n", yes_or_no(header->reversible));
    printf("colour transform: %s\n", yes_or_no(header->colour_transform));
    printf("levels: %u\n", header->levels);
    printf("layers: %u\n", header->layers);
    printf("tiles: %u\n", header->tiles);
}

static enum exit_status run(const struct command *command, GOptionContext *context, char ***words) {
    if (!command_parse(command, context, words))
        return EXIT_MISUSED;
    g_auto(CodedFile) file = CODED_FILE_INIT;
    g_autoptr(GError) error = NULL;
    g_autoptr(FILE) input = open_for_reading((*words)[1], &error);
    if (!input || !coded_file_read(&file, input, &error)) {
        complain("%s: %s", (*words)[1], error->message);
        return EXIT_FAILED;
    }
    print_header(&file.header);
    return EXIT_DONE;
}

const struct command info_command = {
    "info", "FILE", "Describes a JPEG 2000 code-stream, or a JP2 or JPH file.", run};
