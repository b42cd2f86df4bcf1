/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/cpu/general_wavelet.h"

#include "common/decode/math/general_level.h"

void FOR_THIS_ISA(undo_general)(const struct level_task *task, const struct wavelet_kernel *kernel,
                                uint32_t pass, uint32_t strip) {
    const struct level_strip place =
        level_strip_of(task, strip, CPU_LEVEL_STRIP_WIDTH, CPU_LEVEL_STRIP_HEIGHT);
    undo_general_strip(task, kernel, pass, place, CPU_LEVEL_STRIP_WIDTH, 0, 1);
}
