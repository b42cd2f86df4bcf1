/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/regions.h"

static void draw_side(GRand *random, guint room, guint32 *start, guint32 *size) {
    *start = g_rand_int_range(random, 0, 4) ? g_rand_int_range(random, 0, (gint32)room) : 0;
    const guint left = room - *start, most = g_rand_boolean(random) ? left : MIN(left, 3);
    *size = g_rand_int_range(random, 0, 6) ? g_rand_int_range(random, 1, (gint32)most + 1) : 0;
}

htj2k_region region_draw(GRand *random, guint width, guint height) {
    htj2k_region region;
    draw_side(random, width, &region.x, &region.width);
    draw_side(random, height, &region.y, &region.height);
    return region;
}

struct span {
    int first, count;
};

/* `pixel` and `sample` are the subsampling of the first component and of this one. */
static struct span span_of(guint start, guint size, guint pixel, guint sample, int room) {
    const int first = MIN((int)(start * pixel / sample), room);
    const int count = size ? (int)((size * pixel + sample - 1) / sample) : room;
    return (struct span){first, MIN(count, room - first)};
}

/* Each plane has a border of one sample. */
void assert_region_matches(htj2k_decoder *decoder, htj2k_picture picture, const Image *whole) {
    htj2k_region region = picture.region;
    g_test_message("%ux%u at (%u, %u), reduce %u", region.width, region.height, region.x, region.y,
                   picture.reduce);
    if (region.x && !region.width)
        region.width = whole->at[0].width - region.x;
    if (region.y && !region.height)
        region.height = whole->at[0].height - region.y;
    g_autoptr(GBytes) stream = g_bytes_new_static(picture.data, picture.size);
    htj2k_component_info infos[4];
    probe(stream, picture.reduce, infos);
    g_autoptr(Image) ours = g_new0(Image, 1);
    g_autoptr(Image) expected = g_new0(Image, 1);
    htj2k_component_plane planes[4];
    for (int c = 0; c < whole->components; c++) {
        const struct image_component *from = &whole->at[c];
        const struct span x =
            span_of(region.x, region.width, infos[0].dx, infos[c].dx, from->width);
        const struct span y =
            span_of(region.y, region.height, infos[0].dy, infos[c].dy, from->height);
        const int pitch = x.count + 2;
        gint32 *into = image_add(ours, pitch, y.count + 2, from->depth, 0, 0)->samples;
        gint32 *wanted = image_add(expected, pitch, y.count + 2, from->depth, 0, 0)->samples;
        for (int i = 0; i < pitch * (y.count + 2); i++)
            into[i] = wanted[i] = 1 << 29;
        for (int row = 0; row < y.count && x.count; row++)
            memcpy(wanted + (row + 1) * pitch + 1,
                   from->samples + (y.first + row) * from->width + x.first,
                   x.count * sizeof *wanted);
        planes[c] = (htj2k_component_plane){into + pitch + 1, pitch * (ptrdiff_t)sizeof *into};
    }
    picture.component_planes = planes;
    picture.component_plane_count = whole->components;
    htj2k_error error;
    ASSERT_OK(try_decoding(decoder, &picture, NULL, &error) == HTJ2K_OK, error);
    assert_near(ours, expected, 0);
}
