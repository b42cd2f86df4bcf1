/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The program cudahtj2k. It finds the command that its first argument names, and runs that. */
#include "tools/decode_command.h"
#include "tools/devices_command.h"
#include "tools/encode_command.h"
#include "tools/info_command.h"
#include "tools/transcode_command.h"
#include "tools/whole_file.h"

#include <errno.h>
#include <locale.h>
#include <stdio.h>

static const struct command *const commands[] = {
    &encode_command, &decode_command, &transcode_command, &info_command, &devices_command};

static void print_usage(FILE *to) {
    fputs("Usage:\n", to);
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(to, "  cudahtj2k %s%s%s\n      %s\n", commands[i]->name,
                *commands[i]->operands ? " [OPTION...] " : "", commands[i]->operands,
                commands[i]->summary);
    fputs("  cudahtj2k COMMAND --help\n  cudahtj2k --version\n", to);
}

static enum exit_status run_command(const struct command *command, char **arguments) {
    g_autofree char *name = g_strconcat("cudahtj2k ", command->name, NULL);
    g_set_prgname(name);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operands);
    g_option_context_set_summary(context, command->summary);
    g_option_context_set_help_enabled(context, FALSE);
    g_auto(GStrv) words = g_strdupv(arguments);
    return command->run(command, context, &words);
}

static enum exit_status run(char **arguments) {
    const char *first = arguments[0];
    if (!g_strcmp0(first, "--help") || !g_strcmp0(first, "-h")) {
        print_usage(stdout);
        return EXIT_DONE;
    }
    if (!g_strcmp0(first, "--version")) {
        puts("cudahtj2k " VERSION);
        return EXIT_DONE;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (!g_strcmp0(first, commands[i]->name))
            return run_command(commands[i], arguments);
    }
    if (first)
        complain("there is no command \"%s\"", first);
    print_usage(stderr);
    return EXIT_MISUSED;
}

int main(int argc, char **argv) {
    setlocale(LC_CTYPE, "");
    whole_files_watch_signals();
    const enum exit_status status = run(argv + MIN(argc, 1));
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    complain("the standard output cannot be written: %s", g_strerror(errno));
    return EXIT_FAILED;
}
