/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* This transcodes from coefficients. A JPEG 2000 decoder that stops before its inverse wavelet has
 * sub-bands like these, and they become HTJ2K with no transform and no loss. Here they are made up:
 * a ramp in the lowest band, and no detail. For a whole code-stream, htj2k_transcode() does it all.
 *
 *     cc transcode.c $(pkg-config --cflags --libs cudahtj2k) -o transcode
 *     ./transcode > ramp.j2c
 */
#include <htj2k_stages.h>
#include <stdio.h>
#include <stdlib.h>

static htj2k_error error = {HTJ2K_ERROR_MEMORY, "out of memory"};

static void check(bool succeeded) {
    if (!succeeded) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

/* Stands in for the decoder. A band with no data is all zeros. */
static htj2k_array decode_band(const htj2k_band_info *band) {
    if (band->orientation != HTJ2K_LL)
        return (htj2k_array){NULL, 0};
    const size_t count = (size_t)band->width * band->height;
    int32_t *coefficients = malloc(count * sizeof *coefficients);
    check(coefficients);
    for (size_t i = 0; i < count; i++)
        coefficients[i] = 32 * (int32_t)(i % band->width) - 128;
    return (htj2k_array){coefficients, 0};
}

int main(void) {
    /* The options must say what the source has; the defaults are 5/3, five levels and one tile. */
    htj2k_device *device = htj2k_device_open(NULL, NULL, &error);
    check(device);
    htj2k_stages *stages = htj2k_stages_open(device, "GRAY8", 256, 128, NULL, &error);
    check(stages);

    htj2k_stage_data data = HTJ2K_STAGE_DATA_INIT;
    data.band_count = htj2k_stages_band_count(stages);
    htj2k_array *bands = calloc(data.band_count, sizeof *bands);
    check(bands);
    for (size_t i = 0; i < data.band_count; i++)
        bands[i] = decode_band(htj2k_stages_band_at(stages, i));
    data.bands = bands;

    htj2k_frame frame = HTJ2K_FRAME_INIT;
    frame.output_capacity = htj2k_stages_max_size(stages);
    frame.output = malloc(frame.output_capacity);
    check(frame.output);
    data.frame = &frame;

    check(htj2k_stages_run(stages, HTJ2K_STAGE_QUANTISE, HTJ2K_STAGE_PACKETIZE, &data, &data,
                           &error));
    const bool written =
        fwrite(frame.output, 1, data.size, stdout) == data.size && fflush(stdout) == 0;

    free(frame.output);
    for (size_t i = 0; i < data.band_count; i++)
        free(bands[i].data);
    free(bands);
    htj2k_stages_close(stages);
    htj2k_device_close(device);
    return !written;
}
