/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/peers.h"

#include <gio/gio.h>

const char *ffmpeg_program(void) {
    return g_getenv("HTJ2K_FFMPEG");
}

static GBytes *run_ffmpeg(const char *program, GBytes *stream) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GSubprocess) process =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE, &error,
                         program, "-v", "error", "-xerror", "-f", "j2k_pipe", "-c:v", "jpeg2000",
                         "-i", "-", "-f", "rawvideo", "-", NULL);
    g_assert_no_error(error);
    g_autoptr(GBytes) output = NULL;
    g_subprocess_communicate(process, stream, NULL, &output, NULL, &error);
    g_assert_no_error(error);
    return g_subprocess_get_successful(process) ? g_steal_pointer(&output) : NULL;
}

/* Subsampled pictures come in planes. The rest come interleaved, with samples in the top bits. */
Image *ffmpeg_decode(const char *program, GBytes *stream, const Image *like) {
    g_autoptr(GBytes) output = run_ffmpeg(program, stream);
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
