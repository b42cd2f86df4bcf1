/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rate control for the HT coder: the search for the steps at which a frame all but fills its
 * budget.
 *
 * Each round codes the frame for real, headers and all, so its size is known and not estimated. The
 * first rounds choose the scale of the steps. Once one is a little too large, later rounds keep the
 * scale and trim some of the blocks (trim.h); only those are coded again.
 *
 * A picture that has been coded before starts at the scale that it had (recognition.h), and keeps
 * it. If that fits it is done, full or not, and otherwise it is trimmed. Only if trimming cannot
 * make it fit does the search begin again, as for a fresh picture.
 *
 * Why the cap always holds: the search ends on a round that fits, or the last round repeats the
 * best one that did. It starts out knowing one, in which every block is empty; the host has refused
 * any budget that is too small for that.
 *
 * All floats here go through +, -, * and / alone, which give the same bits on every processor.
 */
#pragma once

#include "common/encode/math/recognition.h"
#include "common/encode/math/trim.h"

#define MAX_ROUNDS 10

/* A frame may fall short by this part of its budget. Rounds aim at the middle of that. */
#define MOST_UNUSED 0.0045F

/* The first round aims its estimate at this multiple of the budget, because too large is cheaper to
 * mend than too small. */
#define FIRST_AIM 1.01F
/* effort=best comes out smaller than the survey says, so it starts this much finer. */
#define HEAD_START_OF_BEST (16 * RUNG)

/* While nothing has fitted, the last rounds have an urgency of 1, 2 and 3, and aim 2, 16 and 54 %
 * lower. */
CODEC_FN float shortfall_at(int32_t urgency) {
    return 0.02F * (float)(urgency * urgency * urgency);
}

/* Trimming takes over when the right scale seems this near. */
#define TRIM_REACH (OCTAVE / 16)

/* On photographs, so many laps of trim save as much as steps that are larger by 1 % do. */
#define LAPS_PER_PERCENT 0.107F
#define LAPS_PER_PERCENT_BEST 0.15F

/* A recognised photograph shrinks by about these parts in a priced lap, and in the last lap. */
#define SAVED_IN_PRICED_LAP 0.045F
#define SAVED_IN_LAST_LAP 0.3F

/* A recognised picture must have fitted after so many rounds. */
#define ROUNDS_TO_KEEP_SCALE 5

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
                most = clamp_float(6 * over.trim + TRIM_RAMP, 0, FRESH_LAPS);
    return trim > over.trim && trim < most ? trim : most;
}

/* Gives the trim that saves about as much as going from one log_scale to the other would. */
CODEC_FN float first_trim(const struct plan *plan, int32_t from, int32_t to) {
    const float percent = 100 * (scale_at(to) / scale_at(from) - 1);
    return percent * (plan->best_effort ? LAPS_PER_PERCENT_BEST : LAPS_PER_PERCENT) + TRIM_RAMP / 2;
}

CODEC_FN bool has_fitted(const struct search *search) {
    return search->best.log_scale != MAX_LOG_SCALE;
}

/* The very last round repeats the best one, so the three before it are the urgent ones. */
CODEC_FN int32_t search_urgency(const struct search *search) {
    return has_fitted(search) ? 0 : max_i32((int32_t)search->rounds + 5 - MAX_ROUNDS, 0);
}

CODEC_FN float size_to_aim_at(const struct work *work) {
    return (float)work->params->budget.bytes *
           (1 - MOST_UNUSED / 2 - shortfall_at(search_urgency(work->search)));
}

CODEC_FN struct attempt next_for_fresh(const struct plan *plan, const struct work *work,
                                       struct attempt now) {
    struct search *search = work->search;
    const int32_t urgency = search_urgency(search);
    const float aim = size_to_aim_at(work);
    struct attempt next = search->over;

    /* Trimming goes on while it has more to give. */
    if (now.trim > 0 && next.trim < FRESH_LAPS && !urgency) {
        next.trim = next_trim(search, aim);
        return next;
    }
    if (now.trim > 0)
        search->reach /= 16; /* Trimming does little for this picture. */

    /* Trimming starts once the right scale seems near one that was a little too large. */
    const int32_t log_scale = next_log_scale(work, now, aim);
    const int32_t distance = log_scale - next.log_scale;
    if (next.size && next.trim == 0 && !urgency && distance <= search->reach) {
        next.trim = first_trim(plan, next.log_scale, log_scale);
        return next;
    }

    /* Otherwise the scale changes. The second round errs to the large side, as the first does. */
    const int32_t moved = max_i32(log_scale - now.log_scale, now.log_scale - log_scale);
    const int32_t bias =
        search->rounds > 1 ? 0 : min_i32(moved / 8, min_i32(search->reach, distance) / 2);
    const int32_t rung = min_i32(nearest_rung(log_scale - bias), search->under.log_scale - RUNG);
    next.log_scale = max_i32(rung, search->over.log_scale + RUNG);
    next.trim = 0;
    return next;
}

/* Until a round has fitted, this goes by what photographs save, and trusts that less each time. */
CODEC_FN struct attempt next_for_recognised(const struct work *work) {
    const struct search *search = work->search;
    const float aim = size_to_aim_at(work);
    struct attempt next = search->over;
    if (has_fitted(search)) {
        next.trim = next_trim(search, aim);
        return next;
    }
    const float to_save = (1 - aim / (float)next.size) * (float)(1 << search->rounds >> 1);
    const float by_price = clamp_float(SAVED_IN_PRICED_LAP * (PRICED_LAPS - next.trim), 0, to_save);
    const float more = by_price / SAVED_IN_PRICED_LAP + (to_save - by_price) / SAVED_IN_LAST_LAP;
    next.trim = clamp_float(next.trim + more + TRIM_RAMP / 2, 0, RECOGNISED_LAPS);
    return next;
}

/* ---- Going from round to round ---- */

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
    if (fits && (now.size >= search->best.size || !has_fitted(search)))
        search->best = now;
    search->rounds++;
}

/* Gives the survey's estimate for the first round to aim at. */
CODEC_FN float first_aim(struct budget budget) {
    return FIRST_AIM * (float)(budget.bytes - budget.empty);
}

/* Forgets all attempts, and has the next round code every block at this scale. */
CODEC_FN void start_at(const struct work *work, int32_t log_scale, bool recognised) {
    const struct attempt empty = {MAX_LOG_SCALE, 0, work->params->budget.empty},
                         none = {-RUNG, 0, 0};
    const struct search search = {
        none, empty, empty, empty, NOT_RECOGNISED, work->search->rounds, TRIM_REACH, false, 0};
    const struct round round = {log_scale, 0, 0, recognised, false, false};
    *work->search = search;
    work->params->round = round;
}

CODEC_FN void start_fresh(const struct plan *plan, const struct work *work) {
    const int32_t log_scale =
        nearest_rung(log_scale_for(work->survey, first_aim(work->params->budget)));
    start_at(work, max_i32(log_scale - (plan->best_effort ? HEAD_START_OF_BEST : 0), 0), false);
}

/* Sets up the first round, once the survey has its counts. */
CODEC_FN void begin_search(const struct plan *plan, const struct work *work) {
    const struct budget budget = work->params->budget;
    build_estimates(work->survey);
    const int32_t recognised = recognised_log_scale(work->survey, first_aim(budget));
    work->search->rounds = 0;
    if (budget.ceiling) {
        start_at(work, 0, false);
        work->search->recognised = recognised;
    } else if (recognised != NOT_RECOGNISED) {
        start_at(work, recognised, true);
    } else {
        start_fresh(plan, work);
    }
}

CODEC_FN void go_on_to(struct round *round, struct attempt next) {
    round->same_scale = next.log_scale == round->log_scale;
    round->log_scale = next.log_scale;
    round->trim_before = round->trim;
    round->trim = next.trim;
}

/* Settles the frame or sets up the next round, once the packets are summed. */
CODEC_FN void judge_round(const struct plan *plan, const struct work *work) {
    struct round *round = &work->params->round;
    struct search *search = work->search;
    const uint32_t budget = work->params->budget.bytes;
    const struct attempt now = {round->log_scale, round->trim, unpadded_size(plan, work)};
    const bool unbeatable = now.trim == 0 && (now.log_scale == 0 || round->recognised),
               full = (float)now.size >= (float)budget * (1 - MOST_UNUSED);
    record_attempt(search, now, now.size <= budget);
    round->settled = search->rounds == MAX_ROUNDS || (now.size <= budget && (unbeatable || full));
    if (round->settled)
        return;
    if (search->rounds == MAX_ROUNDS - 1)
        go_on_to(round, search->best);
    else if (search->recognised != NOT_RECOGNISED)
        start_at(work, search->recognised, true);
    else if (!round->recognised)
        go_on_to(round, next_for_fresh(plan, work, now));
    else if (has_fitted(search) ||
             (now.trim < RECOGNISED_LAPS && search->rounds < ROUNDS_TO_KEEP_SCALE))
        go_on_to(round, next_for_recognised(work));
    else
        start_fresh(plan, work);
}
