/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/encode/params.h"

#include "common/encode/budget.h"
#include "common/encode/main_header.h"

#define DEFAULT_QFACTOR 85

bool params_build(struct frame_params *params, const struct settings *settings,
                  const struct plan *plan, htj2k_error *error) {
    const struct encode_options *options = &settings->options;
    const double qfactor = options->quality != 0 ? options->quality : DEFAULT_QFACTOR;
    *params = (struct frame_params){0};
    if (options_rate_control(options) == RATE_CONTROL_QUALITY)
        quantiser_build(params, settings, qfactor, false);
    else
        quantiser_build(params, settings, FINEST_QFACTOR, true);
    main_header_write(params, settings);
    return budget_resolve(params, settings, plan, error);
}

void params_for_picture(struct frame_params *params, const struct frame_params *common,
                        const struct picture *picture, struct outcome *outcome) {
    *params = *common;
    params->left = picture->input.left;
    params->output = picture->output.data;
    params->capacity = picture->output.capacity;
    params->output_size = picture->output.size;
    params->outcome = outcome;
    *outcome = picture->outcome;
}
