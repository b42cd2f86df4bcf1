/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tools/devices_command.h"

#include "tools/library_flags.h"

#include <stdio.h>

/* If there is no such GPU to use, this gives the CPU, and `why_not` says why. */
static htj2k_device *open_device(guint id, htj2k_error *why_not) {
    g_autoptr(htj2k_options) options = htj2k_options_new(why_not);
    g_autofree char *text = g_strdup_printf("%u", id);
    if (!options || !htj2k_options_set(options, "cuda-device-id", text, why_not))
        return NULL;
    return htj2k_device_open(options, NULL, why_not);
}

static void print_obstacle(const htj2k_device *device, const htj2k_error *why_not) {
    printf("because %s\n  %s\n", why_not->message, htj2k_device_gpu_advice(device));
}

static gboolean print_gpu(guint id) {
    htj2k_error why_not;
    g_autoptr(htj2k_device) device = open_device(id, &why_not);
    if (htj2k_device_backend(device) == HTJ2K_BACKEND_CUDA) {
        printf("GPU %u: usable, %s\n", id, htj2k_device_description(device));
        return TRUE;
    }
    printf("GPU %u: not usable, ", id);
    print_obstacle(device, &why_not);
    return FALSE;
}

static void print_why_none(void) {
    htj2k_error why_not;
    g_autoptr(htj2k_device) device = open_device(0, &why_not);
    printf("No GPU is usable, ");
    print_obstacle(device, &why_not);
}

static enum exit_status run(const struct command *command, GOptionContext *context, char ***words) {
    if (!command_parse(command, context, words))
        return EXIT_MISUSED;
    const guint count = htj2k_gpu_count(NULL);
    gboolean any = FALSE;
    for (guint id = 0; id < count; id++)
        any |= print_gpu(id);
    if (count == 0)
        print_why_none();
    if (!any)
        puts("The CPU does the work, with the same results.");
    return EXIT_DONE;
}

const struct command devices_command = {
    "devices", "", "Says which GPUs are usable, and if none is, why and what to do.", run};
