/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Choices drawn from a fuzzer's input. Past its end, every byte is 0. */
#pragma once

#include "tests/support/encode.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size);

struct bytes {
    const guint8 *at;
    gsize left;
};

static inline guint next_byte(struct bytes *bytes) {
    if (!bytes->left)
        return 0;
    bytes->left--;
    return *bytes->at++;
}

static inline const htj2k_option_info *next_option(struct bytes *bytes) {
    gsize count = 1;
    while (htj2k_option_at(count))
        count++;
    return htj2k_option_at(next_byte(bytes) % count);
}

static inline const char *next_choice(struct bytes *bytes, const htj2k_choice *choices) {
    gsize count = 1;
    while (choices[count].name)
        count++;
    return choices[next_byte(bytes) % count].name;
}

/* A refusal has one of the statuses for bad input, and says something. */
static inline void assert_clean_refusal(const htj2k_error *error) {
    g_assert_true(error->status == HTJ2K_ERROR_INVALID || error->status == HTJ2K_ERROR_LIMIT);
    g_assert_cmpuint(strnlen(error->message, sizeof error->message), <, sizeof error->message);
    g_assert_cmpuint(strlen(error->message), >, 10);
}
