/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Recognising a picture that this encoder has coded before, and the steps that it had.
 *
 * A decoder puts each coefficient at 0 or in the middle of a step. With the same steps they all
 * keep their values, and with any others they are rounded anew. So every scale that the search
 * settles on is a rung of a ladder (survey.h), and the next generation looks for that rung:
 *
 * 1. Each rung is scored by how near some coefficients lie to the middles of its steps. They are
 *    from the coarsest bands, where few are zero.
 * 2. The survey measures the best rung's error all over the picture. That is needed because the few
 *    values of a pattern can match any rung by chance.
 *
 * Sums are of integers, so their order does not matter. */
#pragma once

#include "common/encode/math/choice.h"
#include "common/encode/math/narrow.h"
#include "common/encode/math/steps.h"
#include "common/encode/math/survey.h"

/* The rungs that are tried go up to a step of about a third of the samples' range. */
CODEC_FN uint32_t rung_count(const struct plan *plan) {
    return max_u32(plan->component[0].depth - 1, 1) * RUNGS_IN_OCTAVE;
}

CODEC_FN float reciprocal_at_rung(struct step_rule rule, uint32_t rung) {
    return step_at(rule, scale_at((int32_t)rung * RUNG)).reciprocal;
}

/* ---- Scoring the rungs ---- */

/* These are the sites that a frame's probes use, their bands' rules, and the magnitudes of the
 * coefficients there. */
struct __attribute__((aligned(16))) probed {
    float at[PROBES][PROBE_LENGTH];
    struct probe_site sites[PROBES];
    struct step_rule rules[PROBES];
};

/* The last column stands for those past it. */
CODEC_FN float site_value(const struct work *work, struct probe_site site, uint32_t x, uint32_t y) {
    const uint32_t index = site.samples + y * site.pitch + min_u32(x, site.last_column);
    return coef_to_float(float_at(work, site.finest && work->params->finest.narrow, index));
}

/* A coefficient that repeats its neighbour, as in a flat area, is no new evidence. */
CODEC_FN bool differ(float a, float b, float noise) {
    return fabsf(a - b) >= noise;
}

/* Gives 0 for an empty site, 1 for any other, and 2 if it has detail both across and down. */
CODEC_FN uint32_t promise_of(const struct work *work, struct probe_site site) {
    const uint32_t x = site.last_column / 2;
    const float value = site_value(work, site, x, 0), noise = work->params->rules[site.step].noise;
    const float right = site_value(work, site, x + 1, 0), below = site_value(work, site, x, 1);
    return (site.last_column > 0) + (differ(value, right, noise) && differ(value, below, noise));
}

CODEC_FN void choose_site(const struct plan *plan, const struct work *work, uint32_t probe,
                          struct probed *probed) {
    uint32_t best = probe, best_promise = 0;
    UNROLLED_OR_VECTORISED
    for (uint32_t s = 0; s < SITES_OF_PROBE; s++) {
        const uint32_t promise = promise_of(work, plan->sites[s * PROBES + probe]);
        best = promise > best_promise ? s * PROBES + probe : best;
        best_promise = max_u32(best_promise, promise);
    }
    const struct probe_site site = plan->sites[best];
    probed->rules[probe] = work->params->rules[site.step];
    probed->sites[probe] = site;
}

/* Fetches one coefficient of each probe, once all have their sites. Repeats are left out as 0. On a
 * GPU, the two loops let all loads start before the first store. */
CODEC_FN void fetch_column(const struct work *work, uint32_t x, struct probed *probed) {
    float magnitudes[PROBES];
    UNROLLED_OR_VECTORISED
    for (uint32_t p = 0; p < PROBES; p++) {
        const float value = site_value(work, probed->sites[p], x, 0),
                    next = site_value(work, probed->sites[p], x + 1, 0);
        magnitudes[p] = differ(value, next, probed->rules[p].noise) ? fabsf(value) : 0;
    }
    UNROLLED_OR_VECTORISED
    for (uint32_t p = 0; p < PROBES; p++)
        probed->at[p][x] = magnitudes[p];
}

/* A magnitude scores from -127 at the edge of a step to 127 in its middle. By chance, its score has
 * a mean of 0 and this variance. */
#define SCORE_VARIANCE 5461.0F

/* Below this many steps, a magnitude's place within its step is still known well. */
#define MOST_STEPS_SCORED 65536.0F

struct score {
    int32_t sum, count;
};

CODEC_FN struct score add_scores(struct score score, const float *magnitudes, float reciprocal) {
    UNROLLED_OR_VECTORISED
    for (uint32_t x = 0; x < PROBE_LENGTH; x++) {
        const float steps = magnitudes[x] * reciprocal;
        const bool counts = (steps >= 1) & (steps < MOST_STEPS_SCORED);
        const int32_t place = 2 * ((int32_t)((counts ? steps : 0) * 256) & 255) - 255;
        score.sum += counts ? 128 - max_i32(place, -place) : 0;
        score.count += counts;
    }
    return score;
}

CODEC_FN bool beats_chance(struct score score, float deviations) {
    const float sum = (float)score.sum;
    return sum > 0 && sum * sum > deviations * deviations * SCORE_VARIANCE * (float)score.count;
}

/* A match has the score above the rung, so the largest is the best. */
#define RUNG_BITS 12

/* A rung must end six standard deviations above chance. It is looked at after each quarter of the
 * probes, and nearly all fall behind in the first. */
#define LOOKS 4
#define DEVIATIONS_AT(look) (1 + 1.25F * (float)(look))

/* With fewer magnitudes, it is too early to say. */
#define LEAST_SCORED 8

CODEC_FN void try_rung(const struct work *work, const struct probed *probed, uint32_t rung) {
    struct score score = {0, 0};
    NOT_UNROLLED
    for (uint32_t p = 0; p < PROBES; p++) {
        score = add_scores(score, probed->at[p], reciprocal_at_rung(probed->rules[p], rung));
        const uint32_t look = (p + 1) / (PROBES / LOOKS);
        if ((p + 1) % (PROBES / LOOKS) == 0 && score.count >= LEAST_SCORED &&
            !beats_chance(score, DEVIATIONS_AT(look)))
            return;
    }
    if (score.count >= LEAST_SCORED)
        raise_atomically(&work->survey->match, (uint32_t)score.sum << RUNG_BITS | rung);
}

CODEC_FN uint32_t matched_rung(const struct survey *survey) {
    return survey->match % (1U << RUNG_BITS);
}

/* ---- Checking the best rung ---- */

/* The misfit is measured on one row in so many, in this part of a squared step. */
#define MISFIT_STRIDE (2 * SURVEY_STRIDE)
#define MISFIT_UNITS 16

/* Gives the squared error that the matched rung would cause in every `stride`th column of a block,
 * beyond what rounding explains. The last generation may have doubled the step (trim.h). */
CODEC_FN uint32_t misfit_of_block(const struct plan *plan, const struct work *work, uint32_t index,
                                  uint32_t first, uint32_t stride) {
    const struct block block = plan->blocks[index];
    const struct step_rule rule = work->params->rules[block.step];
    const float reciprocal = reciprocal_at_rung(rule, matched_rung(work->survey));
    const float noise = rule.noise * reciprocal;
    const bool narrow = is_narrow(plan, work->params, block.step);
    int32_t sum = 0;
    for (uint32_t y = first_surveyed_row(index); y < block.height; y += MISFIT_STRIDE) {
        for (uint32_t x = first; x < block.width; x += stride) {
            const coef value = float_at(work, narrow, block.samples + y * block.pitch + x);
            const float plain = fabsf(plain_error(value, reciprocal, NEARER_TO_ONE)),
                        doubled = 2 * fabsf(plain_error(value, reciprocal / 2, NEARER_TO_ONE));
            const float error = plain < doubled ? plain : doubled;
            const float beyond = error > noise ? error - noise : 0;
            sum += ((int32_t)(beyond * beyond * (2 * MISFIT_UNITS)) + 1) / 2;
        }
    }
    return (uint32_t)sum;
}

/* Quantising a fresh photograph causes an error of 0.2 to 0.5 squared steps for each byte. A rung
 * is recognised if it causes less than this. */
#define MOST_MISFIT 0.06F

/* Trimming can save nearly what doubling the steps does, which is not worth relying on. */
#define ROOM_TO_TRIM 1.1F

#define NOT_RECOGNISED (-1)

/* Gives the last generation's log_scale, if it is a better start than the one at which the survey
 * expects `bytes`. */
CODEC_FN int32_t recognised_log_scale(const struct survey *survey, float bytes) {
    const int32_t matched = (int32_t)matched_rung(survey) * RUNG;
    if (!survey->match || estimate_at(survey, matched + OCTAVE) * ROOM_TO_TRIM > bytes)
        return NOT_RECOGNISED;
    /* Where the budget allows finer steps, it is their error that must be beaten. */
    const int32_t rival = min_i32(log_scale_for(survey, bytes), matched);
    const float step = scale_at(rival) / scale_at(matched);
    const float misfit = (float)survey->misfit * ((float)MISFIT_STRIDE / MISFIT_UNITS);
    return misfit < MOST_MISFIT * step * step * estimate_at(survey, rival) ? matched
                                                                           : NOT_RECOGNISED;
}
