#include "launches.h"

#include "plan.h"

static const char *wavelet_kernel(const struct plan *plan, uint32_t level) {
    if (plan->levels == 0)
        return "unpack_only";
    if (level > 0)
        return plan->reversible ? "later_level_53" : "later_level_97";
    if (plan->colour_transform)
        return plan->reversible ? "first_level_rct" : "first_level_ict";
    return plan->reversible ? "first_level_53" : "first_level_97";
}

/* The bytes under a strip and its halo in the widest plane, with a CHUNK for a start in mid-chunk,
 * and two bytes for a start in mid-byte and a big-endian read of the last sample. */
static uint32_t span_bytes(const struct plan *plan, uint32_t level) {
    const uint32_t columns = WARP_SIZE * LANE_COLUMNS;
    uint32_t bytes = level > 0 ? columns * sizeof(coef) : 0;
    for (uint32_t c = 0; level == 0 && c < plan->components; c++)
        bytes = max_u32(bytes, column_end(plan->packing, plan->component[c], columns));
    return round_up(bytes + CHUNK + 2, CHUNK);
}

static struct launch wavelet_launch(const struct plan *plan, uint32_t level) {
    struct launch launch = {wavelet_kernel(plan, level), 0, 0, 2 * MAX_STRIP_HEIGHT,
                            span_bytes(plan, level)};
    while (launch.warps < STRIPS_WANTED && launch.strip_height > MIN_STRIP_HEIGHT) {
        launch.strip_height /= 2;
        launch.warps = plan_strips(plan, level, STRIP_WIDTH, launch.strip_height, NULL);
    }
    const bool three_planes = level == 0 && plan->colour_transform &&
                              plan->component[0].plane != plan->component[1].plane;
    launch.shared_per_warp = 2 * PIPELINE_STAGES * (three_planes ? 3 : 1) * launch.span_bytes;
    return launch;
}

static struct launch simple(const char *kernel, uint32_t warps, size_t shared_per_warp) {
    return (struct launch){kernel, warps, (uint32_t)shared_per_warp, 0, 0};
}

static uint32_t warps_for(uint32_t threads) {
    return (threads + WARP_SIZE - 1) / WARP_SIZE;
}

static struct launch coder_launch(const struct plan *plan, bool budgeted) {
    const char *kernel = plan->reversible    ? "code_blocks_53"
                         : plan->best_effort ? "code_blocks_best"
                         : budgeted          ? "code_blocks_capped"
                                             : "code_blocks_97";
    const size_t lines =
        (plan->best_effort ? 2 : 1) * sizeof(uint32_t[4]) * line_ring_size(plan->block_width);
    return simple(kernel, plan->block_count, sizeof(struct coder_shared) + lines);
}

uint32_t list_launches(const struct plan *plan, bool budgeted,
                       struct launch launches[MAX_LAUNCHES]) {
    const uint32_t blocks = plan->block_count, packets = plan->packet_count;
    struct launch *next = launches;
    *next++ =
        simple("begin_frame", warps_for(max_u32(SURVEY_BINS, sizeof(struct frame_params) / 4)), 0);
    for (uint32_t level = 0; level < plan_passes(plan); level++)
        *next++ = wavelet_launch(plan, level);
    if (budgeted) {
        *next++ = simple("survey_blocks", (blocks + SURVEY_BLOCKS - 1) / SURVEY_BLOCKS,
                         sizeof(uint32_t[SURVEY_BINS]));
        *next++ = simple("first_round", 1, 0);
    }
    for (int round = 0; round < (budgeted ? MAX_ROUNDS : 1); round++) {
        *next++ = coder_launch(plan, budgeted);
        *next++ = simple("finish_blocks", warps_for(blocks), 0);
        *next++ = simple("block_headers", warps_for(blocks), 0);
        *next++ = simple("packet_headers", packets, sizeof(uint32_t[HEADER_RING]));
        *next++ = simple("sum_packets", 1, 0);
    }
    *next++ = simple("gather", blocks + packets, 0);
    return (uint32_t)(next - launches);
}
