/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an encoder asks of a back end. */
#pragma once

#include "common/device/device.h"
#include "common/encode/math/work.h"
#include "common/encode/run.h"

typedef bool launch_visitor(void *context, const htj2k_launch *launch);

/* `state` is what open() gave. It has `async-depth` workspaces, and each of those has room for one
 * run at a time. Different threads may use different workspaces. */
struct encoder_backend {
    /* The device, the settings and the plan outlive the state. */
    void *(*open)(htj2k_device *device, const struct settings *settings, const struct plan *plan,
                  htj2k_error *error);
    void (*close)(void *state);
    const struct work *(*work)(void *state, uint32_t workspace);

    /* If this fails, nothing is left running. */
    bool (*start)(void *state, uint32_t workspace, const struct run *run, htj2k_error *error);
    bool (*poll)(void *state, uint32_t workspace);
    /* This is called once for each start. It fills in the pictures' outcomes. */
    bool (*wait)(void *state, uint32_t workspace, htj2k_error *error);

    /* Only the CPU has this. It ends the runs that have been cancelled, from any thread. */
    void (*drop_cancelled)(void *state);

    /* Only the GPU has the rest. */

    /* Allocates what a job of the run's one picture would, with these stages on the CPU. The
     * workspace may be busy, but no other thread may be starting a run on it. */
    bool (*reserve)(void *state, uint32_t workspace, const struct run *run, uint32_t cpu_stages,
                    htj2k_error *error);
    /* Checks the pictures' memory, puts the workspace after the work now queued on their streams,
     * and forgets those streams. start() does this itself. */
    bool (*admit)(void *state, uint32_t workspace, const struct run *run, htj2k_error *error);
    /* Puts the stream after the workspace's run. */
    bool (*order_before)(void *state, uint32_t workspace, void *cuda_stream, htj2k_error *error);
    /* Copies between host and device memory after the workspace's work, and waits. */
    bool (*copy)(void *state, uint32_t workspace, bool to_gpu, void *to, const void *from,
                 size_t size, htj2k_error *error);
    /* Waits for the workspace's work, and moves the input to host memory if it is not there. */
    bool (*fetch_input)(void *state, uint32_t workspace, struct caller_planes *input,
                        htj2k_error *error);
    /* Visits the launches of a run, of which only the stages, the params and the count are read. */
    bool (*list_launches)(const void *state, const struct run *run, launch_visitor *visit,
                          void *context);
};
