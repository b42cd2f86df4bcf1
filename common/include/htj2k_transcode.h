/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libcudahtj2k's transcoder. It changes a code-stream's block coder and no coefficient, so the
 * result decodes to the same samples. The rules for errors and threads are those of htj2k.h, and
 * docs/transcoding.md is the reference. */
#ifndef HTJ2K_TRANSCODE_H
#define HTJ2K_TRANSCODE_H

#include "htj2k.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Start from HTJ2K_TRANSCODING_INIT. htj2k_transcode() reads the first three fields, and fills in
 * the rest. */
typedef struct htj2k_transcoding {
    size_t struct_size;
    /* This is a code-stream, or a JP2 or JPH file, in host memory. */
    const void *data;
    size_t size;

    /* This is a code-stream for a code-stream, and a file for a file. Free it with
     * htj2k_device_free_host(). It is NULL after a failure. */
    void *output;
    size_t output_size;
} htj2k_transcoding;

#define HTJ2K_TRANSCODING_INIT                                                                     \
    { sizeof(htj2k_transcoding), NULL, 0, NULL, 0 }

/* Codes every block again with the coder that the option `block-coder` names, and returns when that
 * is done. It also reads the decoder's options `max-pixels`, `max-blocks` and `max-memory`. The
 * work runs on the device's CPU threads, and any number of threads may call this at once.
 *
 * Input in which a decoder would find damage fails with HTJ2K_ERROR_DAMAGED. Input that cannot be
 * carried over exactly fails with HTJ2K_ERROR_UNSUPPORTED. */
HTJ2K_API bool htj2k_transcode(htj2k_device *device, const htj2k_options *options,
                               htj2k_transcoding *transcoding, htj2k_error *error);

#ifdef __cplusplus
}
#endif

#endif
