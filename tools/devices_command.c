/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/devices_command.h"

#include "tools/library_flags.h"

#include <stdio.h>

/* The first row whose words are in the library's message says what to do. */
static const struct {
    const char *words, *advice;
} remedies[] = {
    {"no CUDA support", "Install the CUDA toolkit's nvcc, and build again with -Dcuda=enabled."},
    {"is missing", "If this machine has an NVIDIA GPU, install NVIDIA's driver. A container must "
                   "be started with the GPU, as by `docker run --gpus all`."},
    {"NO_DEVICE",
     "Check that `nvidia-smi` lists a GPU, and that CUDA_VISIBLE_DEVICES does not hide it."},
    {"STUB_LIBRARY", "Take the CUDA toolkit's folder of stubs out of LD_LIBRARY_PATH."},
    {"MISMATCH", "The driver's library and its kernel module differ. Restart the machine."},
    {"too old", "Install a later NVIDIA driver."},
    {"this build needs",
     "Install a later NVIDIA driver, or build with the CUDA that this one supports."},
    {"no kernels",
     "Build again with that compute capability in -Dgpu_architectures. The least is 7.5."},
    {"OUT_OF_MEMORY", "Stop the programs that fill the GPU's memory; `nvidia-smi` lists them."},
    {"", "Check that `nvidia-smi` works, and that no other program has the GPU to itself."},
};

static const char *advice_for(const char *cause) {
    gsize row = 0;
    while (!strstr(cause, remedies[row].words))
        row++;
    return remedies[row].advice;
}

/* If there is no such GPU to use, this gives the CPU, and `why_not` says why. */
static htj2k_device *open_device(int id, htj2k_error *why_not) {
    g_autoptr(htj2k_options) options = htj2k_options_new(why_not);
    g_autofree char *text = g_strdup_printf("%d", id);
    if (!options || !htj2k_options_set(options, "cuda-device-id", text, why_not))
        return NULL;
    return htj2k_device_open(options, NULL, why_not);
}

static gboolean print_gpu(int id) {
    htj2k_error why_not;
    g_autoptr(htj2k_device) device = open_device(id, &why_not);
    const gboolean usable = htj2k_device_backend(device) == HTJ2K_BACKEND_CUDA;
    if (usable)
        printf("GPU %d: usable, %s\n", id, htj2k_device_description(device));
    else
        printf("GPU %d: not usable, because %s\n  %s\n", id, why_not.message,
               advice_for(why_not.message));
    return usable;
}

static enum exit_status run(const struct command *command, GOptionContext *context, char ***words) {
    if (!command_parse(command, context, words))
        return EXIT_MISUSED;
    /* Asked for a GPU that cannot exist, the library says how many there are, or why CUDA fails. */
    htj2k_error why_not;
    htj2k_device_close(open_device(G_MAXINT32, &why_not));
    const char *counted = strstr(why_not.message, "CUDA sees ");
    const int count = counted ? (int)g_ascii_strtoll(counted + strlen("CUDA sees "), NULL, 10) : 0;
    gboolean any = FALSE;
    for (int id = 0; id < count; id++)
        any |= print_gpu(id);
    if (count == 0)
        printf("No GPU is usable, because %s\n  %s\n", why_not.message,
               advice_for(why_not.message));
    if (!any)
        puts("The CPU does the work, with the same results.");
    return EXIT_DONE;
}

const struct command devices_command = {
    "devices", "", "Says which GPUs are usable, and if none is, why and what to do.", run};
