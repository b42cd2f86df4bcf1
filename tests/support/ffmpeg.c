/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/peers.h"

#include <gio/gio.h>

const char *ffmpeg_program(void) {
    return g_getenv("HTJ2K_FFMPEG");
}

/* The arguments have single spaces between them. */
static GBytes *run_ffmpeg(const char *program, const char *arguments, GBytes *input) {
    g_autofree char *line = g_strconcat("ffmpeg -v error -xerror ", arguments, NULL);
    g_auto(GStrv) command = g_strsplit(line, " ", 0);
    g_free(command[0]);
    command[0] = g_strdup(program);
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) process =
        g_subprocess_newv((const char *const *)command,
                          G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, &error);
    g_assert_no_error(error);
    g_autoptr(GBytes) output = NULL;
    g_subprocess_communicate(process, input, NULL, &output, NULL, &error);
    g_assert_no_error(error);
    return g_subprocess_get_successful(process) ? g_steal_pointer(&output) : NULL;
}

/* Subsampled pictures come in planes. The rest come interleaved, with samples in the top bits. */
Image *ffmpeg_decode(const char *program, GBytes *stream, const Image *like) {
    g_autoptr(GBytes) output =
        run_ffmpeg(program, "-f j2k_pipe -c:v jpeg2000 -i - -f rawvideo -", stream);
    if (!output)
        return NULL;
    const guint8 *bytes = g_bytes_get_data(output, NULL);
    const gboolean planar = like->components > 1 && like->at[1].sub_x;
    const gsize size = like->at[0].depth > 8 ? 2 : 1;
    g_autoptr(Image) image = g_new0(Image, 1);
    gsize total = 0;
    for (int c = 0; c < like->components; c++) {
        const struct image_component *shape = &like->at[c];
        const struct image_component *out =
            image_add(image, shape->width, shape->height, shape->depth, shape->sub_x, shape->sub_y);
        const gsize count = (gsize)out->width * out->height;
        for (gsize i = 0; i < count; i++) {
            const gsize at = size * (planar ? total + i : i * like->components + c);
            if (at + size > g_bytes_get_size(output))
                return NULL;
            const int word = size == 2 ? bytes[at] | bytes[at + 1] << 8 : bytes[at];
            out->samples[i] = planar ? word : word >> (8 * size - out->depth);
        }
        total += count;
    }
    return total * size == g_bytes_get_size(output) ? g_steal_pointer(&image) : NULL;
}

GBytes *ffmpeg_encode_as(const Image *image, const char *pixel_format, gboolean as_file,
                         const struct peer_options *options) {
    g_autoptr(GString) arguments = g_string_new(NULL);
    g_string_printf(arguments,
                    "-f rawvideo -pix_fmt %s -s %dx%d -i - -c:v jpeg2000 -format %d -pred %d "
                    "-tile_width %d -tile_height %d -sop %d -eph %d -prog %d",
                    pixel_format, image->at[0].width, image->at[0].height, as_file,
                    options->reversible, options->tile_width, options->tile_height, options->sop,
                    options->eph, options->progression);
    for (int layer = 0; options->layers > 1 && layer < options->layers; layer++)
        g_string_append_printf(arguments, "%s%d", layer ? "," : " -layer_rates ",
                               layer_ratio(options, layer));
    g_string_append(arguments, " -f rawvideo -");
    g_autoptr(GBytes) planes = image_planes(image);
    return run_ffmpeg(ffmpeg_program(), arguments->str, planes);
}
