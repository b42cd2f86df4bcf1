/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rate control for the HT coder: the search for the steps at which a frame all but fills its
 * budget.
 *
 * Each round codes the frame for real, headers and all, so its size is known and not estimated. The
 * first rounds choose the scale of the steps. Once one is a little too large, later rounds keep the
 * scale and trim some of the blocks (choice.h); only those are coded again.
 *
 * Why the cap always holds: the search ends on a round that fits, or the last round repeats the
 * best one that did. It starts out knowing one, in which every block is empty; the host has refused
 * any budget that is too small for that.
 *
 * All floats here go through +, -, * and / alone, which give the same bits on every processor.
 */
#pragma once

#include "common/encode/math/choice.h"
#include "common/encode/math/steps.h"
#include "common/encode/math/survey.h"

#define MAX_ROUNDS 10

/* A frame may fall short by this part of its budget. Rounds aim at the middle of that. */
#define MOST_UNUSED 0.0045F

/* The first round aims its estimate at this multiple of the budget, because too large is cheaper to
 * mend than too small. */
#define FIRST_AIM 1.01F
/* effort=best comes out smaller than the survey says, so it aims higher. */
#define FIRST_AIM_BEST 1.06F

/* While nothing has fitted, the last rounds have an urgency of 1, 2 and 3, and aim 2, 16 and 54 %
 * lower. */
CODEC_FN float shortfall_at(int32_t urgency) {
    return 0.02F * (float)(urgency * urgency * urgency);
}

CODEC_FN float clamp_float(float value, float least, float most) {
    if (value < least)
        return least;
    return value < most ? value : most;
}

/* Trimming takes over when the right scale seems this near. */
#define TRIM_REACH (OCTAVE / 16)

/* ---- What a round does to a block ---- */

/* Blocks are trimmed one after another, in an order that scatters them. In each lap of the frame's
 * trim, each block's grows by BLOCK_TRIM steps. It does so over this part of the lap. */
#define TRIM_RAMP 0.03125F
#define MAX_LAPS 2.0F

/* On photographs, so many laps save as much as an octave of scale does. */
#define LAPS_PER_OCTAVE 7.5F
#define LAPS_PER_OCTAVE_BEST 11.0F

CODEC_FN float block_trim(float trim, uint32_t block) {
    const float laps = (float)(int32_t)trim;
    const float start = (float)(int32_t)scattered(block) * ((1 - TRIM_RAMP) / 65536);
    const float ramp = (trim - laps - start) / TRIM_RAMP;
    return BLOCK_TRIM * (laps + clamp_float(ramp, 0, 1));
}

/* Under a ceiling, a frame that fits must be the same as with none. */
CODEC_FN struct quantiser block_quantiser(const struct frame_params *params,
                                          const struct block *block, uint32_t index) {
    const struct quantiser quantiser = {params->steps[block->step].reciprocal,
                                        block_trim(params->round.trim, index),
                                        params->budget.ceiling ? 1 : LIKELY_SIGNIFICANT};
    return quantiser;
}

/* Tells whether a block is to be coded in this round. */
CODEC_FN bool block_is_due(const struct round *round, uint32_t block) {
    return !round->same_scale ||
           block_trim(round->trim, block) != block_trim(round->trim_before, block);
}

/* ---- Choosing the next round ---- */

/* Gives where the line through two attempts, at `a` and `b`, comes to `size`. That is infinite if
 * the line is flat. */
CODEC_FN float on_line(float a, uint32_t size_a, float b, uint32_t size_b, float size) {
    if (size_a == size_b)
        return INFINITY;
    return a + (b - a) * ((size - (float)size_a) / ((float)size_b - (float)size_a));
}

/* Gives how far the aim lies from `over` to `under`. While rounds keep falling on one side, the
 * other counts for less and less, or the search would creep. */
CODEC_FN float part_of_bracket(const struct search *search, float aim) {
    const float stale = (float)(1 << search->stalls);
    const float excess = ((float)search->over.size - aim) * (search->fitted ? 1 : stale);
    const float lack = (aim - (float)search->under.size) * (search->fitted ? stale : 1);
    return lack > 0 ? excess / (excess + lack) : 1;
}

/* Gives the estimate at which to go on beyond the last attempt. It follows the line through the
 * last two, but keeps within reach of where plain proportion leads. */
CODEC_FN float extrapolate(const struct work *work, struct attempt now, float aim) {
    const struct attempt before = work->search->before;
    const uint32_t empty = work->params->budget.empty;
    const float estimate = estimate_at(work->survey, now.log_scale);
    const float by_proportion = on_line(0, empty, estimate, max_u32(now.size, empty + 1), aim);
    const float by_line =
        on_line(estimate_at(work->survey, before.log_scale), before.size, estimate, now.size, aim);
    const float move = by_proportion - estimate;
    const float stretch = (by_line - estimate) / move;
    const float most = (float)(1 << work->search->rounds);
    /* A line that points backward says only that proportion moves too little. */
    const float trusted = stretch > 0 ? clamp_float(stretch, 0.5F, most) : 4;
    return clamp_float(estimate + move * trusted, estimate / 1000, estimate * 8);
}

/* Sizes are nearly a straight line of the survey's estimates. */
CODEC_FN int32_t next_log_scale(const struct work *work, struct attempt now, float aim) {
    const struct attempt over = work->search->over, under = work->search->under;
    float wanted;
    if (over.size && under.log_scale < MAX_LOG_SCALE) {
        const float from = estimate_at(work->survey, over.log_scale);
        wanted = from + (estimate_at(work->survey, under.log_scale) - from) *
                            part_of_bracket(work->search, aim);
    } else {
        wanted = extrapolate(work, now, aim);
    }
    return max_i32(min_i32(log_scale_for(work->survey, wanted), under.log_scale - 1),
                   over.log_scale + 1);
}

CODEC_FN float next_trim(const struct search *search, float aim) {
    const struct attempt over = search->over, under = search->under, before = search->before;
    if (under.log_scale == over.log_scale)
        return over.trim + (under.trim - over.trim) * part_of_bracket(search, aim);
    const float trim = on_line(before.trim, before.size, over.trim, over.size, aim),
                most = clamp_float(6 * over.trim + TRIM_RAMP, 0, MAX_LAPS);
    return trim > over.trim && trim < most ? trim : most;
}

/* Gives the trim that saves about as much as raising log_scale by `distance` would. */
CODEC_FN float first_trim(const struct plan *plan, int32_t distance) {
    const float laps_per_octave = plan->best_effort ? LAPS_PER_OCTAVE_BEST : LAPS_PER_OCTAVE;
    return laps_per_octave * (float)distance / OCTAVE + TRIM_RAMP / 2;
}

/* The very last round repeats the best one, so the three before it are the urgent ones. */
CODEC_FN int32_t search_urgency(const struct search *search) {
    const bool has_fitted = search->best.log_scale != MAX_LOG_SCALE;
    return has_fitted ? 0 : max_i32((int32_t)search->rounds + 5 - MAX_ROUNDS, 0);
}

CODEC_FN struct attempt next_attempt(const struct plan *plan, const struct work *work,
                                     struct attempt now) {
    struct search *search = work->search;
    const int32_t urgency = search_urgency(search);
    const float aim =
        (float)work->params->budget.bytes * (1 - MOST_UNUSED / 2 - shortfall_at(urgency));
    struct attempt next = search->over;

    /* Trimming goes on while it has more to give. */
    if (now.trim > 0 && next.trim < MAX_LAPS && !urgency) {
        next.trim = next_trim(search, aim);
        return next;
    }
    if (now.trim > 0)
        search->reach /= 16; /* Trimming does little for this picture. */

    /* Trimming starts once the right scale seems near one that was a little too large. */
    const int32_t log_scale = next_log_scale(work, now, aim);
    const int32_t distance = log_scale - next.log_scale;
    if (next.size && next.trim == 0 && !urgency && distance <= search->reach) {
        next.trim = first_trim(plan, distance);
        return next;
    }

    /* Otherwise the scale changes. The second round errs to the large side, as the first does. */
    next.log_scale = log_scale;
    next.trim = 0;
    if (search->rounds <= 1) {
        const int32_t moved = max_i32(log_scale - now.log_scale, now.log_scale - log_scale);
        next.log_scale -= min_i32(moved / 8, min_i32(search->reach, distance) / 2);
    }
    return next;
}

/* Tells whether there are attempts on both sides of the budget that differ only in what the search
 * is now varying. */
CODEC_FN bool bracket_is_closed(const struct search *search, struct attempt now) {
    if (now.trim > 0)
        return search->under.log_scale == now.log_scale;
    return search->over.size && search->under.log_scale < MAX_LOG_SCALE;
}

CODEC_FN void record_attempt(struct search *search, struct attempt now, bool fits) {
    const bool closed = bracket_is_closed(search, now);
    struct attempt *side = fits ? &search->under : &search->over;
    search->stalls = closed && fits == search->fitted ? search->stalls + 1 : 0;
    search->fitted = fits;
    search->before = side->size ? *side : search->under;
    *side = now;
    if (fits && (now.size >= search->best.size || search->best.log_scale == MAX_LOG_SCALE))
        search->best = now;
    search->rounds++;
}

/* Sets the first round's log_scale, once the survey has its counts. */
CODEC_FN void begin_search(const struct plan *plan, const struct work *work) {
    const struct budget budget = work->params->budget;
    const struct attempt empty = {MAX_LOG_SCALE, 0, budget.empty}, none = {-1, 0, 0};
    const struct search start = {none, empty, empty, empty, 0, TRIM_REACH, false, 0};
    *work->search = start;
    build_estimates(work->survey);
    const float aim =
        (plan->best_effort ? FIRST_AIM_BEST : FIRST_AIM) * (float)(budget.bytes - budget.empty);
    work->params->round.log_scale = budget.ceiling ? 0 : log_scale_for(work->survey, aim);
}

/* Settles the frame or sets up the next round, once the packets are summed. */
CODEC_FN void judge_round(const struct plan *plan, const struct work *work) {
    struct round *round = &work->params->round;
    const uint32_t budget = work->params->budget.bytes;
    const struct attempt now = {round->log_scale, round->trim, unpadded_size(plan, work)};
    const bool finest = now.log_scale == 0 && now.trim == 0,
               full = (float)now.size >= (float)budget * (1 - MOST_UNUSED);
    record_attempt(work->search, now, now.size <= budget);
    round->settled = work->search->rounds == MAX_ROUNDS || (now.size <= budget && (finest || full));
    if (round->settled)
        return;
    const struct attempt next =
        work->search->rounds == MAX_ROUNDS - 1 ? work->search->best : next_attempt(plan, work, now);
    round->same_scale = next.log_scale == now.log_scale;
    round->log_scale = next.log_scale;
    round->trim_before = now.trim;
    round->trim = next.trim;
}
