/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/codec/formats.h"

#include "common/base/error.h"

/* A component is {plane, step, offset, depth, sub_x, sub_y}; see struct component. */
// clang-format off
#define PLANE(plane, depth, sub_x, sub_y) {plane, (depth) > 8 ? 16 : 8, 0, depth, sub_x, sub_y}
#define FULL(plane, depth) PLANE(plane, depth, 0, 0)

/* Each component has a plane of its own. */
#define YUV(depth, sub_x, sub_y) \
    FULL(0, depth), PLANE(1, depth, sub_x, sub_y), PLANE(2, depth, sub_x, sub_y)
#define GBR(depth) FULL(2, depth), FULL(0, depth), FULL(1, depth)

/* Cb and Cr share a plane. Samples fill the top of `size` bits; `cb` is 0 if Cb comes first. */
#define SEMI(size, depth, cb, sub_x, sub_y) \
    {0, size, (size) - (depth), depth, 0, 0}, \
    {1, 2 * (size), ((cb) + 1) * (size) - (depth), depth, sub_x, sub_y}, \
    {1, 2 * (size), (2 - (cb)) * (size) - (depth), depth, sub_x, sub_y}

/* All components share one plane. The last arguments are their offsets in bits. */
#define AT(step, depth, offset) {0, step, offset, depth, 0, 0}
#define PACKED(step, depth, a, b, c) AT(step, depth, a), AT(step, depth, b), AT(step, depth, c)
#define PACKED_422(step, depth, y, cb, cr) \
    AT(step, depth, y), {0, 2 * (step), cb, depth, 1, 0}, {0, 2 * (step), cr, depth, 1, 0}

/* A pixel is four 16-bit words. The arguments say which word holds each component. */
#define WORDS(a, b, c, alpha) PACKED(64, 16, 16 * (a), 16 * (b), 16 * (c)), AT(64, 16, 16 * (alpha))

/* The names and layouts are GStreamer's. A format's index is public, so new ones go at the end. */
static const struct format formats[] = {
    {"I420",        MODEL_YUV,  PACKING_LITTLE, 3, {YUV(8, 1, 1)}},
    {"NV12",        MODEL_YUV,  PACKING_LITTLE, 3, {SEMI(8, 8, 0, 1, 1)}},
    {"Y42B",        MODEL_YUV,  PACKING_LITTLE, 3, {YUV(8, 1, 0)}},
    {"UYVY",        MODEL_YUV,  PACKING_LITTLE, 3, {PACKED_422(16, 8, 8, 0, 16)}},
    {"YUY2",        MODEL_YUV,  PACKING_LITTLE, 3, {PACKED_422(16, 8, 0, 8, 24)}},
    {"Y444",        MODEL_YUV,  PACKING_LITTLE, 3, {YUV(8, 0, 0)}},
    {"RGB",         MODEL_RGB,  PACKING_LITTLE, 3, {PACKED(24, 8, 0, 8, 16)}},
    {"BGR",         MODEL_RGB,  PACKING_LITTLE, 3, {PACKED(24, 8, 16, 8, 0)}},
    {"RGBx",        MODEL_RGB,  PACKING_LITTLE, 3, {PACKED(32, 8, 0, 8, 16)}},
    {"BGRx",        MODEL_RGB,  PACKING_LITTLE, 3, {PACKED(32, 8, 16, 8, 0)}},
    {"xRGB",        MODEL_RGB,  PACKING_LITTLE, 3, {PACKED(32, 8, 8, 16, 24)}},
    {"xBGR",        MODEL_RGB,  PACKING_LITTLE, 3, {PACKED(32, 8, 24, 16, 8)}},
    {"RGBA",        MODEL_RGB,  PACKING_LITTLE, 4, {PACKED(32, 8, 0, 8, 16), AT(32, 8, 24)}},
    {"BGRA",        MODEL_RGB,  PACKING_LITTLE, 4, {PACKED(32, 8, 16, 8, 0), AT(32, 8, 24)}},
    {"ARGB",        MODEL_RGB,  PACKING_LITTLE, 4, {PACKED(32, 8, 8, 16, 24), AT(32, 8, 0)}},
    {"ABGR",        MODEL_RGB,  PACKING_LITTLE, 4, {PACKED(32, 8, 24, 16, 8), AT(32, 8, 0)}},
    {"YV12",        MODEL_YUV,  PACKING_LITTLE, 3, {FULL(0, 8), PLANE(2, 8, 1, 1), PLANE(1, 8, 1, 1)}},
    {"NV21",        MODEL_YUV,  PACKING_LITTLE, 3, {SEMI(8, 8, 1, 1, 1)}},
    {"NV16",        MODEL_YUV,  PACKING_LITTLE, 3, {SEMI(8, 8, 0, 1, 0)}},
    {"NV24",        MODEL_YUV,  PACKING_LITTLE, 3, {SEMI(8, 8, 0, 0, 0)}},
    {"GBR",         MODEL_RGB,  PACKING_LITTLE, 3, {GBR(8)}},
    {"GBRA",        MODEL_RGB,  PACKING_LITTLE, 4, {GBR(8), FULL(3, 8)}},
    {"AYUV",        MODEL_YUV,  PACKING_LITTLE, 4, {PACKED(32, 8, 8, 16, 24), AT(32, 8, 0)}},
    {"A420",        MODEL_YUV,  PACKING_LITTLE, 4, {YUV(8, 1, 1), FULL(3, 8)}},
    {"I422_10LE",   MODEL_YUV,  PACKING_LITTLE, 3, {YUV(10, 1, 0)}},
    {"v210",        MODEL_YUV,  PACKING_V210,   3, {PACKED_422(20, 10, 10, 0, 20)}},
    {"UYVP",        MODEL_YUV,  PACKING_BIG,    3, {PACKED_422(20, 10, 10, 0, 20)}},
    {"Y210",        MODEL_YUV,  PACKING_LITTLE, 3, {PACKED_422(32, 10, 6, 22, 54)}},
    {"I420_10LE",   MODEL_YUV,  PACKING_LITTLE, 3, {YUV(10, 1, 1)}},
    {"P010_10LE",   MODEL_YUV,  PACKING_LITTLE, 3, {SEMI(16, 10, 0, 1, 1)}},
    {"Y444_10LE",   MODEL_YUV,  PACKING_LITTLE, 3, {YUV(10, 0, 0)}},
    {"A444_10LE",   MODEL_YUV,  PACKING_LITTLE, 4, {YUV(10, 0, 0), FULL(3, 10)}},
    {"GBR_10LE",    MODEL_RGB,  PACKING_LITTLE, 3, {GBR(10)}},
    {"r210",        MODEL_RGB,  PACKING_BIG,    3, {PACKED(32, 10, 2, 12, 22)}},
    {"RGB10A2_LE",  MODEL_RGB,  PACKING_LITTLE, 4, {PACKED(32, 10, 0, 10, 20), AT(32, 2, 30)}},
    {"BGR10A2_LE",  MODEL_RGB,  PACKING_LITTLE, 4, {PACKED(32, 10, 20, 10, 0), AT(32, 2, 30)}},
    {"I420_12LE",   MODEL_YUV,  PACKING_LITTLE, 3, {YUV(12, 1, 1)}},
    {"P012_LE",     MODEL_YUV,  PACKING_LITTLE, 3, {SEMI(16, 12, 0, 1, 1)}},
    {"I422_12LE",   MODEL_YUV,  PACKING_LITTLE, 3, {YUV(12, 1, 0)}},
    {"Y444_12LE",   MODEL_YUV,  PACKING_LITTLE, 3, {YUV(12, 0, 0)}},
    {"GBR_12LE",    MODEL_RGB,  PACKING_LITTLE, 3, {GBR(12)}},
    {"P016_LE",     MODEL_YUV,  PACKING_LITTLE, 3, {SEMI(16, 16, 0, 1, 1)}},
    {"Y444_16LE",   MODEL_YUV,  PACKING_LITTLE, 3, {YUV(16, 0, 0)}},
    {"ARGB64",      MODEL_RGB,  PACKING_LITTLE, 4, {WORDS(1, 2, 3, 0)}},
    {"GRAY8",       MODEL_GREY, PACKING_LITTLE, 1, {FULL(0, 8)}},
    {"GRAY16_LE",   MODEL_GREY, PACKING_LITTLE, 1, {FULL(0, 16)}},
    {"GRAY16_BE",   MODEL_GREY, PACKING_BIG,    1, {FULL(0, 16)}},
    {"YVYU",        MODEL_YUV,  PACKING_LITTLE, 3, {PACKED_422(16, 8, 0, 24, 8)}},
    {"VUYA",        MODEL_YUV,  PACKING_LITTLE, 4, {PACKED(32, 8, 16, 8, 0), AT(32, 8, 24)}},
    {"AV12",        MODEL_YUV,  PACKING_LITTLE, 4, {SEMI(8, 8, 0, 1, 1), FULL(2, 8)}},
    {"A422",        MODEL_YUV,  PACKING_LITTLE, 4, {YUV(8, 1, 0), FULL(3, 8)}},
    {"A444",        MODEL_YUV,  PACKING_LITTLE, 4, {YUV(8, 0, 0), FULL(3, 8)}},
    {"RGBP",        MODEL_RGB,  PACKING_LITTLE, 3, {FULL(0, 8), FULL(1, 8), FULL(2, 8)}},
    {"BGRP",        MODEL_RGB,  PACKING_LITTLE, 3, {FULL(2, 8), FULL(1, 8), FULL(0, 8)}},
    {"A420_10LE",   MODEL_YUV,  PACKING_LITTLE, 4, {YUV(10, 1, 1), FULL(3, 10)}},
    {"A422_10LE",   MODEL_YUV,  PACKING_LITTLE, 4, {YUV(10, 1, 0), FULL(3, 10)}},
    {"Y410",        MODEL_YUV,  PACKING_LITTLE, 4, {PACKED(32, 10, 10, 0, 20), AT(32, 2, 30)}},
    {"GBRA_10LE",   MODEL_RGB,  PACKING_LITTLE, 4, {GBR(10), FULL(3, 10)}},
    {"RGB10x2_LE",  MODEL_RGB,  PACKING_LITTLE, 3, {PACKED(32, 10, 0, 10, 20)}},
    {"BGR10x2_LE",  MODEL_RGB,  PACKING_LITTLE, 3, {PACKED(32, 10, 20, 10, 0)}},
    {"GRAY10_LE16", MODEL_GREY, PACKING_LITTLE, 1, {FULL(0, 10)}},
    {"Y212_LE",     MODEL_YUV,  PACKING_LITTLE, 3, {PACKED_422(32, 12, 4, 20, 52)}},
    {"Y412_LE",     MODEL_YUV,  PACKING_LITTLE, 4, {PACKED(64, 12, 20, 4, 36), AT(64, 12, 52)}},
    {"A420_12LE",   MODEL_YUV,  PACKING_LITTLE, 4, {YUV(12, 1, 1), FULL(3, 12)}},
    {"A422_12LE",   MODEL_YUV,  PACKING_LITTLE, 4, {YUV(12, 1, 0), FULL(3, 12)}},
    {"A444_12LE",   MODEL_YUV,  PACKING_LITTLE, 4, {YUV(12, 0, 0), FULL(3, 12)}},
    {"GBRA_12LE",   MODEL_RGB,  PACKING_LITTLE, 4, {GBR(12), FULL(3, 12)}},
    {"v216",        MODEL_YUV,  PACKING_LITTLE, 3, {PACKED_422(32, 16, 16, 0, 32)}},
    {"Y216_LE",     MODEL_YUV,  PACKING_LITTLE, 3, {PACKED_422(32, 16, 0, 16, 48)}},
    {"Y444_16BE",   MODEL_YUV,  PACKING_BIG,    3, {YUV(16, 0, 0)}},
    {"AYUV64",      MODEL_YUV,  PACKING_LITTLE, 4, {WORDS(1, 2, 3, 0)}},
    {"Y416_LE",     MODEL_YUV,  PACKING_LITTLE, 4, {WORDS(1, 0, 2, 3)}},
    {"A420_16LE",   MODEL_YUV,  PACKING_LITTLE, 4, {YUV(16, 1, 1), FULL(3, 16)}},
    {"A422_16LE",   MODEL_YUV,  PACKING_LITTLE, 4, {YUV(16, 1, 0), FULL(3, 16)}},
    {"A444_16LE",   MODEL_YUV,  PACKING_LITTLE, 4, {YUV(16, 0, 0), FULL(3, 16)}},
    {"GBR_16LE",    MODEL_RGB,  PACKING_LITTLE, 3, {GBR(16)}},
    {"RGBA64_LE",   MODEL_RGB,  PACKING_LITTLE, 4, {WORDS(0, 1, 2, 3)}},
    {"RGBA64_BE",   MODEL_RGB,  PACKING_BIG,    4, {WORDS(0, 1, 2, 3)}},
    {"BGRA64_LE",   MODEL_RGB,  PACKING_LITTLE, 4, {WORDS(2, 1, 0, 3)}},
    {"BGRA64_BE",   MODEL_RGB,  PACKING_BIG,    4, {WORDS(2, 1, 0, 3)}},
    {"ARGB64_LE",   MODEL_RGB,  PACKING_LITTLE, 4, {WORDS(1, 2, 3, 0)}},
    {"ARGB64_BE",   MODEL_RGB,  PACKING_BIG,    4, {WORDS(1, 2, 3, 0)}},
    {"ABGR64_LE",   MODEL_RGB,  PACKING_LITTLE, 4, {WORDS(3, 2, 1, 0)}},
    {"ABGR64_BE",   MODEL_RGB,  PACKING_BIG,    4, {WORDS(3, 2, 1, 0)}},
};
// clang-format on

#define FORMAT_COUNT (sizeof formats / sizeof *formats)

const char *htj2k_format_at(size_t index) {
    return index < FORMAT_COUNT ? formats[index].name : NULL;
}

const struct format *format_at(size_t index) {
    return index < FORMAT_COUNT ? &formats[index] : NULL;
}

const struct format *format_named(const char *name, htj2k_error *error) {
    for (size_t i = 0; name && i < FORMAT_COUNT; i++) {
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    }
    error_set(error, HTJ2K_ERROR_INVALID, "there is no pixel format \"%s\"", name ? name : "");
    return NULL;
}
