/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/script.h"

#include "common/base/error.h"

#include <stdlib.h>

void script_free(struct script *script) {
    free(script->pictures.at);
    free(script->component_planes.at);
    free(script->planes.at);
    free(script->outputs.at);
    free(script->steps.at);
    free(script->blocks.at);
    free(script->passes.at);
    free(script->pieces.at);
    free(script->levels.at);
    free(script->kernels.at);
    free(script->ranges.at);
    free(script->packs.at);
    free(script->palettes.at);
    headers_free(&script->headers);
    packet_reader_free(&script->reader);
    plan_cache_free(&script->plans);
}

void script_take_damage(struct script *script, const uint8_t *damaged) {
    for (size_t i = 0; i < script->pictures.count; i++) {
        struct scripted_picture *picture = &script->pictures.at[i];
        if (!picture->plan)
            continue;
        const size_t count = picture->plan->blocks.count;
        uint32_t lost = 0;
        for (size_t block = 0; block < count; block++)
            lost += damaged[picture->first_block + block];
        picture->report.lost_blocks += lost;
        if (picture->report.lost_blocks && picture->failure.status == HTJ2K_OK)
            error_set(&picture->failure, HTJ2K_ERROR_DAMAGED,
                      "the code-stream is damaged: %u of its %zu code-blocks make no sense",
                      picture->report.lost_blocks, count);
    }
}
