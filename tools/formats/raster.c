/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/formats/raster.h"

#include "tools/scratch.h"

enum { MOST_DEPTH = 16 };

void shape_assume_colours(Shape *shape) {
    if (shape->components > 4)
        return;
    shape->colour_space = shape->components < 3 ? HTJ2K_COLOUR_GREY : HTJ2K_COLOUR_RGB;
    shape->alpha = shape->components % 2 ? HTJ2K_ALPHA_NONE : HTJ2K_ALPHA_STRAIGHT;
}

static guint32 side_of(guint32 full, gboolean chroma_is_halved, guint component) {
    return chroma_is_halved && (component == 1 || component == 2) ? full - full / 2 : full;
}

static gsize plane_bytes(const Shape *shape, guint component) {
    return (gsize)side_of(shape->width, shape->half_width_chroma, component) *
           side_of(shape->height, shape->half_height_chroma, component) * shape->sample_bytes;
}

/* Gives the bytes that the first `count` components take. */
static gsize bytes_before(const Shape *shape, guint count) {
    const guint chroma = CLAMP(count, 1, 3) - 1;
    return (count - chroma) * plane_bytes(shape, 0) + chroma * plane_bytes(shape, 1);
}

gsize shape_bytes(const Shape *shape) {
    return bytes_before(shape, shape->components);
}

gboolean raster_allocate(Raster *raster, GError **error) {
    Shape *shape = &raster->shape;
    if (shape->depth < 1 || shape->depth > MOST_DEPTH)
        return FAIL(error, "it has %u bits a sample, and only 1 to %d can be kept", shape->depth,
                    MOST_DEPTH);
    if (shape->components < 1 || shape->components > HTJ2K_MAX_COMPONENTS)
        return FAIL(error, "it has %u components, and only 1 to %d can be kept", shape->components,
                    HTJ2K_MAX_COMPONENTS);
    if (!shape->sample_bytes)
        shape->sample_bytes = shape->depth > 8 ? 2 : 1;
    shape->big_endian = shape->big_endian && shape->sample_bytes > 1;
    const double bytes =
        (double)shape->width * shape->height * shape->components * shape->sample_bytes;
    if (bytes == 0)
        return FAIL(error, "it has no pixels");
    if (bytes > (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE))
        return FAIL(error, "its %ux%u pixels do not fit in memory", shape->width, shape->height);
    raster->data = raster->allocate(raster->owner, shape_bytes(shape), error);
    return raster->data != NULL;
}

RasterComponent raster_component(const Raster *raster, guint index) {
    const Shape *shape = &raster->shape;
    RasterComponent component = {
        .data = raster->data +
                (shape->planar ? bytes_before(shape, index) : index * shape->sample_bytes),
        .width = side_of(shape->width, shape->half_width_chroma, index),
        .height = side_of(shape->height, shape->half_height_chroma, index),
        .step = (gsize)shape->sample_bytes * (shape->planar ? 1 : shape->components),
    };
    component.stride = component.step * component.width;
    return component;
}

void raster_get_row(const Raster *raster, guint component, guint32 y, gint32 *samples) {
    const Shape *shape = &raster->shape;
    const RasterComponent from = raster_component(raster, component);
    const guint8 *at = from.data + y * from.stride;
    const gint32 sign = shape->is_signed ? 1 << (8 * shape->sample_bytes - 1) : 0;
    const int high = !shape->big_endian;
    for (guint32 x = 0; x < from.width; x++, at += from.step) {
        const gint32 bits = shape->sample_bytes == 1 ? *at : at[high] << 8 | at[!high];
        samples[x] = (bits ^ sign) - sign;
    }
}

void raster_put(Raster *raster, guint component, guint32 x, guint32 y, const guint16 *samples,
                gsize step, guint32 count) {
    const RasterComponent to = raster_component(raster, component);
    guint8 *at = to.data + y * to.stride + x * to.step;
    if (raster->shape.sample_bytes == 1) {
        for (gsize i = 0; i < count; i++)
            at[i * to.step] = (guint8)samples[i * step];
        return;
    }
    const gboolean swaps = raster->shape.big_endian;
    for (gsize i = 0; i < count; i++) {
        const guint16 word = swaps ? GUINT16_SWAP_LE_BE(samples[i * step]) : samples[i * step];
        memcpy(at + i * to.step, &word, sizeof word);
    }
}

/* Gives the OR of all samples, which is much quicker than looking at each. */
static guint bits_in_use(const Raster *raster) {
    const gsize size = shape_bytes(&raster->shape);
    const guint16 *words = (const guint16 *)raster->data;
    guint16 all = size % 2 ? raster->data[size - 1] : 0;
    for (gsize i = 0; i < size / 2; i++)
        all |= words[i];
    if (raster->shape.sample_bytes == 1)
        return (all | all >> 8) & 0xFF;
    return raster->shape.big_endian ? GUINT16_SWAP_LE_BE(all) : all;
}

/* The encoder ignores the bits above the depth, so a sample that used them would come out wrong. */
gboolean raster_set_depth(Raster *raster, guint32 depth, GError **error) {
    Shape *shape = &raster->shape;
    if (depth > shape->depth)
        return FAIL(error, "it has only %u bits a sample, not %u", shape->depth, depth);
    shape->depth = depth;
    if (depth == 8 * shape->sample_bytes)
        return TRUE;
    if (!shape->is_signed && !(bits_in_use(raster) >> depth))
        return TRUE;
    const gint32 least = shape->is_signed ? -(1 << (depth - 1)) : 0;
    g_autofree gint32 *row = scratch_new(shape->width, sizeof(gint32));
    for (guint c = 0; c < shape->components; c++) {
        const RasterComponent component = raster_component(raster, c);
        for (guint32 y = 0; y < component.height; y++) {
            raster_get_row(raster, c, y, row);
            for (guint32 x = 0; x < component.width; x++) {
                if ((guint32)(row[x] - least) >> depth)
                    return FAIL(error, "the sample %d at %u,%u does not fit in %u bits", row[x], x,
                                y, depth);
            }
        }
    }
    return TRUE;
}

void raster_make_little_endian(Raster *raster) {
    guint16 *words = (guint16 *)raster->data;
    const gsize count = raster->shape.big_endian ? shape_bytes(&raster->shape) / 2 : 0;
    for (gsize i = 0; i < count; i++)
        words[i] = GUINT16_SWAP_LE_BE(words[i]);
    raster->shape.big_endian = FALSE;
}

gboolean raster_turn(Raster *raster, gboolean transpose, gboolean mirror_across,
                     gboolean mirror_down, GError **error) {
    if (!transpose && !mirror_across && !mirror_down)
        return TRUE;
    Shape *shape = &raster->shape;
    g_assert(!shape->half_width_chroma && !shape->half_height_chroma);
    Raster old = *raster;
    g_autofree guint8 *copy = old.data = scratch_try_new(shape_bytes(shape), 1);
    if (!copy)
        return FAIL(error, "there is no memory to turn it upright");
    memcpy(copy, raster->data, shape_bytes(shape));
    if (transpose) {
        shape->width = old.shape.height;
        shape->height = old.shape.width;
        raster->x_resolution = old.y_resolution;
        raster->y_resolution = old.x_resolution;
    }
    for (guint c = 0; c < (shape->planar ? shape->components : 1); c++) {
        const RasterComponent from = raster_component(&old, c), to = raster_component(raster, c);
        const gsize across = transpose ? from.stride : from.step;
        const gsize down = transpose ? from.step : from.stride;
        for (guint32 y = 0; y < to.height; y++) {
            const guint8 *line = from.data + (mirror_down ? to.height - 1 - y : y) * down;
            for (guint32 x = 0; x < to.width; x++)
                memcpy(to.data + y * to.stride + x * to.step,
                       line + (mirror_across ? to.width - 1 - x : x) * across, to.step);
        }
    }
    return TRUE;
}

gboolean profile_is_for(const void *profile, gsize size, const char *space) {
    enum { SPACE_AT = 16, SPACE_BYTES = 4 };
    return size >= SPACE_AT + SPACE_BYTES &&
           memcmp((const char *)profile + SPACE_AT, space, SPACE_BYTES) == 0;
}

gboolean raster_has_profile_for(const Raster *raster, const char *space) {
    gsize size = 0;
    const void *profile = raster->icc_profile ? g_bytes_get_data(raster->icc_profile, &size) : NULL;
    return profile_is_for(profile, size, space);
}

void raster_clear(Raster *raster) {
    g_clear_pointer(&raster->icc_profile, g_bytes_unref);
    g_clear_pointer(&raster->profile_fault, g_free);
}
