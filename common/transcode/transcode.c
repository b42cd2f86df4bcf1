/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2k_transcode(). Threads take the blocks in shares, decoding and coding one at a time, so no
 * band is ever in memory. */
#include "common/base/error.h"
#include "common/base/host_state.h"
#include "common/base/sized.h"
#include "common/device/device.h"
#include "common/encode/options.h"
#include "common/transcode/file_copy.h"
#include "common/transcode/new_stream.h"
#include "common/transcode/source.h"
#include "htj2k_transcode.h"

#include <stdlib.h>

#define BLOCKS_IN_SHARE 64

struct share {
    ARRAY_OF(uint8_t) bytes;
    htj2k_error failure;
};

struct transcoder {
    struct source *source;
    struct file_copy file;
    struct header_changes changes;
    struct block_recoder *recoder;
    struct new_block *blocks;
    struct share *shares;
    uint32_t block_count, share_count;
    struct new_stream *stream;
};

static bool transcode_block(const struct transcoder *transcoder, uint32_t number,
                            struct share *share) {
    struct block_content content;
    struct block_origin origin;
    if (!source_read_block(transcoder->source, number, &content, &origin))
        return FAIL(&share->failure, HTJ2K_ERROR_DAMAGED,
                    "the code-stream is damaged: code-block %u makes no sense", number);
    /* A region of interest does nothing in a single layer, and OpenJPEG refuses HT with one. */
    if (!transcoder->changes.classic && origin.roi_shift &&
        !content_remove_region(&content, origin.roi_shift, origin.reversible))
        return FAIL(&share->failure, HTJ2K_ERROR_UNSUPPORTED,
                    "the region of interest (RGN) cannot be taken out without changing samples, "
                    "and common decoders refuse HT that has one");
    uint8_t room[NEW_BLOCK_ROOM];
    struct new_block *block = &transcoder->blocks[number];
    const size_t start = share->bytes.count;
    if (!recode_block(transcoder->recoder, &content, room, block, &share->failure) ||
        !ARRAY_RESIZE(share->bytes, start + block->size, &share->failure))
        return false;
    if (block->size)
        memcpy(share->bytes.at + start, room, block->size);
    return true;
}

static void transcode_share(void *context, uint32_t index) {
    const struct transcoder *transcoder = context;
    struct share *share = &transcoder->shares[index];
    const uint32_t first = index * BLOCKS_IN_SHARE;
    const uint32_t end = min_u32(first + BLOCKS_IN_SHARE, transcoder->block_count);
    for (uint32_t number = first; number < end; number++) {
        if (!transcode_block(transcoder, number, share))
            return;
    }
    for (size_t number = first, at = 0; number < end && share->bytes.count; number++) {
        transcoder->blocks[number].bytes = share->bytes.at + at;
        at += transcoder->blocks[number].size;
    }
}

/* The error is that of the first block that failed, whatever the number of threads. */
static bool run_shares(struct transcoder *transcoder, struct pool *pool, htj2k_error *error) {
    struct task task = {
        .run = transcode_share, .context = transcoder, .items = transcoder->share_count};
    pool_start(pool, &task);
    pool_wait(pool, &task);
    for (uint32_t i = 0; i < transcoder->share_count; i++) {
        const htj2k_error *failure = &transcoder->shares[i].failure;
        if (failure->status != HTJ2K_OK)
            return FAIL(error, failure->status, "%s", failure->message);
    }
    return true;
}

static bool transcode_blocks(struct transcoder *transcoder, struct pool *pool, htj2k_error *error) {
    transcoder->block_count = source_order(transcoder->source)->block_count;
    transcoder->share_count = transcoder->block_count / BLOCKS_IN_SHARE + 1;
    transcoder->recoder = block_recoder_new(transcoder->changes.classic, error);
    transcoder->blocks =
        allocate((transcoder->block_count + (size_t)1) * sizeof *transcoder->blocks, error);
    transcoder->shares = allocate(transcoder->share_count * sizeof *transcoder->shares, error);
    return transcoder->recoder && transcoder->blocks && transcoder->shares &&
           run_shares(transcoder, pool, error);
}

static bool fit_bands_to_blocks(struct transcoder *transcoder, htj2k_error *error) {
    struct header_changes *changes = &transcoder->changes;
    for (uint32_t i = 0; i < transcoder->block_count; i++) {
        const struct new_block *block = &transcoder->blocks[i];
        changes->magnitude_bits = max_u32(changes->magnitude_bits, block->magnitude_bits);
        changes->more_guard_bits = max_u32(changes->more_guard_bits, block->lacking_planes);
    }
    if (changes->more_guard_bits > source_spare_planes(transcoder->source))
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED,
                    "the new blocks need another guard bit, and a band would then have more "
                    "bit-planes than decoders take");
    return true;
}

static bool write_output(struct transcoder *transcoder, htj2k_device *device,
                         htj2k_transcoding *transcoding, htj2k_error *error) {
    transcoder->stream =
        new_stream_open(source_headers(transcoder->source), source_order(transcoder->source),
                        transcoder->blocks, transcoder->changes, error);
    if (!transcoder->stream)
        return false;
    const size_t stream_size = new_stream_size(transcoder->stream);
    const size_t size = stream_size + file_copy_size(&transcoder->file);
    uint8_t *output = htj2k_device_alloc_host(device, size, error);
    if (!output)
        return false;
    uint8_t *stream =
        file_copy_write(&transcoder->file, transcoder->changes.classic, stream_size, output);
    new_stream_write(transcoder->stream, stream);
    transcoding->output = output;
    transcoding->output_size = size;
    return true;
}

static void transcoder_free(struct transcoder *transcoder) {
    new_stream_close(transcoder->stream);
    for (uint32_t i = 0; transcoder->shares && i < transcoder->share_count; i++)
        free(transcoder->shares[i].bytes.at);
    free(transcoder->shares);
    free(transcoder->blocks);
    free(transcoder->recoder);
    source_close(transcoder->source);
}

static bool transcode(htj2k_device *device, const htj2k_options *options,
                      htj2k_transcoding *transcoding, htj2k_error *error) {
    if (!device_check(device, error) || !check_given(transcoding->data, "data", error))
        return false;
    struct pool *pool = lazy_pool_get(&device->cpu_threads, error);
    if (!pool)
        return false;
    struct transcoder transcoder = {
        .source = source_open(transcoding->data, transcoding->size, options, error),
        .changes.classic = options_or_defaults(options).block_coder == CODER_CLASSIC};
    const bool done = transcoder.source &&
                      file_copy_make(&transcoder.file, transcoding->data, transcoding->size,
                                     source_headers(transcoder.source), error) &&
                      transcode_blocks(&transcoder, pool, error) &&
                      fit_bands_to_blocks(&transcoder, error) &&
                      write_output(&transcoder, device, transcoding, error);
    transcoder_free(&transcoder);
    return done;
}

bool htj2k_transcode(htj2k_device *device, const htj2k_options *options,
                     htj2k_transcoding *transcoding, htj2k_error *error) {
    USE_DEFAULT_FLOATS();
    htj2k_transcoding own;
    if (!check_given(transcoding, "transcoding", error) ||
        !sized_read(&own, sizeof own, transcoding, 0, "HTJ2K_TRANSCODING_INIT", error))
        return false;
    own.output = NULL;
    own.output_size = 0;
    const bool done = transcode(device, options, &own, error);
    sized_write(transcoding, 0, &own, sizeof own);
    return done;
}
