/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A libcuda.so.1 for tests. It runs the kernels' own source on the CPU, and is harsher than a GPU
 * wherever CUDA's rules allow: queued work runs only when something waits for it, warps and lanes
 * run in a shuffled order, fresh memory holds junk, and under ASan device memory is closed to the
 * host and to other contexts. It says nothing about speed. */
#pragma once

#include "cuda/runtime/warp_sizes.h"

#include <atomic>
#include <cstdint>
#include <cstring>
#include <cuda.h>
#include <functional>
#include <mutex>
#include <vector>

#define DRIVER_API extern "C" __attribute__((visibility("default"))) CUresult

/* These are far below a GPU's, so that small pictures reach them. */
constexpr int MAX_GRID_COLUMNS = 100, MAX_GRID_ROWS = 6;

constexpr uint32_t MAX_WARPS_PER_CTA = 32;

struct CUctx_st {
    bool primary;
};

struct CUfunc_st {
    const char *name;
    size_t argument_size;
    std::function<void(const void *)> body;
};

/* Describes a kernel, whatever the type of its one argument. */
template <typename Argument>
CUfunc_st describe_kernel(const char *name, void (*body)(Argument)) {
    return {name, sizeof(Argument),
            [body](const void *argument) { body(*static_cast<const Argument *>(argument)); }};
}

#define KERNEL_ROW(kernel) describe_kernel(#kernel, kernel),

/* Each module has a file that includes its .cu file and defines a static one of these. A loaded
 * module finds every kernel of them all, so no two may share a name. */
struct emulated_module {
    emulated_module(std::initializer_list<CUfunc_st> kernels);
};

struct kernel_launch {
    const CUfunc_st *kernel;
    std::vector<uint8_t> argument;
    uint32_t ctas, rows, warps_per_cta, shared_per_warp;
};

/* ---- driver.cpp ---- */

extern std::recursive_mutex driver_lock;

/* These keep the list of live objects: streams, events, allocations, modules, graphs and contexts
 * that have not been destroyed. */
void note_created(const void *object);
void note_destroyed(const void *object);

/* This counts allocations of device memory, pinned memory and arrays, even if freed since. */
extern int allocations_made;

/* While this is true, no queued work runs, and a call that waits for any does not return. */
extern std::atomic<bool> hung;

CUcontext current_context();

/* Counts a call, and fails it if a test asked for that or if it lacks the context that it needs. */
CUresult admit_call(bool needs_context);

#define ENTER_CALL(needs_context)                                                                  \
    const std::lock_guard<std::recursive_mutex> guard(driver_lock);                                \
    if (const CUresult refusal = admit_call(needs_context))                                        \
    return refusal

/* This is for calls that release something, which tests never fail. */
#define ENTER_RELEASE() const std::lock_guard<std::recursive_mutex> guard(driver_lock)

[[noreturn]] void broken_rule(const char *what);

/* ---- memory.cpp ---- */

/* Runs `work` with the device memory of `context` open, or of all contexts if that is null. */
void with_device_memory(CUcontext context, const std::function<void()> &work);

/* ---- streams.cpp ---- */

CUresult enqueue(CUstream stream, std::function<void()> work);
/* Runs the work, and all before it, before it returns. */
CUresult run_now(CUstream stream, const std::function<void()> &work);
void finish_stream(CUstream stream);
void finish_all_streams();
void abandon_all_streams();

/* ---- warp.cpp ---- */

void run_kernel(const kernel_launch &launch);
