/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The first two stages without the wavelet: for routes that split them, for pictures with no
 * levels, and for signed samples or more than four components. A warp takes a strip, and a lane a
 * sample. */
#pragma once

#include "common/encode/math/planes.h"
#include "cuda/encode/kernels/frame_args.cuh"

template <typename Visit>
DEVICE_FN void for_each_sample(const frame_args &args, Visit visit) {
    const uint32_t index = warp_index(args);
    if (index >= args.warps)
        return;
    const strip area = args.strips[index];
    const transform *t = &args.plan.transforms[area.transform];
    const int32_t left = max_i32(area.x, t->x0) + static_cast<int32_t>(lane_index());
    const int32_t right = min_i32(area.x + STRIP_WIDTH, t->x1),
                  bottom = min_i32(area.y + static_cast<int32_t>(args.strip_height), t->y1);
    for (int32_t y = max_i32(area.y, t->y0); y < bottom; y++) {
        for (int32_t x = left; x < right; x += WARP_SIZE)
            visit(t, x, y);
    }
}

DEVICE_FN int32_t picture_sample(const frame_args &args, uint32_t index, uint32_t further,
                                 int32_t x, int32_t y) {
    const component c = args.plan.component[index];
    const frame_params *params = args.work.params;
    const int32_t sample =
        read_sample(plane_row(plane_of_component(&args.plan, params, index, further), y),
                    sample_bit(args.plan.packing, c, x + (params->left >> c.sub_x)), c.depth,
                    args.plan.packing == PACKING_BIG);
    return args.plan.is_signed ? as_signed(sample, c.depth) : sample;
}

KERNEL(unpack_planes) {
    for_each_sample(args, [&](const transform *t, int32_t x, int32_t y) {
        args.work.coefs[area_index(t->source, x, y)] =
            picture_sample(args, t->component, t->further, x, y);
    });
}

KERNEL(colour_planes) {
    for_each_sample(args, [&](const transform *t, int32_t x, int32_t y) {
        colour_in_place(&args.plan, &args.work, t, x, y);
    });
}

KERNEL(unpack_and_colour) {
    const bool reversible = args.plan.reversible;
    for_each_sample(args, [&](const transform *t, int32_t x, int32_t y) {
        const auto input = [&](uint32_t c) {
            return sample_to_coef(reversible, picture_sample(args, c, t->further, x, y));
        };
        args.work.coefs[area_index(t->source, x, y)] =
            args.plan.colour_transform && t->component < ALPHA_COMPONENT
                ? colour_transform(reversible, colour_row_for(reversible, t->component), input(0),
                                   input(1), input(2))
                : input(t->component);
    });
}
