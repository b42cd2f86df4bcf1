/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The device, contexts and modules, and the controls that tests use. */
#include "tests/emulator/emulator.h"

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <set>
#include <string>

/* Tests find these with dlsym(). */
#define CONTROL extern "C" __attribute__((visibility("default")))

struct CUmod_st {};

std::recursive_mutex driver_lock;
int allocations_made;
std::atomic<bool> hung;

namespace {

CUctx_st primary_context = {true};
thread_local std::vector<CUcontext> context_stack;
int calls_until_failure, threads_open_to_signals;
bool failure_sticks, broken;

/* What is still alive at exit is a leak for LSan to find. But a GPU that has hung is meant to be
 * abandoned, so then the list is never emptied, and keeps all of that reachable. */
std::multiset<const void *> &live_objects = *new std::multiset<const void *>;
std::atomic<bool> has_hung;

__attribute__((destructor)) void forget_live_objects() {
    if (!has_hung)
        live_objects.clear();
}

/* The environment's CUDA_EMULATOR_FAULT makes the GPU unusable: it may be "old-driver",
 * "mismatch" (between the driver's library and its kernel module) or "no-kernels". */
bool has_fault(const char *name) {
    const char *fault = getenv("CUDA_EMULATOR_FAULT");
    return fault && strcmp(fault, name) == 0;
}

/* Where the real driver may start a thread, that would inherit the caller's signal mask. */
void pretend_to_start_thread() {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    threads_open_to_signals += !sigismember(&blocked, SIGTERM);
}

std::map<std::string, CUfunc_st> &all_kernels() {
    static std::map<std::string, CUfunc_st> kernels;
    return kernels;
}

} // namespace

emulated_module::emulated_module(std::initializer_list<CUfunc_st> kernels) {
    for (const CUfunc_st &kernel : kernels) {
        if (!all_kernels().emplace(kernel.name, kernel).second)
            broken_rule("two kernels share a name");
    }
}

/* Makes the nth call from now fail; 0 for none. Gives what was left of the last such count. A
 * failure that sticks drops all queued work and fails every later call, until this is called again.
 */
CONTROL int emulator_fail_call(int nth, int sticks) {
    ENTER_RELEASE();
    const int left = calls_until_failure;
    calls_until_failure = nth;
    failure_sticks = sticks;
    broken = false;
    return left;
}

CONTROL int emulator_live_objects() {
    ENTER_RELEASE();
    return static_cast<int>(live_objects.size());
}

CONTROL int emulator_allocations_made() {
    ENTER_RELEASE();
    return allocations_made;
}

CONTROL int emulator_threads_open_to_signals() {
    ENTER_RELEASE();
    return threads_open_to_signals;
}

/* A call that is stuck holds the driver's lock, so this does not take it. */
CONTROL void emulator_hang(int hang) {
    hung = hang;
    if (hang)
        has_hung = true;
}

void note_created(const void *object) {
    live_objects.insert(object);
}

void note_destroyed(const void *object) {
    const auto found = live_objects.find(object);
    if (found == live_objects.end())
        broken_rule("an object was destroyed that is not alive");
    live_objects.erase(found);
}

CUcontext current_context() {
    return context_stack.empty() ? nullptr : context_stack.back();
}

CUresult admit_call(bool needs_context) {
    if (broken)
        return CUDA_ERROR_LAUNCH_FAILED;
    if (calls_until_failure && --calls_until_failure == 0) {
        broken = failure_sticks;
        if (broken)
            abandon_all_streams();
        return CUDA_ERROR_UNKNOWN;
    }
    return needs_context && !current_context() ? CUDA_ERROR_INVALID_CONTEXT : CUDA_SUCCESS;
}

void broken_rule(const char *what) {
    fprintf(stderr, "CUDA emulator: %s\n", what);
    abort();
}

template <typename T>
static CUresult answer(T *result, T value) {
    ENTER_CALL(false);
    *result = value;
    return CUDA_SUCCESS;
}

DRIVER_API cuInit(unsigned) {
    ENTER_CALL(false);
    pretend_to_start_thread();
    if (has_fault("mismatch"))
        return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    return visible && !*visible ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

DRIVER_API cuGetErrorName(CUresult error, const char **pStr) {
    *pStr = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_EMULATED";
    return CUDA_SUCCESS;
}

DRIVER_API cuGetErrorString(CUresult error, const char **pStr) {
    *pStr = error == CUDA_ERROR_NO_DEVICE ? "no device" : "refused by the emulator";
    return CUDA_SUCCESS;
}

DRIVER_API cuDriverGetVersion(int *driverVersion) {
    return answer(driverVersion, has_fault("old-driver") ? CUDA_VERSION - 1000 : CUDA_VERSION);
}

DRIVER_API cuDeviceGetCount(int *count) {
    return answer(count, 1);
}

DRIVER_API cuDeviceGet(CUdevice *device, int ordinal) {
    return ordinal == 0 ? answer(device, 0) : CUDA_ERROR_INVALID_DEVICE;
}

DRIVER_API cuDeviceGetName(char *name, int len, CUdevice) {
    ENTER_CALL(false);
    snprintf(name, len, "emulator");
    return CUDA_SUCCESS;
}

DRIVER_API cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice) {
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
        return answer(pi, 9);
    case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
        return answer(pi, 1);
    case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT:
        return answer(pi, 512);
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
        return answer(pi, MAX_GRID_COLUMNS);
    case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
        return answer(pi, MAX_GRID_ROWS);
    default:
        return answer(pi, 0);
    }
}

DRIVER_API cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice) {
    ENTER_CALL(false);
    pretend_to_start_thread();
    note_created(&primary_context);
    *pctx = &primary_context;
    return CUDA_SUCCESS;
}

DRIVER_API cuDevicePrimaryCtxRelease(CUdevice) {
    ENTER_RELEASE();
    note_destroyed(&primary_context);
    return CUDA_SUCCESS;
}

/* The version that GStreamer asks for; cuda.h has moved on. */
DRIVER_API cuCtxCreate_v2(CUcontext *pctx, unsigned, CUdevice) {
    ENTER_CALL(false);
    context_stack.push_back(*pctx = new CUctx_st{false});
    note_created(*pctx);
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxDestroy(CUcontext ctx) {
    ENTER_RELEASE();
    finish_all_streams();
    if (current_context() == ctx)
        context_stack.pop_back();
    note_destroyed(ctx);
    delete ctx;
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxPushCurrent(CUcontext ctx) {
    ENTER_RELEASE();
    /* A GPU that is broken for good still lets its contexts be pushed. */
    if (admit_call(false) != CUDA_SUCCESS && !broken)
        return CUDA_ERROR_UNKNOWN;
    /* Reading it lets ASan catch a context that was destroyed. */
    if (!ctx || ctx->primary != (ctx == &primary_context))
        return CUDA_ERROR_INVALID_CONTEXT;
    context_stack.push_back(ctx);
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxPopCurrent(CUcontext *pctx) {
    if (context_stack.empty())
        broken_rule("a context was popped that was never pushed");
    if (pctx)
        *pctx = context_stack.back();
    context_stack.pop_back();
    return CUDA_SUCCESS;
}

DRIVER_API cuCtxGetDevice(CUdevice *device) {
    return current_context() ? answer(device, 0) : CUDA_ERROR_INVALID_CONTEXT;
}

DRIVER_API cuModuleLoadData(CUmodule *module, const void *) {
    ENTER_CALL(true);
    pretend_to_start_thread();
    if (has_fault("no-kernels"))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    *module = new CUmod_st;
    note_created(*module);
    return CUDA_SUCCESS;
}

DRIVER_API cuModuleUnload(CUmodule hmod) {
    ENTER_RELEASE();
    note_destroyed(hmod);
    delete hmod;
    return CUDA_SUCCESS;
}

DRIVER_API cuModuleGetFunction(CUfunction *hfunc, CUmodule, const char *name) {
    const auto found = all_kernels().find(name);
    return found == all_kernels().end() ? CUDA_ERROR_NOT_FOUND : answer(hfunc, &found->second);
}

DRIVER_API cuFuncSetAttribute(CUfunction, CUfunction_attribute, int) {
    ENTER_CALL(true);
    return CUDA_SUCCESS;
}
