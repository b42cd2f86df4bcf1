/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a kernel one warp at a time, with a fiber for each lane. */
#include "tests/emulator/builtins.h"
#include "tests/emulator/emulator.h"

#include <deque>
#include <numeric>
#include <random>
#include <sanitizer/asan_interface.h>
#include <vector>

/* Saves the registers that a call preserves and the stack pointer, and resumes another stack.
 * swapcontext() makes a system call, and is 25 times slower. */
extern "C" void switch_stack(void **save, void *resume);
asm(R"(
    .pushsection .text
    .type switch_stack, @function
switch_stack:
    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
    ret
    .popsection
)");

uint3 threadIdx, blockIdx, blockDim;

namespace {

constexpr size_t STACK_WORDS = 16384;
constexpr uint8_t JUNK = 0xA5;

struct stack {
    void *pointer;
    const void *bottom;
    size_t size;
};

struct pending_copy {
    uint8_t *to;
    const uint8_t *from;
    uint32_t group;
};

struct fiber {
    alignas(16) void *words[STACK_WORDS];
    stack own;
    bool returned;
    exchange_kind waits_in;
    std::deque<pending_copy> copies;
    uint32_t groups;
};

/* driver_lock guards all of this. */
fiber lanes[WARP_SIZE];
stack scheduler;
const kernel_launch *running;
uint8_t *shared;
uint32_t values[2][WARP_SIZE], rounds; /* a round's values are read during the next */
std::minstd_rand shuffler;

fiber &this_lane() {
    return lanes[threadIdx.x % WARP_SIZE];
}

void leave_for(const stack &to, void **save) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(save, to.bottom, to.size);
#endif
}

void arrive(void *saved, stack *from) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(saved, from ? &from->bottom : nullptr,
                                    from ? &from->size : nullptr);
#endif
}

void switch_to(stack &from, stack &to) {
    void *saved = nullptr;
    leave_for(to, &saved);
    switch_stack(&from.pointer, to.pointer);
    arrive(saved, &to == &scheduler ? &scheduler : nullptr);
}

/* A fiber is made once, and runs its lane of every warp. */
[[noreturn]] void lane_main() {
    arrive(nullptr, &scheduler);
    for (;;) {
        running->kernel->body(running->argument.data());
        this_lane().returned = true;
        switch_to(this_lane().own, scheduler);
    }
}

void prepare_lane(fiber &lane) {
    if (!lane.own.pointer) {
        /* As if lane_main had been called, under switch_stack's six registers. */
        lane.words[STACK_WORDS - 2] = reinterpret_cast<void *>(lane_main);
        lane.own = {&lane.words[STACK_WORDS - 8], lane.words, sizeof lane.words};
    }
    lane.returned = false;
    lane.copies.clear();
    lane.groups = 0;
}

/* Runs each lane to its next exchange. False once they have all returned. */
bool run_round(uint32_t first_thread) {
    const uint32_t start = shuffler(), stride = 2 * shuffler() + 1;
    for (uint32_t i = 0; i < WARP_SIZE; i++) {
        threadIdx.x = first_thread + (start + i * stride) % WARP_SIZE;
        switch_to(scheduler, this_lane().own);
    }
    rounds++;
    for (const fiber &lane : lanes) {
        if (lane.returned != lanes[0].returned ||
            (!lane.returned && lane.waits_in != lanes[0].waits_in))
            broken_rule("the lanes of a warp did not all reach the same exchange");
    }
    return !lanes[0].returned;
}

} // namespace

const uint32_t *warp_exchange(exchange_kind kind, uint32_t value) {
    uint32_t *round = values[rounds % 2];
    round[threadIdx.x % WARP_SIZE] = value;
    this_lane().waits_in = kind;
    switch_to(this_lane().own, scheduler);
    return round;
}

uint8_t *warp_shared(uint32_t bytes_per_warp) {
    if (bytes_per_warp > running->shared_per_warp)
        broken_rule("a kernel used more shared memory than its launch gave it");
    return shared;
}

void copy_async(uint8_t *to, const uint8_t *from) {
    if ((reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from)) % CHUNK)
        broken_rule("cp.async was misaligned");
    memset(to, JUNK, CHUNK);
    this_lane().copies.push_back({to, from, this_lane().groups});
}

void commit_copies() {
    this_lane().groups++;
}

void land_copies(uint32_t pending) {
    fiber &lane = this_lane();
    for (; !lane.copies.empty() && lane.copies.front().group + pending < lane.groups;
         lane.copies.pop_front())
        memcpy(lane.copies.front().to, lane.copies.front().from, CHUNK);
}

void run_kernel(const kernel_launch &launch) {
    const uint32_t ctas = launch.ctas, warps_per_cta = launch.warps_per_cta;
    blockDim.x = warps_per_cta * WARP_SIZE;
    std::vector<uint32_t> warps(size_t{ctas} * launch.rows * warps_per_cta);
    std::iota(warps.begin(), warps.end(), 0);
    std::shuffle(warps.begin(), warps.end(), shuffler);
    std::vector<uint8_t> memory(launch.shared_per_warp);
    running = &launch;
    shared = memory.data();
    for (const uint32_t warp : warps) {
        std::fill(memory.begin(), memory.end(), JUNK);
        for (fiber &lane : lanes)
            prepare_lane(lane);
        blockIdx = {warp / warps_per_cta % ctas, warp / warps_per_cta / ctas, 0};
        while (run_round(warp % warps_per_cta * WARP_SIZE))
            continue;
    }
}
