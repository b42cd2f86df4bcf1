/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The public calls that must know every direction and every back end. Nothing else does. */
#include "common/decode/decode_options.h"
#include "common/decode/decode_statistics.h"
#include "common/device/device.h"
#include "common/encode/cpu/cpu_backend.h"
#include "common/encode/options.h"
#include "common/encode/statistics.h"
#include "htj2k_decoder.h"

#ifdef HAVE_CUDA
#include "cuda/decode/cuda_decoder.h"
#include "cuda/encode/cuda_backend.h"
#include "cuda/runtime/cuda_device.h"
#endif

uint32_t htj2k_version(void) {
    return HTJ2K_VERSION;
}

static struct platform this_platform(void) {
    struct platform platform = {.cpu_name = cpu_backend_name()};
#ifdef HAVE_CUDA
    platform.gpu_runtime = &cuda_runtime;
    platform.gpu_encoder = &cuda_backend;
    platform.gpu_decoder = &cuda_decoder;
#endif
    return platform;
}

uint32_t htj2k_gpu_count(htj2k_error *error) {
    return platform_gpu_count(this_platform(), error);
}

htj2k_device *htj2k_device_open(const htj2k_options *options, void *cuda_context,
                                htj2k_error *error) {
    return device_new(this_platform(), options, cuda_context, error);
}

/* ---- Options ---- */

htj2k_options *htj2k_options_new(htj2k_error *error) {
    static const struct option_table *const tables[] = {&device_option_table, &encode_option_table,
                                                        &decode_option_table, NULL};
    return options_new(tables, error);
}

/* A direction's options are the device's, and then its own. */
static const htj2k_option_info *option_at(const struct option_table *own, size_t index) {
    if (index < device_option_table.count)
        return &device_option_table.rows[index].info;
    index -= device_option_table.count;
    return index < own->count ? &own->rows[index].info : NULL;
}

const htj2k_option_info *htj2k_option_at(size_t index) {
    return option_at(&encode_option_table, index);
}

const htj2k_option_info *htj2k_decoder_option_at(size_t index) {
    return option_at(&decode_option_table, index);
}

/* ---- Statistics ---- */

const char *htj2k_statistic_at(size_t index) {
    return index < encode_counter_table.count ? encode_counter_table.names[index] : NULL;
}

const char *htj2k_decoder_statistic_at(size_t index) {
    return index < decode_counter_table.count ? decode_counter_table.names[index] : NULL;
}

/* A name that both directions have stands for their sum. */
bool htj2k_device_statistic(const htj2k_device *device, const char *name, uint64_t *value) {
    if (!device || !name)
        return false;
    uint64_t total = 0;
    const bool of_encoders = counters_read(&device->encoding, &encode_counter_table, name, &total);
    const bool of_decoders = counters_read(&device->decoding, &decode_counter_table, name, &total);
    if (!of_encoders && !of_decoders)
        return false;
    if (value)
        *value = total;
    return true;
}

void htj2k_device_reset_timings(htj2k_device *device) {
    if (!device)
        return;
    counters_reset_times(&device->encoding, &encode_counter_table);
    counters_reset_times(&device->decoding, &decode_counter_table);
}
