/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/decoded.h"

struct Decoders {
    htj2k_device *device;
    const htj2k_options *options;
    Pool *decoders, *buffers;
};

Decoders *decoders_new(htj2k_device *device, const htj2k_options *options, guint most) {
    Decoders *decoders = g_new(Decoders, 1);
    *decoders = (Decoders){device, options, pool_new(most, (GDestroyNotify)htj2k_decoder_close),
                           host_buffer_pool_new()};
    return decoders;
}

void decoders_free(Decoders *decoders) {
    pool_free(decoders->decoders);
    pool_free(decoders->buffers);
    g_free(decoders);
}

static guint64 plane_bytes(const htj2k_component_info *info) {
    return (guint64)info->width * info->height * sizeof(gint32);
}

static guint64 all_plane_bytes(const htj2k_header *header) {
    guint64 bytes = 0;
    for (guint c = 0; c < header->components; c++)
        bytes += plane_bytes(&header->component[c]);
    return bytes;
}

/* The decoder's coefficients take half as much again as the planes. */
guint64 decoded_memory(const htj2k_header *header) {
    return all_plane_bytes(header) / 2 * 5;
}

static gboolean decode(htj2k_decoder *decoder, const htj2k_picture *wanted, htj2k_error *error) {
    htj2k_job *job = htj2k_decoder_submit(decoder, wanted, 1, error);
    const gboolean whole = job && htj2k_job_result(job, 0, NULL, error);
    htj2k_job_release(job);
    return whole;
}

static gboolean decode_with(htj2k_decoder *decoder, Decoders *decoders, Decoded *picture,
                            const htj2k_picture *wanted, GError **error) {
    const htj2k_header *header = picture->header;
    htj2k_error cause;

    /* Planes with no room make the decoder check its limits, before memory is taken for samples. */
    gint32 nowhere;
    for (guint c = 0; c < header->components; c++)
        picture->planes[c] = (htj2k_component_plane){&nowhere, 0};
    if (!decode(decoder, wanted, &cause) && cause.status != HTJ2K_ERROR_OUTPUT_SIZE)
        return FAIL_AS(error, cause);

    picture->buffer =
        host_buffer_borrow(decoders->buffers, decoders->device, all_plane_bytes(header), error);
    if (!picture->buffer)
        return FALSE;
    guint8 *at = picture->buffer->data;
    for (guint c = 0; c < header->components; c++) {
        const htj2k_component_info *info = &header->component[c];
        picture->planes[c] = (htj2k_component_plane){at, (gssize)(info->width * sizeof(gint32))};
        at += plane_bytes(info);
    }
    if (decode(decoder, wanted, &cause))
        return TRUE;
    picture->damage = cause;
    return cause.status == HTJ2K_ERROR_DAMAGED || FAIL_AS(error, cause);
}

gboolean decoded_fill(Decoded *picture, Decoders *decoders, const void *data, gsize size,
                      const htj2k_header *header, GError **error) {
    picture->header = header;
    picture->planes = g_new(htj2k_component_plane, header->components);
    htj2k_picture wanted = HTJ2K_PICTURE_INIT;
    wanted.data = data;
    wanted.size = size;
    wanted.reduce = header->reduce;
    wanted.component_planes = picture->planes;
    wanted.component_plane_count = header->components;

    htj2k_error cause;
    htj2k_decoder *decoder = pool_borrow(decoders->decoders, NULL, NULL);
    if (!decoder)
        decoder = htj2k_decoder_open(decoders->device, decoders->options, &cause);
    const gboolean decoded =
        decoder ? decode_with(decoder, decoders, picture, &wanted, error) : FAIL_AS(error, cause);
    pool_return(decoders->decoders, decoder);
    return decoded;
}

void decoded_clear(Decoded *picture) {
    g_clear_pointer(&picture->buffer, host_buffer_return);
    g_free(picture->planes);
}
