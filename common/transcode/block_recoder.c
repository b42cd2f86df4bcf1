/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/transcode/block_recoder.h"

#include "common/base/error.h"
#include "common/encode/classic_tables.h"
#include "common/encode/cpu/cpu_backend.h"
#include "common/encode/math/codeword.h"
#include "common/encode/vlc_tables.h"
#include "common/transcode/refinement_coder.h"
#include "htj2k_stages.h"

struct block_recoder {
    struct vlc_tables vlc;
    struct classic_tables classic_tables;
    /* A block's step is its orientation, as for htj2k_code_blocks(). Nothing changes these. */
    struct frame_params params;
    struct plan plan;
    const struct cpu_isa *isa;
};

struct block_recoder *block_recoder_new(bool classic, htj2k_error *error) {
    struct block_recoder *recoder = allocate(sizeof *recoder, error);
    if (!recoder)
        return NULL;
    if (classic)
        classic_tables_build(&recoder->classic_tables);
    else
        vlc_tables_build(&recoder->vlc);
    for (int band = BAND_LL; band <= BAND_HH; band++)
        recoder->params.steps[band].bit_planes = MAX_BIT_PLANES;
    recoder->plan = (struct plan){.classic = classic,
                                  .vlc = &recoder->vlc,
                                  .classic_tables = &recoder->classic_tables,
                                  .block_count = 1};
    recoder->isa = cpu_isa_at(0);
    return recoder;
}

/* This is a frame of one block, as the encoder's block coders want it. */
struct lone_block {
    _Alignas(SLOT_UNIT) uint8_t slot[NEW_BLOCK_ROOM];
    struct plan plan;
    struct work work;
    struct block block;
    struct coded_block coded;
};

static void code_samples(const struct block_recoder *recoder, const struct block_content *content,
                         int32_t *samples, struct lone_block *lone) {
    lone->block = (struct block){.pitch = content->width,
                                 .width = (uint16_t)content->width,
                                 .height = (uint16_t)content->height,
                                 .step = (uint16_t)content->orientation,
                                 .slot_size = sizeof lone->slot};
    lone->plan = recoder->plan;
    lone->plan.blocks = &lone->block;
    lone->work = (struct work){.params = (struct frame_params *)&recoder->params,
                               .coefs = samples,
                               .slots = lone->slot,
                               .blocks = &lone->coded};
    if (lone->plan.classic)
        recoder->isa->code_classic_block(&lone->plan, &lone->work, QUANTISE_INTEGERS, 0);
    else
        recoder->isa->code_block(&lone->plan, &lone->work, QUANTISE_INTEGERS, 0,
                                 (struct band_rows){samples, content->width, false});
}

/* The coder goes on to the end of the last bit-plane, and its codeword is then cut. */
static bool code_classic(const struct block_recoder *recoder, struct block_content *content,
                         uint8_t *room, struct new_block *coded, htj2k_error *error) {
    struct lone_block lone;
    code_samples(recoder, content, content->samples, &lone);
    const uint32_t unwanted = (PASSES_IN_SET - content->last_pass) % PASSES_IN_SET;
    const uint32_t passes = pass_count(lone.coded.bit_planes) - unwanted;
    if (lone.coded.passes < passes)
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED,
                    "a code-block takes more bytes than the classic coder has room for");
    const uint8_t *codeword = lone.slot + head_offset(&lone.block);
    coded->size = (uint16_t)mq_length_at(pass_of(&lone.work, &lone.block, passes - 1)->mark,
                                         codeword, lone.coded.head);
    coded->passes = (uint8_t)passes;
    coded->missing_planes = (int8_t)(content->band_planes - coded->magnitude_bits);
    coded->lacking_planes = (uint8_t)max_i32(-coded->missing_planes, 0);
    memcpy(room, codeword, coded->size);
    return true;
}

/* FFmpeg drops a block that has a magnitude over half of its band's range. */
static void code_ht(const struct block_recoder *recoder, const struct block_content *content,
                    uint32_t largest, uint8_t *room, struct new_block *coded) {
    const uint32_t refined_planes = content->last_pass != CLEANUP_PASS;
    int32_t for_cleanup[MAX_BLOCK_SAMPLES];
    for (size_t i = 0; i < content_size(content); i++)
        for_cleanup[i] = without_planes(content->samples[i], refined_planes);
    struct lone_block lone;
    code_samples(recoder, content, for_cleanup, &lone);
    const struct coded_block cleanup = lone.coded;
    memcpy(room, lone.slot + head_offset(&lone.block), cleanup.head);
    memcpy(room + cleanup.head, lone.slot + sizeof lone.slot - cleanup.tail, cleanup.tail);
    if (refined_planes)
        coded->refinement_size = (uint16_t)code_refinement(content, room + segment_size(cleanup));
    coded->size = (uint16_t)(segment_size(cleanup) + coded->refinement_size);
    coded->passes = (uint8_t)(content->last_pass + 1);
    coded->missing_planes = (int8_t)(content->band_planes - 1 - content->plane - refined_planes);
    const int32_t least_missing = (int32_t)bit_length((largest >> refined_planes) - 1);
    coded->lacking_planes = (uint8_t)max_i32(least_missing - coded->missing_planes, 0);
}

bool recode_block(const struct block_recoder *recoder, struct block_content *content,
                  uint8_t room[NEW_BLOCK_ROOM], struct new_block *coded, htj2k_error *error) {
    *coded = (struct new_block){0};
    content_drop_idle_pass(content);
    const uint32_t largest = content_largest(content);
    if (!largest)
        return true;
    if (largest > HTJ2K_MAX_BLOCK_MAGNITUDE)
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED,
                    "a code-block has a magnitude of %u, but the block coders take at most %d",
                    largest, HTJ2K_MAX_BLOCK_MAGNITUDE);
    coded->magnitude_bits = (uint8_t)(bit_length(largest) + content->plane);
    if (recoder->plan.classic)
        return code_classic(recoder, content, room, coded, error);
    code_ht(recoder, content, largest, room, coded);
    return true;
}
